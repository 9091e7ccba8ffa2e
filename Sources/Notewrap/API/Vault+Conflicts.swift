import FoundationEssentials
import NotewrapMerge
import NotewrapSupport

/// A conflict copy, and the note that kept the name.
public struct Conflict: Identifiable, Equatable, Sendable {
    /// The copy's ID.
    public let id: Note.ID
    /// The note with the text that lost the name.
    public let copy: NotePath
    /// Nil if that note is gone, or a folder took the name.
    public let note: NotePath?
    /// The ID of the note at ``note``.
    public let noteID: Note.ID?
    /// The device on which the copy's text was written, as the copy's name has it. Escape it before showing it.
    public let deviceName: String
    /// When the copy's text was written, by that device's clock.
    public let date: Date

    /// For previews and tests.
    public init(
        id: Note.ID = Note.ID(), copy: NotePath, note: NotePath?, noteID: Note.ID? = nil, deviceName: String = "",
        date: Date = Date()
    ) {
        self.id = id
        self.copy = copy
        self.note = note
        self.noteID = noteID
        self.deviceName = deviceName
        self.date = date
    }

    package init(_ sides: (copy: NoteRecord, note: NoteRecord?)) {
        self.init(
            id: Note.ID(sides.copy.id), copy: sides.copy.version.path, note: sides.note?.version.path,
            noteID: sides.note.map { Note.ID($0.id) },
            deviceName: ConflictName.device(in: sides.copy.version.path) ?? "",
            date: Date(milliseconds: sides.copy.version.modified))
    }
}

/// The texts of a conflict, as they were when they were read.
public struct ConflictSides: Equatable, Sendable {
    /// What both sides started from. Nil if they were created apart, or if this device does not have that text.
    public let base: Data?
    /// The side that kept the name. Nil if it is gone.
    public let note: Note?
    /// The side that was set aside.
    public let copy: Note

    /// For previews and tests.
    public init(base: Data?, note: Note?, copy: Note) {
        self.base = base
        self.note = note
        self.copy = copy
    }

    package init(_ sides: (copy: NoteRecord, note: NoteRecord?), in store: Store) throws {
        self.init(
            base: try store.settler.base(ofCopy: sides.copy.id).map { Data(try store.contents.bytes(of: $0)) },
            note: try sides.note.flatMap { $0.version.kind == .folder ? nil : try Note($0, in: store) },
            copy: try Note(sides.copy, in: store))
    }

    /// A unified diff from the note to the copy, as lines without their ends. Nil unless both are text of up to 4 MiB.
    public func diff() -> [Data]? {
        guard max(note?.content.count ?? 0, copy.content.count) <= TextMerge.sizeLimit else { return nil }
        return UnifiedDiff.lines(from: Bytes(note?.content ?? Data()), to: Bytes(copy.content))?.map { Data($0) }
    }

    /// The note and the copy in one text, for the user to finish. Nil unless both are there, and are text of up to
    /// 4 MiB. A long note with many clashes takes a while, so call it off the main thread.
    public func merged() -> ConflictMerge? {
        guard let note,
            let merge = PartialMerge(
                base: base.map { Bytes($0) }, earlier: Bytes(note.content), later: Bytes(copy.content),
                name: note.path.name)
        else { return nil }
        return ConflictMerge(merge, device: ConflictName.device(in: copy.path))
    }

    /// Use it inside a transaction.
    package func settle(with content: Bytes, in store: Store) throws -> NoteInfo {
        guard let seen = copy.revision.base else {
            throw VaultError(.invalidInput, "Those sides are not from a vault. Get them with sides(of:).")
        }
        let text = try store.contents.add(content)
        // A merge needs the texts that were shown, which may have been replaced before they were sent.
        for side in [note, copy].compactMap(\.self) { _ = try store.contents.add(Bytes(side.content)) }
        return try store.transaction.atomically {
            NoteInfo(try store.settler.settle(copy: seen, note: note?.revision.base, with: text))
        }
    }
}

extension Vault {
    /// The conflict copies that have not been settled, in the order of their paths.
    public func conflicts() async throws -> [Conflict] {
        try await read { try $0.notebook.conflicts().map(Conflict.init) }
    }

    /// Reads a conflict's three texts into memory, to show them and to settle it.
    public func sides(of conflict: Conflict) async throws -> ConflictSides {
        try await read { store in
            guard let found = try store.notebook.conflicts().first(where: { $0.copy.id == conflict.id.value })
            else { throw VaultError(.notFound, "The conflict of \(conflict.copy) has been settled.") }
            return try ConflictSides(found, in: store)
        }
    }

    /// Settles a conflict with a text that was made from these sides: one of them, or the user's own.
    ///
    /// Whatever the note or the copy has gained since `sides` was read is merged in. If that cannot be done, nothing is
    /// dropped: the outcome is `conflict`, and there is still one to settle.
    @discardableResult
    public func resolveConflict(_ sides: ConflictSides, with content: Data) async throws -> NoteInfo {
        try await change { store in
            try store.feed.noteTold()
            return try sides.settle(with: Bytes(content), in: store)
        }
    }

    /// Settles a conflict, named by its copy or its note, by giving each copy an ordinary name: `plan (laptop).md`.
    ///
    /// - Returns: The new paths.
    @discardableResult
    public func keepBothSides(ofConflictAt path: NotePath) async throws -> [NotePath] {
        try await change { try $0.notebook.keepBothSides(at: path) }
    }

    /// Settles a conflict, named by its copy or its note. The note ends up with the text that is kept, as it is by now.
    /// If a user has chosen between texts on a screen, use ``resolveConflict(_:with:)``.
    public func resolveConflict(at path: NotePath, keepingCopy: Bool) async throws {
        try await change { try $0.notebook.settleConflict(at: path, keepingCopy: keepingCopy) }
    }
}
