import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapRelay
import NotewrapSystem
import NotewrapTestSupport
import Synchronization

/// A clock that moves only when a test moves it.
final class ManualClock: WallClock {
    private let milliseconds = Atomic<Int64>(1_800_000_000_000)

    var now: Int64 { milliseconds.load(ordering: .relaxed) }

    func sleep(milliseconds: Int) { self.milliseconds.add(Int64(milliseconds), ordering: .relaxed) }

    func advance(seconds: Int) { sleep(milliseconds: seconds * 1000) }
}

/// The real HTTP server and store, in this process so that a test can set the clock.
final class Served {
    let clock = ManualClock()
    let scratch: Scratch
    let relay: Relay
    let server: HTTPServer

    init(openSignUp: Bool = true, limits adjust: (inout HTTPServer.Limits) -> Void = { _ in }) throws {
        scratch = try Scratch()
        relay = try Relay(
            store: SQLiteRelayStore(directory: scratch.path), configuration: .init(openSignUp: openSignUp), clock: clock
        )
        var limits = HTTPServer.Limits(bodySize: Limits.message)
        adjust(&limits)
        server = try RelayService(relay: relay) { _ in }.listen(host: "127.0.0.1", port: 0, limits: limits)
    }

    deinit { server.stop() }

    var endpoint: Endpoint { Endpoint(port: server.port) }
}
