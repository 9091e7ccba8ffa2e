import Dispatch
import Foundation
import Notewrap
import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport
import NotewrapTesting
import Synchronization

/// A proxy in front of a test's relay, which can fail at an exact request, hold each one, or alter the answers.
final class Wire: @unchecked Sendable {
    enum Plan {
        case pass
        /// The next request after these reaches the relay, and its answer is lost. No later one gets through.
        case goDown(afterPassing: Int)
        case down
        /// Passes only the requests that have this header, in lower case.
        case demand(header: String)
        /// Each request waits until the function that it yields is called.
        case hold(AsyncStream<@Sendable () -> Void>.Continuation)
        /// The relay's answers, but not its refusals, pass through this.
        case rewrite(@Sendable (Route, Bytes) throws -> Bytes)
    }

    private final class Handler: HTTPHandler {
        let plan: Mutex<Plan> = Mutex(.pass)
        private let address: RelayAddress

        init(_ address: RelayAddress) { self.address = address }

        func screen(_ head: HTTPRequest) -> HTTPResponse? { nil }

        func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {
            let lost = HTTPResponse(status: 502, contentType: "text/plain", body: [])
            let pass: @Sendable (Bool) -> Void = { isAnswered in
                DispatchQueue(label: "wire").async {
                    let answer = try? self.forward(request)
                    reply(isAnswered ? answer ?? lost : lost)
                }
            }
            plan.withLock { plan in
                switch plan {
                case .pass: pass(true)
                case .goDown(let count):
                    plan = count > 0 ? .goDown(afterPassing: count - 1) : .down
                    pass(count > 0)
                case .down: reply(lost)
                case .demand(let header): request.headers[header] == nil ? reply(lost) : pass(true)
                case .hold(let held): held.yield { pass(true) }
                case .rewrite(let rewrite):
                    DispatchQueue(label: "wire").async { reply((try? self.forward(request, rewrite)) ?? lost) }
                }
            }
        }

        private func forward(_ request: HTTPRequest, _ rewrite: @escaping (Route, Bytes) throws -> Bytes = { $1 })
            throws -> HTTPResponse?
        {
            var response: HTTPResponse?
            let token = request.headers["authorization"].flatMap { Bytes(base64URL: String($0.dropFirst(7))) }
            var call = Route(rawValue: request.path).map { route in
                Call(route: route, token: token ?? [], body: RequestBody(request.body)) { answer in
                    switch answer {
                    case .success(let body):
                        response = HTTPResponse(
                            status: 200, contentType: Route.contentType, body: try rewrite(route, body))
                    case .failure(let refusal):
                        response = .error(refusal.status, code: refusal.code.rawValue, message: refusal.message)
                    }
                }
            }
            try Notewrap.Network.system.connect(address).perform(cancellation: Cancellation()) { call.take() }
            return response
        }
    }

    let url: URL
    private let handler: Handler
    private let server: HTTPServer

    init(before relay: TestRelay) throws {
        handler = Handler(try RelayAddress(url: relay.url.absoluteString))
        server = try HTTPServer(
            host: "127.0.0.1", port: 0, limits: HTTPServer.Limits(bodySize: Limits.message), handler: handler)
        url = URL(string: "http://127.0.0.1:\(server.port)")!
    }

    var plan: Plan {
        get { handler.plan.withLock { $0 } }
        set { handler.plan.withLock { $0 = newValue } }
    }

    /// Runs `work`, and `meanwhile` during each of its requests.
    func holding(_ work: @escaping @Sendable () async throws -> Void, meanwhile: () async throws -> Void) async throws {
        let (requests, held) = AsyncStream<@Sendable () -> Void>.makeStream()
        plan = .hold(held)
        defer { plan = .pass }
        let task = Task {
            defer { held.finish() }
            try await work()
        }
        for await release in requests {
            try await meanwhile()
            release()
        }
        try await task.value
    }
}
