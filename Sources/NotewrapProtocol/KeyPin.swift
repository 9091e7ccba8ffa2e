import NotewrapCrypto
import NotewrapSupport

/// Names a relay's TLS key, by the hash of its public half.
package struct KeyPin: Hashable, Sendable, BinaryCodable, CustomStringConvertible {
    private static let prefix: String = "sha256:"

    package let hash: Digest

    package init(of certificate: Certificate) { hash = certificate.keyHash }

    /// Reads a `description`, in any case.
    package init?(_ text: String) {
        let lower: Bytes = Bytes(text.lowercased().utf8)
        guard lower.starts(with: Self.prefix.utf8),
            let hash = Bytes(hex: Bytes(lower.dropFirst(Self.prefix.utf8.count)).text).flatMap(Digest.init(bytes:))
        else { return nil }
        self.hash = hash
    }

    package init(from reader: inout ByteReader) throws { hash = try reader.value() }

    package func write(to writer: inout ByteWriter) { writer.value(hash) }

    package var description: String { Self.prefix + hash.description }
}
