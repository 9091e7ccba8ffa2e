import NotewrapCrypto

/// What the relay's branch of a fork already has of this device's, so that a repair merges no edit twice.
struct Overlap {
    /// A change entry on the branch that is being given up.
    typealias Step = (entry: Digest, writer: VerifyingKey, changes: [Change])

    private struct Draft: Hashable {
        let writer: VerifyingKey
        let note: NoteID
        let hash: Digest
    }

    /// The entries that other devices' repairs say that they have brought over.
    private(set) var entries: Set<Digest> = []
    /// The texts that the relay's branch keeps in history.
    private var texts: Set<Content> = []
    /// A device that never heard that its write arrived sends it again, or a later version that builds on it.
    private var drafts: Set<Draft> = []

    mutating func add(_ manifest: Manifest, by writer: VerifyingKey, isTrusted: Bool) {
        if isTrusted { entries.formUnion(manifest.abandoned) }
        for change in manifest.changes {
            let kept = change.contents.map(\.content)
            texts.formUnion(kept)
            drafts.formUnion(
                (change.drafts + kept.map(\.hash)).map { Draft(writer: writer, note: change.id, hash: $0) })
        }
    }

    /// Moves each note's merge base from the fork to the last of its versions that the other side has built on.
    func advance(_ base: inout [NoteID: NoteVersion], over steps: [Step]) {
        let done = steps.lastIndex { entries.contains($0.entry) } ?? -1
        for (number, step) in steps.enumerated() {
            for change in step.changes {
                let (old, new) = (base[change.id]?.content, change.version?.content)
                // The list of entries is another device's word, so each text must also be seen to have come over.
                if number <= done, new.map({ $0 == old || texts.contains($0) }) ?? true {
                    base[change.id] = change.version
                } else if let new, drafts.contains(Draft(writer: step.writer, note: change.id, hash: new.hash)) {
                    if old == nil { base[change.id] = change.version } else { base[change.id]?.content = new }
                }
            }
        }
    }

    /// The abandoned branch's own history, which comes along as parents as far as there is room.
    func ancestries(of steps: [Step]) -> [NoteID: Ancestry] {
        steps.flatMap(\.changes).reduce(into: [:]) { ancestries, change in
            let missing = change.contents.map(\.content).filter { $0.size > 0 && !texts.contains($0) }
            ancestries[change.id] = (ancestries[change.id] ?? Ancestry()).adding(Ancestry(parents: missing))
        }
    }
}
