import CCurl
import Glibc

/// The host in a relay's address, as libcurl reads it. libcurl makes the connection, so no other parser's word counts:
/// to it, `0127.0.0.1` is 87.0.0.1.
struct RelayHost {
    private let name: String

    /// Nil if libcurl would refuse the address.
    init?(url: String) throws {
        try requireLibcurl()
        guard let parsed = libcurl.curl_url() else { throw VaultError(.failed, "libcurl did not start.") }
        defer { libcurl.curl_url_cleanup(parsed) }
        var host: UnsafeMutablePointer<CChar>?
        defer { libcurl.curl_free(host) }
        guard libcurl.curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK,
            libcurl.curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK, let host
        else { return nil }
        name = String(cString: host).lowercased()
    }

    /// libcurl gives numeric addresses in their standard form, and resolves `localhost` without asking anyone.
    var isLoopback: Bool {
        var address = in_addr()
        guard inet_pton(AF_INET, name, &address) == 1 else { return name == "localhost" || name == "[::1]" }
        return UInt32(bigEndian: address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
    }
}
