import NotewrapCrypto
import NotewrapSupport

/// Cuts large contents where their bytes say so, which keeps most chunks the same after an insertion.
///
/// The table is keyed by the vault's first content key, so cut points differ from vault to vault.
struct Chunker {
    private static let shortest: Int = 256 << 10
    private static let boundaryBits: UInt64 = 18

    private let table: [UInt64]

    init(key: ContentKey) throws {
        table = try HKDF.sha256(key.secret, info: labelled("chunker", []), count: 256 * 8).withUnsafeBytes { bytes in
            (0..<256).map { UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: $0 * 8, as: UInt64.self)) }
        }
    }

    /// The length of the first chunk.
    func cut(_ window: ArraySlice<UInt8>) -> Int {
        let end = min(window.count, Piece.sizeLimit)
        guard end > Self.shortest else { return end }
        return window.withUnsafeBufferPointer { bytes in
            table.withUnsafeBufferPointer { table in
                var hash: UInt64 = 0
                for position in Self.shortest - 64..<end {
                    hash = hash << 1 &+ table[Int(bytes[position])]
                    if hash >> (64 - Self.boundaryBits) == 0, position >= Self.shortest { return position + 1 }
                }
                return end
            }
        }
    }
}
