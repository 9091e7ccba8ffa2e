/// Keeps private what was deleted while it was private, and comes back through an edit that knew nothing of that.
///
/// `Reconciler` sees to a note that this device brings back. This is for a folder, and for a note from a device that a prune
/// had kept from knowing.
struct Revivals {
    private let reconciler: Reconciler
    private var folders: [NotePath: NoteRecord] = [:]
    private var exposed: Set<NoteID> = []

    private var index: NoteIndex { reconciler.index }

    init(_ reconciler: Reconciler) { self.reconciler = reconciler }

    /// Takes in another device's change.
    mutating func noteArrival(of id: NoteID, from old: NoteVersion?, to new: NoteVersion?) throws {
        if new?.isPrivate != false {
            exposed.remove(id)
        } else if old == nil, try index.privateDeletions.noteReturn(of: id) {
            exposed.insert(id)
        }
        try noteChange(of: id, from: old, to: new)
    }

    /// The same while the index is being rebuilt, when every note arrives as if it were new.
    mutating func noteChange(of id: NoteID, from old: NoteVersion?, to new: NoteVersion?) throws {
        if let old, new == nil, old.isPrivateFolder { folders[old.path] = NoteRecord(id: id, version: old) }
        try index.privateDeletions.noteChange(of: id, from: old, to: new)
    }

    /// Merges the unsent changes in again, and adds those that privacy needs.
    func reconcile(_ unsent: [Edit], isReadOnly: Bool) throws {
        let emptied: [NoteRecord] = try folders.values.filter { try !index.hasChildren($0.version.path) }.sorted(
            byPath: \.version.path)
        try reconciler.reconcile(unsent)
        guard !isReadOnly else { return }
        var edits: [Edit] = try emptied.filter {
            try index.hasChildren($0.version.path) && index.note(at: $0.version.path) == nil
                && index.version(of: $0.id) == nil
        }.map { Edit(id: $0.id, base: nil, new: $0.version) }
        for id in exposed.sorted() {
            guard let base = try index.version(of: id) else { continue }
            var hidden: NoteVersion = base
            hidden.isPrivate = true
            edits.append(Edit(id: id, base: base, new: hidden))
        }
        try reconciler.reconcile(edits)
    }
}
