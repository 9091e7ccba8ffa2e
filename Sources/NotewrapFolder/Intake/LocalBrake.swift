import NotewrapStore
import NotewrapSupport

/// The brake of a vault with no relay. `Brake` holds damage back from the relay, and has the log's versions to go back
/// to. Here there are none, so the damage must not even be taken in.
struct LocalBrake {
    let index: NoteIndex
    let attachment: FolderAttachment
    let errand: Errand

    /// Throws if the edits look like an accident. Where the caller would hold them, it drops them instead, and the
    /// folder gets its files back.
    func check(_ edits: inout [Edit], deletions: Mirror.Deletions, touchingDisk: Bool) throws {
        let suspects = edits.filter { $0.ancestry.isSuspect && $0.isOfFile }
        guard deletions != .allow, try isAccident(suspects) else { return }
        let folder = attachment.path?.printable ?? "the folder"
        let damage = "\(suspects.count) of \(index.noteCount) notes in \(folder)"
        let stop = "\(damage) are missing, emptied or overwritten, so the vault keeps them as they were."
        guard deletions == .hold else { throw VaultError(.massDeletion, stop) }
        for case let base? in suspects.map(\.base) { index.markUnmirrored(base.path) }
        edits.removeAll(where: \.ancestry.isSuspect)
        if touchingDisk {
            errand.report.warn("\(damage) were missing, emptied or overwritten, and are put back.", about: .done)
        } else {
            errand.report.warn(stop, about: .brake)
        }
    }

    private func isAccident(_ suspects: [Edit]) throws -> Bool {
        guard let first = suspects.first else { return false }
        let hasRules = try index.note(at: IgnoreFile.path).map { rules in !suspects.contains { $0.id == rules.id } }
        let isAll = suspects.count >= index.noteCount - (hasRules == true ? 1 : 0)
        // Emptying one's only note is ordinary.
        return (isAll && (suspects.count > 1 || first.new == nil))
            || (suspects.count > Brake.tolerated && suspects.count * 4 > index.noteCount)
    }
}
