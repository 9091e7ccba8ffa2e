import NotewrapProtocol
import NotewrapStore
import NotewrapSupport

/// Keeps a plain folder and the vault alike, for the length of one operation. It puts together the parts that do so.
///
/// The folder is one more writer: each file has a base, and the two sides merge against it as two devices do.
package final class Mirror {
    /// What to do when so many files are missing or wiped that it may be an accident.
    package enum Deletions: Sendable {
        /// Throw, and take in nothing.
        case brake
        case allow
        /// Take the deletions in, but leave the brake on for when they are sent.
        case hold
    }

    /// How often one operation goes round for files that changed while it ran.
    static let rounds: Int = 3

    let ledger: FolderLedger
    let findings: Findings = Findings()
    let ruleKeeper: RuleKeeper
    let intake: Intake
    let planner: StepPlanner
    let outflow: Outflow
    let lastLook: LastLook
    let supply: AttachmentSupply
    let evictor: Evictor
    private let swapper: Swapper

    /// Use it with the folder's lock, inside a transaction.
    ///
    /// - Parameter folder: Nil if the folder cannot be found.
    /// - Parameter allowsUnignored: Someone here has said that the ignore rules are meant, however they came to be.
    /// - Parameter lookout: Spares a sync the paths that nothing has touched since the last that had it.
    package convenience init(
        _ store: Store, root folder: (any FolderDirectory)?, allowsUnignored: Bool = false, lookout: Lookout? = nil
    ) throws {
        try self.init(store, root: folder, allowsUnignored: allowsUnignored, pace: nil, witness: nil, lookout: lookout)
    }

    /// A watcher lends `pace`, `witness` and `lookout`, which last from round to round.
    init(
        _ store: Store, root folder: (any FolderDirectory)?, allowsUnignored: Bool, pace: Pace?, witness: ReadWitness?,
        lookout: Lookout?
    ) throws {
        ledger = try FolderLedger(store, root: folder)
        let root = ledger.root
        let rootTraits = root.traits
        let contentReader = ContentReader(store.contents)
        let probe = DiskProbe(root, clock: store.environment.clock) {
            FolderFiles.temporaryPrefix(of: store.log.device, random: store.environment.random)
        }
        let flusher = Flusher(root: root, rootTraits: rootTraits, ledger: ledger)
        let inbox = Inbox(in: root, device: store.log.device.key.memberID)
        supply = AttachmentSupply(
            root: root, ledger: ledger, inbox: inbox, index: store.index, contents: store.contents,
            citations: store.citations,
            placements: store.placements, log: store.log)
        let disk = FolderFiles(
            root: root, flusher: flusher, inbox: inbox, index: store.index, log: store.log, errand: store.errand,
            environment: store.environment, deviceName: store.deviceName)
        ruleKeeper = RuleKeeper(
            root: root, ledger: ledger, index: store.index, contents: store.contents, citations: store.citations,
            transaction: store.transaction,
            environment: store.environment,
            pace: pace, allowsUnignored: allowsUnignored)
        let privacy = Privacy(
            root: root, ledger: ledger, flusher: flusher, probe: probe, index: store.index, records: store.records)
        let folderPrivacy = FolderPrivacy(
            root: root, probe: probe, ledger: ledger, privacy: privacy, index: store.index,
            random: store.environment.random)
        let judge = Judge(
            probe: probe, ledger: ledger, findings: findings, privacy: privacy, index: store.index,
            contents: store.contents,
            contentReader: contentReader, errand: store.errand, witness: witness)
        let excludedNotes = ExcludedNotes(
            root: root, ledger: ledger, index: store.index, contents: store.contents, brake: store.brake)
        let identifier = Identifier(
            ledger: ledger, findings: findings, judge: judge, excludedNotes: excludedNotes, index: store.index,
            contents: store.contents,
            history: store.history, log: store.log, environment: store.environment)
        let mountKeeper = MountKeeper(
            root: root, ledger: ledger, findings: findings, ruleKeeper: ruleKeeper, index: store.index)
        let withholder = Withholder(
            root: root, ledger: ledger, findings: findings, disk: disk, ruleKeeper: ruleKeeper, index: store.index,
            contentReader: contentReader, reconciler: store.reconciler, errand: store.errand)
        let displacedFiles = DisplacedFiles(
            root: root, ledger: ledger, flusher: flusher, disk: disk, judge: judge, supply: supply, index: store.index,
            contents: store.contents, log: store.log, errand: store.errand, environment: store.environment,
            witness: witness)
        let stager = Stager(
            root: root, rootTraits: rootTraits, ledger: ledger, flusher: flusher, disk: disk, contents: store.contents,
            transaction: store.transaction, errand: store.errand, environment: store.environment)
        swapper = Swapper(
            root: root, ledger: ledger, findings: findings, flusher: flusher, disk: disk,
            displacedFiles: displacedFiles, stager: stager, contents: store.contents, reconciler: store.reconciler,
            transaction: store.transaction, environment: store.environment, witness: witness)
        planner = StepPlanner(
            root: root, rootTraits: rootTraits, probe: probe, ledger: ledger, findings: findings, disk: disk,
            ruleKeeper: ruleKeeper, privacy: privacy, excludedNotes: excludedNotes, index: store.index,
            citations: store.citations, contentReader: contentReader, errand: store.errand)
        let mover = Mover(
            root: root, ledger: ledger, findings: findings, flusher: flusher, ruleKeeper: ruleKeeper, privacy: privacy,
            withholder: withholder, planner: planner, index: store.index, errand: store.errand)
        outflow = Outflow(
            root: root, ledger: ledger, findings: findings, flusher: flusher, privacy: privacy,
            mountKeeper: mountKeeper, stager: stager, swapper: swapper, planner: planner, mover: mover, supply: supply,
            index: store.index, history: store.history, log: store.log, transaction: store.transaction,
            errand: store.errand,
            environment: store.environment)
        evictor = Evictor(
            ledger: ledger, findings: findings, ruleKeeper: ruleKeeper, privacy: privacy, planner: planner,
            swapper: swapper, mover: mover, index: store.index, errand: store.errand)
        let localBrake = LocalBrake(index: store.index, attachment: store.attachment, errand: store.errand)
        intake = Intake(
            root: root, ledger: ledger, findings: findings, ruleKeeper: ruleKeeper, privacy: privacy,
            folderPrivacy: folderPrivacy, judge: judge,
            identifier: identifier, mountKeeper: mountKeeper, withholder: withholder, displacedFiles: displacedFiles,
            unsentAttachments: UnsentAttachments(store), swapper: swapper, index: store.index, contents: store.contents,
            reconciler: store.reconciler,
            brake: store.brake, localBrake: store.isConnected ? nil : localBrake, records: store.records,
            transaction: store.transaction, errand: store.errand,
            environment: store.environment, pace: pace, witness: witness, lookout: lookout)
        lastLook = LastLook(
            root: root, ledger: ledger, findings: findings, ruleKeeper: ruleKeeper, withholder: withholder,
            planner: planner, brake: store.brake, errand: store.errand, environment: store.environment, pace: pace)
    }

    /// Makes `root` the vault's folder. Files that are there are merged by the next sync, and none that is absent
    /// counts as deleted.
    package static func attach(_ root: any FolderDirectory, at path: Bytes, to store: Store) throws {
        if let marker = try Marker.read(in: root) {
            guard store.log.vaultIDs.contains(marker.vault) else { throw VaultError.foreignFolder(path) }
            try Mirror(store, root: root).recoverIntents()
            // Whoever wrote a folder's first marker may have died before it was on disk.
            if marker.revision.sequence == 0 { try root.flush(everything: false) }
        } else {
            let start = Position(sequence: 0, hash: .zero)
            try Marker(
                vault: store.log.chain.vault, revision: start, generation: store.environment.random.value(),
                device: store.log.device.key.memberID
            )
            .write(in: root, replacing: false)
        }
        if store.attachment.path != path { try UnsentAttachments(store).letGoOfFolder() }
        try FolderLedger.reset(in: store.records)
        store.attachment.attach(path)
        try store.transaction.commit()
    }

    /// Whether the folder shows a later state than the vault has, so that only a sync can compare the two.
    package var isAheadOfVault: Bool { ledger.isAheadOfVault }

    /// From the folder to the vault.
    ///
    /// - Parameter touchingDisk: False in a dry run, which leaves an interrupted run's files as they are.
    package func takeIn(deletions: Deletions, touchingDisk: Bool = true) throws {
        try intake.takeIn(deletions: deletions, touchingDisk: touchingDisk)
    }

    /// What the folder lacks.
    package func plan() throws -> [Step] { try planner.plan() }

    /// Brings the folder up to date with the vault, without the relay.
    package func showChanges(deletions: Deletions) throws {
        for _ in 1..<Self.rounds {
            if try outflow.writeOut() { break }
            try takeIn(deletions: deletions)
        }
        try ledger.updateMarker()
    }

    /// Stores what has been learnt since the last commit. Call it before letting go of the folder's lock.
    package func finish() throws { if ledger.knowsFolder { try ledger.commit(durable: false) } }

    /// Finishes the bookkeeping of a run that was cut short.
    func recoverIntents() throws { if ledger.knowsFolder { try swapper.recoverIntents() } }

    /// Takes up what other processes have done to the folder since the last commit here. Returns whether any has.
    func reload() throws -> Bool {
        ruleKeeper.lookAgain()
        return try ledger.reload()
    }
}

extension VaultError {
    static func foreignFolder(_ path: Bytes) -> VaultError {
        VaultError(
            .invalidInput,
            "\(path.printable) belongs to another vault. Choose another folder, or delete the .notewrap file in it.")
    }
}
