import NotewrapHTTPServer
import NotewrapSupport
import Synchronization

/// An S3 store in memory, for the answers that a real one cannot be made to give. It checks no signature.
final class FaultyS3 {
    enum Fault: Sendable {
        case answer(Int, String)
        case silence

        static func error(_ status: Int, _ code: String) -> Fault {
            .answer(status, "<?xml version=\"1.0\"?>\n<Error><Code>\(code)</Code><Key>\(Bucket.key)</Key></Error>")
        }
    }

    struct State {
        var objects: [String: Bytes] = [:]
        var requests: [HTTPRequest] = []
        /// For the next requests, one each.
        var faults: [Fault] = []
        /// For every request after those.
        var lastingFault: Fault?
        /// How many more requests get through before `lastingFault` applies.
        var grace = 0
    }

    private final class Handler: HTTPHandler {
        let state = Mutex(State())

        func screen(_ head: HTTPRequest) -> HTTPResponse? { nil }

        func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {
            let answer = state.withLock { state -> (Int, Bytes)? in
                state.requests.append(request)
                state.grace -= 1
                let lasting = state.grace < 0 ? state.lastingFault : nil
                switch state.faults.isEmpty ? lasting : state.faults.removeFirst() {
                case .answer(let status, let text): return (status, Bytes(text.utf8))
                case .silence: return nil
                case nil: return Self.serve(request, from: &state.objects)
                }
            }
            guard let (status, body) = answer else { return }
            reply(HTTPResponse(status: status, contentType: "application/xml", body: body))
        }

        private static func serve(_ request: HTTPRequest, from objects: inout [String: Bytes]) -> (Int, Bytes) {
            let key = String(request.path.dropFirst("/notes/".count))
            guard request.method == "GET" else {
                objects[key] = request.method == "PUT" ? request.body : nil
                return (request.method == "PUT" ? 200 : 204, [])
            }
            guard key.isEmpty else {
                return objects[key].map { (200, $0) } ?? (404, Bytes("<Error><Code>NoSuchKey</Code></Error>".utf8))
            }
            let contents = objects.keys.sorted().map { "<Contents><Key>\($0)</Key></Contents>" }.joined()
            return (200, Bytes("<ListBucketResult>\(contents)</ListBucketResult>".utf8))
        }
    }

    let bucket: Bucket
    private let handler = Handler()
    private let server: HTTPServer

    init() throws {
        server = try HTTPServer(host: "127.0.0.1", port: 0, limits: .init(bodySize: 1 << 20), handler: handler)
        bucket = Bucket(port: server.port, place: "s3://notes/relay")
    }

    var state: State {
        get { handler.state.withLock { $0 } }
        set { handler.state.withLock { $0 = newValue } }
    }

    func fail(with fault: Fault?, after grace: Int = 0) {
        handler.state.withLock { ($0.lastingFault, $0.grace) = (fault, grace) }
    }
}
