import FoundationEssentials
import NotewrapSupport

extension Vault {
    /// Every note, in the order of their paths.
    public func list() async throws -> [NoteInfo] {
        try await read { store in
            let origin = try store.origin
            return try store.notebook.files(under: nil).map { NoteInfo($0, origin: origin) }
        }
    }

    /// Reads a note into memory, as it is now or as it was in a revision of the vault.
    public func note(at path: NotePath, revision: Int? = nil) async throws -> Note {
        if let revision { try await fetchHistory([.revision(revision)]) }
        return try await read { store in
            let note =
                try revision.map { try store.chronicle.note(at: path, revision: $0) } ?? store.notebook.file(at: path)
            return try Note(note, in: store)
        }
    }

    /// Reads a note into memory, wherever it is now.
    public func note(_ id: Note.ID) async throws -> Note {
        try await read { try Note($0.notebook.file(id.value), in: $0) }
    }

    /// Writes a note. For a text that the user is typing, ``edit(_:)`` does all of this for you.
    ///
    /// - Parameter basedOn: The revision that `content` was made from. If the note has moved on since, the two are
    ///   merged, or `content` goes into a conflict copy. The write follows a note that was renamed, whether `path` is its
    ///   old name or its new one. With nil, `content` replaces whatever is there.
    /// - Returns: The note that now holds the text, and the ``NoteInfo/outcome``. Its ``NoteInfo/revision`` is the base for
    ///   your next write from these same bytes. To see what they were merged with, read the note, and use that revision.
    /// - Throws: ``VaultError/Code/reloadNeeded`` if `basedOn` is another vault's, or if a merge needs its text and a
    ///   prune or a repair has taken that.
    @discardableResult
    public func write(_ content: Data, to path: NotePath, basedOn: NoteRevision? = nil) async throws -> NoteInfo {
        try await change { store in
            try store.feed.noteTold()
            return try store.scribe.write(store.contents.add(Bytes(content)), to: path, basedOn: basedOn)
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
        try await change { try $0.scribe.delete([(path, basedOn)]).isEmpty }
    }

    /// Deletes a folder with all that is in it.
    public func deleteFolder(_ path: NotePath) async throws {
        try await change { try $0.notebook.delete($0.notebook.notes(under: path)) }
    }
}

/// What a revision, or the lack of one, means.
extension Scribe {
    package func write(_ content: Content, to path: NotePath, basedOn: NoteRevision?) throws -> NoteInfo {
        NoteInfo(try basedOn.map { try write(content, to: path, from: $0.base) } ?? replace(path, with: content))
    }

    /// Returns the paths whose notes stayed.
    func delete(_ wanted: [(path: NotePath, basedOn: NoteRevision?)]) throws -> [NotePath] {
        let notes = try wanted.map { path, basedOn in
            try basedOn.map { try $0.base.map { try note(seenAs: $0, at: path) } } ?? notebook.file(at: path)
        }
        try notebook.delete(notes.compactMap(\.self))
        return try zip(wanted, notes).filter { wanted, note in
            try (note.map { try notebook.index.record(of: $0.id) } ?? notebook.index.note(at: wanted.path)) != nil
        }.map(\.0.path)
    }
}
