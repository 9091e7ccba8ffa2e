import CMicroHTTPD

/// The libmicrohttpd daemons that serve with one identity. A daemon keeps its certificate for life, so a renewal takes
/// a new set.
final class Daemons: @unchecked Sendable {
    typealias Start = (_ memory: Int) throws -> OpaquePointer

    private var ordinary: [OpaquePointer] = []
    /// Empty only if the limits allow no such connections.
    private var roomy: [OpaquePointer] = []
    private let identity: HTTPServer.Identity?

    init(threads: Int, limits: HTTPServer.Limits, identity: HTTPServer.Identity?, start: Start) throws {
        self.identity = identity
        for _ in 0..<max(threads, 1) { ordinary.append(try start(limits.connectionMemory)) }
        for _ in 0..<min(ordinary.count, limits.roomyConnections) {
            roomy.append(try start(HTTPServer.Limits.roomyMemory))
        }
    }

    /// Closes their connections, and waits for their threads. So none of those may hold the last reference.
    deinit { for daemon in ordinary + roomy { libmicrohttpd.MHD_stop_daemon(daemon) } }

    func daemon(for descriptor: Int32, isRoomy: Bool) -> OpaquePointer {
        let choice: [OpaquePointer] = isRoomy ? roomy : ordinary
        return choice[Int(descriptor) % choice.count]
    }
}
