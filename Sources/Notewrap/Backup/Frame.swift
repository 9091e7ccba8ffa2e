import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The head of one record in a device's backup. It can be found and checked with nothing else at hand, so that a
/// reader gets back in step after damage. `docs/formats.md` gives the layout.
package struct Frame {
    package enum Kind: UInt8 {
        case snapshot, header, object, parity, end
    }

    static let marker: Bytes = Bytes("NWBACKUP".utf8)
    static let latestVersion: UInt8 = 2
    package static let headSize: Int = 54
    private static let checkSize: Int = 8

    package let version: UInt8
    package let kind: Kind
    package let size: Int
    /// Of the payload, which for an object is also its name.
    let hash: Digest

    package init(_ kind: Kind, payload: Bytes) {
        version = Self.latestVersion
        self.kind = kind
        size = payload.count
        hash = Digest(of: payload)
    }

    /// Nil unless the bytes start with an intact head of a known version.
    package init?(head bytes: some Collection<UInt8>) {
        guard bytes.first == Self.marker[0], bytes.starts(with: Self.marker) else { return nil }
        let head = Bytes(bytes.prefix(Self.headSize))
        guard head.count == Self.headSize, let kind = Kind(rawValue: head[9]),
            let hash = Digest(bytes: Bytes(head[14..<46]))
        else { return nil }
        (self.kind, size, self.hash) = (kind, head[10..<14].reduce(0) { $0 << 8 | Int($1) }, hash)
        version = head[8]
        guard (1...Self.latestVersion).contains(version), size <= Limits.message, self.head == head else { return nil }
    }

    package var head: Bytes {
        let fields = ByteWriter.build { writer in
            writer.fixed(Self.marker + [version, kind.rawValue])
            withUnsafeBytes(of: UInt32(size).bigEndian) { writer.fixed($0) }
            writer.value(hash)
        }
        return fields + Digest(of: fields).bytes.prefix(Self.checkSize)
    }
}
