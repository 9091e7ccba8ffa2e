import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The XOR of some blobs, which gives any one of them back from the others.
///
/// One blob may hold thousands of small notes, and a single wrong bit would otherwise cost them all.
struct Parity: BinaryCodable {
    static let memberLimit: Int = 16

    private(set) var members: [Content] = []
    private(set) var sum: Bytes = []

    var isFull: Bool { members.count == Self.memberLimit }

    init() {}

    mutating func add(_ blob: Bytes, hash: Digest) {
        members.append(Content(hash: hash, size: blob.count))
        sum += Bytes(repeating: 0, count: max(blob.count - sum.count, 0))
        sum.withUnsafeMutableBytes { sum in
            blob.withUnsafeBytes { blob in
                var offset = 0
                while offset + 8 <= blob.count {
                    let word = sum.loadUnaligned(fromByteOffset: offset, as: UInt64.self)
                    sum.storeBytes(
                        of: word ^ blob.loadUnaligned(fromByteOffset: offset, as: UInt64.self), toByteOffset: offset,
                        as: UInt64.self)
                    offset += 8
                }
                for rest in offset..<blob.count { sum[rest] ^= blob[rest] }
            }
        }
    }

    /// Nil if `load` lacks another member, or the result is not the blob.
    func rebuild(_ lost: Content, load: (Digest) throws -> Bytes?) throws -> Bytes? {
        var total = self
        for member in members where member != lost {
            guard let blob = try load(member.hash) else { return nil }
            total.add(blob, hash: member.hash)
        }
        let blob = Bytes(total.sum.prefix(lost.size))
        return Content(of: blob) == lost ? blob : nil
    }

    init(from reader: inout ByteReader) throws {
        (members, sum) = (try reader.list(max: Self.memberLimit), try reader.bytes(max: Limits.blob))
    }

    func write(to writer: inout ByteWriter) {
        writer.list(members)
        writer.bytes(sum)
    }
}
