import CTSS2
import Glibc
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// An entry is the name of the TPM's primary key, then a sealed object that holds the key and its binding's hash.
struct TPMWrapping: KeyWrapping {
    private static let seconds: Int = 30

    let address: TPMAddress

    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes, beside sibling: Sibling?) async throws -> Bytes {
        let contents = SecretBytes(count: 64) { buffer in
            key.secret.withUnsafeBytes { buffer.copyMemory(from: $0) }
            buffer[32...].copyBytes(from: Digest(of: binding).bytes)
        }
        let parent = try sibling.map { try SealedObject(decoding: $0.wrapped).parent }
        return try await withTPM { try $0.seal(contents, under: parent).encoded }
    }

    func unwrap(_ wrapped: Bytes, binding: Bytes) async throws -> SecretKey<StorageKey> {
        let object = try SealedObject(decoding: wrapped)
        return try await withTPM { try $0.unseal(object) }.withUnsafeBytes { contents in
            guard Bytes(contents.dropFirst(32)) == Digest(of: binding).bytes else { throw CryptoError.wrongKey }
            return try SecretKey(SecretBytes(contents.prefix(32)))
        }
    }

    private func withTPM<Value: Sendable>(_ body: @escaping @Sendable (TPM) throws -> Value) async throws -> Value {
        let lastTry = ContinuousClock.now + .seconds(Self.seconds - 5)
        return try await offload(seconds: Self.seconds) {
            let turn = TPMTurn(at: address, waitingUntil: lastTry)
            defer { turn.end() }
            var longestPause: UInt32 = 100_000
            while true {
                do {
                    let tpm = try TPM(address)
                    defer { tpm.close() }
                    return try body(tpm)
                } catch let failure as TPM.Failure {
                    // With no resource manager, other programs compete for the chip's three slots.
                    guard nw_is_busy(failure.code), ContinuousClock.now < lastTry else { throw explained(failure) }
                    usleep(.random(in: 0...longestPause))
                    longestPause = min(longestPause * 2, 3_000_000)
                }
            }
        } giveUp: {
            .keyUnavailable(
                "The TPM at \(address.text.printable) did not answer in \(Self.seconds) seconds. Try again.")
        }
    }

    private func explained(_ failure: TPM.Failure) -> KeyStoreError {
        if nw_is_unreachable(failure.code) { return address.absent }
        if nw_is_busy(failure.code) {
            return .keyUnavailable("The TPM has no free slot. Use it through /dev/tpmrm0, or restart it.")
        }
        if nw_is_bad_authorization(failure.code) {
            return .keyUnavailable("The TPM has an owner password, which is not supported. Use another key store.")
        }
        return .keyUnavailable(
            "The TPM refused \(failure.command) with code 0x\(String(failure.code, radix: 16)). "
                + "Look the code up with tpm2_rc_decode.")
    }
}
