import Glibc
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Writes a backup: the log, the slots, the blobs and the notes as they are now. It changes nothing on the device.
package struct BackupWriter {
    private let log: VerifiedLog
    private let index: NoteIndex
    private let contents: ContentStore
    private let repacker: Repacker
    private let sorter: AttachmentSorter
    private let citations: Citations
    private let transaction: Transaction
    private let errand: Errand
    private let environment: Environment
    private let account: AccountName
    private let applied: Int
    private let isConnected: Bool

    package init(_ store: Store) {
        log = store.log
        index = store.index
        contents = store.contents
        repacker = store.repacker
        sorter = store.attachmentSorter
        citations = store.citations
        transaction = store.transaction
        errand = store.errand
        environment = store.environment
        account = store.identity.account
        applied = store.coverage.applied
        isConnected = store.isConnected
    }

    /// What the caller has not committed is dropped.
    ///
    /// - Throws: `BackupAttachments.Lacking`. Supply the spool, and write again.
    package func write(to named: String, spool: BackupSpool) throws -> BackupReport {
        // Only a credential opens a backup.
        guard isConnected else { throw VaultError.notConnected }
        let path = resolvedPath(named)
        let replacesBackup = try requireReplaceable(path)
        try checkSlots()
        let unsent = try index.unsentEdits().count(where: \.isOfFile)
        var size = 0
        try transaction.rehearse {
            let sealer = try latestSealer()
            try sorter.sortIfDue()
            let (notes, spooled) = try BackupAttachments(
                spool: spool, contents: contents, citations: citations, errand: errand, environment: environment
            ).gather(index.all(), sealer: sealer, replacesBackup: replacesBackup)
            let manifest = try backupManifest(of: notes, spooled: spooled, epoch: sealer.epoch)
            let body = Snapshot.Body(time: environment.clock.now, index: try store(manifest, sealer: sealer))
            let snapshot = try Snapshot(body, of: log, account: account, sealer: sealer, random: environment.random)
            try replaceFile(at: path) { output in
                let writer = FrameWriter(output: output)
                // First, so that a file that is cut short still names every note; and again at the far end.
                try writeCore(snapshot, index: body.index, to: writer)
                try writeBlobs(of: manifest, spool: spool, to: writer)
                try writeBodies(to: writer)
                try writeCore(snapshot, index: body.index, to: writer)
                try writer.finish()
                size = writer.size
            }
        }
        return BackupReport(
            notes: index.noteCount, unsent: unsent, size: size, warnings: errand.report.warnings,
            failures: errand.report.failures)
    }

    /// Returns whether there is an earlier backup.
    private func requireReplaceable(_ path: String) throws -> Bool {
        let name = Bytes(path.utf8)
        guard let file = try unless(ENOENT, do: { try File(name, flags: O_RDONLY | O_NONBLOCK) }) else { return false }
        let status = try file.status()
        if status.isRegular {
            guard status.size > 0 else { return false }
            if let frame = Frame(head: try file.read(upTo: Frame.headSize)), frame.kind == .snapshot,
                (try? Snapshot(decoding: file.read(upTo: frame.size)))?.vault == log.chain.vault
            {
                return true
            }
        }
        throw VaultError(
            .invalidInput, "\(path.printable) exists, and is not an earlier backup of this vault. Name a new file.")
    }

    private func checkSlots() throws {
        let credentials = log.chain.keyring.members.filter(\.isCredential)
        let lacking = credentials.filter { log.slot(of: $0) == nil }
        guard lacking.count < credentials.count else {
            throw VaultError(
                .failed, "This device lacks the credentials' wrapped keys, so nothing would open a backup. Sync first.")
        }
        for member in lacking {
            errand.report.fail(
                "The \(MemberKind(member.kind)) \(member.key.memberID) will not open this backup, because its wrapped "
                    + "key is missing. Sync, or rotate the key.")
        }
    }

    /// A device that has been removed cannot learn the latest key, and still deserves its backup.
    private func latestSealer() throws -> Sealer {
        if !log.isRevoked { try log.learnKeys() }
        return try log.keys.sealer(epoch: log.keys.latestEpoch)
    }

    /// Lists the notes, after sealing again what is not in the vault's blobs and could not be uploaded as it is.
    private func backupManifest(of notes: [NoteRecord], spooled: [NoteID: [Piece]], epoch: Int) throws -> Manifest {
        try repacker.manifest(of: notes, elsewhere: spooled, epoch: epoch, lasting: false) { blob, used in
            try repacker.draft(.blob(blob)) != nil
                && (blob.epoch != epoch || used < blob.size || blob.size < Piece.smallestChunk)
        }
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
        try log.entries.forEach(after: -1, through: log.chain.head.sequence) { item in
            try errand.cancellation.check()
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
        for slot in log.slots { try writer.write(.object, slot) }
        for part in index { try writer.write(.object, log.entries.blob(part.hash) ?? []) }
    }

    private func writeBlobs(of manifest: Manifest, spool: BackupSpool, to writer: FrameWriter) throws {
        let cited = Set(manifest.changes.flatMap { $0.pieces.compactMap(\.container.blob?.hash) })
        let live = cited.subtracting(spool.places.values.joined().compactMap(\.container.blob?.hash))
        let named = try log.entries.namedBlobs()
        let blobs = live.subtracting(named).sorted() + named
        try environment.progress.measuring(
            .writing, total: blobs.reduce(spool.size) { try $0 + (log.entries.blobSize($1) ?? 0) }
        ) {
            try spool.drain(cited) { hash, blob in
                try errand.cancellation.check()
                environment.progress.advance(by: blob.count)
                guard try writer.write(blob: blob, named: hash) else {
                    throw SystemError(EIO, "read back what it wrote beside the backup")
                }
            }
            for hash in blobs {
                try errand.cancellation.check()
                let blob = try log.entries.blob(hash)
                environment.progress.advance(by: blob?.count ?? 0)
                let isWritten = try blob.map { try writer.write(blob: $0, named: hash) } ?? false
                guard isWritten || !live.contains(hash) else {
                    throw VaultError.stateDamaged("a blob in it has changed. Verifying the vault fetches it again")
                }
            }
        }
    }

    private func writeBodies(to writer: FrameWriter) throws {
        try log.entries.forEach(after: 0, through: log.chain.head.sequence) { item in
            try errand.cancellation.check()
            let header = item.entry.header
            if header.kind == .change, item.sequence > applied {
                errand.report.warn(
                    "This device has heard of changes that it has not taken in yet. Sync, and back up again.")
            }
            guard header.kind.isSealed, !log.chain.isSuperseded(header), let body = item.entry.body else { return }
            try writer.write(.object, body)
        }
    }
}
