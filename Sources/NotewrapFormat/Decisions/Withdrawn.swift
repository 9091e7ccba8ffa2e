import NotewrapCrypto

/// The unsent edits, while they are out of the index and the log's changes go in.
package struct Withdrawn {
    private var byID: [NoteID: (place: Int, edit: Edit)]

    package init(_ edits: [Edit]) { byID = Dictionary(edits.enumerated().map { ($1.id, ($0, $1)) }) { $1 } }

    package var isEmpty: Bool { byID.isEmpty }

    package var edits: [Edit] { byID.values.sorted { $0.place < $1.place }.map(\.edit) }

    /// Adds the edit, unless its note has one.
    package mutating func add(_ edit: Edit) {
        if byID[edit.id] == nil { byID[edit.id] = (.max / 2 + byID.count, edit) }
    }

    package mutating func doubtBases(where test: (NoteID) -> Bool = { _ in true }) {
        for id in byID.keys where test(id) { byID[id]?.edit.isBaseInDoubt = true }
    }

    /// Adjusts the edits for changes that may hold some of this device's own work: those that it wrote but forgot,
    /// since its state came back from a backup, and those that a repair brought over from a lost branch.
    package mutating func allow(for manifest: Manifest, isMine: Bool) {
        guard isMine || !manifest.abandoned.isEmpty else { return }
        for change in manifest.changes {
            guard let (place, edit) = byID[change.id] else { continue }
            byID[change.id] = Self.allowing(for: change, in: edit, isMine: isMine).map { (place, $0) }
        }
    }

    private static func allowing(for change: Change, in edit: Edit, isMine: Bool) -> Edit? {
        let latest = edit.new?.content
        if isMine, latest == change.version?.content || change.drafts.contains(where: { $0 == latest?.hash }) {
            return nil
        }
        let kept = Dictionary(change.contents.map { ($0.content.hash, $0.content) }) { first, _ in first }
        let lineage = edit.ancestry.parents.map(\.hash) + edit.ancestry.drafts + (latest.map { [$0.hash] } ?? [])
        var adjusted = edit
        if let shared = lineage.compactMap({ kept[$0] }).last {
            adjusted.base = edit.base ?? change.version
            adjusted.base?.content = shared
            // The edit never had the other side's flag, so it has not taken it away.
            if edit.base == nil { adjusted.base?.isPrivate = false }
        }
        // Only an edit with no past of its own cannot have reached the log in another form.
        if isMine || lineage.count > 1 || adjusted.base != edit.base { adjusted.isBaseInDoubt = true }
        return adjusted
    }
}
