import CTSS2
import NotewrapSupport

/// What a TPM needs to load a secret again, in its own wire format.
package struct SealedObject: BinaryCodable, Sendable {
    /// The name of the primary key, which is a hash of its public part and so identifies the TPM.
    let parent: Bytes
    private let publicPart: Bytes
    private let privatePart: Bytes

    init(parent: Bytes, publicPart: UnsafePointer<TPM2B_PUBLIC>?, privatePart: UnsafePointer<TPM2B_PRIVATE>?) throws {
        self.parent = parent
        self.publicPart = try Self.marshalled { libesys.Tss2_MU_TPM2B_PUBLIC_Marshal(publicPart, $0, $1, $2) }
        self.privatePart = try Self.marshalled { libesys.Tss2_MU_TPM2B_PRIVATE_Marshal(privatePart, $0, $1, $2) }
    }

    package init(from reader: inout ByteReader) throws {
        parent = try reader.bytes()
        publicPart = try reader.bytes()
        privatePart = try reader.bytes()
    }

    package func write(to writer: inout ByteWriter) {
        for part in [parent, publicPart, privatePart] { writer.bytes(part) }
    }

    package func parts() throws -> (TPM2B_PUBLIC, TPM2B_PRIVATE) {
        try TPM.requireLibraries()
        var parts = (TPM2B_PUBLIC(), TPM2B_PRIVATE())
        guard libesys.Tss2_MU_TPM2B_PUBLIC_Unmarshal(publicPart, publicPart.count, nil, &parts.0) == 0,
            libesys.Tss2_MU_TPM2B_PRIVATE_Unmarshal(privatePart, privatePart.count, nil, &parts.1) == 0
        else { throw FormatError("it is not a TPM object") }
        return parts
    }

    private static func marshalled(
        _ marshal: (UnsafeMutablePointer<UInt8>?, Int, UnsafeMutablePointer<Int>) -> TSS2_RC
    ) throws -> Bytes {
        try Bytes(unsafeUninitializedCapacity: 4096) { buffer, count in
            try TPM.check("Create", marshal(buffer.baseAddress, buffer.count, &count))
        }
    }
}
