import NotewrapSupport

/// Which passkey to ask and with what salt, as a key file has it.
package struct PasskeyRecipe: BinaryCodable, Sendable {
    package static let saltSize: Int = 32

    let salt: Bytes
    package let credentialID: Bytes

    package init(salt: Bytes, credentialID: Bytes) {
        self.salt = salt
        self.credentialID = credentialID
    }

    package init(from reader: inout ByteReader) throws {
        salt = try reader.fixed(Self.saltSize)
        credentialID = try reader.fixed(reader.remaining)
        guard (1...1023).contains(credentialID.count) else { throw FormatError("it names no passkey") }
    }

    package func write(to writer: inout ByteWriter) { writer.fixed(salt + credentialID) }
}
