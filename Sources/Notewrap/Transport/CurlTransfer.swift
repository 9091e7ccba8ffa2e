import CCurl
import NotewrapProtocol
import NotewrapSupport

/// One request on a libcurl handle, which this object owns.
final class CurlTransfer {
    private static let connectSeconds: Int = 15
    private static let silenceSeconds: Int = 20
    /// Lets six full messages at once through a line of 60 kbit/s.
    private static let totalSeconds: Int = 900

    let handle: UnsafeMutableRawPointer
    let call: Call
    private let url: String
    private let errorText: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))
    private var headers: UnsafeMutablePointer<curl_slist>?
    private var received: Bytes = []

    init(_ call: Call, to address: RelayAddress) throws {
        guard let handle = curl_easy_init() else { throw VaultError(.failed, "libcurl did not start.") }
        (self.handle, self.call, url) = (handle, call, address.url)
        errorText.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
        let authorization = call.token.isEmpty ? [] : ["Authorization: Bearer " + call.token.base64URL]
        for header in ["Content-Type: " + Route.contentType, "Expect:"] + authorization {
            headers = curl_slist_append(headers, header)
        }
        var results: [CURLcode] = [
            nw_curl_set_string(handle, CURLOPT_URL, address.url + call.route.rawValue),
            nw_curl_set_string(handle, CURLOPT_USERAGENT, "notewrap"),
            nw_curl_set_pointer(handle, CURLOPT_HTTPHEADER, headers),
            nw_curl_set_pointer(handle, CURLOPT_ERRORBUFFER, errorText),
            nw_curl_set_long(handle, CURLOPT_POSTFIELDSIZE, call.body.count),
            nw_curl_set_pointer(handle, CURLOPT_COPYPOSTFIELDS, call.body),
            nw_curl_set_long(handle, CURLOPT_NOSIGNAL, 1),
            nw_curl_set_long(handle, CURLOPT_BUFFERSIZE, 256 << 10),
            nw_curl_set_long(handle, CURLOPT_CONNECTTIMEOUT, Self.connectSeconds),
            nw_curl_set_long(handle, CURLOPT_LOW_SPEED_LIMIT, 1),
            nw_curl_set_long(handle, CURLOPT_LOW_SPEED_TIME, Self.silenceSeconds + call.waitSeconds),
            nw_curl_set_long(handle, CURLOPT_TIMEOUT, Self.totalSeconds),
            nw_curl_set_pointer(handle, CURLOPT_WRITEDATA, Unmanaged.passUnretained(self).toOpaque()),
            nw_curl_set_writer(handle) { data, _, count, context in
                guard let context else { return 0 }
                let transfer = Unmanaged<CurlTransfer>.fromOpaque(context).takeUnretainedValue()
                guard transfer.received.count + count <= Limits.message else { return 0 }
                transfer.received += UnsafeRawBufferPointer(start: data, count: count)
                return count
            },
        ]
        if address.isLoopback { results.append(nw_curl_set_string(handle, CURLOPT_NOPROXY, "*")) }
        if !address.extraAuthorities.isEmpty {
            // This takes the place of the system's bundle, but not of its directory of certificates.
            results.append(
                nw_curl_set_blob(handle, CURLOPT_CAINFO_BLOB, address.extraAuthorities, address.extraAuthorities.count))
        }
        if let failure = results.first(where: { $0 != CURLE_OK }) {
            throw VaultError(.failed, "libcurl refused an option: \(String(cString: curl_easy_strerror(failure))).")
        }
    }

    deinit {
        curl_easy_cleanup(handle)
        curl_slist_free_all(headers)
        errorText.deallocate()
    }

    func outcome(_ result: CURLcode) throws -> Result<Bytes, Refusal> {
        guard result == CURLE_OK else {
            let detail =
                errorText.pointee == 0 ? String(cString: curl_easy_strerror(result)) : String(cString: errorText)
            throw unreachable(
                result == CURLE_WRITE_ERROR
                    ? "its answer is over the limit of \(Limits.message) bytes" : detail.printable)
        }
        let status = nw_curl_status(handle)
        if status == 200, nw_curl_content_type(handle).map({ String(cString: $0) }) == Route.contentType {
            return .success(received)
        }
        guard status >= 400, let error = (try? JSON(parsing: received))?["error"], let code = error["code"]?.string,
            let message = error["message"]?.string
        else {
            throw unreachable(
                "the answer (HTTP \(status)) is not a Notewrap relay's. The address may be wrong, the relay may be "
                    + "down behind its proxy, or this network may want a sign-in")
        }
        // A code that a later relay invents is taken as "not now".
        return .failure(
            Refusal(
                Refusal.Code(rawValue: code) ?? .unavailable, String(message.prefix(500)).printable,
                retryAfter: retryAfter))
    }

    private var retryAfter: Int? {
        var header: UnsafeMutablePointer<curl_header>?
        guard curl_easy_header(handle, "Retry-After", 0, UInt32(CURLH_HEADER), -1, &header) == CURLHE_OK,
            let seconds = header?.pointee.value.flatMap({ Int(String(cString: $0)) })
        else { return nil }
        return min(max(seconds, 1), 86_400)
    }

    private func unreachable(_ reason: String) -> VaultError {
        VaultError(.relayUnreachable, "The relay at \(url) cannot be reached: \(reason).")
    }
}
