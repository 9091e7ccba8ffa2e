import NotewrapProtocol
import NotewrapSupport

/// Names a place in the log, short enough to compare by eye: `87-9f2c…`, with 128 bits of the entry's hash.
package struct Fingerprint: Equatable, Sendable, CustomStringConvertible {
    package let sequence: Int
    private let hash: Bytes

    package init(_ position: Position) { (sequence, hash) = (position.sequence, Bytes(position.hash.bytes.prefix(16))) }

    package init(_ text: String) throws {
        let parts = text.lowercased().filter { !$0.isWhitespace }.split(separator: "-")
        guard parts.count == 2, let sequence = Int(parts[0]), let hash = Bytes(hex: String(parts[1])), hash.count == 16
        else {
            throw VaultError(
                .invalidInput, "A fingerprint is a number, a dash and 32 hexadecimal digits, as status shows it.")
        }
        (self.sequence, self.hash) = (sequence, hash)
    }

    package var description: String { "\(sequence)-\(hash.hex)" }
}

extension Fingerprint: BinaryCodable {
    package init(from reader: inout ByteReader) throws {
        sequence = try reader.number()
        hash = try reader.fixed(16)
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(sequence)
        writer.fixed(hash)
    }
}
