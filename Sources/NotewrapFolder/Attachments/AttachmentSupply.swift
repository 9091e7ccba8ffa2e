import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Sees to it that the folder's attachments, which have no other copy on this device, can be written and are not lost.
struct AttachmentSupply {
    let root: any FolderDirectory
    let ledger: FolderLedger
    let inbox: Inbox
    let index: NoteIndex
    let contents: ContentStore
    let citations: Citations
    let placements: Placements
    let log: VerifiedLog

    /// Takes out the steps that have to wait for the relay. Returns those of them that it could not help.
    func holdBack(from steps: inout [Step], skipped: inout Set<NotePath>) throws -> [Miss] {
        guard try !citations.isEmpty || contents.hasAttachments else { return [] }
        var misses: [Miss] = []
        var waiting: [Content: Int] = [:]
        steps = try steps.filter { step in
            guard let note = step.new, case let content = note.version.content, try contents.pieces(of: content) == nil
            else { return true }
            if let download = inbox.downloads[content] {
                waiting[content, default: 0] += 1
                try contents.files.register(content, as: download.appearance)
                return true
            }
            if try contents.files.has(content), !inbox.unreadable.contains(content) { return true }
            skipped.insert(step.path)
            if let obstacle = obstacle(to: step) {
                misses.append(obstacle)
            } else {
                let top = step.path.ancestors.first { ledger.landmarks.mounts[$0] != nil } ?? .root
                inbox.wishes.append(Inbox.Wish(note: note, old: step.old?.note.version.content, top: top))
            }
            return false
        }
        inbox.movable = Set(waiting.filter { $0.value == 1 }.keys)
        return misses
    }

    /// Those of these contents that must be stored before their files go: a note has yet to get its own file, or it
    /// or its history has yet to be sent.
    ///
    /// - Parameter swapped: What each path has now that its file has been replaced or removed.
    func stillNeeded(_ leaving: Set<Content>, swapped: [NotePath: Content?]) throws -> Set<Content> {
        guard !leaving.isEmpty else { return [] }
        var needed = Set(try index.unsentEdits().flatMap(\.ancestry.parents)).intersection(leaving)
        try index.notes.visitRows { path, note in
            guard case let content = note.version.content, leaving.contains(content),
                try swapped[path] ?? ledger.bases.get(path)?.note.version.content != content
            else { return }
            if ledger.exclusions.covers(path), try index.sentVersion(of: note.id)?.content == content { return }
            needed.insert(content)
        }
        return needed
    }

    /// Whether a stray file with this content can go, since it is kept somewhere else.
    func hasAnotherCopy(of content: Content) throws -> Bool {
        do {
            try ContentReader(contents).read(content, into: { _ in })
            return true
        } catch is Unfetched {
            return try !placements.inHistory(of: [content]).isEmpty
        }
    }

    /// Notes the files of the attachments that came from the database, so that it can do without them.
    func noteStoredOnes() throws {
        guard try !log.entries.attachmentBlobs().isEmpty else { return }
        let reader = ContentReader(contents)
        for (path, base) in try ledger.bases.all().sorted(byPath: \.key) where !base.wasIgnored {
            let content = base.note.version.content
            guard content.size > 0, try contents.pieces(of: content, as: .attachment) != nil else { continue }
            if try contents.files.appearance(of: content) == nil, let start = try reader.start(of: content) {
                try contents.files.register(content, as: Appearance(of: start))
            }
            try contents.files.note(path, from: nil, to: content)
        }
    }

    /// Spares a download that could not be put in place.
    private func obstacle(to step: Step) -> Miss? {
        guard step.old == nil, let directory = try? root.directory(step.path.parent),
            let status = try? directory.status(of: step.path.name)
        else { return nil }
        guard (try? directory.hasExactly(step.path.name)) != false else {
            return (step.path, SystemError(ENOTUNIQ, "create"))
        }
        return (step.path, status.isRegular ? nil : SystemError(EBUSY, "replace"))
    }
}
