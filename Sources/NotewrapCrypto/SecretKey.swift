import NotewrapSupport

/// A 32-byte secret. `Purpose` is a marker type, so that a key cannot be passed where another kind belongs.
package struct SecretKey<Purpose>: Sendable, Equatable {
    package static var byteCount: Int { 32 }

    package let secret: SecretBytes

    package init(_ secret: SecretBytes) throws {
        guard secret.count == Self.byteCount else { throw CryptoError.invalidParameter("a key has 32 bytes") }
        self.secret = secret
    }

    package init(random: any RandomSource = SystemRandom()) {
        secret = SecretBytes(count: Self.byteCount) { random.fill($0) }
    }

    /// Nil unless there are 32 bytes. A buffer that was never filled, with every byte the same, is refused too.
    package init?(fromApp bytes: some Collection<UInt8>) {
        guard bytes.count == Self.byteCount, bytes.contains(where: { $0 != bytes.first }) else { return nil }
        secret = SecretBytes(bytes)
    }

    /// HKDF-SHA-256 with an empty salt. The info is the label, then each binding, all length-prefixed.
    package func derive<Other>(_ label: String, _ bindings: Bytes...) throws -> SecretKey<Other> {
        try SecretKey<Other>(HKDF.sha256(secret, info: labelled(label, bindings), count: Self.byteCount))
    }
}

extension SecretKey: BinaryCodable {
    package init(from reader: inout ByteReader) throws {
        secret = try reader.withFixed(Self.byteCount) { SecretBytes($0) }
    }

    package func write(to writer: inout ByteWriter) { secret.withUnsafeBytes { writer.fixed($0) } }
}

/// A domain label and the fields after it, each length-prefixed: the input to every hash, signature and context.
package func labelled(_ label: String, _ fields: [Bytes]) -> Bytes {
    ByteWriter.build { writer in
        writer.number(labelPrefix.count + label.utf8.count)
        writer.fixed(labelPrefix)
        var label = label
        label.withUTF8 { writer.fixed(UnsafeRawBufferPointer($0)) }
        for field in fields { writer.bytes(field) }
    }
}

private let labelPrefix: Bytes = Bytes("notewrap/1/".utf8)
