import NotewrapProtocol
import Synchronization

/// Counters in Prometheus's text format. Labels are routes and statuses only, so no caller can add a series.
final class Metrics: Sendable {
    let storageErrors: Atomic<Int> = Atomic(0)
    let expiredBlobs: Atomic<Int> = Atomic(0)
    let quotaRefusals: Atomic<Int> = Atomic(0)
    private let requests: Mutex<[Route?: [Int: (count: Int, time: Duration)]]> = Mutex([:])

    static func name(of route: Route?) -> String { route?.rawValue ?? "other" }

    func count(_ route: Route?, status: Int, time: Duration) {
        requests.withLock { requests in
            let old = requests[route]?[status] ?? (0, .zero)
            requests[route, default: [:]][status] = (old.count + 1, old.time + time)
        }
    }

    func text(connections: Int, longPolls: Int) -> String {
        let series = requests.withLock { $0 }.flatMap { route, statuses in
            statuses.map { (labels: "{route=\"\(Self.name(of: route))\",status=\"\($0)\"}", totals: $1) }
        }.sorted { $0.labels < $1.labels }
        func family(_ name: String, _ type: String, _ help: String, _ samples: [String]) -> String {
            let name = "notewrap_relay_" + name
            return "# HELP \(name) \(help)\n# TYPE \(name) \(type)\n" + samples.map { name + $0 + "\n" }.joined()
        }
        let (errors, expired) = (storageErrors.load(ordering: .relaxed), expiredBlobs.load(ordering: .relaxed))
        return [
            family("requests_total", "counter", "Requests answered.", series.map { "\($0.labels) \($0.totals.count)" }),
            family(
                "request_seconds_total", "counter", "Time from headers to answer, waits of long polls included.",
                series.map { "\($0.labels) \($0.totals.time / .seconds(1))" }),
            family("connections", "gauge", "Open connections.", [" \(connections)"]),
            family("long_polls", "gauge", "Devices waiting for news.", [" \(longPolls)"]),
            family("storage_errors_total", "counter", "Failures of the database or blob store.", [" \(errors)"]),
            family(
                "quota_refusals_total", "counter", "Requests refused because an account is full.",
                [" \(quotaRefusals.load(ordering: .relaxed))"]),
            family("expired_blobs_total", "counter", "Blobs removed because no entry named them.", [" \(expired)"]),
        ].joined()
    }
}
