import NotewrapCrypto
import NotewrapSupport

/// Cuts large contents where their bytes say so, which keeps most chunks the same after an insertion.
///
/// The table is keyed by the vault's first content key, so cut points differ from vault to vault.
package struct Chunker {
    private static let shortest: Int = 256 << 10
    /// A hash below this, whose top 18 bits are zero, ends a chunk.
    private static let boundary: UInt64 = 1 << 46

    /// The table, and then the same shifted left by one, two and three bits.
    private let tables: [UInt64]

    package init(key: ContentKey) throws {
        let table: [UInt64] = try HKDF.sha256(key.secret, info: labelled("chunker", []), count: 256 * 8).withUnsafeBytes
        { bytes in
            (0..<256).map { UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: $0 * 8, as: UInt64.self)) }
        }
        tables = (0..<4).flatMap { shift in table.map { $0 << shift } }
    }

    /// The length of the first chunk.
    package func cut(_ window: ArraySlice<UInt8>) -> Int {
        let end = min(window.count, Piece.sizeLimit)
        guard end > Self.shortest else { return end }
        return window.withUnsafeBufferPointer { bytes in
            tables.withUnsafeBufferPointer { tables in
                func value(at position: Int, shifted shift: Int = 0) -> UInt64 {
                    tables[shift &* 256 &+ Int(bytes[position])]
                }
                var hash: UInt64 = 0
                var position = Self.shortest
                for before in position - 64..<position { hash = hash << 1 &+ value(at: before) }
                while position < end {
                    // Four bytes take one shift. Each sum is a hash shifted left, so a large one rules out a cut.
                    while position < end &- 3 {
                        let first: UInt64 = hash << 4 &+ value(at: position, shifted: 3)
                        guard first >= Self.boundary << 3 else { break }
                        let second: UInt64 = first &+ value(at: position &+ 1, shifted: 2)
                        guard second >= Self.boundary << 3 else { break }
                        let third: UInt64 = second &+ value(at: position &+ 2, shifted: 1)
                        guard third >= Self.boundary << 3 else { break }
                        let fourth: UInt64 = third &+ value(at: position &+ 3)
                        guard fourth >= Self.boundary << 3 else { break }
                        hash = fourth
                        position &+= 4
                    }
                    for _ in position..<min(position + 4, end) {
                        hash = hash << 1 &+ value(at: position)
                        position += 1
                        if hash < Self.boundary { return position }
                    }
                }
                return end
            }
        }
    }
}
