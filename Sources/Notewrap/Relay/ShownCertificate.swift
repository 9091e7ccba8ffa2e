import CCurl
import NotewrapCrypto
import NotewrapSupport

/// The certificate that the other side of a handshake has shown, whether or not it was trusted.
enum ShownCertificate {
    /// Shakes hands, and sends no request. Nil if that fails.
    static func fetch(from address: RelayAddress) throws -> Certificate? {
        let isLoopback: Bool = try address.permittedHost().isLoopback
        guard let handle = libcurl.curl_easy_init() else { throw VaultError(.failed, "libcurl did not start.") }
        defer { libcurl.curl_easy_cleanup(handle) }
        var results: [CURLcode] = [
            nw_curl_set_string(libcurl, handle, CURLOPT_URL, address.url),
            nw_curl_set_long(libcurl, handle, CURLOPT_CONNECT_ONLY, 1),
            nw_curl_set_long(libcurl, handle, CURLOPT_CERTINFO, 1),
            nw_curl_set_long(libcurl, handle, CURLOPT_SSL_VERIFYPEER, 0),
            nw_curl_set_long(libcurl, handle, CURLOPT_SSL_VERIFYHOST, 0),
            nw_curl_set_long(libcurl, handle, CURLOPT_NOSIGNAL, 1),
            nw_curl_set_long(libcurl, handle, CURLOPT_TIMEOUT, CurlTransfer.connectSeconds),
        ]
        if isLoopback { results.append(nw_curl_set_string(libcurl, handle, CURLOPT_NOPROXY, "*")) }
        guard results.allSatisfy({ $0 == CURLE_OK }), libcurl.curl_easy_perform(handle) == CURLE_OK else { return nil }
        return read(from: handle)
    }

    /// The handle must have had `CURLOPT_CERTINFO`.
    static func read(from handle: UnsafeMutableRawPointer) -> Certificate? {
        nw_curl_certificate(libcurl, handle).flatMap { Certificate(pem: Bytes(String(cString: $0).utf8)) }
    }
}
