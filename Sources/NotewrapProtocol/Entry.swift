import NotewrapCrypto
import NotewrapSupport

/// 16 random bytes that name a write, a blob, a note or a store.
package struct RandomID: FixedBytes {
    package let storage: Bytes16

    package init(storage: Bytes16) { self.storage = storage }
}

/// The signed, clear part of an entry. The chain covers only headers, so bodies can be pruned.
package struct Header: Equatable, Sendable, BinaryCodable {
    package enum Kind: UInt8, Sendable {
        case genesis, keyring, change, checkpoint, prune, leave

        /// Whether only members can read the body, and a log verifies without it.
        package var isSealed: Bool { self == .change || self == .checkpoint }
    }

    /// What every new entry is written with. All the versions before it are read.
    package static let latestVersion: UInt8 = 2

    /// Says how to read the body, and all that the body cites.
    package var version: UInt8
    package var kind: Kind
    package var sequence: Int
    package var previous: Digest
    /// The hash of the latest keyring entry before this one.
    package var keyring: Digest
    package var writer: VerifyingKey
    package var writeID: RandomID
    package var bodyHash: Digest
    /// The blobs that this entry adds to the vault.
    package var blobs: [Digest]
    package var signature: Bytes = []

    package var hash: Digest { Digest(of: labelled("header-hash", [encoded])) }

    package var isSigned: Bool { writer.verifies(signature, of: signedMessage) }

    fileprivate var signedMessage: Bytes { labelled("header", [ByteWriter.build(writeFields)]) }

    private func writeFields(to writer: inout ByteWriter) {
        writer.byte(version)
        writer.byte(kind.rawValue)
        writer.number(sequence)
        writer.value(previous)
        writer.value(keyring)
        writer.value(self.writer)
        writer.value(writeID)
        writer.value(bodyHash)
        writer.list(blobs)
    }

    package func write(to writer: inout ByteWriter) {
        writeFields(to: &writer)
        writer.fixed(signature)
    }
}

extension Header {
    package init(from reader: inout ByteReader) throws {
        let version = try reader.byte()
        guard (1...Self.latestVersion).contains(version) else {
            throw FormatError(version: Int(version), of: "an entry", known: Int(Self.latestVersion))
        }
        self.init(
            version: version, kind: try reader.tag("kind of entry"), sequence: try reader.number(),
            previous: try reader.value(), keyring: try reader.value(), writer: try reader.value(),
            writeID: try reader.value(), bodyHash: try reader.value(), blobs: try reader.list(max: Limits.blobsInEntry),
            signature: try reader.fixed(SigningKey.signatureSize))
    }
}

package struct Entry: Equatable, Sendable, BinaryCodable {
    package var header: Header
    /// Nil where a change's or a checkpoint's body is left out.
    package var body: Bytes?

    package init(header: Header, body: Bytes?) {
        self.header = header
        self.body = body
    }

    /// Signs the entry that follows `chain`; with no chain, a vault's entry 0.
    package init(
        _ kind: Header.Kind, after chain: Chain?, writeID: RandomID, body: Bytes = [], blobs: [Digest] = [],
        signer: SigningKey, version: UInt8 = Header.latestVersion
    ) throws {
        header = Header(
            version: version, kind: kind, sequence: chain.map { $0.head.sequence + 1 } ?? 0,
            previous: chain?.head.hash ?? .zero, keyring: chain?.keyringEntry.hash ?? .zero, writer: signer.publicKey,
            writeID: writeID, bodyHash: Digest(of: body), blobs: blobs)
        header.signature = try signer.sign(header.signedMessage)
        self.body = body
    }

    /// At least the size of the encoding.
    package var size: Int { 256 + header.blobs.count * Digest.byteCount + (body?.count ?? 0) }

    package init(from reader: inout ByteReader) throws {
        self.init(header: try reader.value(), body: try reader.optional())
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(header)
        writer.optional(body)
    }
}

/// A place in a log.
package struct Position: Equatable, Sendable, BinaryCodable {
    package let sequence: Int
    package let hash: Digest

    package init(sequence: Int, hash: Digest) {
        self.sequence = sequence
        self.hash = hash
    }

    package init(from reader: inout ByteReader) throws {
        self.init(sequence: try reader.number(), hash: try reader.value())
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(sequence)
        writer.value(hash)
    }
}
