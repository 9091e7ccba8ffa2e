import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Bringing the index up to the verified log.
extension Replica {
    package func pull(mayRefill: Bool = true) throws {
        try fetchLog(mayRefill: mayRefill)
        try applyLog()
    }

    /// Applies the verified entries, and merges the unsent changes onto them, all in one commit.
    ///
    /// - Parameter withdrawn: Unsent changes that the caller has already taken out of the index.
    func applyLog(withdrawn: [Edit]? = nil) throws {
        let head = state.chain.head.sequence
        guard state.applied < head || withdrawn != nil else { return }
        try learnKeys(through: device)
        try fetchBlobs(after: state.applied, through: head)

        var unsent = withdrawn.map(Self.numbered)
        var arrived: Set<NoteID> = []
        try log.forEach(after: state.applied, through: head) { item in
            try cancellation.check()
            let header = item.entry.header
            if header.kind == .leave {
                let name = try rosters().compactMap { $0.roster[header.writer] }.last?.details.label ?? ""
                report.warn(
                    "The device '\(name.printable)' (\(header.writer.memberID)) has logged out. If that was not you, rotate the key."
                )
            }
            // A checkpoint restates the index, and a prune only permits deletion: neither changes a note.
            guard header.kind == .change else { return }
            do {
                let manifest = try manifest(of: item).manifest
                let isMine = header.writer == device.key
                if isMine, unsent == nil, state.inFlight.contains(header.writeID) {
                    for change in manifest.changes { try index.recordSent(change) }
                    if manifest.abandoned == state.abandoned { state.abandoned = [] }
                } else {
                    try validate(manifest, of: item)
                    if unsent == nil { unsent = Self.numbered(try index.withdrawUnsent()) }
                    arrived.formUnion(try apply(manifest))
                    for change in manifest.changes where isMine || !manifest.abandoned.isEmpty {
                        guard let (place, edit) = unsent?[change.id] else { continue }
                        unsent?[change.id] = Self.allowing(for: change, in: edit, isMine: isMine).map { (place, $0) }
                    }
                }
                for change in manifest.changes { try change.contents.forEach(contents.record) }
            } catch let error where error is FormatError || error is CryptoError {
                state.rejected.append(header.sequence)
                report.warnings.append(
                    "Entry \(header.sequence), from device \(header.writer.memberID), is invalid and was ignored: \(error). "
                        + "If you do not trust that device, revoke it.")
            }
        }
        try reconcile((unsent ?? [:]).values.sorted { $0.place < $1.place }.map(\.edit))
        report.downloaded += arrived.count
        (state.applied, state.inFlight) = (head, [])
        try commit()
    }

    func manifest(of item: LocalLog.Item) throws -> (manifest: Manifest, time: Int64) {
        let body = try contents.body(of: item)
        guard body.manifestBlobs.reduce(0, { $0 + $1.size }) <= Manifest.sizeLimit else {
            throw FormatError("its list of changes is over \(Manifest.sizeLimit) bytes")
        }
        var encoded: Bytes = []
        for blob in body.manifestBlobs {
            try requireVisible(.blob(blob), from: item)
            encoded += try contents.open(.blob(blob))
        }
        return (try Manifest(decoding: encoded + body.manifestTail), body.time)
    }

    /// Checks all that does not depend on the index. Every device comes to the same verdict.
    func validate(_ manifest: Manifest, of item: LocalLog.Item, trustingKnownContent: Bool = true) throws {
        try manifest.checkShape()
        let cited = manifest.changes.flatMap(\.contents)
        for group in cited.flatMap(\.pieces).grouped(by: \.container) { try requireVisible(group.key, from: item) }
        let unchecked = try cited.filter { try !trustingKnownContent || contents.pieces(of: $0.content) != $0.pieces }
        let groups = unchecked.flatMap(\.pieces).grouped(by: \.container)

        let chunked = unchecked.filter { $0.pieces.count > 1 }
        try environment.share(chunked.count + groups.count) { next in
            while let number = next() {
                try cancellation.check()
                guard number < chunked.count else {
                    try check(groups[number - chunked.count].elements, in: groups[number - chunked.count].key)
                    continue
                }
                let (whole, reader) = (SHA256(), ContentReader(contents))
                for piece in chunked[number].pieces {
                    try cancellation.check()
                    whole.update(try reader.read(piece))
                }
                guard whole.finish() == chunked[number].content.hash else {
                    throw FormatError("a content has a wrong hash")
                }
            }
        }
    }

    private func check(_ pieces: [Piece], in container: Container) throws {
        let data = try contents.open(container)
        for piece in pieces where try piece.slice(of: data).withUnsafeBytes(Digest.init(of:)) != piece.content.hash {
            throw FormatError("a content has a wrong hash")
        }
    }

    private func requireVisible(_ container: Container, from item: LocalLog.Item) throws {
        switch container {
        case .entry(let sequence):
            // Bodies cannot be kept across a prune one by one, so no entry may depend on another's.
            guard sequence == item.sequence else { throw FormatError("it cites another entry's body") }
        case .blob(let blob):
            guard (1...item.epoch).contains(blob.epoch), try log.entry(naming: blob.hash) ?? .max <= item.sequence
            else {
                throw FormatError("it cites a blob that is not in the vault")
            }
        }
    }

    /// Makes all of the changes or none. Returns the notes, but not the folders, that changed.
    private func apply(_ manifest: Manifest) throws -> [NoteID] {
        let before = try manifest.changes.map { try index.remove($0.id) }
        for change in manifest.changes {
            guard let version = change.version else { continue }
            guard try index.obstacle(to: version.path, kind: version.kind) == nil else {
                for change in manifest.changes { try index.remove(change.id) }
                for (change, old) in zip(manifest.changes, before) { if let old { try index.insert(change.id, old) } }
                throw FormatError("it puts two notes at \(version.path)")
            }
            try index.insert(change.id, version)
        }
        let notes = zip(manifest.changes, before).filter { ($0.version ?? $1)?.kind ?? .folder != .folder }
        for (change, old) in notes {
            if let old, old.path != change.version?.path { report.changedPaths.append(old.path) }
            if let path = change.version?.path { report.changedPaths.append(path) }
        }
        return notes.map(\.0.id)
    }

    /// Adjusts an unsent edit for a change that holds some of this device's own work: one that it wrote but forgot,
    /// since its state came back from a backup, or one that a repair brought over from a lost branch.
    private static func allowing(for change: Change, in edit: Edit, isMine: Bool) -> Edit? {
        let latest = edit.new?.content
        if isMine, latest == change.version?.content || change.drafts.contains(where: { $0 == latest?.hash }) {
            return nil
        }
        let kept = change.contents.map(\.content)
        let lineage = edit.ancestry.drafts + (latest.map { [$0.hash] } ?? [])
        guard let shared = lineage.compactMap({ hash in kept.first { $0.hash == hash } }).last else { return edit }
        var adjusted = edit
        adjusted.base = edit.base ?? change.version
        adjusted.base?.content = shared
        return adjusted
    }

    private static func numbered(_ edits: [Edit]) -> [NoteID: (place: Int, edit: Edit)] {
        Dictionary(edits.enumerated().map { ($1.id, ($0, $1)) }) { $1 }
    }
}
