import NotewrapKeys
import NotewrapSupport

/// Argon2id's costs and salt, as a key file has them.
package struct PassphraseRecipe: BinaryCodable, Sendable {
    package static let saltSize: Int = 16

    package let salt: Bytes
    private let memoryKiB: Int
    private let passes: Int
    private let lanes: Int

    package init(salt: Bytes) {
        self.salt = salt
        memoryKiB = 65_536
        passes = 3
        lanes = 4
    }

    package var kdf: PasswordKDF { .argon2id(memoryKiB: memoryKiB, passes: passes, lanes: lanes) }

    package init(from reader: inout ByteReader) throws {
        memoryKiB = try reader.number()
        passes = try reader.number()
        lanes = try reader.number()
        salt = try reader.fixed(Self.saltSize)
        guard kdf.hasAcceptableCosts else { throw FormatError("its costs are out of range") }
    }

    package func write(to writer: inout ByteWriter) {
        for cost in [memoryKiB, passes, lanes] { writer.number(cost) }
        writer.fixed(salt)
    }
}
