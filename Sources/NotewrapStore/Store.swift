import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// One connection to a device's state, with the parts that work on it. Nothing here can reach the network.
///
/// It is synchronous, for one thread at a time, and meets the world only through its database and its `Environment`.
package final class Store {
    /// What an operation does, which decides whom it waits for.
    package enum Role: Sendable {
        /// Sees the last commit, and waits for nobody.
        case read
        /// Runs as one transaction.
        case write
        /// Runs as one transaction, and may work on the folder.
        case folder
        /// May talk to the relay, and makes its own short transactions.
        case sync

        package var locks: [StoreLock] {
            switch self {
            case .read: []
            case .write: [.write]
            case .folder: [.folder, .write]
            case .sync: [.sync]
            }
        }
    }

    package let environment: Environment
    package let errand: Errand = Errand()
    package let records: LocalStore
    package let locks: Locks
    package let transaction: Transaction
    package let identity: DeviceIdentity
    /// False for a local vault. A store that has become outdated goes on saying so.
    package let isConnected: Bool
    package let log: VerifiedLog
    package let contents: ContentStore
    package let index: NoteIndex
    package let feed: Feed
    private let state: StateRecord

    /// Loads the store, unless this is a new device that brings its `first` state.
    package init(records: LocalStore, locks: Locks, environment: Environment, first: DeviceState? = nil) throws {
        _ = try records.catchUp()
        self.records = records
        records.sealsAhead = environment.workers > 1
        self.locks = locks
        self.environment = environment
        state = try StateRecord(records: records, first: first)
        identity = state.identity
        isConnected = state.isConnected
        let entries = LocalLog(database: records.database)
        let keys = EpochKeys(
            state.contentKeys, vault: state.log.value.chain.vault, secret: identity.secret, localPast: state.localPast)
        contents = ContentStore(
            records: records, log: entries, keys: keys, folder: FolderAttachment(state: state.folder),
            environment: environment)
        transaction = Transaction(records: records, state: state, contents: contents, locks: locks)
        feed = records.cached(.feed)
        index = NoteIndex(records: records, totals: state.totals, feed: feed)
        log = VerifiedLog(
            entries: entries, keys: keys,
            device: try MemberKeys(.device, secret: identity.secret.secret, account: identity.account),
            localPast: state.localPast, state: state.log,
            sending: Sending(state: state.sending, entries: entries, transaction: transaction),
            transaction: transaction)
    }

    /// Runs one operation. If it throws, whatever it had not committed is forgotten.
    package func perform<Value>(
        as role: Role, cancellation: Cancellation = Cancellation(), _ operation: () throws -> Value
    ) throws -> Value {
        errand.begin(cancellation)
        feed.begin()
        locks.cancellation = cancellation
        do {
            guard role != .read else { return try transaction.read(operation) }
            return try locks.holding(role.locks) {
                let value = try housekeeping.makingRoom {
                    guard role == .sync else { return try transaction.write(durable: false, operation) }
                    try transaction.read {}
                    return try operation()
                }
                // The operation has succeeded, and a sweep that fails is made again after the next.
                if !state.isConnected || role == .write { try? localUpkeep.sweepIfDue() }
                return value
            }
        } catch {
            // Drafts may have been made outside any transaction.
            if role == .sync, contents.hasUnsavedDrafts { try? transaction.discard() }
            throw VaultError.explaining(error)
        }
    }

    /// Whether the vault has connected since this store was loaded, so that a new one must take its place. Ask before
    /// each operation, with that operation's locks.
    package func isOutdated() throws -> Bool { try !isConnected && transaction.read { state.isConnected } }

    package func requireConnected() throws { if !isConnected { throw VaultError.notConnected } }

    /// What this operation has done, and has to say.
    package func report() throws -> SyncReport { try transaction.read { try feed.ownNews(addedTo: errand.report) } }

    package func status() throws -> VaultStatus {
        var status = VaultStatus(
            relay: contact.address.url, account: isConnected ? identity.account.text : "",
            fingerprint: isConnected ? Fingerprint(log.chain.head).description : "", revision: coverage.applied,
            epoch: log.chain.keyring.epoch, notes: index.noteCount,
            pending: try index.unsentEdits().count(where: \.isOfFile), conflicts: index.conflictCount,
            credentials: isConnected ? log.chain.keyring.members.count(where: \.isCredential) : 0,
            isRevoked: log.isRevoked,
            relayFault: health.relayFault, lastSync: health.lastSync == 0 ? nil : Date(milliseconds: health.lastSync),
            lastFailure: try health.failure.get().map(SyncFailure.init))
        status.isReadOnly = log.isReadOnly
        status.relayKey = contact.address.pin.map(RelayKey.init(pin:))
        status.used = try lastUsage.get()?.held
        status.quota = try lastUsage.get()?.quota
        return status
    }
}

/// The parts that keep nothing of their own. Each is given only what it uses.
extension Store {
    package var deviceState: DeviceState { state.value }

