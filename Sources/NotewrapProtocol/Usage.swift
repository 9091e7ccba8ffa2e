import NotewrapSupport

/// How full an account is, in bytes.
package struct Usage: Equatable, Sendable, BinaryCodable {
    package let quota: Int
    /// Its entries, and the blobs that they name.
    package let held: Int

    package init(quota: Int, held: Int) {
        self.quota = quota
        self.held = held
    }

    /// Reads a `header`.
    package init?(header: String) {
        let numbers: [Int?] = header.split(separator: "/", omittingEmptySubsequences: false).map { Int($0) }
        guard numbers.count == 2, let held = numbers[0], let quota = numbers[1],
            [held, quota].allSatisfy((0...ByteReader.largestNumber).contains)
        else { return nil }
        self.init(quota: quota, held: held)
    }

    package var header: String { "\(held)/\(quota)" }

    package var room: Int { max(quota - held, 0) }

    /// From four fifths of the quota on.
    package var isNearlyFull: Bool { held >= quota - quota / 5 }

    package init(from reader: inout ByteReader) throws {
        quota = try reader.number()
        held = try reader.number()
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(quota)
        writer.number(held)
    }
}
