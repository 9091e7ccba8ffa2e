import CCurl
import NotewrapProtocol
import NotewrapSupport

/// Talks to a relay through libcurl. Connections stay open between calls.
package final class CurlTransport: Transport {
    /// How long nothing may move, on any request, beyond the time that the bytes sent may need to arrive.
    private static let silence: Duration = .seconds(20)
    /// The same once an answer has begun, when a pause is more likely a lost packet than a dead relay.
    private static let silenceInAnswer: Duration = .seconds(60)
    /// How long a run of calls waits in all on `Retry-After`, with no success between, before it reports the refusal.
    private static let patienceSeconds: Int = 20
    private static let isReady: Bool = libcurl.curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK

    private let address: RelayAddress
    private let proxies: ProxyAuthorizations
    private var handle: UnsafeMutableRawPointer?
    private var isLoopback: Bool = false
    /// By route, since a link may be fast in one direction only.
    private var paces: [Route: LinkPace] = [:]
    private var usage: Usage?

    init(address: RelayAddress, proxies: ProxyAuthorizations) {
        self.address = address
        self.proxies = proxies
    }

    deinit { if let handle { _ = libcurl.curl_multi_cleanup(handle) } }

    /// Loading libcurl waits for the first request, which a sync makes beside its scan.
    private func start() throws -> UnsafeMutableRawPointer {
        isLoopback = try address.permittedHost().isLoopback
        guard Self.isReady, let multi = libcurl.curl_multi_init() else {
            throw VaultError(.failed, "libcurl did not start.")
        }
        handle = multi
        // libcurl would close most of them whenever few requests are under way.
        try check(nw_curl_keep_connections(libcurl, multi, LinkPace.mostLanes))
        return multi
    }

    package func perform(cancellation: Cancellation, next: () throws -> Call?) throws {
        let multi = try handle ?? start()
        do {
            try run(on: multi, cancellation: cancellation, next: next)
        } catch let error as VaultError where error.code == .relayUnreachable {
            // The link may have changed, and a connection that has gone silent must not be used again.
            paces = [:]
            handle = nil
            _ = libcurl.curl_multi_cleanup(multi)
            throw error
        }
    }

    package func takeUsage() -> Usage? { usage.take() }

    private func run(on multi: UnsafeMutableRawPointer, cancellation: Cancellation, next: () throws -> Call?) throws {
        var stillness = Stillness()
        var pass = ProxyPass(proxies[address], cancellation: cancellation)
        var running: [CurlTransfer] = []
        var postponed: [Call] = []
        var resumption = ContinuousClock.now
        var patience = Self.patienceSeconds
        defer { for transfer in running { _ = libcurl.curl_multi_remove_handle(multi, transfer.handle) } }
        while true {
            try cancellation.check()
            let isPaused = ContinuousClock.now < resumption
            while !isPaused, running.count < lanes(beside: running), let call = try postponed.popLast() ?? next() {
                let transfer = try CurlTransfer(call, to: address, isLoopback: isLoopback, proxyHeader: pass.header())
                running.append(transfer)
                try check(libcurl.curl_multi_add_handle(multi, transfer.handle))
                var active: Int32 = 0
                try check(libcurl.curl_multi_perform(multi, &active))
            }
            guard !running.isEmpty || isPaused else { return }

            var active: Int32 = 0
            var queued: Int32 = 0
            try check(libcurl.curl_multi_perform(multi, &active))
            if let message = libcurl.curl_multi_info_read(multi, &queued)?.pointee,
                let index = running.firstIndex(where: { $0.handle == message.easy_handle })
            {
                let transfer = running.remove(at: index)
                _ = libcurl.curl_multi_remove_handle(multi, transfer.handle)
                stillness = Stillness()
                if let refusal = transfer.refusalByProxy {
                    guard try pass.renew(after: transfer.proxyHeader) else { throw refusal }
                    postponed.append(transfer.call)
                    continue
                }
                let outcome = try transfer.outcome(message.data.result)
                usage = transfer.usage ?? usage
                pass.noteAdmission(of: transfer.proxyHeader)
                paces[transfer.call.route, default: LinkPace()].measure(
                    bytes: transfer.sentBytes + transfer.receivedBytes, in: .now - transfer.start,
                    lanes: running.count + 1)
                if case .failure(let refusal) = outcome, let seconds = refusal.retryAfter, seconds <= patience {
                    // The calls that were already under way are refused together, and cost one wait.
                    if !isPaused { patience -= seconds }
                    resumption = max(resumption, .now + .seconds(seconds))
                    postponed.append(transfer.call)
                } else {
                    if case .success = outcome { patience = Self.patienceSeconds }
                    try transfer.call.completion(outcome)
                }
            } else {
                stillness.observe(moved: running.reduce(0) { $0 + $1.sentBytes + $1.receivedBytes })
                try requireLife(in: running, after: stillness.time)
                stillness.time += try SuspendingClock().measure {
                    try cancellation.whileWaiting(
                        wake: { _ = libcurl.curl_multi_wakeup(multi) },
                        { try check(libcurl.curl_multi_poll(multi, nil, 0, isPaused ? 100 : 5000, nil)) })
                }
            }
        }
    }

    private func lanes(beside running: [CurlTransfer]) -> Int {
        guard let route = running.first?.call.route, route == .uploadBlobs || route == .downloadBlobs else {
            return LinkPace.mostLanes
        }
        return paces[route, default: LinkPace()].lanes
    }

    /// The requests are judged together: one may well stand still while the others use the link.
    private func requireLife(in running: [CurlTransfer], after stillness: Duration) throws {
        guard let first = running.first, stillness >= Self.silence else { return }
        let silence = running.contains { $0.receivedBytes > 0 } ? Self.silenceInAnswer : Self.silence
        let unanswered = running.reduce(0) { $0 + $1.sentBytes }
        let delivery = paces[first.call.route, default: LinkPace()].timeToDeliver(unanswered)
        guard stillness >= silence + delivery + .seconds(first.call.waitSeconds) else { return }
        throw first.unreachable("it is too slow, as nothing has moved for \(stillness.components.seconds) seconds")
    }

    private func check(_ code: CURLMcode) throws {
        guard code == CURLM_OK else {
            let text = libcurl.curl_multi_strerror(code).map { String(cString: $0) }
            throw VaultError(.failed, "libcurl failed: \(text ?? "error \(code.rawValue)").")
        }
    }
}

/// How long the transport has waited with no byte moving. Time that it spends on other work does not count.
private struct Stillness {
    var time: Duration = .zero
    private var moved: Int = 0

    mutating func observe(moved count: Int) {
        if count != moved { time = .zero }
        moved = count
    }
}