    /// What the latest keyring that this device has applied calls it.
    package var deviceName: String { state.identity.name }

    package var coverage: Coverage { state.coverage.value }

    package var sending: Sending { log.sending }

    package var contact: RelayContact {
        RelayContact(state: state.contact, usage: lastUsage, contents: contents, transaction: transaction)
    }

    /// How full the relay last said that the account is.
    package var lastUsage: SealedValue<Usage> { records.cached(.usage) }

    package var attachment: FolderAttachment { FolderAttachment(state: state.folder) }

    package var health: SyncHealth {
        SyncHealth(state: state.health, failure: records.cached(.lastFailure), clock: environment.clock)
    }

    package var unshownCodes: UnshownCodes { UnshownCodes(record: records.cached(.unshownCode), log: log) }

    package var rosters: Rosters { Rosters(entries: log.entries, keys: log.keys) }

    package var memberNews: MemberNews {
        MemberNews(state: state.news, log: log, rosters: rosters, feed: feed, renameDevice: state.rename)
    }

    package var keyringEditor: KeyringEditor {
        KeyringEditor(log: log, rosters: rosters, news: memberNews, errand: errand, random: environment.random)
    }

    package var entryMaker: EntryMaker { EntryMaker(log: log, contents: contents, environment: environment) }

    package var history: History {
        History(entries: log.entries, contents: contents, state: state.coverage, errand: errand)
    }

    package var chronicle: Chronicle {
        Chronicle(history: history, index: index, contents: contents, rosters: rosters)
    }

    package var comparer: Comparer {
        Comparer(history: history, chronicle: chronicle, index: index, contents: contents)
    }

    package var brake: Brake {
        Brake(
            index: index, passed: records.cached(.recentDamage), shown: records.cached(.shownNotes),
            attachment: attachment, health: health, clock: environment.clock)
    }

    package var wastebasket: Wastebasket {
        Wastebasket(
            items: records.cached(.wasteItems), texts: records.cached(.wasteTexts), index: index, contents: contents,
            database: records.database, clock: environment.clock)
    }

    package var reconciler: Reconciler {
        Reconciler(
            index: index, contents: contents, citations: citations, wastebasket: wastebasket, feed: feed,
            deviceName: deviceName,
            environment: environment)
    }

    package var notebook: Notebook {
        Notebook(
            index: index, reconciler: reconciler, keptChanges: keptChanges, transaction: transaction,
            environment: environment)
    }

    /// Nil unless this device is read-only.
    package var keptChanges: KeptChanges? {
        log.isReadOnly
            ? KeptChanges(index: index, contents: contents, sending: sending, transaction: transaction, errand: errand)
            : nil
    }

    package var origin: Origin {
        get throws {
            Origin(vault: log.chain.vault, store: records.keys.binding.store, era: try feed.shelf.bounds().era)
        }
    }

    package var scribe: Scribe { get throws { Scribe(notebook: notebook, contents: contents, origin: try origin) } }

    package var settler: Settler { get throws { Settler(scribe: try scribe, history: history) } }

    package var feedReader: FeedReader {
        get throws { FeedReader(shelf: feed.shelf, index: index, origin: try origin) }
    }

    package var bulkReader: BulkReader { BulkReader(contents: contents, cancellation: errand.cancellation) }

    package var graveyard: Graveyard {
        Graveyard(
            notebook: notebook, history: history, contents: contents, placements: placements, wastebasket: wastebasket,
            rosters: rosters, deviceName: deviceName, deviceID: log.device.key.memberID)
    }

    package var restorer: Restorer {
        Restorer(
            notebook: notebook, history: history, chronicle: chronicle, contents: contents, placements: placements,
            brake: brake,
            wastebasket: wastebasket, health: health)
    }

    package var repacker: Repacker {
        Repacker(
            entries: log.entries, contents: contents, transaction: transaction, errand: errand, environment: environment
        )
    }

    package var housekeeping: Housekeeping {
        Housekeeping(
            log: log, index: index, contents: contents, recorder: recorder, coverage: state.coverage,
            attachment: attachment, feed: feed, transaction: transaction, locks: locks, clock: environment.clock)
    }

    var localUpkeep: LocalUpkeep {
        LocalUpkeep(record: records.cached(.localUpkeep), housekeeping: housekeeping, isConnected: state.isConnected)
    }

    package var connector: Connector {
        Connector(
            state: state, entries: log.entries, record: records.cached(.connectionAttempts), upkeep: localUpkeep,
            transaction: transaction, locks: locks)
    }

    package var applier: LogApplier {
        LogApplier(
            log: log, coverage: state.coverage, reconciler: reconciler, recorder: recorder, sorter: attachmentSorter,
            news: memberNews, housekeeping: housekeeping,
            transaction: transaction, errand: errand)
    }

    package var forkMerge: ForkMerge {
        ForkMerge(
            applier: applier, history: history, repacker: repacker, editor: keyringEditor, maker: entryMaker,
            deviceName: deviceName)
    }
}
