import NotewrapCrypto
import NotewrapSupport

/// What a prune's checkpoint keeps of the history that it replaces, as its `Manifest.abandoned`.
package struct CarriedMarks {
    private var marks: Set<Digest> = []
    private var notes: [NoteID: NoteVersion] = [:]
    private var privateFolders: Set<NotePath> = []
    /// Deleted notes that only a folder kept private, and where they were.
    private var sheltered: [NoteID: NotePath] = [:]

    package init() {}

    /// Takes the next change in the history.
    package mutating func add(_ manifest: Manifest) {
        marks.formUnion(manifest.abandoned)
        for change in manifest.changes where change.version == nil {
            guard let old = notes[change.id], old.kind != .folder else { continue }
            if old.isPrivate {
                marks.insert(Manifest.privacyMark(of: change.id))
            } else if isInPrivateFolder(old.path) {
                sheltered[change.id] = old.path
            }
        }
        for change in manifest.changes {
            if let old = notes[change.id], old.isPrivateFolder { privateFolders.remove(old.path) }
        }
        for change in manifest.changes {
            let wasAbsent: Bool = notes[change.id] == nil
            notes[change.id] = change.version
            guard let new = change.version else { continue }
            if new.isPrivateFolder { privateFolders.insert(new.path) }
            guard wasAbsent else { continue }
            sheltered[change.id] = nil
            if !marks.isEmpty { marks.remove(Manifest.privacyMark(of: change.id)) }
        }
    }

    package var sorted: [Digest] {
        marks.union(sheltered.filter { !isInPrivateFolder($0.value) }.keys.map(Manifest.privacyMark)).sorted()
    }

    private func isInPrivateFolder(_ path: NotePath) -> Bool {
        !privateFolders.isEmpty && path.ancestors.contains(where: privateFolders.contains)
    }
}
