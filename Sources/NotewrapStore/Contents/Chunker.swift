import NotewrapCrypto
import NotewrapSupport

/// Cuts large contents where their bytes say so, which keeps most chunks the same after an insertion.
///
/// The table is keyed by the vault's first content key, so cut points differ from vault to vault.
package struct Chunker {
    private static let shortest: Int = 256 << 10
    /// A hash below this, whose top 18 bits are zero, ends a chunk.
    private static let boundary: UInt64 = 1 << 46

    private let table: [UInt64]

    package init(key: ContentKey) throws {
        table = try HKDF.sha256(key.secret, info: labelled("chunker", []), count: 256 * 8).withUnsafeBytes { bytes in
            (0..<256).map { UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: $0 * 8, as: UInt64.self)) }
        }
    }

    /// The length of the first chunk.
    package func cut(_ window: ArraySlice<UInt8>) -> Int {
        let end = min(window.count, Piece.sizeLimit)
        guard end > Self.shortest else { return end }
        return window.withUnsafeBufferPointer { bytes in
            table.withUnsafeBufferPointer { table in
                func value(at position: Int) -> UInt64 { table[Int(bytes[position])] }
                var hash: UInt64 = 0
                var position = Self.shortest
                for before in position - 64..<position { hash = hash << 1 &+ value(at: before) }
                // Four bytes at a time, so that their hashes need not wait for one another.
                while position < end &- 3 {
                    let first = value(at: position)
                    let second = first << 1 &+ value(at: position &+ 1)
                    let third = second << 1 &+ value(at: position &+ 2)
                    let next = hash << 4 &+ (third << 1 &+ value(at: position &+ 3))
                    guard hash << 1 &+ first >= Self.boundary, hash << 2 &+ second >= Self.boundary,
                        hash << 3 &+ third >= Self.boundary, next >= Self.boundary
                    else { break }
                    hash = next
                    position &+= 4
                }
                for position in position..<end {
                    hash = hash << 1 &+ value(at: position)
                    if hash < Self.boundary { return position + 1 }
                }
                return end
            }
        }
    }
}
