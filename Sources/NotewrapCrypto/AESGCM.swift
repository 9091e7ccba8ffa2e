import COpenSSL
import NotewrapSupport

/// AES-256-GCM with a 12-byte nonce. Sealed data is the ciphertext, then the 16-byte tag. Not thread-safe.
package final class AESGCM {
    package static let nonceSize: Int = 12
    package static let tagSize: Int = 16

    private let context: OpaquePointer

    package init(key: SecretBytes) throws {
        guard key.count == 32 else { throw CryptoError.invalidParameter("an AES-256 key has 32 bytes") }
        context = try require(EVP_CIPHER_CTX_new(), "EVP_CIPHER_CTX_new")
        try key.withUnsafeBytes {
            try check(EVP_CipherInit_ex(context, Algorithms.aes256GCM, nil, $0.start, nil, 1), "EVP_CipherInit_ex")
        }
    }

    deinit { EVP_CIPHER_CTX_free(context) }

    package func seal(_ secret: SecretBytes, nonce: Bytes, aad: Bytes = []) throws -> Bytes {
        var output = Bytes(repeating: 0, count: secret.count + Self.tagSize)
        try secret.withUnsafeBytes { input in
            try output.withUnsafeMutableBytes { try seal(input, nonce: nonce, aad: aad, into: $0) }
        }
        return output
    }

    package func open(_ sealed: Bytes, nonce: Bytes, aad: Bytes = []) throws -> SecretBytes {
        try SecretBytes(count: max(sealed.count - Self.tagSize, 0)) { output in
            try sealed.withUnsafeBytes { try open($0, nonce: nonce, aad: aad, into: output) }
        }
    }

    /// GMAC: the tag of an empty message that has these bytes as its associated data.
    package func tag(of bytes: ArraySlice<UInt8>, nonce: Bytes) throws -> Bytes {
        var tag = Bytes(repeating: 0, count: Self.tagSize)
        try tag.withUnsafeMutableBytes { tag in
            try process(.init(start: nil, count: 0), nonce: nonce, aad: bytes, into: tag, encrypting: true)
            try writeTag(to: tag.baseAddress)
        }
        return tag
    }

    func seal(
        _ input: UnsafeRawBufferPointer, nonce: Bytes, aad: Bytes = [], into output: UnsafeMutableRawBufferPointer
    ) throws {
        try process(input, nonce: nonce, aad: aad[...], into: output, encrypting: true)
        try writeTag(to: output.baseAddress.map { $0 + input.count })
    }

    func open(
        _ input: UnsafeRawBufferPointer, nonce: Bytes, aad: Bytes = [], into output: UnsafeMutableRawBufferPointer
    ) throws {
        guard input.count >= Self.tagSize else { throw CryptoError.authenticationFailed }
        let ciphertext = UnsafeRawBufferPointer(rebasing: input.dropLast(Self.tagSize))
        try process(ciphertext, nonce: nonce, aad: aad[...], into: output, encrypting: false)
        var tag = Bytes(input.suffix(Self.tagSize))
        try check(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, Int32(Self.tagSize), &tag), "GCM tag")
        guard finish() else { throw CryptoError.authenticationFailed }
    }

    private func process(
        _ input: UnsafeRawBufferPointer, nonce: Bytes, aad: ArraySlice<UInt8>,
        into output: UnsafeMutableRawBufferPointer,
        encrypting: Bool
    ) throws {
        guard nonce.count == Self.nonceSize, let count = Int32(exactly: input.count),
            let aadCount = Int32(exactly: aad.count)
        else { throw CryptoError.invalidParameter("AES-GCM takes a 12-byte nonce and less than 2 GiB") }
        var written: Int32 = 0
        try check(EVP_CipherInit_ex(context, nil, nil, nil, nonce, encrypting ? 1 : 0), "EVP_CipherInit_ex")
        if aadCount > 0 {
            try check(
                aad.withUnsafeBytes { EVP_CipherUpdate(context, nil, &written, $0.start, aadCount) }, "EVP_CipherUpdate"
            )
        }
        if count > 0 {
            try check(EVP_CipherUpdate(context, output.start, &written, input.start, count), "EVP_CipherUpdate")
        }
    }

    private func writeTag(to place: UnsafeMutableRawPointer?) throws {
        guard finish() else { throw CryptoError.libraryFailure("EVP_CipherFinal_ex") }
        try check(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, Int32(Self.tagSize), place), "GCM tag")
    }

    private func finish() -> Bool {
        var (unused, written): (UInt8, Int32) = (0, 0)
        if EVP_CipherFinal_ex(context, &unused, &written) == 1 { return true }
        ERR_clear_error()
        return false
    }
}
