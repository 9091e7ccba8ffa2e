import NotewrapSupport

/// Gathers into the spool the attachments that are not in the database: from the folder, or else from the relay.
package struct BackupAttachments {
    /// These have to be fetched before the backup can be whole.
    package struct Lacking: Error {
        let wants: [Want]
    }

    let spool: BackupSpool
    let contents: ContentStore
    let citations: Citations
    let errand: Errand
    let environment: Environment

    /// Returns the notes to list, and the places of those in the spool. The others that are lacking are reported.
    ///
    /// - Parameter replacesBackup: An earlier backup may have what is lacking, and must not give way to this one.
    /// - Throws: `Lacking`, unless the relay has been asked.
    func gather(_ all: [NoteRecord], sealer: Sealer, replacesBackup: Bool) throws -> (
        notes: [NoteRecord], places: [NoteID: [Piece]]
    ) {
        let notes = try all.map { try citations.lastGood($0) ?? $0 }
        let outside = try notes.filter { try contents.pieces(of: $0.version.content) == nil }
        let reader = ContentReader(contents)
        let mirrored = try outside.map(\.version.content).filter(contents.files.has)
        try environment.progress.measuring(.reading, total: mirrored.reduce(0) { $0 + $1.size }) {
            for content in mirrored where spool.places[content] == nil {
                do {
                    try spool.add(content, sealer: sealer, random: environment.random) { append in
                        try reader.read(
                            content,
                            into: {
                                try errand.cancellation.check()
                                try append($0)
                                environment.progress.advance(by: $0.count)
                            })
                    }
                } catch is Unfetched {
                    // Its file has just changed, so it has to come from the relay.
                }
            }
        }
        let damaged = Set(try citations.damaged().filter { $0.standIn != $0.content }.map(\.id))
        for note in notes where damaged.contains(note.id) {
            errand.report.fail(
                "The latest version of \(note.version.path) is damaged. The backup has the last good one, if there is any."
            )
        }
        let hopeless = Set(try citations.damaged().filter { $0.standIn == nil }.map(\.id))
        try settle(
            outside.filter { spool.places[$0.version.content] == nil && !hopeless.contains($0.id) },
            replacesBackup: replacesBackup)
        return (
            notes,
            Dictionary(outside.compactMap { note in spool.places[note.version.content].map { (note.id, $0) } }) { $1 }
        )
    }

    private func settle(_ lacking: [NoteRecord], replacesBackup: Bool) throws {
        guard !lacking.isEmpty else { return }
        guard let excuse = spool.excuse else { throw Lacking(wants: lacking.map(Want.init)) }
        let why = excuse ?? "The relay could not give it either."
        guard !replacesBackup else {
            throw VaultError(
                .failed,
                "This device lacks the content of \(VaultError.list(lacking.map { "\($0.version.path)" })). \(why) The earlier "
                    + "backup was left as it is. To back up the rest, name a new file.")
        }
        for note in lacking {
            errand.report.fail("\(note.version.path) is not in the backup, since its content is not on this device.")
        }
        errand.report.warn(why)
    }
}

extension Jobs {
    /// Fetches into the spool what a backup lacks. If that fails, the backup will say so.
    package func supply(_ spool: BackupSpool, with lacking: BackupAttachments.Lacking) throws {
        spool.excuse = .some(nil)
        let sealer = try store.contents.sealer(epoch: store.log.keys.latestEpoch)
        var sink = AttachmentSink()
        sink.take = { [random = store.environment.random] content, fill in
            try spool.add(content, sealer: sealer, random: random, fill: fill)
        }
        do {
            for case .failed(let reason) in try attachmentFetch.run(lacking.wants, into: sink).values {
                spool.excuse = "It could not be written beside the backup: \(reason)."
            }
        } catch {
            guard let failure = VaultError.explaining(error) as? VaultError else { throw error }
            spool.excuse = failure.message
        }
    }
}
