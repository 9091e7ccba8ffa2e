import NotewrapSupport

/// An app's changes. Each is one transaction, and is durable when it returns.
package struct Notebook {
    package let index: NoteIndex
    let reconciler: Reconciler
    let keptChanges: KeptChanges?
    let transaction: Transaction
    let environment: Environment

    package func file(at path: NotePath) throws -> NoteRecord {
        guard let note = try index.note(at: path), note.version.kind != .folder else { throw VaultError.notFound(path) }
        return note
    }

    /// Follows the note if it turned out to be the same as another.
    package func file(_ id: NoteID) throws -> NoteRecord {
        guard let note = try index.record(of: id), note.version.kind != .folder else {
            throw VaultError(.notFound, "No note has the ID \(id). It may have been deleted.")
        }
        return note
    }

    /// The notes at or under a path, or all of them, in the order of their paths.
    package func files(under folder: NotePath?) throws -> [NoteRecord] {
        try index.all().filter { $0.version.kind != .folder && folder.map($0.version.path.isAtOrInside) ?? true }
    }

    /// Writes a note. If it has changed since `base`, the two are merged, or the new content goes in a conflict copy.
    ///
    /// - Parameter base: What the writer last saw: nil for nothing at this path.
    /// - Returns: The note that now holds the writer's text.
    @discardableResult
    package func write(_ content: Content, to path: NotePath, base: NoteRecord?) throws -> NoteRecord {
        try transaction.write {
            guard keptChanges == nil else { throw VaultError.readOnly }
            try requireValid(path)
            let base = base?.version.path == path && base?.version.kind != .folder ? base : nil
            if base == nil, let obstacle = try index.obstacle(to: path, kind: .file),
                try obstacle != path || index.note(at: path)?.version.kind ?? .folder == .folder
            {
                throw VaultError.occupied(path, by: obstacle)
            }
            var version = base?.version ?? NoteVersion(path: path, content: content, modified: 0)
            (version.content, version.modified) = (content, environment.clock.now)
            let id = base?.id ?? environment.random.value()
            let copies = try reconciler.reconcile([Edit(id: id, base: base?.version, new: version)])
            if let copy = copies.last { return try file(at: copy) }
            let holder = try index.resolve(id)
            return NoteRecord(id: holder, version: try index.version(of: holder) ?? version)
        }
    }

    /// Moves a note, or a folder with all that is in it.
    package func move(_ source: NotePath, to target: NotePath) throws {
        try transaction.write {
            let moving = try notes(under: source)
            guard source != target else { return }
            guard !target.isInside(source) || moving.first?.version.path == source && moving.count == 1 else {
                throw VaultError(.invalidInput, "The folder \(source) cannot be moved into itself.")
            }
            if let obstacle = try index.obstacle(to: target, kind: .file), obstacle != source {
                throw VaultError.occupied(target, by: obstacle)
            }
            try apply(
                moving.map { note in
                    var version = note.version
                    version.rename(to: version.path.moved(from: source, to: target))
                    try requireValid(version.path)
                    return Edit(id: note.id, base: note.version, new: version)
                })
        }
    }

    /// Deletes these notes, but not one that has changed since the caller read it.
    package func delete(_ notes: [NoteRecord]) throws {
        try apply(notes.map { Edit(id: $0.id, base: $0.version, new: nil) })
    }

    /// The note at this path, or all that the folder there holds.
    package func notes(under path: NotePath) throws -> [NoteRecord] {
        var found = try index.note(at: path).map { [$0] } ?? []
        if try index.hasChildren(path) { found += try index.all().filter { $0.version.path.isInside(path) } }
        guard !found.isEmpty else { throw VaultError.notFound(path) }
        return found
    }

    /// In the order of the copies' paths.
    package func conflicts() throws -> [(copy: NoteRecord, note: NoteRecord?)] {
        guard index.conflictCount > 0 else { return [] }
        var copies: [NoteRecord] = []
        try index.notes.visitRows { _, note in if note.version.conflictOf != nil { copies.append(note) } }
        return try copies.sorted(byPath: \.version.path).map { copy in
            (copy, try copy.version.conflictOf.flatMap { $0 == copy.id ? nil : try index.record(of: $0) })
        }
    }

    /// That of this copy, or all those of this note. It throws if there is none.
    package func conflicts(at path: NotePath) throws -> [(copy: NoteRecord, note: NoteRecord?)] {
        let found = try conflicts().filter { $0.copy.version.path == path || $0.note?.version.path == path }
        guard !found.isEmpty else { throw VaultError(.notFound, "\(path) has no conflict.") }
        return found
    }

    /// Settles the conflicts at a path by making each copy a note of its own. Returns their new paths.
    package func keepBothSides(at path: NotePath) throws -> [NotePath] {
        try transaction.write {
            try conflicts(at: path).map { copy, _ in
                var kept = copy.version
                kept.conflictOf = nil
                for counter in 1... {
                    kept.path = ConflictName.ordinary(for: copy.version.path, counter: counter)
                    if try kept.path == copy.version.path || index.obstacle(to: kept.path, kind: .file) == nil { break }
                }
                try apply([replacing(copy.id, with: kept)])
                return kept.path
            }
        }
    }

    /// Settles the conflict of this copy, or all those of this note. The side that loses stays in history.
    package func settleConflict(at path: NotePath, keepingCopy: Bool) throws {
        try transaction.write {
            let found = try conflicts(at: path)
            guard !keepingCopy || found.count == 1 else {
                throw VaultError(.invalidInput, "\(path) has \(found.count) conflict copies. Name the one to keep.")
            }
            var edits: [Edit] = []
            for (copy, note) in found {
                var kept = note?.version ?? copy.version
                (kept.content, kept.modified) = (copy.version.content, environment.clock.now)
                kept.isPrivate = kept.isPrivate || copy.version.isPrivate
                if !keepingCopy || note != nil { edits.append(try replacing(copy.id, with: nil)) }
                if note == nil { kept.conflictOf = nil }
                if keepingCopy { edits.append(try replacing((note ?? copy).id, with: kept)) }
            }
            try apply(edits)
        }
    }

    func apply(_ edits: [Edit]) throws {
        try transaction.write {
            try keptChanges?.requireUndoing(edits)
            try reconciler.reconcile(edits)
            try keptChanges?.dropUndone()
        }
    }

    /// An edit that overwrites a note outright, but first saves to history any text that has not been sent.
    func replacing(_ id: NoteID, with version: NoteVersion?) throws -> Edit {
        let current = try index.version(of: id)
        var ancestry = Ancestry()
        if let content = current?.content, content != version?.content, content != .empty,
            let unsent = try index.outbox.get(id),
            unsent.base?.content != content
        {
            ancestry.parents = [content]
        }
        return Edit(id: id, base: current, new: version, ancestry: ancestry)
    }

    func requireValid(_ path: NotePath) throws {
        if let problem = path.problem {
            throw VaultError(.invalidInput, "'\(path)' cannot be a note's path: \(problem).")
        }
    }
}
