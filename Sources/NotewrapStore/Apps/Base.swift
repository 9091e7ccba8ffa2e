import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Where and when a base or a cursor was given out.
package struct Origin: Equatable, Sendable, BinaryCodable {
    private let vault: Bytes
    /// The device's database, which stays the same when a local vault joins an account.
    private let store: Bytes
    private let era: Int

    private static let prefixCount: Int = 6

    init(vault: Digest, store: RandomID, era: Int) {
        self.vault = Bytes(vault.bytes.prefix(Self.prefixCount))
        self.store = Bytes(store.bytes.prefix(Self.prefixCount))
        self.era = era
    }

    func isSameDevice(as other: Origin) -> Bool { store == other.store }

    func isSameVault(as other: Origin) -> Bool { vault == other.vault || store == other.store }

    /// Whether both are this device's, with no prune or merged fork between them.
    func isSameEra(as other: Origin) -> Bool { store == other.store && era == other.era }

    package init(from reader: inout ByteReader) throws {
        vault = try reader.fixed(Self.prefixCount)
        store = try reader.fixed(Self.prefixCount)
        era = try reader.number()
    }

    package func write(to writer: inout ByteWriter) {
        writer.fixed(vault)
        writer.fixed(store)
        writer.number(era)
    }
}

/// The state of a note that an app's text was made from.
package struct Base: Sendable, BinaryCodable {
    package var note: NoteRecord
    /// Nil if the first release gave it out.
    package var origin: Origin?
    /// The path that the app wrote to, if its text ended up at another. It may well go on writing there.
    package var writtenAs: NotePath?
    /// What the note held afterwards, if that was more than the app's text.
    package var merged: Content?

    package init(_ note: NoteRecord, origin: Origin?) {
        self.note = note
        self.origin = origin
    }

    package init(from reader: inout ByteReader) throws {
        note = try reader.value()
        origin = try reader.optional()
        writtenAs = try reader.optional()
        merged = try reader.optional()
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(note)
        writer.optional(origin)
        writer.optional(writtenAs)
        writer.optional(merged)
    }
}
