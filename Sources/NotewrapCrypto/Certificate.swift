import COpenSSL
import NotewrapSupport

/// An X.509 certificate. OpenSSL allows concurrent use of one that nobody changes.
package final class Certificate: @unchecked Sendable {
    /// The hash of its public key, as a SubjectPublicKeyInfo in DER.
    package let keyHash: Digest
    /// Whether no authority has signed it.
    package let isSelfSigned: Bool
    private let pointer: OpaquePointer

    /// The first one in a PEM file, if there is one.
    package init?(pem: Bytes) {
        guard let pointer = PEM.read(pem, with: { PEM_read_bio_X509($0, nil, nil, $1) }) else { return nil }
        defer { ERR_clear_error() }
        var encoded: UnsafeMutablePointer<UInt8>?
        let count: Int32 = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(pointer), &encoded)
        defer { CRYPTO_free(encoded, nil, 0) }
        guard count > 0 else {
            X509_free(pointer)
            return nil
        }
        self.pointer = pointer
        keyHash = Digest(of: UnsafeRawBufferPointer(start: encoded, count: Int(count)))
        isSelfSigned = X509_self_signed(pointer, 0) == 1
    }

    deinit { X509_free(pointer) }

    /// Whether it is for this host's name or IP address.
    package func covers(host: String) -> Bool {
        // To OpenSSL, a leading dot stands for any subdomain.
        guard !host.isEmpty, !host.hasPrefix("."), !host.utf8.contains(0) else { return false }
        defer { ERR_clear_error() }
        return X509_check_ip_asc(pointer, host, 0) == 1 || X509_check_host(pointer, host, 0, 0, nil) == 1
    }
}
