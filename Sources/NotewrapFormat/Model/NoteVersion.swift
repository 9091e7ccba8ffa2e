import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Stays with a note through edits and renames.
package typealias NoteID = RandomID

/// Bytes, known by their hash wherever they are stored.
package struct Content: Hashable, Sendable, BinaryCodable {
    package static let sizeLimit: Int = 16 << 30
    package static let empty: Content = Content(of: [])

    package let hash: Digest
    package let size: Int

    package init(hash: Digest, size: Int) { (self.hash, self.size) = (hash, size) }

    package init(of bytes: Bytes) { self.init(hash: Digest(of: bytes), size: bytes.count) }

    package init(from reader: inout ByteReader) throws {
        self.init(hash: try reader.value(), size: try reader.number(max: Self.sizeLimit))
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(hash)
        writer.number(size)
    }
}

/// One state of a note.
package struct NoteVersion: Hashable, Sendable, BinaryCodable {
    package enum Kind: UInt8, Sendable {
        case file, executable
        /// Keeps a folder in existence while it has no notes.
        case folder
    }

    /// In the byte that has the kind.
    private static let privateBit: UInt8 = 0x80

    package var path: NotePath
    package var kind: Kind
    /// Only its owner may read the file or the folder.
    package var isPrivate: Bool = false
    package var content: Content
    /// Milliseconds since 1970. It is carried along, and decides nothing.
    package var modified: Int64
    /// The note of which this is a conflict copy.
    package var conflictOf: NoteID?

    package init(path: NotePath, kind: Kind = .file, content: Content, modified: Int64, conflictOf: NoteID? = nil) {
        (self.path, self.kind, self.content) = (path, kind, content)
        (self.modified, self.conflictOf) = (modified, conflictOf)
    }

    package var isPrivateFolder: Bool { isPrivate && kind == .folder }

    package func with(_ content: Content) -> NoteVersion {
        var version = self
        version.content = content
        return version
    }

    /// Whether a folder would show the two alike, times apart.
    package func matches(_ other: NoteVersion?) -> Bool {
        other.map { content == $0.content && kind == $0.kind && isPrivate == $0.isPrivate && path == $0.path } ?? false
    }

    /// Whether the two differ in nothing that syncs. Nil stands for a note that does not exist.
    package static func isSame(_ left: NoteVersion?, _ right: NoteVersion?) -> Bool {
        left.map { $0.matches(right) && $0.conflictOf == right?.conflictOf } ?? (right == nil)
    }

    package init(from reader: inout ByteReader) throws {
        let path: NotePath = try reader.value()
        let bits: UInt8 = try reader.byte()
        guard let kind = Kind(rawValue: bits & ~Self.privateBit) else {
            throw FormatError("\(bits) is not a known kind of note")
        }
        self.init(
            path: path, kind: kind, content: try reader.value(), modified: try reader.signed(),
            conflictOf: try reader.optional())
        isPrivate = bits & Self.privateBit != 0
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(path)
        writer.byte(kind.rawValue | (isPrivate ? Self.privateBit : 0))
        writer.value(content)
        writer.signed(modified)
        writer.optional(conflictOf)
    }
}

package struct NoteRecord: Hashable, Sendable, BinaryCodable {
    package var id: NoteID
    package var version: NoteVersion

    package init(id: NoteID, version: NoteVersion) { (self.id, self.version) = (id, version) }

    package init(from reader: inout ByteReader) throws {
        self.init(id: try reader.value(), version: try reader.value())
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(id)
        writer.value(version)
    }
}

