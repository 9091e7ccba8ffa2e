import CCurl
import NotewrapProtocol
import NotewrapSupport

/// Talks to a relay through libcurl. Connections stay open between calls.
package final class CurlTransport: Transport {
    private static let lanes: Int = 6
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
        defer { for transfer in running { curl_multi_remove_handle(multi, transfer.handle) } }
        while true {
            try cancellation.check()
            while running.count < Self.lanes, let call = try next() {
                let transfer = try CurlTransfer(call, to: address)
                running.append(transfer)
                try check(curl_multi_add_handle(multi, transfer.handle))
                var active: Int32 = 0
                try check(curl_multi_perform(multi, &active))
            }
            guard !running.isEmpty else { return }

            var (active, queued): (Int32, Int32) = (0, 0)
            try check(curl_multi_perform(multi, &active))
            if let message = curl_multi_info_read(multi, &queued)?.pointee,
                let index = running.firstIndex(where: { $0.handle == message.easy_handle })
            {
                let transfer = running.remove(at: index)
                curl_multi_remove_handle(multi, transfer.handle)
                try transfer.call.completion(transfer.outcome(message.data.result))
            } else {
                try cancellation.whileWaiting(
                    wake: { curl_multi_wakeup(self.multi) },
                    {
                        try check(curl_multi_poll(multi, nil, 0, 5000, nil))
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
