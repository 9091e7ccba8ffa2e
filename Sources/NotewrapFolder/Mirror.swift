import Glibc
import Notewrap
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Keeps a plain folder and the vault alike, for the length of one operation.
///
/// The folder is one more writer: each file has a base, and the two sides merge against it as two devices do.
package final class Mirror {
    let replica: Replica
    let root: any FolderDirectory
    let bases: PagedTable<NotePath, FileBase>
    let intents: SealedValue<Intents>
    var state: FolderState
    var marker: Marker
    /// False if the bases do not describe this folder: it is newly attached, or one side came back from a backup.
    var knowsFolder: Bool
    /// Set when writing out has turned up something for the next scan, such as an edit in a displaced file.
    var needsScan: Bool = false
    /// The folders that the last scan found, if there has been one.
    var folders: [NotePath]?
    /// Someone on this device has said that the ignore rules are meant, however they came to be.
    package var allowsUnignored: Bool = false
    /// A watcher lends these, which last from round to round.
    package var pace: Pace?
    var witness: ReadWitness?

    let rootTraits: FileSystemTraits
    let probe: DiskProbe
    let contentReader: ContentReader
    /// The device that the marker named at first. If it is not this one, this one has taken the folder over.
    let formerDevice: String
    let privateModes: PagedTable<NotePath, Access>
    var landmarks: Landmarks
    var keptBack: KeptBack?
    var leftOut: LeftOut
    var currentSieve: CurrentSieve?
    /// The rules that a command has just put in the vault.
    var chosenRules: Bytes?
    /// The ignore file has been written, so nothing more is until the folder has been scanned again.
    var hasTouchedRules: Bool = false
    /// Files that stay back until loosened rules are accepted.
    var withheld: Set<NotePath> = []
    /// Files that another program is using.
    var waiting: Set<NotePath> = []
    var absentMounts: Set<NotePath> = []
    /// The mount points whose files may be old copies, as a folder's from a backup are.
    var doubtfulMounts: Set<NotePath> = []
    /// For the current scan, the conflict copies of each note.
    var copies: [NoteID: [NoteRecord]]?
    private let record: SealedValue<FolderState>
    /// Whether the generation has changed since the last commit.
    private var hasNewGeneration: Bool = false

    /// - Parameter root: Nil if the folder cannot be found.
    package init(replica: Replica, root: (any FolderDirectory)?) throws {
        let name = replica.state.folder?.printable ?? "the folder"
        guard let root, let marker = try Marker.read(in: root) else {
            let what = root == nil ? "The folder \(name) is missing" : "The .notewrap marker is gone from \(name)"
            throw VaultError(.folderMissing, "\(what), as when a disk is not mounted. Nothing was changed or deleted.")
        }
        guard marker.vault == replica.state.chain.vault else {
            throw VaultError(.folderMissing, "\(name) now belongs to another vault. Nothing was changed or deleted.")
        }
        (self.replica, self.root, self.marker) = (replica, root, marker)
        (bases, intents) = (replica.store.cached(.folderFiles), replica.store.cached(.folderIntents))
        record = replica.store.cached(.folderState)
        rootTraits = root.traits
        probe = DiskProbe(root, clock: replica.environment.clock) { Self.temporaryPrefix(replica) }
        contentReader = ContentReader(replica.contents)
        formerDevice = marker.device
        privateModes = replica.store.cached(.privateModes)
        landmarks = try Self.stored(.folderLandmarks, in: replica).get() ?? Landmarks()
        keptBack = try Self.stored(.keptBack, in: replica).get()
        leftOut = try Self.stored(.leftOut, in: replica).get() ?? LeftOut()
        let stored = try record.get()
        knowsFolder = stored?.generation == marker.generation || stored?.markerGeneration == marker.generation
        state = stored ?? FolderState(generation: marker.generation)
        state.markerGeneration = marker.generation
    }

    /// Makes `root` the vault's folder. Files that are there are merged by the next sync, and none that is absent
    /// counts as deleted.
    package static func attach(_ root: any FolderDirectory, at path: Bytes, to replica: Replica) throws {
        if let marker = try Marker.read(in: root) {
            guard marker.vault == replica.state.chain.vault else { throw VaultError.foreignFolder(path) }
            let old = try Mirror(replica: replica, root: root)
            if old.knowsFolder { try old.recoverIntents() }
            // Whoever wrote a folder's first marker may have died before it was on disk.
            if marker.revision.sequence == 0 { try root.flush(everything: false) }
        } else {
            let start = Position(sequence: 0, hash: .zero)
            try Marker(
                vault: replica.state.chain.vault, revision: start, generation: replica.environment.random.value(),
                device: replica.device.key.memberID
            )
            .write(in: root, replacing: false)
        }
        (replica.store.cached(.folderState) as SealedValue<FolderState>).set(nil)
        let record: SealedValue<Landmarks> = stored(.folderLandmarks, in: replica)
        record.set(try record.get().map { Landmarks(privateFolders: $0.privateFolders) })
        replica.state.folder = path
        try replica.commit()
    }

    /// Whether the folder shows a later state than the vault has, so that only a sync can compare the two.
    package var isAheadOfVault: Bool {
        !knowsFolder && max(marker.revision.sequence, marker.upTo ?? 0) > replica.state.applied
    }

    func setBase(_ path: NotePath, _ base: FileBase?) throws {
        if !hasNewGeneration, try bases.get(path)?.note != base?.note { renewGeneration() }
        try bases.set(path, base)
        state.digests[bases.hash(of: path).page] = 0
    }

    func markUnmirrored(_ path: NotePath) { replica.index.markUnmirrored(path) }

    func commit(durable: Bool = true) throws {
        if try record.get() != state { record.set(state) }
        try store(landmarks == Landmarks() ? nil : landmarks, as: .folderLandmarks)
        try store(keptBack, as: .keptBack)
        try store(leftOut == LeftOut() ? nil : leftOut, as: .leftOut)
        try replica.commit(durable: durable)
        hasNewGeneration = false
    }

    /// Stores the intents, and marks the folder as one that no earlier copy of this device's state describes.
    func commit(_ next: Intents) throws {
        intents.set(next)
        renewGeneration()
        try updateMarker()
    }

    private func renewGeneration() { (state.generation, hasNewGeneration) = (replica.environment.random.value(), true) }

    private static func stored<Value>(_ kind: RecordKind, in replica: Replica) -> SealedValue<Value> {
        replica.store.cached(kind)
    }

    private func store<Value: BinaryCodable & Equatable>(_ value: Value?, as kind: RecordKind) throws {
        let record: SealedValue<Value> = Self.stored(kind, in: replica)
        if try record.get() != value { record.set(value) }
    }

    func updateMarker() throws {
        let keepsBack = keptBack?.isActive == true
        guard state.generation != state.markerGeneration || keepsBack != marker.keepsBack else { return }
        // The new generation must be on disk before the marker names it.
        try commit()
        marker = Marker(
            vault: marker.vault, revision: state.mirrored, generation: state.generation,
            device: replica.device.key.memberID,
            upTo: replica.state.applied > state.mirrored.sequence ? replica.state.applied : nil, keepsBack: keepsBack)
        do {
            try marker.write(in: root, replacing: true)
        } catch let error as SystemError {
            return replica.report.fail("The folder's .notewrap marker could not be written: \(error.reason).")
        }
        state.markerGeneration = state.generation
        try commit(durable: false)
    }
}

extension VaultError {
    static func foreignFolder(_ path: Bytes) -> VaultError {
        VaultError(
            .invalidInput,
            "\(path.printable) belongs to another vault. Choose another folder, or delete the .notewrap file in it.")
    }
}
