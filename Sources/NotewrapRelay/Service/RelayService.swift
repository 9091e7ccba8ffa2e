import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport
import Synchronization

/// Turns HTTP requests into a `Relay`'s messages, and holds its long polls.
final class RelayService: HTTPHandler {
    private typealias Reply = @Sendable (HTTPResponse) -> Void

    let waiters: Waiters
    let metrics: Metrics = Metrics()
    let isStopping: Atomic<Bool> = Atomic(false)
    private let relay: Relay
    private let settings: RelayServer.Settings
    private let log: EventLog
    /// The public address's path, for a proxy that passes it on.
    private let prefix: String
    private let readers: WorkerPool = WorkerPool(width: 4)
    /// Wide, because only the writes that wait at the same time can share a flush.
    private let writers: WorkerPool = WorkerPool(width: 64)
    private let lastReport: Atomic<Int> = Atomic(-1)

    init(relay: Relay, settings: RelayServer.Settings, log: EventLog) {
        (self.relay, self.settings, self.log) = (relay, settings, log)
        waiters = Waiters(limit: settings.longPolls)
        prefix = (relay.configuration.publicURL ?? "").split(separator: "/").dropFirst(2).map { "/" + $0 }.joined()
    }

    func screen(_ head: HTTPRequest) -> HTTPResponse? {
        guard let route = route(head.path) else {
            return response(to: Refusal(.notFound, "This is a Notewrap relay, and it has no such route."))
        }
        guard head.method == route.method else {
            var response = response(to: Refusal(.wrongMethod, "This route takes \(route.method)."))
            response.headers["Allow"] = route.method
            return response
        }
        guard !isStopping.load(ordering: .sequentiallyConsistent) else {
            var response = response(to: Refusal(.unavailable, "The relay is stopping. Try again.", retryAfter: 1))
            response.headers["Connection"] = "close"
            return response
        }
        do {
            if route.needsToken { _ = try relay.session(head.token) }
            return nil
        } catch {
            return response(to: error)
        }
    }

    /// Strangers share one allowance. Each member has its own, so that a stolen device cannot use up its owner's.
    func allowance(for head: HTTPRequest) -> Allowance {
        let route = route(head.path) ?? .health
        let session = route.needsToken ? try? relay.session(head.token) : nil
        return Allowance(bodySize: route.bodyLimit, sender: session?.member.bytes ?? [])
    }

    func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {
        let (route, token, body) = (route(request.path) ?? .health, request.token, request.body)
        let address = request.address(behind: settings.limits.proxies)
        let pool = [.signUp, .login, .append, .uploadBlobs].contains(route) ? writers : readers
        pool.schedule { self.answer(route, token, body, from: address, mayWait: true, reply) }
    }

    func answered(_ path: String, status: Int, after time: Duration) {
        let route = route(path)
        metrics.count(route, status: status, time: time)
        guard settings.logsRequests else { return }
        log.info(
            "request", Metrics.name(of: route),
            ["status": .number(status), "milliseconds": .number(Int(time / .milliseconds(1)))])
    }

    /// Logs at most one failure a second, since a lost database fails every request.
    func report(_ error: any Error) {
        metrics.storageErrors.add(1, ordering: .relaxed)
        let now = relay.now
        if lastReport.exchange(now, ordering: .relaxed) != now { log.error("storage_failed", "\(error)") }
    }

    private func route(_ path: String) -> Route? {
        Route(rawValue: path) ?? (path.hasPrefix(prefix) ? Route(rawValue: String(path.dropFirst(prefix.count))) : nil)
    }

    private func answer(
        _ route: Route, _ token: Bytes?, _ body: Bytes, from address: Bytes?, mayWait: Bool, _ reply: @escaping Reply
    ) {
        do {
            let answer = try relay.answer(route, token: token, body: body, from: address)
            if let account = answer.changed { waiters.wake(account) }
            guard mayWait, let (account, seconds) = answer.wait else {
                let type = route == .health ? "text/plain" : Route.contentType
                return reply(
                    HTTPResponse(
                        status: 200, contentType: type, body: answer.body, headers: ["Cache-Control": "no-store"]))
            }
            let ticket = waiters.add(account, member: try relay.session(token).member, seconds: seconds) {
                self.readers.schedule { self.answer(route, token, body, from: nil, mayWait: false, reply) }
            }
            guard let ticket else {
                throw Refusal(
                    .rateLimited, "The limit of \(waiters.limit) waiting devices is reached. Try again in 30 s.",
                    retryAfter: 30)
            }
            // An append or a stop between the read and the registration would have woken nobody.
            if isStopping.load(ordering: .sequentiallyConsistent)
                || (try? relay.answer(route, token: token, body: body))?.wait == nil
            {
                waiters.wake(account, ticket: ticket)
            }
        } catch {
            reply(response(to: error))
        }
    }

    private func response(to error: any Error) -> HTTPResponse {
        guard let refusal = error as? Refusal else {
            report(error)
            return response(to: Refusal(.unavailable, "The relay cannot use its storage. Its log has the cause."))
        }
        var response = HTTPResponse.error(refusal.status, code: refusal.code.rawValue, message: refusal.message)
        response.headers["Retry-After"] = refusal.retryAfter.map(String.init)
        return response
    }
}
