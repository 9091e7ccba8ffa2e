import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// What a sync would do.
public struct SyncPreview: Sendable {
    /// The counts are those that the sync would report.
    public let report: SyncReport
    /// The changes that would be sent.
    public let outgoing: [NoteChange]
    /// The changes that would be made here.
    public let incoming: [NoteChange]

    /// Makes one up, for a preview or a test.
    public init(report: SyncReport, outgoing: [NoteChange], incoming: [NoteChange]) {
        self.report = report
        self.outgoing = outgoing
        self.incoming = incoming
    }
}

extension Vault {
    /// The mirrored folder, if there is one.
    public var folder: URL? {
        get async throws { try await read { $0.attachment.path.map { URL(filePath: $0.text) } } }
    }

    /// Mirrors the vault to a plain folder, in place of any other. The next ``syncFolder(allowingDeletions:)`` merges
    /// the files that are there. Nothing is deleted. A folder that has to be created is its owner's alone.
    public func attachFolder(_ url: URL) async throws {
        let path = try Self.checkFolder(url, home: directory.path)
        try await change(as: .folder) {
            try Mirror.attach(Directory.create(path: path), at: Bytes(path.utf8), to: $0)
        }
    }

    /// Stops mirroring. The files and the vault both stay as they are. The attachments that only the files had are
    /// fetched again by the next sync, or when they are read.
    public func detachFolder() async throws {
        try await change(as: .folder) { store in
            if let mirror = try? store.mirror() { try mirror.recoverIntents() }
            try UnsentAttachments(store).letGoOfFolder()
            try store.attachmentDuties.update { $0.mayLack = true }
            store.attachment.detach()
            try store.transaction.commit()
        }
    }

    /// Takes in the folder's changes, syncs, and brings the folder up to date. With no folder it only syncs.
    /// On a local vault it does all but the sync, and so needs a folder.
    ///
    /// - Parameter allowingDeletions: Goes on although so many files are missing or wiped that it may be an accident.
    @discardableResult
    public func syncFolder(allowingDeletions: Bool = false) async throws -> SyncReport {
        try await syncFolder(allowingDeletions: allowingDeletions, allowingUnignored: false)
    }

    /// Like ``syncFolder(allowingDeletions:)``.
    ///
    /// - Parameter allowingUnignored: Accepts ignore rules that were loosened elsewhere, so that the files which
    ///   ``SyncReport/withheld`` counts are synced.
    @discardableResult
    public func syncFolder(allowingDeletions: Bool = false, allowingUnignored: Bool) async throws -> SyncReport {
        try await syncFolder(allowingDeletions: allowingDeletions, allowingUnignored: allowingUnignored, watcher: nil)
    }

    /// Says what ``syncFolder(allowingDeletions:)`` would do. It changes no note, file or history: what it downloads
    /// is only kept for the next sync.
    public func previewSync(allowingDeletions: Bool = false) async throws -> SyncPreview {
        try await previewSync(allowingDeletions: allowingDeletions, allowingUnignored: false)
    }

    /// Says what ``syncFolder(allowingDeletions:allowingUnignored:)`` would do.
    public func previewSync(allowingDeletions: Bool = false, allowingUnignored: Bool) async throws -> SyncPreview {
        try await online { jobs in
            let store = jobs.store
            return try jobs.rehearsal.run(holding: .folder) { pull in
                let mirror = try store.mirror(allowsUnignored: allowingUnignored)
                let before = try mirror == nil ? store.index.all() : []
                if mirror?.ledger.knowsFolder == false { try pull() }
                try mirror?.takeIn(deletions: allowingDeletions ? .allow : .brake, touchingDisk: false)
                try pull()
                let steps = try mirror?.lastLook.survey()
                try store.keptChanges?.report()
                let unsent = try store.log.isReadOnly ? [] : store.index.unsentEdits()
                let outgoing = unsent.compactMap { NoteChange(from: $0.base, to: $0.new) }
                store.errand.report.uploaded = outgoing.count
                let incoming =
                    try steps?.compactMap { NoteChange(from: $0.old?.note.version, to: $0.new?.version) }
                    ?? Self.changes(from: before, to: store.index.all())
                let report = try store.feed.news(from: store.feed.unreported, addedTo: store.errand.report)
                return SyncPreview(report: report, outgoing: outgoing, incoming: incoming)
            }
        }
    }

    /// Like ``watch()``, and also follows and updates the folder.
    ///
    /// - Parameter allowingDeletions: Applies to the first sync only.
    public func watchFolder(allowingDeletions: Bool = false) -> AsyncThrowingStream<WatchEvent, any Error> {
        watchFolder(allowingDeletions: allowingDeletions, allowingUnignored: false)
    }

    /// Like ``watchFolder(allowingDeletions:)``. Both permissions apply to the first sync only.
    public func watchFolder(allowingDeletions: Bool = false, allowingUnignored: Bool) -> AsyncThrowingStream<
        WatchEvent, any Error
    > {
        watchFolder(
            allowingDeletions: allowingDeletions, allowingUnignored: allowingUnignored,
            scanInterval: FolderWatcher.scanInterval)
    }

