import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import Synchronization

package enum ContentEncryption {}
package typealias ContentKey = SecretKey<ContentEncryption>

/// One epoch's content key, and everything that is sealed under it.
package struct Sealer: Sendable {
    package enum Purpose: String, Sendable {
        case change, checkpoint, blob, keyring, backup
    }

    private final class Subkeys: Sendable {
        let known: Mutex<[Purpose: SecretKey<Purpose>]> = Mutex([:])
    }

    package let vault: Digest
    package let epoch: Int
    package let key: ContentKey
    private let subkeys: Subkeys = Subkeys()

    package init(vault: Digest, epoch: Int, key: ContentKey) {
        (self.vault, self.epoch, self.key) = (vault, epoch, key)
    }

    package func commitment() throws -> Digest {
        let derived: SecretKey<Digest> = try key.derive("commitment", vault.bytes, epoch.encoded)
        return try derived.secret.withBytes { try Digest(decoding: $0) }
    }

    package func seal(_ data: Bytes, as purpose: Purpose, id: RandomID, random: any RandomSource) throws -> Bytes {
        try seal(envelope: Envelope.pack(data, compress: purpose != .keyring), as: purpose, id: id, random: random)
    }

    package func seal(envelope: consuming Bytes, as purpose: Purpose, id: RandomID, random: any RandomSource) throws
        -> Bytes
    {
        defer { if purpose == .keyring { envelope.wipe() } }
        return try Cobblestone.seal(envelope, key: subkey(purpose), context: context(purpose, id), random: random)
    }

    /// Seals the data as a new blob, under a new salt.
    package func blob(of data: ArraySlice<UInt8>, random: any RandomSource) throws -> (
        reference: BlobReference, sealed: Bytes
    ) {
        let id: RandomID = random.value()
        let sealed = try Cobblestone.seal(
            parts: Envelope.parts(of: data), key: subkey(.blob), context: context(.blob, id), random: random)
        return (BlobReference(hash: Digest(of: sealed), id: id, epoch: epoch, size: data.count), sealed)
    }

    package func open(_ sealed: Bytes, blob: BlobReference) throws -> Bytes {
        let data = try open(sealed, as: .blob, id: blob.id, limit: blob.size)
        guard data.count == blob.size else { throw FormatError("a blob is shorter than its reference says") }
        return data
    }

    package func open(_ sealed: Bytes, as purpose: Purpose, id: RandomID, limit: Int) throws -> Bytes {
        var envelope = try Cobblestone.open(sealed, key: subkey(purpose), context: context(purpose, id))
        defer { if purpose == .keyring { envelope.wipe() } }
        return try Envelope.unpack(envelope, limit: limit)
    }

    private func subkey(_ purpose: Purpose) throws -> SecretKey<Purpose> {
        try subkeys.known.withLock { known in
            let subkey = try known[purpose] ?? key.derive(purpose.rawValue + "-key")
            known[purpose] = subkey
            return subkey
        }
    }

    private func context(_ purpose: Purpose, _ id: RandomID) -> Bytes {
        labelled(purpose.rawValue, [vault.bytes, epoch.encoded, id.bytes])
    }
}
