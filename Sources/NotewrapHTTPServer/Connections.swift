import CMicroHTTPD
import Glibc
import NotewrapSupport
import Synchronization

/// The open connections, by descriptor. It turns away those that are late or too many. libmicrohttpd's own limits
/// give no answer, its timeout starts again at every byte, and its limit by address makes no exception for a proxy.
final class Connections: Sendable {
    enum Stage {
        /// Between requests, when a client would take anything that it got for the answer to its next one.
        case idle
        case head, body, working, answering, cut
    }

    private struct Connection {
        let source: Network?
        /// Set if it is over a limit, and is kept only to be told so.
        let excess: Excess?
        var stage: Stage = .head
        var deadline: ContinuousClock.Instant?
    }

    private struct Tally: Equatable {
        var (admitted, spare): (Int, Int) = (0, 0)

        mutating func add(_ change: Int, like connection: Connection) {
            if connection.excess == nil { admitted += change } else { spare += change }
        }
    }

    private struct State {
        var open: [Int32: Connection] = [:]
        var total: Tally = Tally()
        var bySource: [Network: Tally] = [:]

        mutating func count(_ change: Int, like connection: Connection) {
            total.add(change, like: connection)
            guard let source = connection.source else { return }
            bySource[source, default: Tally()].add(change, like: connection)
            if bySource[source] == Tally() { bySource[source] = nil }
        }
    }

    private let limits: HTTPServer.Limits
    private let isPlain: Bool
    private let refused: @Sendable (_ status: Int) -> Void
    private let state: Mutex<State> = Mutex(State())

    /// - Parameter refused: Hears of the answers that go straight to a socket, which only plain HTTP allows.
    init(limits: HTTPServer.Limits, isPlain: Bool, refused: @escaping @Sendable (_ status: Int) -> Void) {
        (self.limits, self.isPlain, self.refused) = (limits, isPlain, refused)
    }

    var count: Int { state.withLock { $0.open.count } }

    func opened(_ descriptor: Int32, from peer: Network?) {
        let source = peer.flatMap { peer in limits.proxies.contains { $0.contains(peer) } ? nil : peer.subscriber }
        state.withLock { state in
            let own = source.flatMap { state.bySource[$0] } ?? Tally()
            let excess: Excess? =
                own.admitted >= limits.connectionsPerAddress
                ? .connectionsFromAddress : state.total.admitted >= limits.connections ? .connections : nil
            let seconds = excess == nil ? limits.idleSeconds : HTTPServer.Limits.spareSeconds
            var connection = Connection(source: source, excess: excess, deadline: .now + .seconds(seconds))
            if let excess, own.spare >= HTTPServer.Limits.sparePerAddress {
                cut(descriptor, &connection, saying: limits.refusal(of: excess))
            }
            state.open[descriptor] = connection
            state.count(1, like: connection)
        }
    }

    /// libmicrohttpd reports this before it closes the descriptor, so one that is listed is never someone else's.
    func closed(_ descriptor: Int32) {
        state.withLock { state in
            if let connection = state.open.removeValue(forKey: descriptor) { state.count(-1, like: connection) }
        }
    }

    func excess(of descriptor: Int32) -> Excess? { state.withLock { $0.open[descriptor]?.excess } }

    /// False if the connection has been cut. With no deadline, it is the server's turn.
    @discardableResult
    func enter(_ stage: Stage, on descriptor: Int32, until deadline: ContinuousClock.Instant?) -> Bool {
        state.withLock { state in
            guard var connection = state.open[descriptor], connection.stage != .cut else { return false }
            connection.stage = stage
            if connection.excess == nil { connection.deadline = deadline }
            state.open[descriptor] = connection
            return true
        }
    }

    func sawRequestLine(on descriptor: Int32) {
        state.withLock { if $0.open[descriptor]?.stage == .idle { $0.open[descriptor]?.stage = .head } }
    }

    func cut(_ descriptor: Int32, saying refusal: HTTPResponse) {
        state.withLock { state in
            guard var connection = state.open[descriptor] else { return }
            cut(descriptor, &connection, saying: refusal)
            state.open[descriptor] = connection
        }
    }

    func cutLate() {
        let now = ContinuousClock.now
        state.withLock { state in
            for (descriptor, var connection) in state.open.filter({ $0.value.deadline ?? now < now }) {
                let excess = connection.excess ?? (connection.stage == .body ? .timeForBody : .timeForHead)
                cut(descriptor, &connection, saying: limits.refusal(of: excess))
                state.open[descriptor] = connection
            }
        }
    }

    /// libmicrohttpd takes no response while it reads a head or a body, so this one goes past it. The lock is held,
    /// and keeps a real response from starting meanwhile.
    private func cut(_ descriptor: Int32, _ connection: inout Connection, saying refusal: HTTPResponse) {
        if isPlain, connection.stage == .head || connection.stage == .body {
            var refusal: HTTPResponse = refusal
            refusal.headers.merge(limits.commonHeaders) { own, _ in own }
            let bytes = refusal.asLastOnConnection
            send(descriptor, bytes, bytes.count, Int32(MSG_NOSIGNAL | MSG_DONTWAIT))
            refused(refusal.status)
        }
        shutdown(descriptor, Int32(SHUT_RDWR))
        (connection.stage, connection.deadline) = (.cut, nil)
    }
}

extension HTTPResponse {
    fileprivate var asLastOnConnection: Bytes {
        let fields = headers.merging(["Connection": "close", "Content-Length": "\(body.count)"]) { $1 }
        let lines = ["HTTP/1.1 \(status) Refused"] + fields.map { "\($0): \($1)" }.sorted()
        return Bytes((lines.joined(separator: "\r\n") + "\r\n\r\n").utf8) + body
    }
}