/// How an unsent change came about.
package struct Ancestry: Equatable, Sendable {
    /// What one change may keep of a branch that a repair gave up. The latest texts are kept.
    package static let parentLimit: Int = 50_000
    package static let parentBytesLimit: Int = 2 * Content.sizeLimit
    /// What merges alone leave of parents, and all that version 1 allowed.
    package static let mergeParentLimit: Int = 16
    package static let draftLimit: Int = 32

    /// What this device had before a merge. They are uploaded, so that history holds both sides.
    package var parents: [Content] = []
    /// The hashes of superseded drafts. A device restored from a backup uses them to tell that the draft in its
    /// outbox has already been dealt with.
    package var drafts: [Digest] = []
    /// The file went missing from the folder, or was emptied or overwritten there, which may have been an accident.
    package var isSuspect: Bool = false
    /// Another note of its name was merged in. That may have been an old copy, of which other devices have their own.
    package var hasAbsorbed: Bool = false
    /// Set if the parents have texts of a branch that a repair gave up: the path that the note last had there.
    package var rescuedFrom: NotePath?

    package init(parents: [Content] = [], drafts: [Digest] = [], isSuspect: Bool = false, hasAbsorbed: Bool = false) {
        self.parents = parents
        self.drafts = drafts
        self.isSuspect = isSuspect
        self.hasAbsorbed = hasAbsorbed
    }

    /// For a conflict copy. The base goes by its hash alone, so a text that was never sent is not sent for this.
    package init(conflictBase: Digest?) { drafts = conflictBase.map { [.zero, $0] } ?? [] }

    /// The text that both sides of a conflict started from, if these are its copy's drafts. It follows a hash of zeros.
    package static func conflictBase(in drafts: [Digest]) -> Digest? {
        drafts.first == .zero ? drafts.dropFirst().first : nil
    }

    package func adding(_ later: Ancestry) -> Ancestry {
        let head = Ancestry(conflictBase: Self.conflictBase(in: later.drafts) ?? Self.conflictBase(in: drafts)).drafts
        let newer = later.ownDrafts
        var sum = Ancestry(
            drafts: head + (ownDrafts.filter { !newer.contains($0) } + newer).suffix(Self.draftLimit - head.count),
            isSuspect: later.isSuspect, hasAbsorbed: hasAbsorbed || later.hasAbsorbed)
        sum.rescuedFrom = later.rescuedFrom ?? rescuedFrom
        sum.parents = Self.latest(
            of: parents + later.parents, limit: sum.rescuedFrom == nil ? Self.mergeParentLimit : Self.parentLimit)
        return sum
    }

    /// As many of the last texts as fit, each once.
    private static func latest(of texts: [Content], limit: Int) -> [Content] {
        guard texts.count > 1 else { return texts }
        var kept: [Content] = []
        var seen: Set<Content> = []
        var room: Int = parentBytesLimit
        for text in texts.reversed() where kept.count < limit && text.size <= room && seen.insert(text).inserted {
            kept.append(text)
            room -= text.size
        }
        return kept.reversed()
    }

    private var ownDrafts: ArraySlice<Digest> { drafts.dropFirst(drafts.first == .zero ? 2 : 0) }
}

/// A change that one writer made to a note: an app, the folder, or this device before it saw the latest log.
package struct Edit: Sendable {
    package var id: NoteID
    /// What the writer started from. Nil for a new note.
    package var base: NoteVersion?
    /// Nil for a deletion.
    package var new: NoteVersion?
    package var ancestry: Ancestry
    /// The writer may have started from a later text than `base`, which the other side has too.
    package var isBaseInDoubt: Bool = false

    package init(id: NoteID, base: NoteVersion?, new: NoteVersion?, ancestry: Ancestry = Ancestry()) {
        (self.id, self.base, self.new, self.ancestry) = (id, base, new, ancestry)
    }
}

extension Edit {
    /// What must be on the relay for this edit to be sent.
    package var contents: [Content] { ancestry.parents + (new.map { [$0.content] } ?? []) }

    package var size: Int { ancestry.parents.reduce(new?.content.size ?? 0) { $0 + $1.size } }

    /// Whether it is of a note, and not of a folder that is kept in existence.
    package var isOfFile: Bool { (new ?? base)?.kind ?? .folder != .folder }
}
