import NotewrapCrypto
import NotewrapSupport

/// What a prune's checkpoint keeps of the history that it replaces, as its `Manifest.abandoned`.
package struct CarriedMarks {
    private var marks: Set<Digest> = []
    private var notes: [NoteID: NoteVersion] = [:]

    package init() {}

    package var sorted: [Digest] { marks.sorted() }

    /// Takes the next change in the history.
    package mutating func add(_ manifest: Manifest) {
        marks.formUnion(manifest.abandoned)
        var usedFolders: Set<NotePath> = []
        for change in manifest.changes {
            let old: NoteVersion? = exchange(&notes[change.id], with: change.version)
            if let new = change.version {
                if new.kind == .folder { usedFolders.insert(new.path) }
                if let parent = new.path.parent { usedFolders.insert(parent) }
            } else if let old {
                let mark: Digest =
                    old.kind == .folder ? Manifest.privacyMark(ofFolder: old.path) : Manifest.privacyMark(of: change.id)
                if old.isPrivate { marks.insert(mark) } else { marks.remove(mark) }
            }
        }
        // A folder that is written to again has a flag of its own, or is public.
        for folder in marks.isEmpty ? [] : Set(usedFolders.flatMap { [$0] + $0.ancestors }) {
            marks.remove(Manifest.privacyMark(ofFolder: folder))
        }
    }
}
