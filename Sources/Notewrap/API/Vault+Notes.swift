import FoundationEssentials
import NotewrapSupport

extension Vault {
    /// Every note, in the order of their paths.
    public func list() async throws -> [NoteInfo] {
        try await read { try $0.index.all().filter { $0.version.kind != .folder }.map(NoteInfo.init) }
    }

    /// Reads a note into memory, as it is now or as it was in a revision of the vault.
    public func note(at path: NotePath, revision: Int? = nil) async throws -> Note {
        if let revision { try await fetchHistory([.revision(revision)]) }
        return try await read { store in
            let note =
                try revision.map { try store.chronicle.note(at: path, revision: $0) } ?? store.notebook.file(at: path)
            return Note(
                path: note.version.path, content: Data(try store.contents.bytes(of: note.version.content)),
                revision: NoteRevision(note: note), modified: Date(milliseconds: note.version.modified))
        }
    }

    /// Writes a note.
    ///
    /// - Parameter basedOn: The revision that `content` was made from. If the note has moved on since, the two are
    ///   merged, or `content` goes into a conflict copy. With nil, `content` replaces whatever is there.
    /// - Returns: The note that now holds the text. Read it again if its size or path is not what was written.
    @discardableResult
    public func write(_ content: Data, to path: NotePath, basedOn: NoteRevision? = nil) async throws -> NoteInfo {
        try await change { store in
            try store.feed.noteTold()
            let base = try basedOn.map(\.note) ?? store.index.note(at: path)
            return NoteInfo(try store.notebook.write(store.contents.add(Bytes(content)), to: path, base: base))
        }
    }

    /// Moves a note, or a folder with all that is in it. It never replaces anything.
    public func move(_ source: NotePath, to target: NotePath) async throws {
        try await change { try $0.notebook.move(source, to: target) }
    }

    /// Deletes a note.
    ///
    /// - Parameter basedOn: A revision that was read at `path`. If the note has been edited since then, it stays.
    /// - Returns: False if it stayed.
    @discardableResult
    public func delete(_ path: NotePath, basedOn: NoteRevision? = nil) async throws -> Bool {
        try await change { store in
            guard let note = try basedOn.map(\.note) ?? store.notebook.file(at: path) else {
                return try store.index.note(at: path) == nil
            }
            guard note.version.path == path else {
                throw VaultError(.invalidInput, "That is a revision of \(note.version.path), and not of \(path).")
            }
            try store.notebook.delete([note])
            return try store.index.version(of: store.index.resolve(note.id)) == nil
        }
    }

    /// Deletes a folder with all that is in it.
    public func deleteFolder(_ path: NotePath) async throws {
        try await change { try $0.notebook.delete($0.notebook.notes(under: path)) }
    }

    /// The conflict copies that have not been settled, in the order of their paths.
    public func conflicts() async throws -> [Conflict] {
        try await read {
            try $0.notebook.conflicts().map { Conflict(copy: $0.copy.version.path, note: $0.note?.version.path) }
        }
    }

    /// Settles a conflict, named by its copy or its note. The note ends up with the text that is kept.
    public func resolveConflict(at path: NotePath, keepingCopy: Bool) async throws {
        try await change { try $0.notebook.settleConflict(at: path, keepingCopy: keepingCopy) }
    }
}
