import Dispatch
import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport

/// A running relay: its listeners and its housekeeping. It serves from creation until `stop()`.
package final class RelayServer {
    package struct Settings: Sendable {
        package var limits: HTTPServer.Limits = HTTPServer.Limits(bodySize: Limits.message)
        /// Fewer than the connections, so that waiting devices cannot keep writers out.
        package var longPolls: Int = 14_336
        /// How long a request may wait for its turn at the database.
        package var queueSeconds: Int = 15
        package var identity: HTTPServer.Identity?
        package var logsRequests: Bool = false

        package init() {
            limits.connectionMemory = 8192
            limits.roomyConnections = 64
            limits.commonHeaders = CrossOrigin.headers
        }
    }

    /// The operator's listener.
    private struct Monitor: HTTPHandler {
        let service: RelayService
        let server: HTTPServer

        func screen(_ head: HTTPRequest) -> HTTPResponse? {
            guard head.path != Route.health.rawValue else { return service.screen(head) }
            return head.path == "/metrics"
                ? nil : .error(404, code: "not_found", message: "Ask for /metrics or /healthz.")
        }

        func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {
            guard request.path == "/metrics" else { return service.handle(request, reply: reply) }
            let text = service.metrics.text(connections: server.connectionCount, longPolls: service.waiters.count)
            reply(HTTPResponse(status: 200, contentType: "text/plain; version=0.0.4", body: Bytes(text.utf8)))
        }
    }

    /// Less than the ten seconds after which a container is killed.
    private static let farewellSeconds: Int = 8
    private static let sweepSeconds: Double = 600

    private let service: RelayService
    private let server: HTTPServer
    private var monitor: HTTPServer?
    private var timers: [any DispatchSourceTimer] = []

    /// - Parameter front: Makes the handler that requests meet first, from the relay's own.
    package init(
        relay: Relay, host: String, port: Int, settings: Settings, log: EventLog,
        front: (any HTTPHandler) -> any HTTPHandler = { $0 }
    ) throws {
        let service = RelayService(relay: relay, settings: settings, log: log)
        self.service = service
        server = try HTTPServer(
            host: host, port: port, limits: settings.limits, threads: 2, identity: settings.identity,
            handler: front(service))
        relay.store.observe { [waiters = service.waiters] in waiters.wake($0) }
        every(seconds: 0.5) { service.waiters.wakeOverdue() }
        every(seconds: 0.5) {
            do {
                try BlobSweeper(relay.blobs).tidyIfDue { !service.isStopping.load(ordering: .relaxed) }
            } catch {
                service.report(error)
            }
        }
        every(seconds: Self.sweepSeconds) {
            do {
                let count = try relay.sweep { !service.isStopping.load(ordering: .relaxed) }
                service.metrics.expiredBlobs.add(count, ordering: .relaxed)
                if count > 0 {
                    log.info("blobs_expired", "removed blobs that no entry names", ["count": .number(count)])
                }
            } catch {
                service.report(error)
            }
        }
    }

    deinit { stop(finishingWithin: 0) }

    package var port: Int { server.port }

    package var longPolls: Int { service.waiters.count }

    /// Shows this identity to new connections. It may be called from any thread.
    package func renew(_ identity: HTTPServer.Identity) throws { try server.renew(identity) }

    /// Serves `/metrics` and `/healthz` in plain HTTP on a port of their own, which it returns.
    package func serveMetrics(host: String, port: Int) throws -> Int {
        var limits = HTTPServer.Limits(bodySize: 0)
        limits.connections = 32
        let monitor = try HTTPServer(
            host: host, port: port, limits: limits, handler: Monitor(service: service, server: server))
        self.monitor = monitor
        return monitor.port
    }

    /// Turns new requests away, answers the long polls, and lets the requests that have begun finish.
    package func stop() { stop(finishingWithin: Self.farewellSeconds) }

    private func stop(finishingWithin seconds: Int) {
        service.isStopping.store(true, ordering: .sequentiallyConsistent)
        for timer in timers { timer.cancel() }
        service.waiters.wake(nil)
        server.stop(finishingWithin: seconds)
        monitor?.stop()
    }

    private func every(seconds: Double, _ work: @escaping @Sendable () -> Void) {
        let timer = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "relay-timer"))
        timer.setEventHandler(handler: work)
        // Soon the first time, so that a relay that is often restarted still sweeps.
        timer.schedule(deadline: .now() + min(seconds, 60), repeating: seconds)
        timer.resume()
        timers.append(timer)
    }
}
