import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// An entry is the name of the TPM's primary key, then a sealed object that holds the key and its binding's hash.
struct TPMWrapping: KeyWrapping {
    private let tpm: TPMCaller

    init(address: TPMAddress) { tpm = TPMCaller(address) }

    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes, beside sibling: Sibling?) async throws -> Bytes {
        let contents = SecretBytes(count: 64) { buffer in
            key.secret.withUnsafeBytes { buffer.copyMemory(from: $0) }
            buffer[32...].copyBytes(from: Digest(of: binding).bytes)
        }
        let parent = try sibling.map { try SealedObject(decoding: $0.wrapped).parent }
        return try await tpm.run { try $0.seal(contents, under: parent).encoded }
    }

    func unwrap(_ wrapped: Bytes, binding: Bytes) async throws -> SecretKey<StorageKey> {
        let object = try SealedObject(decoding: wrapped)
        return try await tpm.run { try $0.unseal(object) }.withUnsafeBytes { contents in
            guard Bytes(contents.dropFirst(32)) == Digest(of: binding).bytes else { throw CryptoError.wrongKey }
            return try SecretKey(SecretBytes(contents.prefix(32)))
        }
    }
}
