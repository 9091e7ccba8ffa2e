import Notewrap
import NotewrapCrypto
import NotewrapFolder
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSupport

/// The real engine and mirror on simulated disks.
package final class SimulatedDevice {
    package static let account = AccountName("ada")!

    private static let blank = DatabaseDisk.blank(StoreBinding.prepare)

    package let name: String
    package let machine = Machine()
    package let folder: FolderDisk
    package let state: DatabaseDisk
    package let environment: Environment
    package private(set) var isRunning = false
    /// Called with each operation's report, whether or not it succeeded.
    var observer: (SyncReport) -> Void = { _ in }
    var habits = Habits()
    private let chance: Chance
    private let key: StorageKey
    private var loaded: Replica?

    package init(name: String, relay: SimulatedRelay, chance: Chance, quirks: Set<FolderDisk.Quirk> = []) {
        (self.name, self.chance, key) = (name, chance, StorageKey(id: 1, key: SecretKey(random: chance)))
        (folder, state) = (FolderDisk(machine: machine, quirks: quirks), DatabaseDisk(machine: machine))
        environment = relay.environment(on: machine)
    }

    deinit { stop() }

    /// A recovery code's keys, which need no slow hashing.
    package static func credential(_ chance: Chance) throws -> MemberKeys {
        try MemberKeys(.recoveryCode, secret: SecretKey<Void>(random: chance).secret, account: account)
    }

    package func client() throws -> RelayClient {
        try RelayClient(
            address: RelayAddress(url: "https://relay.test"), account: Self.account, environment: environment)
    }

    package var isEnrolled: Bool {
        get throws {
            guard loaded == nil else { return true }
            let database = try state.open()
            return try !StoreBinding.needsPreparing(database) && StoreBinding.read(from: database) != nil
        }
    }

    package func create(with credential: MemberKeys, spare: MemberKeys? = nil) throws {
        try establish { store in
            try Replica.create(
                store: store, environment: environment, client: client(), invite: "", deviceName: name,
                passwords: PasswordParameters(salt: chance.value()), founder: (credential, "first"),
                others: spare.map { [($0, "spare")] } ?? [])
        }
    }

    package func join(with credential: MemberKeys) throws {
        try establish { store in
            let client = try client()
            return try Replica.join(
                store: store, environment: environment, client: client, credential: client.logIn(asOneOf: [credential]),
                deviceName: name)
        }
    }

    /// Runs one operation, as a command would.
    @discardableResult
    package func perform<Value>(_ operation: (Replica) throws -> Value) throws -> Value {
        try running {
            let replica = try loaded ?? open()
            loaded = replica
            defer { observer(replica.report) }
            return try replica.perform { try operation(replica) }
        }
    }

    @discardableResult
    package func sync(allowingUnignored: Bool = false) throws -> SyncReport {
        try perform { replica in
            let mirror = try mirror(replica)
            mirror.allowsUnignored = allowingUnignored
            try mirror.sync(allowDeletions: true)
            return replica.report
        }
    }

    package func mirror(_ replica: Replica) throws -> Mirror {
        if replica.state.folder == nil { try Mirror.attach(folder.root, at: Bytes(name.utf8), to: replica) }
        return try Mirror(replica: replica, root: folder.root)
    }

    /// Ends the process without a further write.
    package func stop() {
        let fault = machine.struck
        machine.struck = .processKilled
        loaded = nil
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
        isRunning = true
        defer { isRunning = false }
        do {
            return try body()
        } catch {
            throw VaultError.explaining(error)
        }
    }

    private func establish(_ enter: (LocalStore) throws -> Replica) throws {
        stop()
        // A planned fault may strike while the tables are being created.
        state.backup = machine.plan == nil ? Self.blank : [:]
        loaded = try running {
            let database = try state.open()
            try StoreBinding.prepare(database)
            let binding = try StoreBinding(provider: "simulated", namespace: name, key: key, random: chance)
            let store = try LocalStore(database: database, binding: binding, key: key, random: chance)
            return try database.write {
                try binding.write(to: database)
                return try enter(store)
            }
        }
    }

    private func open() throws -> Replica {
        let database = try state.open()
        guard try !StoreBinding.needsPreparing(database), let binding = try StoreBinding.read(from: database) else {
            throw VaultError(.noVault, "The device is not enrolled.")
        }
        return try Replica(
            store: LocalStore(database: database, binding: binding, key: key, random: chance), environment: environment)
    }
}
