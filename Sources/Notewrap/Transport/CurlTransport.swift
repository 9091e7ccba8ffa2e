import CCurl
import NotewrapProtocol
import NotewrapSupport

/// Talks to a relay through libcurl. Connections stay open between calls.
package final class CurlTransport: Transport {
    private static let lanes: Int = 6
    /// How long a run of calls waits in all on `Retry-After`, with no success between, before it reports the refusal.
    private static let patienceSeconds: Int = 20
    private static let isReady: Bool = curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK

    private let address: RelayAddress
    private let multi: UnsafeMutableRawPointer

    package init(address: RelayAddress) throws {
        guard Self.isReady, let multi = curl_multi_init() else { throw VaultError(.failed, "libcurl did not start.") }
        (self.address, self.multi) = (address, multi)
    }

    deinit { curl_multi_cleanup(multi) }

    package func perform(cancellation: Cancellation, next: () throws -> Call?) throws {
        var running: [CurlTransfer] = []
        var postponed: [Call] = []
        var (resumption, patience) = (ContinuousClock.now, Self.patienceSeconds)
        defer { for transfer in running { curl_multi_remove_handle(multi, transfer.handle) } }
        while true {
            try cancellation.check()
            let isPaused = ContinuousClock.now < resumption
            while !isPaused, running.count < Self.lanes, let call = try postponed.popLast() ?? next() {
                let transfer = try CurlTransfer(call, to: address)
                running.append(transfer)
                try check(curl_multi_add_handle(multi, transfer.handle))
                var active: Int32 = 0
                try check(curl_multi_perform(multi, &active))
            }
            guard !running.isEmpty || isPaused else { return }

            var (active, queued): (Int32, Int32) = (0, 0)
            try check(curl_multi_perform(multi, &active))
            if let message = curl_multi_info_read(multi, &queued)?.pointee,
                let index = running.firstIndex(where: { $0.handle == message.easy_handle })
            {
                let transfer = running.remove(at: index)
                curl_multi_remove_handle(multi, transfer.handle)
                let outcome = try transfer.outcome(message.data.result)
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
                try cancellation.whileWaiting(
                    wake: { curl_multi_wakeup(self.multi) },
                    {
                        try check(curl_multi_poll(multi, nil, 0, isPaused ? 100 : 5000, nil))
                    })
            }
        }
    }

    private func check(_ code: CURLMcode) throws {
        guard code == CURLM_OK else {
            throw VaultError(.failed, "libcurl failed: \(String(cString: curl_multi_strerror(code))).")
        }
    }
}
