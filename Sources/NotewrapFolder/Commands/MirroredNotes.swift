import Notewrap
import NotewrapSupport
import NotewrapSystem

/// Where the bytes of a note come from.
package enum NoteSource: Sendable {
    case bytes(Bytes)
    /// A regular file, which is read piece by piece.
    case file(File, size: Int)
}

/// One text of a note, to be read part by part.
package struct NoteParts: Sendable {
    package let parts: [ContentPart]
    /// Nil for a text that the note never had as a version of its own.
    package let base: NoteRevision?
}

/// The operations on notes, with the folder's changes taken in first and the result shown there.
package struct MirroredNotes {
    private let vault: Vault

    package init(_ vault: Vault) { self.vault = vault }

    package static var noteSizeLimit: Int { Content.sizeLimit }

    /// The notes at or under a path; with nil, all of them.
    package func list(under folder: NotePath?) async throws -> Reported<[(note: NoteInfo, isLocal: Bool)]> {
        try await vault.mirrored { store in
            let notes = try folder.map(store.notebook.notes) ?? store.index.all()
            let origin = try store.origin
            return try notes.filter { $0.version.kind != .folder }.map {
                (NoteInfo($0, origin: origin), try store.contents.isAtHand($0.version.content))
            }
        }
    }

    /// The parts of a note, in order, for ``bytes(of:)``.
    ///
    /// - Parameter parent: Counts from 1 among the texts that the revision's writer had before merging.
    package func parts(of path: NotePath, revision: Int?, parent: Int?) async throws -> Reported<NoteParts> {
        try await vault.mirrored(history: revision.map { [parent == nil ? .revision($0) : .all] } ?? []) { store in
            let (content, note) = try Self.text(at: path, revision: revision, parent: parent, in: store)
            return NoteParts(
                parts: try ContentReader(store.contents).parts(of: content),
                base: try note.map { NoteRevision(Base($0, origin: try store.origin)) })
        }
    }

    package func bytes(of part: ContentPart) async throws -> Bytes {
        try await vault.read { Bytes(try ContentReader($0.contents).bytes(of: part)) }
    }

    /// An edit that waits in the folder is merged with the new text.
    ///
    /// - Parameter basedOn: With nil, the note as the vault last saw it.
    package func write(_ source: NoteSource, to path: NotePath, basedOn: NoteRevision? = nil) async throws
        -> Reported<NoteInfo>
    {
        try await vault.mirrored(
            before: { store in
                try basedOn.map(\.base) ?? store.index.note(at: path).map { Base($0, origin: try store.origin) }
            },
            { store, base in
                try store.requireShownInFolder([path])
                try store.scribe.vet(path, from: base)
                let writer = try store.contents.makeWriter()
                let content: Content =
                    switch source {
                    case .bytes(let bytes): try writer.add(bytes)
                    case .file(let file, let size): try writer.add(expecting: size, from: file.read)
                    }
                try writer.finish()
                return NoteInfo(try store.scribe.write(content, to: path, from: base))
            })
    }

    /// Moves a note or a folder as `mv` does: into `named` if that is a folder. Returns the new path.
    ///
    /// - Parameter named: Nil for the top of the vault.
    /// - Parameter isFolder: Takes `named` for a folder, although there may be none yet.
    package func move(_ source: NotePath, to named: NotePath?, isFolder: Bool) async throws
        -> Reported<NotePath>
    {
        let moved: Reported<NotePath> = try await vault.mirrored { store in
            var target = NotePath(bytes: source.name)
            if let named {
                let exists =
                    try store.index.hasChildren(named) || store.index.note(at: named)?.version.kind == .folder
                target = isFolder || exists ? named.appending(source.name) : named
            }
            try store.requireShownInFolder(
                try store.notebook.notes(under: source).filter { $0.version.kind != .folder }.map(\.version.path),
                afterMoving: FolderMoves.Move(source: source, target: target))
            try store.notebook.move(source, to: target)
            return target
        }
        return try await vault.fetchingIntoFolder(after: moved)
    }

    /// Deletes all of these or none, and returns the number of notes.
    ///
    /// - Throws: ``PathRefusal/isNotEmpty(_:)`` for a folder, unless `recursively` is set.
    package func delete(_ paths: [NotePath], recursively: Bool) async throws -> Reported<Int> {
        try await vault.mirrored { store in
            let notes = try paths.flatMap { path in
                guard try recursively || !store.index.hasChildren(path) else { throw PathRefusal.isNotEmpty(path) }
                return try store.notebook.notes(under: path)
            }
            try store.notebook.delete(notes)
            return Set(notes).count { $0.version.kind != .folder }
        }
    }

    private static func text(at path: NotePath, revision: Int?, parent: Int?, in store: Store) throws
        -> (Content, NoteRecord?)
    {
        guard let revision, let parent else {
            let note =
                try revision.map { try store.chronicle.note(at: path, revision: $0) } ?? store.notebook.file(at: path)
            return (note.version.content, note)
        }
        let parents = try store.chronicle.parents(at: path, revision: revision)
        guard parent >= 1, parent <= parents.count else {
            let count = parents.count == 1 ? "1 parent" : "\(parents.count) parents"
            throw VaultError(.notFound, "Revision \(revision) keeps \(count) of \(path).")
        }
        return (parents[parent - 1], nil)
    }
}
