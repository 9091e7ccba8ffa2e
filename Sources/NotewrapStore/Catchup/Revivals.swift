import NotewrapCrypto

/// Keeps private what was deleted while it was private, and comes back through an edit that knew nothing of that.
///
/// It tells `PrivateDeletions` of such notes, for `Reconciler`, and brings such folders back itself.
struct Revivals {
    private let reconciler: Reconciler
    private var folders: [NotePath: NoteRecord] = [:]

    private var index: NoteIndex { reconciler.index }

    init(_ reconciler: Reconciler) { self.reconciler = reconciler }

    /// Takes in another device's change.
    mutating func noteChange(of id: NoteID, from old: NoteVersion?, to new: NoteVersion?) throws {
        if let old, new == nil, old.isPrivateFolder { folders[old.path] = NoteRecord(id: id, version: old) }
        try index.privateDeletions.noteChange(of: id, from: old, to: new)
    }

    /// Learns from a prune's checkpoint, which the index now has, what of the former notes went while it was private.
    mutating func notePrune(marks: Set<Digest>, former: [NoteID: NoteVersion]) throws {
        guard !marks.isEmpty else { return }
        var left: Set<NotePath> = []
        for (id, version) in former where try index.version(of: id) == nil {
            if marks.contains(Manifest.privacyMark(of: id)) { try index.privateDeletions.insert(id) }
            left.formUnion(version.path.ancestors)
            if version.kind == .folder { left.insert(version.path) }
        }
        for path in left.sorted() where marks.contains(Manifest.privacyMark(ofFolder: path)) {
            var version: NoteVersion = NoteVersion(path: path, kind: .folder, content: .empty, modified: 0)
            version.isPrivate = true
            folders[path] = NoteRecord(id: reconciler.environment.random.value(), version: version)
        }
    }

    /// Merges the unsent changes in again, and adds those that privacy needs.
    func reconcile(_ unsent: [Edit], isReadOnly: Bool) throws {
        let emptied: [NoteRecord] = try folders.values.filter { try !index.hasChildren($0.version.path) }.sorted(
            byPath: \.version.path)
        try reconciler.reconcile(unsent)
        guard !isReadOnly else { return }
        let refilled: [NoteRecord] = try emptied.filter {
            try index.hasChildren($0.version.path) && index.note(at: $0.version.path) == nil
                && index.version(of: $0.id) == nil
        }
        try reconciler.reconcile(refilled.map { Edit(id: $0.id, base: nil, new: $0.version) })
    }
}
