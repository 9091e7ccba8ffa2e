import Notewrap
import NotewrapCrypto
import NotewrapSupport
import Testing

struct ChunkerTests {
    @Test func cutsWhereTheFormatSays() throws {
        let lab = try Lab()
        let key = try ContentKey(SecretBytes(lab.chance.bytes(32)))
        let table = try HKDF.sha256(key.secret, info: labelled("chunker", []), count: 2048).withUnsafeBytes { bytes in
            (0..<256).map { UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: $0 * 8, as: UInt64.self)) }
        }
        func expected(_ bytes: ArraySlice<UInt8>) -> Int {
            var hash: UInt64 = 0
            for (offset, byte) in bytes.prefix(917_504).enumerated().dropFirst(262_080) {
                hash = hash &* 2 &+ table[Int(byte)]
                if offset >= 262_144, hash < 1 << 46 { return offset + 1 }
            }
            return min(bytes.count, 917_504)
        }
        let chunker = try Chunker(key: key)
        var rest = (lab.chance.bytes(12_000_000) + Bytes(repeating: 0, count: 2_000_000))[...]
        var remainders: Set<Int> = []
        while !rest.isEmpty {
            let length = expected(rest)
            for end in length - 2...length + 4 { #expect(chunker.cut(rest.prefix(end)) == min(end, length)) }
            #expect(chunker.cut(rest) == length)
            remainders.insert(length % 4)
            rest = rest.dropFirst(length)
        }
        #expect(remainders.count == 4)
    }
}
