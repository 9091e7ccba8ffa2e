import NotewrapSupport
import NotewrapTPM

/// The salt of a PIN, and the TPM's object that the PIN opens, as a key file has them.
package struct PINRecipe: BinaryCodable, Sendable {
    static let saltSize: Int = 16

    let salt: Bytes
    package let object: SealedObject

    package init(salt: Bytes, object: SealedObject) {
        self.salt = salt
        self.object = object
    }

    package init(from reader: inout ByteReader) throws {
        salt = try reader.fixed(Self.saltSize)
        object = try reader.value()
    }

    package func write(to writer: inout ByteWriter) {
        writer.fixed(salt)
        writer.value(object)
    }
}
