import NotewrapCrypto
import NotewrapProtocol

/// What the relay's branch of a fork already has of this device's, so that a repair merges no edit twice.
package struct Overlap {
    /// A change entry on the branch that is being given up.
    private typealias Step = (entry: Digest, writer: VerifyingKey, changes: [Change])

    private struct Draft: Hashable {
        let writer: VerifyingKey
        let note: NoteID
        let hash: Digest
    }

    /// The entries that other devices' repairs say that they have brought over.
    package private(set) var entries: Set<Digest> = []
    /// The texts that the relay's branch keeps in history.
    private var texts: Set<Content> = []
    /// A device that never heard that its write arrived sends it again, or a later version that builds on it.
    private var drafts: Set<Draft> = []

    private var steps: [Step] = []
    /// The devices that have written on this device's branch.
    private var writers: Set<VerifyingKey>
    /// The notes in which one edit may have reached both branches.
    private var crossed: Set<NoteID> = []
    /// Either branch is known in part only from a checkpoint.
    private var hasGap: Bool = false

    package init(device: VerifyingKey) { writers = [device] }

    package func mayShareEdits(to note: NoteID) -> Bool { hasGap || crossed.contains(note) }

    /// Takes in the next change on the branch that is being given up.
    package mutating func addOwn(_ manifest: Manifest, in header: Header, entry: Digest) {
        steps.append((entry, header.writer, manifest.changes))
        writers.insert(header.writer)
        hasGap = hasGap || header.kind == .checkpoint
        if !manifest.abandoned.isEmpty { crossed.formUnion(manifest.changes.map(\.id)) }
    }

    /// Takes in the next change on the relay's branch.
    package mutating func add(_ manifest: Manifest, in header: Header, isTrusted: Bool) {
        let writer = header.writer
        if isTrusted { entries.formUnion(manifest.abandoned) }
        hasGap = hasGap || header.kind == .checkpoint
        if !manifest.abandoned.isEmpty || writers.contains(writer) { crossed.formUnion(manifest.changes.map(\.id)) }
        for change in manifest.changes {
            let kept = change.contents.map(\.content)
            texts.formUnion(kept)
            drafts.formUnion(
                (change.drafts + kept.map(\.hash)).map { Draft(writer: writer, note: change.id, hash: $0) })
        }
    }

    /// Moves each note's merge base from the fork to the last of its versions that the other side has built on.
    package func advance(_ base: inout [NoteID: NoteVersion]) {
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

    /// What this device's side has done to the notes since `base`, as if none of it had been sent.
    package func edits(from base: [NoteID: NoteVersion], to current: [NoteRecord], unsent: [Edit]) -> [Edit] {
        var ancestries = ancestries(since: base)
        for edit in unsent { ancestries[edit.id] = (ancestries[edit.id] ?? Ancestry()).adding(edit.ancestry) }
        let versions = Dictionary(current.map { ($0.id, $0.version) }) { $1 }
        let ids = Set(base.keys).union(ancestries.keys).filter { versions[$0] == nil }.sorted() + current.map(\.id)
        return ids.compactMap { id in
            var edit = Edit(id: id, base: base[id], new: versions[id], ancestry: ancestries[id] ?? Ancestry())
            edit.ancestry.parents.removeAll { $0 == edit.new?.content || $0 == edit.base?.content }
            return NoteVersion.isSame(edit.base, edit.new) && edit.ancestry.parents.isEmpty ? nil : edit
        }
    }

    /// The abandoned branch's own history, which comes along as parents.
    private func ancestries(since base: [NoteID: NoteVersion]) -> [NoteID: Ancestry] {
        var found: [NoteID: Ancestry] = [:]
        for change in steps.flatMap(\.changes) {
            let missing = change.contents.map(\.content).filter { $0.size > 0 && !texts.contains($0) }
            let path = change.version?.path ?? found[change.id]?.rescuedFrom ?? base[change.id]?.path
            found[change.id, default: Ancestry()].parents += missing
            found[change.id]?.rescuedFrom = path
        }
        return found.mapValues { $0.parents.isEmpty ? Ancestry() : Ancestry().adding($0) }
    }
}
