import NotewrapStore
import NotewrapSupport

/// What the user did, given what a file now holds.
struct Judge {
    let probe: DiskProbe
    let ledger: FolderLedger
    let findings: Findings
    let privacy: Privacy
    let index: NoteIndex
    let contents: ContentStore
    let contentReader: ContentReader
    let errand: Errand
    let witness: ReadWitness?

    /// Makes the reading the file's new base, and gives the edit that leads there, if there is one.
    func rebase(_ path: NotePath, _ reading: FileReader.Reading, from known: FileBase) throws -> [Edit] {
        var base = known
        if reading.content != base.note.version.content, let copy = try conflictCopy(showing: base.note) {
            try privacy.noteDeparture(of: base.note.id, from: known.note.version.path)
            base.note.id = copy
            base.earlier = nil
        }
        let version = version(at: path, reading, base: base)
        let isEdited = version.content != base.note.version.content
        var next = FileBase(
            note: NoteRecord(id: base.note.id, version: version), stamp: reading.stamp, isTrusted: reading.isTrusted)
        if !isEdited { next.earlier = base.earlier }
        try ledger.setBase(path, next)
        if version.isPrivate, reading.stamp.isPrivate == false { index.markUnmirrored(path) }
        guard !version.matches(base.note.version) else { return [] }
        index.markUnmirrored(path)
        var edit = Edit(id: base.note.id, base: base.note.version, new: version)
        // While the file was ignored, some of its edits may have reached the vault by another way.
        edit.isBaseInDoubt = base.wasIgnored
        if isEdited, let earlier = try staleStart(of: reading, base) {
            edit.base?.content = earlier
            errand.report.warn(
                "\(path) was saved over a newer text that nothing had read, so that text's changes are kept. If they "
                    + "should go, open the file and remove them.", about: .done)
        }
        edit.ancestry.isSuspect = try isDamage(reading, to: base)
        return [edit]
    }

    /// The version that a file shows. Its mode counts only if it has changed, on a disk that keeps it.
    func version(at path: NotePath, _ reading: FileReader.Reading, base: FileBase?) -> NoteVersion {
        var version = base?.note.version ?? NoteVersion(path: path, content: reading.content, modified: 0)
        version.rename(to: path)
        if reading.content != version.content || base == nil { version.modified = reading.stamp.modified / 1_000_000 }
        if reading.stamp.isExecutable != base?.stamp?.isExecutable ?? (version.kind == .executable),
            probe.keepsModes(in: path.parent)
        {
            version.kind = reading.stamp.isExecutable ? .executable : .file
        }
        if changesPrivacy(reading.stamp, of: version, since: base?.stamp), probe.keepsModes(in: path.parent) {
            version.isPrivate.toggle()
        }
        version.content = reading.content
        return version
    }

    /// Only a change of mode makes a private note public. A file that an editor or a copy has put in its place does not.
    private func changesPrivacy(_ stamp: Stamp, of version: NoteVersion, since old: Stamp?) -> Bool {
        guard version.isPrivate else { return stamp.isPrivate == true && old?.isPrivate != true }
        return stamp.isPrivate == false && old?.isPrivate == true && old?.isOfSameFile(as: stamp) == true
    }

    /// The text that an editor which has this file open would hold, once sync has displaced it.
    func textInEditors(_ displaced: FileReader.Reading, _ base: FileBase) -> Content? {
        if displaced.content == base.note.version.content, let earlier = base.earlier, isUnread(base, displaced) {
            return earlier
        }
        return displaced.content.size <= StaleSave.sizeLimit ? displaced.content : nil
    }

    /// A file that could not be replaced after a conflict still holds the copy's text, and further edits belong there.
    private func conflictCopy(showing file: NoteRecord) throws -> NoteID? {
        guard index.conflictCount > 0, let main = try index.version(of: file.id),
            main.content != file.version.content
        else { return nil }
        if findings.copies == nil {
            findings.copies = Dictionary(grouping: try index.all().filter { $0.version.conflictOf != nil }) {
                $0.version.conflictOf ?? $0.id
            }
        }
        return try findings.copies?[file.id]?.first { copy in
            try copy.version.content == file.version.content && index.version(of: copy.id) == copy.version
                && ledger.bases.get(copy.version.path)?.note.version.content ?? copy.version.content
                    == copy.version.content
        }?.id
    }

    /// The earlier text that a save was made from, if its editor never saw the base.
    private func staleStart(of reading: FileReader.Reading, _ base: FileBase) throws -> Content? {
        guard let earlier = base.earlier, reading.appearance == .text, isUnread(base, reading) else { return nil }
        let texts = [earlier, base.note.version.content, reading.content]
        guard try texts.allSatisfy({ try $0.size <= StaleSave.sizeLimit && contents.pieces(of: $0) != nil })
        else { return nil }
        let bytes = try texts.map(contentReader.bytes)
        return StaleSave.isMade(from: bytes[0], notFrom: bytes[1], saved: bytes[2]) ? earlier : nil
    }

    /// Whether it is known that nothing has read the file since sync wrote it.
    private func isUnread(_ base: FileBase, _ reading: FileReader.Reading) -> Bool {
        guard let stamp = base.stamp else { return false }
        let isSameFile = stamp.isOfSameFile(as: reading.stamp)
        if let wasRead = witness?.wasRead(stamp.inode) { return !wasRead }
        return isSameFile && reading.deviceIfUnread != nil && reading.deviceIfUnread == probe.deviceThatRecordsReads
    }

    /// Judged against what the other devices have, so that damage stays damage through a rename or a second blow.
    private func isDamage(_ reading: FileReader.Reading, to base: FileBase) throws -> Bool {
        guard let appearance = reading.appearance, appearance != .text else { return false }
        let before = try index.sentVersion(of: base.note.id)?.content ?? base.note.version.content
        guard before != reading.content,
            let old = try self.appearance(of: before) ?? self.appearance(of: base.note.version.content)
        else { return false }
        return appearance.isDamage(to: old)
    }

    private func appearance(of content: Content) throws -> Appearance? {
        try contents.files.appearance(of: content) ?? contentReader.start(of: content).map(Appearance.init)
    }
}
