import Glibc
import Synchronization

/// The open connections, by descriptor. It cuts off those that are late, or too many from one address:
/// libmicrohttpd's own timeout starts again at every byte, and its limit by address makes no exception for a proxy.
final class Connections: Sendable {
    private struct State {
        var open: [Int32: (source: Network?, deadline: ContinuousClock.Instant?)] = [:]
        var counts: [Network: Int] = [:]
    }

    private let limits: HTTPServer.Limits
    private let state: Mutex<State> = Mutex(State())

    init(limits: HTTPServer.Limits) { self.limits = limits }

    var count: Int { state.withLock { $0.open.count } }

    func opened(_ descriptor: Int32, from peer: Network?) {
        let source = peer.flatMap { peer in limits.proxies.contains { $0.contains(peer) } ? nil : peer.subscriber }
        state.withLock { state in
            state.open[descriptor] = (source, .now + .seconds(limits.idleSeconds))
            guard let source else { return }
            state.counts[source, default: 0] += 1
            if state.counts[source, default: 0] > limits.connectionsPerAddress { Self.cut(descriptor) }
        }
    }

    /// libmicrohttpd reports this before it closes the descriptor, so one that is listed is never someone else's.
    func closed(_ descriptor: Int32) {
        state.withLock { state in
            guard let source = state.open.removeValue(forKey: descriptor)?.source else { return }
            let rest = state.counts[source, default: 1] - 1
            state.counts[source] = rest == 0 ? nil : rest
        }
    }

    /// Nil while it is the server's turn.
    func expect(_ descriptor: Int32, by deadline: ContinuousClock.Instant?) {
        state.withLock { $0.open[descriptor]?.deadline = deadline }
    }

    func cutLate() {
        let now = ContinuousClock.now
        state.withLock { state in
            for (descriptor, connection) in state.open where connection.deadline ?? now < now { Self.cut(descriptor) }
        }
    }

    private static func cut(_ descriptor: Int32) { shutdown(descriptor, Int32(SHUT_RDWR)) }
}