    package func watchFolder(allowingDeletions: Bool, allowingUnignored: Bool, scanInterval: Duration)
        -> AsyncThrowingStream<WatchEvent, any Error>
    {
        let wakeUps = WakeUps()
        let watcher = FolderWatcher(wakeUps: wakeUps, scanInterval: scanInterval)
        return Watch(self, wakeUps: wakeUps).events { isFirst, place in
            try await self.syncFolder(
                allowingDeletions: allowingDeletions && isFirst, allowingUnignored: allowingUnignored && isFirst,
                watcher: watcher, place: place)
        }
    }

    /// Refuses a folder that could not be attached, and gives its absolute path.
    package static func checkFolder(_ url: URL, home: String) throws -> String {
        let (path, home) = (resolvedPath(url.path), resolvedPath(home))
        guard path != "/", !(home + "/").utf8.starts(with: (path + "/").utf8) else {
            throw VaultError(
                .invalidInput,
                "The state directory \(home.printable) would be inside the folder, and be synced with it. Keep them apart."
            )
        }
        _ = try marker(in: path)
        return path
    }

    /// Refuses a folder whose marker names another vault; with nil, any vault.
    package static func requireFolder(_ url: URL, belongsTo vault: Digest?) throws {
        guard try marker(in: url.path)?.vault ?? vault == vault else {
            throw VaultError.foreignFolder(Bytes(url.path.utf8))
        }
    }

    /// The nearest mirrored folder at or above `path`, if it is not this vault's.
    package func otherFolder(around path: String) async throws -> String? {
        let own = try await read { (vaults: $0.log.vaultIDs, folder: $0.attachment.path) }
        var names = resolvedPath(path).split(separator: "/")
        while !names.isEmpty {
            let folder = "/" + names.joined(separator: "/")
            if let marker = try? Self.marker(in: folder) {
                let isOwn = own.folder == Bytes(folder.utf8) || (own.vaults.contains(marker.vault) && own.folder == nil)
                return isOwn ? nil : folder
            }
            names.removeLast()
        }
        return nil
    }

    /// Takes this vault's marker out of a folder, unless it is all that still says that files there are withheld.
    package static func release(_ url: URL, from vaultIDs: [Digest]) {
        guard let marker = try? marker(in: url.path), vaultIDs.contains(marker.vault), !marker.keepsBack else { return }
        try? Directory(path: url.path).remove(NotePath.markerName)
    }

    private static func marker(in path: String) throws -> Marker? {
        do {
            return try unless(ENOENT) { try Directory(path: path) }.flatMap { try Marker.read(in: $0) }
        } catch let error as SystemError {
            throw VaultError(.invalidInput, "\(path.printable) cannot be the folder: \(error.reason).")
        }
    }

    /// The status as it would be with the folder's changes taken in.
    package func statusWithFolder() async throws -> (status: VaultStatus, report: SyncReport) {
        try await write(as: .folder) { store in
            try store.transaction.rehearse {
                if let mirror = try store.takingInFolder(deletions: .hold, touchingDisk: false) {
                    _ = try mirror.lastLook.survey()
                    do { try store.brake.check() } catch let error as VaultError {
                        store.errand.report.warn(error.message, about: .brake)
                    }
                }
                return (try store.status(), try store.report())
            }
        }
    }

    private func syncFolder(
        allowingDeletions: Bool, allowingUnignored: Bool, watcher: FolderWatcher?, place: FeedPlace? = nil
    ) async throws -> SyncReport {
        try await job { jobs in
            if jobs.store.attachment.path == nil { try jobs.store.requireConnected() }
            return try jobs.reporter.reporting(to: place) {
                try FolderSync.restarting { try Self.syncOnce(jobs, allowingDeletions, allowingUnignored, watcher) }
            }
        }
    }

    /// - Throws: `FolderChanged`.
    private static func syncOnce(
        _ jobs: Jobs, _ allowingDeletions: Bool, _ allowingUnignored: Bool, _ watcher: FolderWatcher?
    ) throws {
        let store = jobs.store
        let mirror = try store.locks.holding(.folder) {
            try store.transaction.read { try store.mirror(allowsUnignored: allowingUnignored, watcher: watcher) }
        }
        guard let mirror else {
            guard store.isConnected else { return }
            if allowingDeletions { try store.transaction.write(durable: false, store.brake.release) }
            return try jobs.sync.run { choose in
                try store.transaction.write(durable: false) {
                    // What a folder has given meanwhile must not go up without a look at its rules.
                    guard store.attachment.path == nil else { throw FolderChanged() }
                    try choose([])
                }
            }
        }
        watcher?.startRound()
        defer {
            if let warning = watcher?.finishRound(sieve: mirror.ruleKeeper.latest) { store.errand.report.warn(warning) }
        }
        try FolderSync(mirror, with: jobs, allowingDeletions: allowingDeletions).run()
    }

    private static func changes(from before: [NoteRecord], to after: [NoteRecord]) -> [NoteChange] {
        var old = Dictionary(before.map { ($0.id, $0.version) }) { $1 }
        let changed = after.compactMap { note -> NoteChange? in
            let previous = old.removeValue(forKey: note.id)
            return note.version.matches(previous) ? nil : NoteChange(from: previous, to: note.version)
        }
        return changed + before.filter { old[$0.id] != nil }.compactMap { NoteChange(from: $0.version, to: nil) }
    }
}
