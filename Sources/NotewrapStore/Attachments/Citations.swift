import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// How the log gives a note's latest content, unless that is as a whole and sound text.
///
/// It is kept by note, and not by content, so that a false place for some bytes costs only the note that gives it.
package enum Citation: Equatable, BinaryCodable {
    /// Nothing says yet that its bytes are there.
    case attachment(StoredContent)
    /// So many versions in a row have been differences. If it is not sure, there were others before a checkpoint.
    case chain(length: Int, isSure: Bool)
    /// Its writer sealed the wrong bytes. The note's last good content stands in for it.
    case damaged(StoredContent, standIn: Content?)

    private enum Tag: UInt8 {
        case attachment, chain, damaged
    }

    package var stored: StoredContent? {
        switch self {
        case .attachment(let stored), .damaged(let stored, _): stored
        case .chain: nil
        }
    }

    package init(from reader: inout ByteReader) throws {
        switch try reader.tag("kind of citation") as Tag {
        case .attachment: self = .attachment(try reader.value())
        case .chain: self = .chain(length: try reader.number(), isSure: try reader.flag())
        case .damaged: self = .damaged(try reader.value(), standIn: try reader.optional())
        }
    }

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .attachment(let stored):
            writer.byte(Tag.attachment.rawValue)
            writer.value(stored)
        case .chain(let length, let isSure):
            writer.byte(Tag.chain.rawValue)
            writer.number(length)
            writer.flag(isSure)
        case .damaged(let stored, let standIn):
            writer.byte(Tag.damaged.rawValue)
            writer.value(stored)
            writer.optional(standIn)
        }
    }
}

/// The notes' citations, and the places that have turned out to be false. Only a job changes them.
package struct Citations {
    let rows: PagedTable<NoteID, Citation>
    let faults: PagedTable<Digest, Int>

    package var isEmpty: Bool { get throws { try rows.usedPages() == .none } }

    /// False on nearly every device, which spares it the questions below.
    package var hasMetDamage: Bool { get throws { try faults.usedPages() != .none } }

    package func citation(of id: NoteID) throws -> Citation? { try rows.get(id) }

    /// In the order of the IDs.
    package func all() throws -> [(id: NoteID, citation: Citation)] {
        try rows.all().sorted { $0.key < $1.key }.map { ($0.key, $0.value) }
    }

    /// The notes whose latest version is damaged.
    package func damaged() throws -> [(id: NoteID, content: Content, standIn: Content?)] {
        guard try hasMetDamage else { return [] }
        return try all().compactMap { id, citation in
            if case .damaged(let stored, let standIn) = citation { (id, stored.content, standIn) } else { nil }
        }
    }

    /// The note with its last good content. Nil if it is damaged and has none.
    package func lastGood(_ note: NoteRecord) throws -> NoteRecord? {
        guard case .damaged(let stored, let standIn)? = try rows.get(note.id), stored.content == note.version.content
        else { return note }
        return standIn.map { NoteRecord(id: note.id, version: note.version.with($0)) }
    }

    /// Whether every device can read a difference from the note's latest version.
    package func allowsDifference(for id: NoteID) throws -> Bool {
        switch try rows.get(id) {
        case nil: true
        case .chain(let length, let isSure): isSure && length < Difference.chainLimit
        case .attachment, .damaged: false
        }
    }

    package func isFalse(_ attachment: StoredContent) throws -> Bool {
        try hasMetDamage && faults.get(Digest(of: attachment.encoded)) != nil
    }

    package func noteFalse(_ attachment: StoredContent) throws { try faults.set(Digest(of: attachment.encoded), 0) }

    /// Whether a text is known to be damaged as this entry gives it for this note.
    package func isFalse(_ text: Content, of id: NoteID, in header: Header) throws -> Bool {
        try hasMetDamage && faults.get(Self.key(text, id, header)) != nil
    }

    func noteFalse(_ text: Content, of id: NoteID, in header: Header, _ isFalse: Bool) throws {
        if try isFalse || hasMetDamage { try faults.set(Self.key(text, id, header), isFalse ? 0 : nil) }
    }

    private static func key(_ text: Content, _ id: NoteID, _ header: Header) -> Digest {
        Digest(of: header.bodyHash.bytes + id.bytes + text.encoded)
    }
}
