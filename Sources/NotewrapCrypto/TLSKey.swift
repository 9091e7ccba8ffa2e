import COpenSSL
import NotewrapSupport

/// A TLS server's private key, for which no authority vouches.
package final class TLSKey {
    private let pointer: OpaquePointer

    /// A new one on P-256, which every TLS library takes.
    package init() throws {
        let context: OpaquePointer = try require(EVP_PKEY_CTX_new_from_name(nil, "EC", nil), "EVP_PKEY_CTX_new")
        defer { EVP_PKEY_CTX_free(context) }
        try check(EVP_PKEY_keygen_init(context), "EVP_PKEY_keygen_init")
        try check(EVP_PKEY_CTX_set_group_name(context, "P-256"), "EVP_PKEY_CTX_set_group_name")
        var key: OpaquePointer?
        try check(EVP_PKEY_generate(context, &key), "EVP_PKEY_generate")
        pointer = try require(key, "EVP_PKEY_generate")
    }

    /// Nil unless it is a private key that needs no passphrase.
    package init?(pem: Bytes) {
        guard let key = PEM.read(pem, with: { PEM_read_bio_PrivateKey($0, nil, nil, $1) }) else { return nil }
        pointer = key
    }

    deinit { EVP_PKEY_free(pointer) }

    /// As PKCS #8.
    package func pem() throws -> Bytes {
        try PEM.write { PEM_write_bio_PrivateKey($0, pointer, nil, nil, 0, nil, nil) }
    }

    /// A certificate in PEM that only carries the key. It names no host, and never expires.
    package func selfSignedCertificate() throws -> Bytes {
        let certificate: OpaquePointer = try require(X509_new(), "X509_new")
        defer { X509_free(certificate) }
        let name: OpaquePointer = try require(X509_get_subject_name(certificate), "X509_get_subject_name")
        let subject: Bytes = Bytes("Notewrap relay".utf8)
        // Some clients refuse two certificates with the same issuer and serial number.
        let serial: UInt64 = SystemRandom().bytes(7).reduce(1) { $0 << 8 | UInt64($1) }
        try check(X509_set_version(certificate, Int(X509_VERSION_3)), "X509_set_version")
        try check(ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial), "ASN1_INTEGER_set_uint64")
        try check(
            X509_NAME_add_entry_by_txt(name, "CN", V_ASN1_UTF8STRING, subject, Int32(subject.count), -1, 0),
            "X509_NAME_add_entry_by_txt")
        try check(X509_set_issuer_name(certificate, name), "X509_set_issuer_name")
        try check(ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "20000101000000Z"), "ASN1_TIME_set")
        try check(ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z"), "ASN1_TIME_set")
        try check(X509_set_pubkey(certificate, pointer), "X509_set_pubkey")
        // With no digest named, OpenSSL takes the usual one for the kind of key.
        try check(X509_sign(certificate, pointer, nil), "X509_sign")
        return try PEM.write { PEM_write_bio_X509($0, certificate) }
    }
}
