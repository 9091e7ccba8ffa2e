import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// One device's copy of a vault, and the engine that keeps it in step with the relay.
///
/// It is synchronous, for one thread at a time, and meets the world only through its store and its `Environment`.
package final class Replica {
    /// How often a write may lose the race to append before the relay counts as busy.
    private static let raceLimit: Int = 60

    package let store: LocalStore
    package let environment: Environment
    package let log: LocalLog
    package let index: NoteIndex
    package let contents: ContentStore
    package let device: MemberKeys
    /// What the current operation has done so far.
    package var report: SyncReport = SyncReport()
    /// Unsent changes that the current operation leaves for a later one.
    package var postponed: Set<NoteID> = []
    package internal(set) var cancellation: Cancellation = Cancellation()
    /// The conversation with the relay. It is the device's own, except while a credential lets a device in.
    var connection: RelayClient?
    /// Set if the last push left changes unsent for lack of quota.
    var shortage: VaultError?
    private let record: StateRecord
    private var isStale: Bool = false
    /// The report as it was at the last commit.
    private var committedReport: SyncReport = SyncReport()

    /// Loads the replica, unless this is a new device that brings its `first` state.
    package init(store: LocalStore, environment: Environment, first: DeviceState? = nil, archive: Archive? = nil) throws
    {
        _ = try store.wasChangedElsewhere()
        (self.store, self.environment) = (store, environment)
        log = LocalLog(database: store.database, archive: archive)
        record = try StateRecord(store: store, first: first)
        index = NoteIndex(store: store, state: record)
        contents = ContentStore(store: store, log: log, state: record, environment: environment)
        device = try MemberKeys(.device, secret: record.value.secret.secret, account: record.value.account)
    }

    package var state: DeviceState { record.value }

    /// Runs one operation. If it throws, whatever it had not committed is forgotten.
    package func perform<Value>(cancellation: Cancellation = Cancellation(), _ operation: () throws -> Value) throws
        -> Value
    {
        (self.cancellation, report, committedReport) = (cancellation, SyncReport(), SyncReport())
        postponed = []
        do {
            if try store.wasChangedElsewhere() || isStale { try discardChanges() }
            return try makingRoom(operation)
        } catch {
            isStale = true
            throw VaultError.explaining(error)
        }
    }

    /// Stores every change made in memory, in one transaction with whatever `also` writes.
    package func commit(durable: Bool = true, also: () throws -> Void = {}) throws {
        if let connection, connection.speaks(for: device.key) {
            state.token = connection.isFormerMember ? [] : connection.token
        }
        try store.commit(durable: durable) {
            try also()
            try record.flush()
        }
        committedReport = report
    }

    /// Goes back to the last commit.
    package func discardChanges() throws {
        isStale = true
        store.discard()
        contents.forget()
        try record.reload()
        isStale = false
    }

    /// Runs `body` so that either all of its commits happen, or none.
    package func atomically<Value>(_ body: () throws -> Value) throws -> Value { try store.database.write(body) }

    /// Runs `body`, then undoes it, commits and all.
    package func rehearse<Value>(_ body: () throws -> Value) throws -> Value {
        defer { isStale = true }
        return try store.database.rehearse(body)
    }

    package func client() throws -> RelayClient {
        let client =
            try connection.flatMap { $0.address == state.relay ? $0 : nil }
            ?? RelayClient(
                address: state.relay, account: state.account, signer: device.signing, token: state.token,
                environment: environment)
        client.cancellation = cancellation
        connection = client
        return client
    }

    /// Repeats `attempt` until it returns true, for as long as other writers keep moving the log's head.
    func racing(_ attempt: () throws -> Bool) throws {
        var resends = 0
        for round in 0..<Self.raceLimit {
            do {
                if try attempt() { return }
            } catch let refusal as Refusal where [.headMoved, .missingBlobs, .badToken].contains(refusal.code) {
                // A crash of the relay may have lost blobs, and the log will show why a token stopped working.
                // Neither goes on happening.
                if refusal.code != .headMoved { resends += 1 }
                guard resends <= 2 else { throw refusal }
                let pause = Int(environment.random.bytes(1)[0]) * min(round * round, 64) / 64
                environment.clock.sleep(milliseconds: pause)
            }
        }
        throw VaultError(
            .relayBusy, "Other devices got their changes in first \(Self.raceLimit) times in a row. Try again.")
    }

    /// Brings this device and the relay up to date with each other.
    package func sync() throws {
        try pull()
        try push()
        try finishSync()
    }

    /// Runs a sync. Its error tells what it had done by then, and `status` remembers it.
    package func reporting(_ sync: () throws -> Void) throws -> SyncReport {
        do {
            try sync()
            return report
        } catch {
            guard var failure = VaultError.explaining(error) as? VaultError else { throw error }
            failure.report = committedReport
            // This count rises only after the commit of what it counts.
            failure.report?.uploaded = report.uploaded
            try? remember(failure)
            throw failure
        }
    }

    package func finishSync() throws {
        try checkpointIfDue()
        try announceMembers()
        state.lastSync = environment.clock.now
        state.relayFault = ""
        if let first = report.failures.first {
            let more = report.failures.count > 1 ? " And \(report.failures.count - 1) more." : ""
            try setLastFailure(VaultError(.incomplete, first + more))
        } else if try lastFailure.get() != nil {
            lastFailure.set(nil)
        }
        try brake.forgetOld()
        try wastebasket.tidy { try index.version(of: $0) != nil && !index.isUnsent($0) && brake.passed.get($0) == nil }
        try dropLeftovers()
        if let shortage { throw shortage }
    }

    var lastFailure: SealedValue<StoredFailure> { store.cached(.lastFailure) }

    private func setLastFailure(_ error: VaultError) throws {
        lastFailure.set(StoredFailure(error, at: environment.clock.now, after: try lastFailure.get()))
    }

    private func remember(_ failure: VaultError) throws {
        try discardChanges()
        if [.relayDamaged, .relayForked, .relayForgot, .newerFormat].contains(failure.code) {
            state.relayFault = failure.code.rawValue
        }
        try setLastFailure(failure)
        try store.commit(durable: false, also: record.flush)
    }
}
