import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// The deleted notes whose last content this device, or the relay, still has.
package struct Graveyard {
    package struct Grave: Sendable {
        package let note: NoteRecord
        package let device: String
        package let deviceID: String
        /// The one that deleted it. Nil until that has been sent.
        package let revision: Int?
        /// Nil if it is not known yet, since only an upload records it.
        package let time: Int64?
    }

    let notebook: Notebook
    let history: History
    let contents: ContentStore
    let placements: Placements
    let wastebasket: Wastebasket
    let rosters: Rosters
    let deviceName: String
    let deviceID: String

    private var index: NoteIndex { notebook.index }

    /// The latest first. A conflict copy was deleted to settle it, and is left out.
    ///
    /// - Parameter since: Leaves out those that are known to be older.
    package func all(under folder: NotePath? = nil, since: Date = .distantPast) throws -> [Grave] {
        var graves = try sent()
        let revisions = Dictionary(graves.map { ($0.note.id, $0.revision) }) { $1 }
        let lacking = Set(try graves.map(\.note.version.content).filter { try contents.pieces(of: $0) == nil })
        let lost = lacking.subtracting(try placements.inHistory(of: lacking).keys)
        graves.removeAll { lost.contains($0.note.version.content) }
        for (id, item) in try wastebasket.all() {
            let note = NoteRecord(id: id, version: item.version)
            graves.append(ownGrave(note, revision: revisions[id] ?? nil, time: item.time))
        }
        var seen: Set<NoteID> = []
        return try graves.reversed().filter {
            try seen.insert($0.note.id).inserted && $0.note.version.kind != .folder
                && $0.note.version.conflictOf == nil && index.record(of: $0.note.id) == nil
        }.filter {
            ($0.time.map(Date.init(milliseconds:)) ?? .distantFuture) >= since
                && folder.map($0.note.version.path.isAtOrInside) ?? true
        }
        .sorted { ($0.time ?? .max) > ($1.time ?? .max) }
    }

    package func text(of note: NoteRecord) throws -> Bytes {
        if try isInVault(note.version.content) { return try contents.bytes(of: note.version.content) }
        guard let text = try wastebasket.texts.get(note.id), Content(of: text) == note.version.content else {
            throw VaultError(.notFound, "This device no longer has the text of \(note.version.path).")
        }
        return text
    }

    /// Brings the note back under its ID. It never replaces anything.
    package func undelete(_ note: NoteRecord, to path: NotePath) throws -> NoteRecord {
        try notebook.transaction.write {
            if let alive = try index.record(of: note.id) { return alive }
            try notebook.requireValid(path)
            if let obstacle = try index.obstacle(to: path, kind: .file) {
                throw VaultError.occupied(path, by: obstacle)
            }
            if try !isInVault(note.version.content) { _ = try contents.add(text(of: note)) }
            var version = note.version
            version.path = path
            try notebook.apply([notebook.replacing(note.id, with: version)])
            return NoteRecord(id: note.id, version: version)
        }
    }

    /// The lines of each note's last text. An attachment that is not on this device has none.
    package func search(
        _ graves: [Grave], for pattern: SearchPattern, with reader: BulkReader, linesInEach: Int, total: Int = .max
    )
        throws -> [[SearchPattern.Match]?]
    {
        let found = try reader.search(graves.map(\.note), for: pattern, linesInEach: linesInEach, total: total)
        return try zip(graves, found).map { grave, lines in
            guard try contents.pieces(of: grave.note.version.content) == nil,
                let text = try wastebasket.texts.get(grave.note.id), !text.contains(0)
            else { return lines }
            return pattern.matches(in: text, limit: linesInEach)
        }
    }

    private func ownGrave(_ note: NoteRecord, revision: Int? = nil, time: Int64?) -> Grave {
        Grave(note: note, device: deviceName, deviceID: deviceID, revision: revision, time: time)
    }

    private func isInVault(_ content: Content) throws -> Bool {
        try contents.pieces(of: content) != nil || !placements.inHistory(of: [content]).isEmpty
    }

    /// The deletions of texts that are in the log, oldest first.
    private func sent() throws -> [Grave] {
        let names = try rosters.names()
        var latest: [NoteID: NoteVersion] = [:]
        var graves: [Grave] = []
        try history.replay(through: .max) { header, manifest, time in
            for change in manifest.changes {
                if change.version == nil, let last = latest[change.id] {
                    let note = NoteRecord(id: change.id, version: last)
                    graves.append(
                        Grave(
                            note: note, device: names[header.writer] ?? "", deviceID: header.writer.memberID,
                            revision: header.sequence, time: time))
                }
                latest[change.id] = change.version
            }
        }
        for edit in try index.unsentEdits() where edit.new == nil {
            guard let base = edit.base else { continue }
            graves.append(ownGrave(NoteRecord(id: edit.id, version: base), time: nil))
        }
        return graves
    }
}
