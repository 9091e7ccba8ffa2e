import Glibc
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Writing a backup.
extension Replica {
    /// Writes the log, the slots, the blobs and the notes as they are now. It changes nothing on the device.
    ///
    /// It must end its operation, since what it seals for the backup is forgotten only at the start of the next.
    package func backUp(to named: String) throws -> BackupReport {
        let path = resolvedPath(named)
        try requireReplaceable(path)
        try checkSlots()
        let status = try status()
        var size = 0
        try rehearse {
            let sealer = try latestSealer()
            let manifest = try backupManifest(epoch: sealer.epoch)
            let body = Snapshot.Body(time: environment.clock.now, index: try store(manifest, sealer: sealer))
            let snapshot = try Snapshot(body, of: self, sealer: sealer)
            try replaceFile(at: path) { output in
                let writer = FrameWriter(output: output)
                // First, so that a file that is cut short still names every note; and again at the far end.
                try writeCore(snapshot, index: body.index, to: writer)
                try writeBlobs(of: manifest, to: writer)
                try writeBodies(to: writer)
                try writeCore(snapshot, index: body.index, to: writer)
                try writer.finish()
                size = writer.size
            }
        }
        return BackupReport(
            notes: status.notes, unsent: status.pending, size: size, warnings: report.warnings,
            failures: report.failures)
    }

    private func requireReplaceable(_ path: String) throws {
        let name = Bytes(path.utf8)
        guard let file = try unless(ENOENT, do: { try File(name, flags: O_RDONLY | O_NONBLOCK) }) else { return }
        let status = try file.status()
        if status.isRegular {
            guard status.size > 0 else { return }
            if let frame = Frame(head: try file.read(upTo: Frame.headSize)), frame.kind == .snapshot,
                (try? Snapshot(decoding: file.read(upTo: frame.size)))?.vault == state.chain.vault
            {
                return
            }
        }
        throw VaultError(
            .invalidInput, "\(path.printable) exists, and is not an earlier backup of this vault. Name a new file.")
    }

    private func checkSlots() throws {
        let credentials = state.chain.keyring.members.filter(\.isCredential)
        let lacking = credentials.filter { slot(of: $0) == nil }
        guard lacking.count < credentials.count else {
            throw VaultError(
                .failed, "This device lacks the credentials' wrapped keys, so nothing would open a backup. Sync first.")
        }
        for member in lacking {
            report.fail(
                "The \(MemberKind(member.kind)) \(member.key.memberID) will not open this backup, because its wrapped "
                    + "key is missing. Sync, or rotate the key.")
        }
    }

    /// A device that has been removed cannot learn the latest key, and still deserves its backup.
    private func latestSealer() throws -> Sealer {
        if !state.isRevoked { try learnKeys(through: device) }
        return try state.sealer(epoch: state.contentKeys.count)
    }

    /// Lists the notes, after sealing again what is not in the vault's blobs and could not be uploaded as it is.
    private func backupManifest(epoch: Int) throws -> Manifest {
        let notes = try index.all()
        func listed() throws -> [Change] {
            try notes.map { note in
                guard let pieces = try contents.pieces(of: note.version.content) else {
                    throw VaultError.stateDamaged("a note's content is missing from it")
                }
                return Change(id: note.id, version: note.version, pieces: pieces)
            }
        }
        var seen: Set<Digest> = []
        let groups = try listed().flatMap(\.pieces).filter { seen.insert($0.content.hash).inserted }
            .grouped(by: \.container)
        let moving = try groups.filter { container, pieces in
            guard let draft = try isDraft(container) else { return container.blob == nil }
            let used = pieces.reduce(0) { $0 + $1.content.size }
            return draft.epoch != epoch || used < draft.size || draft.size < Piece.smallestChunk
        }
        try move(moving.map(\.elements), toEpoch: epoch)
        return Manifest(changes: try listed())
    }

    private func store(_ manifest: Manifest, sealer: Sealer) throws -> [BlobReference] {
        let encoded = manifest.encoded
        guard manifest.changes.count <= Manifest.changeLimit, encoded.count <= Manifest.sizeLimit else {
            throw VaultError(
                .invalidInput,
                "A backup lists at most \(Manifest.changeLimit) notes, in \(Manifest.sizeLimit >> 20) MiB. "
                    + "Back up the relay instead.")
        }
        return try stride(from: 0, to: encoded.count, by: Piece.sizeLimit).map {
            try contents.store(Bytes(encoded[$0...].prefix(Piece.sizeLimit)), pieces: [], sealer: sealer)
        }
    }

    /// All that every note depends on.
    private func writeCore(_ snapshot: Snapshot, index: [BlobReference], to writer: FrameWriter) throws {
        try writer.write(.snapshot, snapshot.encoded)
        var chain: Chain?
        try log.forEach(after: -1, through: state.chain.head.sequence) { item in
            try cancellation.check()
            let header = item.entry.header
            let entry = Entry(header: header, body: header.kind.isSealed ? nil : item.entry.body)
            do {
                try chain?.append(entry, isVouchedFor: item.sequence < snapshot.head.sequence)
                chain = try chain ?? Chain(genesis: entry)
            } catch let error as ChainError {
                throw VaultError.stateDamaged(error.description)
            }
            try writer.write(.header, header.encoded)
            if let body = entry.body, !body.isEmpty { try writer.write(.object, body) }
        }
        for slot in state.slots { try writer.write(.object, slot) }
        for part in index { try writer.write(.object, log.blob(part.hash) ?? []) }
    }

    private func writeBlobs(of manifest: Manifest, to writer: FrameWriter) throws {
        let live = Set(manifest.changes.flatMap { $0.pieces.compactMap(\.container.blob?.hash) })
        let named = try log.namedBlobs()
        let blobs = live.subtracting(named).sorted() + named
        try environment.progress.measuring(.writing, total: blobs.reduce(0) { try $0 + (log.blobSize($1) ?? 0) }) {
            for hash in blobs {
                try cancellation.check()
                let blob = try log.blob(hash)
                environment.progress.advance(by: blob?.count ?? 0)
                let isWritten = try blob.map { try writer.write(blob: $0, named: hash) } ?? false
                guard isWritten || !live.contains(hash) else {
                    throw VaultError.stateDamaged("a blob in it has changed. Verifying the vault fetches it again")
                }
            }
        }
    }

    private func writeBodies(to writer: FrameWriter) throws {
        try log.forEach(after: 0, through: state.chain.head.sequence) { item in
            try cancellation.check()
            let header = item.entry.header
            if header.kind == .change, item.sequence > state.applied {
                report.warn("This device has heard of changes that it has not taken in yet. Sync, and back up again.")
            }
            guard header.kind.isSealed, !state.chain.isSuperseded(header), let body = item.entry.body else { return }
            try writer.write(.object, body)
        }
    }
}
