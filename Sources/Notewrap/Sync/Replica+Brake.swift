/// Stops a folder that lost its files by accident from deleting them on every device.
extension Replica {
    private static let tolerated: Int = 20

    /// Throws if the unsent changes would delete all notes, or over 20 and over a quarter of them. Only files that
    /// vanished from the folder count: a deletion by command is deliberate, and a move is no deletion.
    package func checkDeletions() throws {
        guard try index.outbox.contains(where: \.ancestry.hasVanished) else { return }
        var (vanished, total) = (0, state.noteCount)
        for (id, change) in try index.outbox.all() {
            let (before, after) = (change.base, try index.version(of: id))
            guard (before ?? after)?.kind != .folder else { continue }
            total += (before == nil ? 0 : 1) - (after == nil ? 0 : 1)
            if before != nil, after == nil, change.ancestry.hasVanished { vanished += 1 }
        }
        guard vanished > 0, vanished == total || (vanished > Self.tolerated && vanished * 4 > total) else { return }
        throw VaultError(
            .massDeletion,
            "\(vanished) of \(total) notes are missing from \(state.folder?.printable ?? "the folder"), so nothing was synced."
        )
    }

    package func allowDeletions() throws {
        for (id, change) in try index.outbox.all() where change.ancestry.hasVanished {
            var allowed = change
            allowed.ancestry.hasVanished = false
            try index.outbox.set(id, allowed)
        }
    }
}
