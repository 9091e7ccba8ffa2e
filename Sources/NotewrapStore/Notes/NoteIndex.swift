import NotewrapSupport

/// The notes as this device has them: the log's state with the unsent changes on top.
///
/// The outbox holds the log's version of each note that differs, which is also the base for merging it.
package final class NoteIndex: NoteTree {
    struct Totals {
        /// The pages that may have changed since the folder was last brought up to date.
        var unmirrored: PageSet = .none
        var notes: Int = 0
        var conflicts: Int = 0
        var bytes: Int = 0
    }

    struct Unsent: BinaryCodable {
        var base: NoteVersion?
        var ancestry: Ancestry

        func write(to writer: inout ByteWriter) {
            writer.optional(base)
            writer.list(ancestry.parents)
            writer.list(ancestry.drafts)
            writer.number(
                (ancestry.isSuspect ? 1 : 0) | (ancestry.hasAbsorbed ? 2 : 0) | (ancestry.rescuedFrom == nil ? 0 : 4))
            if let path = ancestry.rescuedFrom { writer.value(path) }
        }
    }

    package let notes: PagedTable<NotePath, NoteRecord>
    let outbox: PagedTable<NoteID, Unsent>
    /// Where a note went when it turned out to be the same as another.
    let aliases: PagedTable<NoteID, NoteID>
    let privateDeletions: PrivateDeletions
    private let paths: PagedTable<NoteID, NotePath>
    /// The number of notes and folders directly inside each folder that has any.
    private let folders: PagedTable<NotePath, Int>
    /// Rises whenever this connection adds or removes a note, so that a caller can tell that it has not.
    package private(set) var changeCount: Int = 0
    private let totals: Cell<Totals>
    private let feed: Feed

    init(records: LocalStore, totals: Cell<Totals>, feed: Feed) {
        notes = records.cached(.notes)
        paths = records.cached(.paths)
        folders = records.cached(.folders)
        outbox = records.cached(.outbox)
        aliases = records.cached(.aliases)
        privateDeletions = PrivateDeletions(rows: records.cached(.privateDeletions))
        self.totals = totals
        self.feed = feed
    }

    package var noteCount: Int { totals.value.notes }

    package var conflictCount: Int { totals.value.conflicts }

    /// The sizes of all notes, added up.
    package var noteBytes: Int { totals.value.bytes }

    /// The pages that may have changed since the folder was last brought up to date. The folder ticks them off.
    package var unmirrored: PageSet {
        get { totals.value.unmirrored }
        set { totals.value.unmirrored = newValue }
    }

    package var isAllSent: Bool { get throws { try outbox.usedPages() == .none } }

    package func note(at path: NotePath) throws -> NoteRecord? { try notes.get(path) }

    package func version(of id: NoteID) throws -> NoteVersion? { try paths.get(id).flatMap(notes.get)?.version }

    /// The note that this one has become, if it turned out to be the same as another.
    package func resolve(_ id: NoteID) throws -> NoteID {
        guard try version(of: id) == nil, let twin = try aliases.get(id) else { return id }
        return try version(of: twin) == nil ? id : twin
    }

    /// The note, or the one that it has become.
    package func record(of id: NoteID) throws -> NoteRecord? { try paths.get(resolve(id)).flatMap(notes.get) }

    package func isUnsent(_ id: NoteID) throws -> Bool { try outbox.get(id) != nil }

    /// The note as the log has it, without its unsent change.
    package func sentVersion(of id: NoteID) throws -> NoteVersion? { try outbox.get(id).map(\.base) ?? version(of: id) }

    package func hasChildren(_ path: NotePath) throws -> Bool { try folders.get(path) != nil }

    package func all() throws -> [NoteRecord] {
        try notes.all().map(\.value).sorted(byPath: \.version.path)
    }

    package func versions() throws -> [NoteID: NoteVersion] {
        Dictionary(try notes.all().map { ($0.value.id, $0.value.version) }) { $1 }
    }

    /// Replaces every note, with no word to the outbox.
    func reset(to versions: [NoteID: NoteVersion]) throws {
        for (_, note) in try notes.all() { try remove(note.id) }
        for (id, version) in versions { try insert(id, version) }
    }

    /// The path itself, or the folder above it, that something else has taken.
    package func obstacle(to path: NotePath, kind: NoteVersion.Kind) throws -> NotePath? {
        try findObstacle(to: path, kind: kind)
    }

    /// The unsent changes, in the order of their paths.
    package func unsentEdits() throws -> [Edit] {
        var edits: [Edit] = []
        edits.reserveCapacity(try outbox.count())
        try outbox.visitRows { id, unsent in
            edits.append(Edit(id: id, base: unsent.base, new: try version(of: id), ancestry: unsent.ancestry))
        }
        return edits.sorted(byPath: { ($0.new ?? $0.base)?.path ?? .root }, then: { $0.id < $1.id })
    }

    func reserve(forChanges count: Int) throws {
        feed.reserve(forChanges: count)
        try notes.reserve(count)
        try paths.reserve(count)
    }

    /// Takes a note out, with no word to the outbox.
    @discardableResult
    func remove(_ id: NoteID) throws -> NoteVersion? {
        guard let old = try version(of: id) else { return nil }
        try notes.set(old.path, nil)
        try paths.set(id, nil)
        try count(old, -1)
        feed.noteChange(of: id, from: old, to: nil)
        return old
    }

    /// Puts a note in, with no word to the outbox. It must not be in already, and nothing may be in its way.
    func insert(_ id: NoteID, _ version: NoteVersion) throws {
        try notes.set(version.path, NoteRecord(id: id, version: version))
        try paths.set(id, version.path)
        try count(version, 1)
        feed.noteChange(of: id, from: nil, to: version)
    }

    /// Records that a local change took the note from `old` to what the index now has.
    func recordChange(of id: NoteID, from old: NoteVersion?, ancestry: Ancestry) throws {
        let (known, new) = (try outbox.get(id), try version(of: id))
        var unsent = known ?? Unsent(base: old, ancestry: Ancestry())
        if known != nil, let old, old.content != new?.content {
            unsent.ancestry = unsent.ancestry.adding(Ancestry(drafts: [old.content.hash]))
        }
        unsent.ancestry = unsent.ancestry.adding(ancestry)
        try outbox.set(id, NoteVersion.isSame(unsent.base, new) && unsent.ancestry.parents.isEmpty ? nil : unsent)
    }

    /// Records that the log now has a change that this device made, which may have been overtaken since.
    func recordSent(_ change: Change) throws {
        guard try !NoteVersion.isSame(change.version, version(of: change.id)) else {
            return try outbox.set(change.id, nil)
        }
        var ancestry = try outbox.get(change.id)?.ancestry ?? Ancestry()
        ancestry.parents.removeAll(where: Set(change.parents.map(\.content)).contains)
        ancestry.drafts.removeAll(where: change.drafts.contains)
        if ancestry.parents.isEmpty {
            ancestry.hasAbsorbed = false
            ancestry.rescuedFrom = nil
        }
        try outbox.set(change.id, Unsent(base: change.version, ancestry: ancestry))
    }

    /// Drops a note's unsent change, so that no trace of it is uploaded. If another note has taken its old path, it is
    /// deleted instead.
    package func revert(_ id: NoteID) throws {
        guard let unsent = try outbox.get(id) else { return }
        try remove(id)
        try outbox.set(id, nil)
        guard let base = unsent.base else { return }
        if try obstacle(to: base.path, kind: base.kind) == nil {
            try insert(id, base)
        } else {
            try outbox.set(id, Unsent(base: base, ancestry: Ancestry()))
        }
    }

    /// Returns the index to the log's state, and hands back the unsent changes.
    func withdrawUnsent() throws -> [Edit] {
        let edits = try unsentEdits()
        for edit in edits { try remove(edit.id) }
        for edit in edits { if let base = edit.base { try insert(edit.id, base) } }
        try outbox.removeAll()
        return edits
    }

    package func markUnmirrored(_ path: NotePath) { totals.value.unmirrored[notes.hash(of: path).page] = true }

    private func count(_ version: NoteVersion, _ step: Int) throws {
        changeCount += 1
        markUnmirrored(version.path)
        if version.kind != .folder { totals.value.notes += step }
        if version.conflictOf != nil { totals.value.conflicts += step }
        totals.value.bytes += step * version.content.size
        var above = version.path.parent
        while let folder = above {
            let before = try folders.get(folder) ?? 0
            try folders.set(folder, before + step > 0 ? before + step : nil)
            above = before == 0 || before + step == 0 ? folder.parent : nil
        }
    }
}

extension NoteIndex.Unsent {
    init(from reader: inout ByteReader) throws {
        self.init(
            base: try reader.optional(), ancestry: Ancestry(parents: try reader.list(), drafts: try reader.list()))
        let bits = try reader.number(max: 7)
        ancestry.isSuspect = bits & 1 != 0
        ancestry.hasAbsorbed = bits & 2 != 0
        if bits & 4 != 0 { ancestry.rescuedFrom = try NotePath(from: &reader) }
    }
}

extension NoteIndex.Totals: BinaryCodable {
    init(from reader: inout ByteReader) throws {
        self.init(
            unmirrored: try reader.value(), notes: try reader.number(), conflicts: try reader.number(),
            bytes: try reader.number())
    }

    func write(to writer: inout ByteWriter) {
        writer.value(unmirrored)
        for number in [notes, conflicts, bytes] { writer.number(number) }
    }
}
