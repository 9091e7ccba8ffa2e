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

    package var room: Int { max(quota - held, 0) }

    package init(from reader: inout ByteReader) throws {
        quota = try reader.number()
        held = try reader.number()
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(quota)
        writer.number(held)
    }
}
