import CCurl
import NotewrapProtocol
import NotewrapSupport

/// No call is made before `CurlTransport.start` has seen that the library has loaded.
nonisolated(unsafe) let libcurl: nw_curl = nw_curl_load()

/// Talks to a relay through libcurl. Connections stay open between calls.
package final class CurlTransport: Transport {
    private static let lanes: Int = 6
    /// How long a run of calls waits in all on `Retry-After`, with no success between, before it reports the refusal.
    private static let patienceSeconds: Int = 20
    private static let isReady: Bool = libcurl.curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK

    private let address: RelayAddress
    private var authorities: Authorities
    private var handle: UnsafeMutableRawPointer?

    /// - Parameter authorities: In place of the system's.
    package init(address: RelayAddress, authorities: (directory: String, bundle: String)? = nil) {
        self.address = address
        self.authorities = Authorities(
            directory: authorities?.directory, bundle: authorities?.bundle,
            skipsBundle: address.extraAuthorities.isEmpty)
    }

    deinit { if let handle { _ = libcurl.curl_multi_cleanup(handle) } }

    /// Loading libcurl waits for the first request, which a sync makes beside its scan.
    private func start() throws -> UnsafeMutableRawPointer {
        if let failure = libcurl.failure {
            throw VaultError(
                .failed,
                "Reaching the relay needs libcurl 7.83 or later, which did not load (\(String(cString: failure))). Install it."
            )
        }
        guard Self.isReady, let multi = libcurl.curl_multi_init() else {
            throw VaultError(.failed, "libcurl did not start.")
        }
        if authorities.directory == nil, nw_curl_authorities(libcurl) == nil { authorities.skipsBundle = false }
        handle = multi
        return multi
    }

    package func perform(cancellation: Cancellation, next: () throws -> Call?) throws {
        let multi = try handle ?? start()
        var running: [CurlTransfer] = []
        var postponed: [Call] = []
        var (resumption, patience) = (ContinuousClock.now, Self.patienceSeconds)
        defer { for transfer in running { _ = libcurl.curl_multi_remove_handle(multi, transfer.handle) } }
        while true {
            try cancellation.check()
            let isPaused = ContinuousClock.now < resumption
            while !isPaused, running.count < Self.lanes, let call = try postponed.popLast() ?? next() {
                let transfer = try CurlTransfer(call, to: address, trusting: authorities)
                running.append(transfer)
                try check(libcurl.curl_multi_add_handle(multi, transfer.handle))
                var active: Int32 = 0
                try check(libcurl.curl_multi_perform(multi, &active))
            }
            guard !running.isEmpty || isPaused else { return }

            var (active, queued): (Int32, Int32) = (0, 0)
            try check(libcurl.curl_multi_perform(multi, &active))
            if let message = libcurl.curl_multi_info_read(multi, &queued)?.pointee,
                let index = running.firstIndex(where: { $0.handle == message.easy_handle })
            {
                let transfer = running.remove(at: index)
                _ = libcurl.curl_multi_remove_handle(multi, transfer.handle)
                // The handshake failed, so nothing of the call has been sent.
                if transfer.skipsBundle,
                    [CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE].contains(message.data.result)
                {
                    authorities.skipsBundle = false
                    postponed.append(transfer.call)
                    continue
                }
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
                    wake: { _ = libcurl.curl_multi_wakeup(multi) },
                    {
                        try check(libcurl.curl_multi_poll(multi, nil, 0, isPaused ? 100 : 5000, nil))
                    })
            }
        }
    }

    private func check(_ code: CURLMcode) throws {
        guard code == CURLM_OK else {
            let text = libcurl.curl_multi_strerror(code).map { String(cString: $0) }
            throw VaultError(.failed, "libcurl failed: \(text ?? "error \(code.rawValue)").")
        }
    }
}
