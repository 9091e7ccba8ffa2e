import NotewrapCrypto
import NotewrapSupport

/// The layout of sealed data, in a file or in memory: a header that names the key, then a Cobblestone message.
package struct SealedFormat: Sendable {
    private static let magic: Bytes = Bytes("NWSF".utf8) + [1]
    package static let headerSize: Int = magic.count + 8

    private let identity: [Bytes]

    init(kind: String, namespace: String, label: String) throws {
        guard label.utf8.count <= 512 else { throw KeyStoreError.invalidRequest("A label has 512 bytes at most.") }
        identity = [kind, namespace, label].map { Bytes($0.utf8) }
    }

    static func isNewer(header: Bytes) -> Bool {
        header.starts(with: magic.dropLast()) && magic.lexicographicallyPrecedes(header.prefix(magic.count))
    }

    package static func keyID(inHeader bytes: Bytes) -> Int? {
        let id = bytes.suffix(8).reduce(0) { $0 << 8 | Int($1) }
        return id > 0 && bytes == header(keyID: id) ? id : nil
    }

    package static func header(keyID: Int) -> Bytes {
        magic + withUnsafeBytes(of: Int64(keyID).bigEndian) { Bytes($0) }
    }

    /// Writes the header, and returns the stream that takes the contents.
    func sealing(under key: StorageKey, into sink: @escaping CobblestoneStream.Sink) throws -> CobblestoneStream {
        try Self.header(keyID: key.id).withUnsafeBytes(sink)
        return try CobblestoneStream(sealingWith: Self.cipherKey(key), context: context(key), into: sink)
    }

    /// The stream that takes what follows the header.
    func opening(under key: StorageKey, into sink: @escaping CobblestoneStream.Sink) throws -> CobblestoneStream {
        CobblestoneStream(openingWith: try Self.cipherKey(key), context: context(key), into: sink)
    }

    private static func cipherKey(_ key: StorageKey) throws -> SecretKey<SealedFormat> {
        try key.key.derive("sealed-file")
    }

    private func context(_ key: StorageKey) -> Bytes { labelled("sealed-file", identity + [key.id.encoded]) }
}
