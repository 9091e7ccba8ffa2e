import Notewrap
import NotewrapCrypto
import NotewrapFolder
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSupport

/// The real engine and mirror on simulated disks.
package final class SimulatedDevice: @unchecked Sendable {
    package static let account = AccountName("ada")!

    private static let blank = DatabaseDisk.blank(StoreBinding.prepare)

    package let name: String
    package let machine = Machine()
    package let folder: FolderDisk
    package let state: DatabaseDisk
    package private(set) var environment: Environment
    package let network: Network
    /// What the latest operation had to say, whether or not it succeeded.
    package private(set) var lastReport = SyncReport()
    /// What the engine has been seen to do since the latest job began.
    package private(set) var observations: [Observation] = []
    package private(set) var isRunning = false
    /// Called with each operation's report, whether or not it succeeded.
    var observer: (SyncReport) -> Void = { _ in }
    var watcher: (Observation) -> Void = { _ in }
    /// Called whenever a job lets other processes work on the state.
    package var interlude: () -> Void = {}
    /// How it joins.
    package var isReadOnly = false
    var habits = Habits()
    var watching: Watching?
    private let chance: Chance
    private let key: StorageKey
    private let lockTable = SimulatedLocks.Table()
    private var loaded: Jobs?
    /// Another process, with a connection and tables of its own.
    private var neighbour: Store?
    private var isInJob = false

    package init(name: String, relay: SimulatedRelay, chance: Chance, quirks: Set<FolderDisk.Quirk> = []) {
        (self.name, self.chance, key) = (name, chance, StorageKey(id: 1, key: SecretKey(random: chance)))
        (folder, state) = (FolderDisk(machine: machine, quirks: quirks), DatabaseDisk(machine: machine))
        environment = relay.environment(on: machine)
        network = relay.network(from: machine)
        environment.openMirrored = { [unowned self] _, path in
            try (path.parent?.bytes ?? []).split(separator: .slash).reduce(folder.root) {
                try $0.subdirectory(Bytes($1))
            }
            .openForReading(path.name)
        }
        environment.observe = { [unowned self] in
            observations.append($0)
            watcher($0)
        }
        machine.beforeRequest = { [unowned self] in
            guard isInJob else { return }
            guard !holds(.write), !holds(.folder) else { throw Violation("\(name) holds a lock across a request") }
            interlude()
        }
    }

    deinit { stop() }

    /// A recovery code's keys, which need no slow hashing.
    package static func credential(_ chance: Chance) throws -> MemberKeys {
        try MemberKeys(.recoveryCode, secret: SecretKey<Void>(random: chance).secret, account: account)
    }

    package func client() throws -> RelayClient {
        try RelayClient(
            address: RelayAddress(url: "https://relay.test"), account: Self.account, network: network)
    }

    package var isEnrolled: Bool {
        get throws {
            guard loaded == nil else { return true }
            let database = try state.open(isShared: true)
            return try !StoreBinding.needsPreparing(database) && StoreBinding.read(from: database) != nil
        }
    }

    package var wroteCheckpoint: Bool { observations.contains(.wroteCheckpoint) }

    func holds(_ lock: StoreLock) -> Bool { lockTable.held.contains(lock) }

    package func create(with credential: MemberKeys, spare: MemberKeys? = nil) throws {
        try establish { enrolment, _, _, _ in
            try enrolment.create(
                invite: "", passwords: PasswordParameters(salt: chance.value()), founder: (credential, "first"),
                others: spare.map { [($0, "spare")] } ?? [])
        }
    }

    package func join(with credential: MemberKeys) throws {
        try establish { enrolment, client, _, _ in
            try enrolment.join(credential: client.logIn(asOneOf: [credential]), isReadOnly: isReadOnly)
        }
    }

    package func createLocal() throws {
        try establish { _, _, records, locks in
            let first = try DeviceState(local: name, random: chance)
            let store = try Store(records: records, locks: locks, environment: environment, first: first)
            try store.transaction.write {}
            return Jobs(store, network: network)
        }
    }

    /// Takes the steps of `Connecting`.
    ///
    /// - Parameter spare: The recovery code of a new account. Without one, the device joins.
    package func connect(with credential: MemberKeys, spare: MemberKeys? = nil) throws {
        let client = try client()
        let applicant = try Applicant(
            client: client, deviceName: name, after: local(as: .read) { try $0.connector.attempts() },
            environment: environment)
        let members = [applicant.device] + (spare.map { [$0.key] } ?? [])
        let device: EnrolledDevice = try running {
            if let spare, try !applicant.findsOwnAccount() {
                let passwords = PasswordParameters(salt: chance.value())
                try local { try $0.connector.noteAttempt(enrolling: members, founding: passwords) }
                return try applicant.createAccount(invite: "", passwords: passwords, founder: credential, spare: spare)
            }
            let member = try client.logIn(asOneOf: [credential])
            try local { try $0.connector.noteAttempt(enrolling: members) }
            return try spare.map { try applicant.resumeAccount(credential: member, spare: $0) }
                ?? applicant.joinAccount(credential: member, expecting: nil)
        }
        try perform { try $0.store.connector.become(device) }
    }

    /// Runs one job that may talk to the relay.
    @discardableResult
    package func perform<Value>(_ job: (Jobs) throws -> Value) throws -> Value {
        try running {
            let jobs = try main()
            observations = []
            isInJob = true
            defer {
                isInJob = false
                report(on: jobs.store)
            }
            return try jobs.perform { try job(jobs) }
        }
    }

    /// Runs one offline operation: in another process if a job is under way.
    @discardableResult
    package func local<Value>(as role: Store.Role = .write, _ operation: (Store) throws -> Value) throws -> Value {
        try running {
            if try neighbour?.isOutdated() == true { neighbour = nil }
            let store = try isInJob ? neighbour ?? open(keeper: SimulatedLocks(lockTable)) : main().store
            if isInJob { neighbour = store }
            defer { if role != .read { report(on: store) } }
            return try store.perform(as: role) { try operation(store) }
        }
    }

    /// Runs an offline operation on the folder, as a command would.
    @discardableResult
    package func withFolder<Value>(_ operation: (Store, Mirror) throws -> Value) throws -> Value {
        try local(as: .folder) { store in
            if store.attachment.path == nil { try Mirror.attach(folder.root, at: Bytes(name.utf8), to: store) }
            let mirror = try Mirror(store, root: folder.root)
            let value = try operation(store, mirror)
            try mirror.finish()
            return value
        }
    }

    @discardableResult
    package func sync(allowingUnignored: Bool = false) throws -> SyncReport {
        if try local(as: .read, { $0.attachment.path == nil }) { try withFolder { _, _ in } }
        return try perform { jobs in
            let store = jobs.store
            return try jobs.reporter.reporting {
                try FolderSync.restarting {
                    let mirror = try store.locks.holding(.folder) {
                        try store.transaction.read {
                            try Mirror(
                                store, root: folder.root, allowsUnignored: allowingUnignored, lookout: watching?.lookout
                            )
                        }
                    }
                    try FolderSync(mirror, with: jobs, allowingDeletions: true).run()
                }
            }
        }
    }

    /// Ends the processes without a further write.
    package func stop() {
        let fault = machine.struck
        machine.struck = .processKilled
        neighbour = nil
        loaded = nil
        if watching != nil { startWatching() }
        machine.struck = fault
    }

    /// Restarts after whatever struck the last operation, and says whether unflushed writes vanished.
    @discardableResult
    package func recover() -> Bool {
        defer { (machine.struck, machine.plan) = (nil, nil) }
        if machine.isDown { stop() }
        return machine.struck == .powerCut && [state.cutPower(chance), folder.cutPower(chance)].contains(true)
    }

    private func running<Value>(_ body: () throws -> Value) throws -> Value {
        let wasRunning = exchange(&isRunning, with: true)
        defer { isRunning = wasRunning }
        do {
            return try body()
        } catch {
            throw VaultError.explaining(error)
        }
    }

    private func report(on store: Store) {
        lastReport = (try? store.report()) ?? store.errand.report
        observer(lastReport)
    }

    private var mainKeeper: SimulatedLocks {
        SimulatedLocks(lockTable) { [unowned self] in if isInJob { interlude() } }
    }

    private func main() throws -> Jobs {
        if try loaded?.store.isOutdated() == true { loaded = nil }
        let jobs = try loaded ?? Jobs(open(keeper: mainKeeper), network: network)
        loaded = jobs
        return jobs
    }

    private func establish(_ enter: (Enrolment, RelayClient, LocalStore, Locks) throws -> Jobs) throws {
        stop()
        // A planned fault may strike while the tables are being created.
        state.backup = machine.plan == nil ? Self.blank : [:]
        loaded = try running {
            let database = try state.open(isShared: true)
            try StoreBinding.prepare(database)
            let binding = try StoreBinding(provider: "simulated", namespace: name, key: key, random: chance)
            let client = try client()
            let records = try LocalStore(database: database, binding: binding, key: key, random: chance)
            let locks = Locks(guarding: database, keeper: mainKeeper)
            let enrolment = Enrolment(
                records: records, locks: locks, environment: environment, network: network,
                client: client, deviceName: name)
            return try database.write {
                try binding.write(to: database)
                return try enter(enrolment, client, records, locks)
            }
        }
    }

    private func open(keeper: SimulatedLocks) throws -> Store {
        let database = try state.open(isShared: true)
        guard try !StoreBinding.needsPreparing(database), let binding = try StoreBinding.read(from: database) else {
            throw VaultError(.noVault, "The device is not enrolled.")
        }
        return try Store(
            records: LocalStore(database: database, binding: binding, key: key, random: chance),
            locks: Locks(guarding: database, keeper: keeper), environment: environment)
    }
}
