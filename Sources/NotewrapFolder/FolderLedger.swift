import NotewrapCrypto
import NotewrapProtocol
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Since this sync began, a folder was attached or detached, or the marker has stopped fitting the bases.
struct FolderChanged: Error {}

/// What this device has stored about its folder, and the marker that ties the folder to that.
final class FolderLedger {
    let bases: PagedTable<NotePath, FileBase>
    let intents: SealedValue<Intents>
    let privateModes: PagedTable<NotePath, Access>
    /// The device that the marker named at first. If it is not this one, this one has taken the folder over.
    let formerDevice: String
    var state: FolderState
    private(set) var marker: Marker
    /// False if the bases do not describe this folder: it is newly attached, or one side came back from a backup.
    var knowsFolder: Bool = false
    var landmarks: Landmarks = Landmarks()
    var keptBack: KeptBack?
    var leftOut: LeftOut = LeftOut()
    private(set) var exclusions: Exclusions = Exclusions()
    let root: any FolderDirectory
    private let files: MirroredFiles
    private let index: NoteIndex
    private let records: LocalStore
    private let transaction: Transaction
    private let log: VerifiedLog
    private let history: History
    private let errand: Errand
    private let environment: Environment
    private let attachment: FolderAttachment
    private let path: Bytes?
    private let record: SealedValue<FolderState>
    /// Whether the generation has changed since the last commit.
    private var hasNewGeneration: Bool = false

    init(_ store: Store, root: (any FolderDirectory)?) throws {
        attachment = store.attachment
        path = attachment.path
        (self.root, marker) = try Self.marked(root, at: path, vaults: store.log.vaultIDs)
        files = store.contents.files
        index = store.index
        records = store.records
        transaction = store.transaction
        log = store.log
        history = store.history
        errand = store.errand
        environment = store.environment
        bases = records.cached(.folderFiles)
        intents = records.cached(.folderIntents)
        record = records.cached(.folderState)
        privateModes = records.cached(.privateModes)
        formerDevice = marker.device
        state = FolderState(generation: marker.generation)
        try loadRecords()
    }

    /// Takes up what other processes have done to the folder since the last commit here. Returns whether any has.
    func reload() throws -> Bool {
        guard attachment.path == path else { throw FolderChanged() }
        let before = (state, keptBack, landmarks)
        let wasKnown = knowsFolder
        marker = try Self.marked(root, at: path, vaults: log.vaultIDs).marker
        try loadRecords()
        guard knowsFolder || !wasKnown else { throw FolderChanged() }
        return try before != (state, keptBack, landmarks) || intents.get() != nil
    }

    private static func marked(_ root: (any FolderDirectory)?, at path: Bytes?, vaults: [Digest]) throws
        -> (root: any FolderDirectory, marker: Marker)
    {
        let name = path?.printable ?? "the folder"
        guard let root, let marker = try Marker.read(in: root) else {
            let what = root == nil ? "The folder \(name) is missing" : "The .notewrap marker is gone from \(name)"
            throw VaultError(.folderMissing, "\(what), as when a disk is not mounted. Nothing was changed or deleted.")
        }
        guard vaults.contains(marker.vault) else {
            throw VaultError(.folderMissing, "\(name) now belongs to another vault. Nothing was changed or deleted.")
        }
        return (root, marker)
    }

    private func loadRecords() throws {
        landmarks = try Self.stored(.folderLandmarks, in: records).get() ?? Landmarks()
        keptBack = try Self.stored(.keptBack, in: records).get()
        leftOut = try Self.stored(.leftOut, in: records).get() ?? LeftOut()
        exclusions = try Self.stored(.exclusions, in: records).get() ?? Exclusions()
        let stored = try record.get()
        knowsFolder = stored?.generation == marker.generation || stored?.markerGeneration == marker.generation
        state = stored ?? FolderState(generation: marker.generation)
        state.markerGeneration = marker.generation
    }

    /// Forgets which folder the bases describe. The caller commits.
    static func reset(in records: LocalStore) throws {
        (stored(.folderState, in: records) as SealedValue<FolderState>).set(nil)
        let landmarks: SealedValue<Landmarks> = stored(.folderLandmarks, in: records)
        landmarks.set(try landmarks.get().map { Landmarks(privateFolders: $0.privateFolders) })
    }

    /// Whether the folder shows a later state than the vault has, so that only a sync can compare the two.
    var isAheadOfVault: Bool {
        !knowsFolder && max(marker.revision.sequence, marker.upTo ?? 0) > history.coverage.applied
    }

    func setBase(_ path: NotePath, _ base: FileBase?) throws {
        let former = try bases.get(path)?.note
        if !hasNewGeneration, former != base?.note { renewGeneration() }
        try files.note(
            path, from: former?.version.content,
            to: base?.wasIgnored == false ? base?.note.version.content : nil)
        try bases.set(path, base)
        landmarks.noteBase(base, at: path)
        state.digests[bases.hash(of: path).page] = 0
    }

    func commit(durable: Bool = true) throws {
        if try record.get() != state { record.set(state) }
        try store(landmarks == Landmarks() ? nil : landmarks, as: .folderLandmarks)
        try store(keptBack, as: .keptBack)
        try store(leftOut == LeftOut() ? nil : leftOut, as: .leftOut)
        try transaction.commit(durable: durable)
        hasNewGeneration = false
    }

    /// Stores the intents, and marks the folder as one that no earlier copy of this device's state describes.
    func commit(_ next: Intents) throws {
        intents.set(next)
        renewGeneration()
        try updateMarker()
    }

    private func renewGeneration() {
        state.generation = environment.random.value()
        hasNewGeneration = true
    }

    private static func stored<Value>(_ kind: RecordKind, in records: LocalStore) -> SealedValue<Value> {
        records.cached(kind)
    }

    private func store<Value: BinaryCodable & Equatable>(_ value: Value?, as kind: RecordKind) throws {
        let record: SealedValue<Value> = Self.stored(kind, in: records)
        if try record.get() != value { record.set(value) }
    }

    func updateMarker() throws {
        let keepsBack = keptBack?.isActive == true
        let leavesOut = !exclusions.isEmpty || leftOut != LeftOut()
        let isPartial = leavesOut || (marker.isPartial && (!knowsFolder || index.unmirrored != .none))
        guard
            state.generation != state.markerGeneration || keepsBack != marker.keepsBack || isPartial != marker.isPartial
                || marker.vault != log.chain.vault
        else { return }
        // The new generation must be on disk before the marker names it.
        try commit()
        marker = Marker(
            vault: log.chain.vault, revision: state.mirrored, generation: state.generation,
            device: log.device.key.memberID,
            upTo: history.coverage.applied > state.mirrored.sequence ? history.coverage.applied : nil,
            keepsBack: keepsBack, isPartial: isPartial)
        do {
            try marker.write(in: root, replacing: true)
        } catch let error as SystemError {
            return errand.report.fail("The folder's .notewrap marker could not be written: \(error.reason).")
        }
        state.markerGeneration = state.generation
        try commit(durable: false)
    }
}
