import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// How a device enters a vault. The caller makes it one transaction, so that nothing lasts unless the relay accepts the
/// device. Until then there is no vault for anyone to wait for.
package struct Enrolment {
    private let records: LocalStore
    private let locks: Locks
    private let environment: Environment
    private let network: Network
    private let client: RelayClient
    private let deviceName: String
    /// Nil for a new one.
    private var secret: SecretKey<DeviceSecret>?

    package init(
        records: LocalStore, locks: Locks, environment: Environment = Environment(), network: Network = .system,
        client: RelayClient, deviceName: String
    ) {
        self.records = records
        self.locks = locks
        self.environment = environment
        self.network = network
        self.client = client
        self.deviceName = deviceName
    }

    /// For a device that is stored nowhere.
    static func inMemory(
        environment: Environment = Environment(), network: Network = .system, client: RelayClient, deviceName: String,
        secret: SecretKey<DeviceSecret>? = nil
    ) throws -> Enrolment {
        let random = environment.random
        let database = try Database(path: ":memory:", create: true)
        try StoreBinding.prepare(database)
        let key = StorageKey(id: 1, key: SecretKey(random: random))
        let binding = try StoreBinding(provider: "memory", namespace: "enrolment", key: key, random: random)
        var enrolment = Enrolment(
            records: try LocalStore(database: database, binding: binding, key: key, random: random),
            locks: Locks(guarding: database, keeper: nil), environment: environment, network: network, client: client,
            deviceName: deviceName)
        enrolment.secret = secret
        return enrolment
    }

    /// Creates a vault whose members are this device and these credentials. The first credential founds it.
    package func create(
        invite: String, passwords: PasswordParameters, founder: (keys: MemberKeys, label: String),
        others: [(keys: MemberKeys, label: String)]
    ) throws -> Jobs {
        let random = environment.random
        let genesis = try Entry(.genesis, after: nil, writeID: random.value(), signer: founder.keys.signing)
        let jobs = try begin(with: genesis)
        let log = jobs.store.log

        let sealer = Sealer(vault: log.chain.vault, epoch: 1, key: ContentKey(random: random))
        var roster = Roster(seats: [], passwords: passwords, sealer: sealer)
        let members = [founder] + others + [(log.device, deviceName)]
        for (keys, label) in members { try roster.add(keys, label: label, time: environment.clock.now) }
        let keyring = try jobs.store.keyringEditor.sign(roster, by: founder.keys, present: members.map(\.keys))
        try jobs.store.keyringEditor.accept(keyring)
        try jobs.store.transaction.write(jobs.store.memberNews.skipAll)

        let request = SignUpRequest(
            account: client.account, invite: invite, genesis: genesis, keyring: keyring.entry, slots: keyring.slots,
            uploader: log.device.key)
        do {
            try client.signUp(request)
        } catch let error as VaultError where error.code == .relayUnreachable {
            // If only the reply was lost, the account exists, and this is the one chance to keep its recovery code.
            try client.signUp(request)
        }
        client.logOut(becoming: log.device.signing)
        return jobs
    }

    /// Adds this device to the vault that `credential` belongs to. The client must be logged in with that credential.
    ///
    /// - Parameter expecting: A fingerprint that the log must contain.
    /// - Parameter present: The members that `also` adds.
    /// - Parameter also: Makes other changes in the same keyring entry.
    package func join(
        credential: MemberKeys, expecting: String? = nil, isReadOnly: Bool = false,
        acceptVault: (Digest) throws -> Void = { _ in },
        present: [MemberKeys] = [], also: (inout Roster) throws -> Void = { _ in }
    ) throws -> Jobs {
        let jobs = try approach(credential: credential, expecting: expecting, acceptVault: acceptVault)
        let keys = jobs.store.log.device
        try jobs.store.transaction.write(jobs.store.memberNews.skipAll)
        try jobs.membership.change(by: credential, present: [keys] + present) {
            try also(&$0)
            try $0.add(keys, label: deviceName, time: environment.clock.now, isReadOnly: isReadOnly)
        }
        client.logOut(becoming: keys.signing)
        return jobs
    }

    /// Has the device that shows the link add this one.
    ///
    /// - Parameter waiting: Gets this device's request once the other can see it.
    func join(by link: Link<PairingDetails>, waiting: (PairingRequest) -> Void) throws -> Jobs {
        let secret: SecretKey<DeviceSecret> = SecretKey(random: environment.random)
        let device: MemberKeys = try MemberKeys(.device, secret: secret.secret, account: client.account)
        let guest: PairingGuest = PairingGuest(client: client, link: link, random: environment.random)
        do {
            try guest.enter(as: device, named: deviceName, waiting: waiting)
        } catch let error where MailboxPoll.isOutage(error) {
            throw Self.advisingRevocation(of: device.key, after: error)
        }
        var enrolled: Enrolment = self
        enrolled.secret = secret
        do {
            let jobs: Jobs = try enrolled.approach(credential: device, expecting: link.details.fingerprint.description)
            {
                guard $0 == link.details.vault else { throw VaultError.relayDamaged("it shows another vault") }
            }
            try jobs.store.log.learnKeys()
            try jobs.store.transaction.write(jobs.store.memberNews.skipAll)
            return jobs
        } catch {
            throw Self.advisingRevocation(of: device.key, after: error)
        }
    }

    private static func advisingRevocation(of device: VerifyingKey, after error: any Error) -> any Error {
        guard let cause = VaultError.explaining(error) as? VaultError else { return error }
        return VaultError(cause.code, cause.message + " If the other device lists \(device.memberID), revoke it there.")
    }

    /// Goes through a join in memory, up to the one request that would add the device. Returns the credential's seat.
    static func rehearseJoin(client: RelayClient, credential: MemberKeys, expecting: String) throws -> Roster.Seat {
        let enrolment = try inMemory(client: client, deviceName: "rehearsal")
        let store = try enrolment.approach(credential: credential, expecting: expecting) { _ in }.store
        let roster = try store.keyringEditor.next(by: credential) {
            try $0.add(store.log.device, label: store.identity.name, time: store.environment.clock.now)
        }
        guard let seat = roster[credential.key] else { throw VaultError.credentialRefused(credential) }
        return seat
    }

    /// Reads and verifies the log as a device that has never seen it.
    private func approach(credential: MemberKeys, expecting: String?, acceptVault: (Digest) throws -> Void) throws
        -> Jobs
    {
        let page = try client.readLog(
            LogRequest(from: 0, bodiesFrom: ByteReader.largestNumber, slotsHeld: .zero, waitSeconds: 0))
        guard let genesis = page.entries.first else { throw VaultError.relayDamaged("it sent an empty log") }
        let jobs = try begin(with: genesis)
        let log = jobs.store.log
        try log.accept(Array(page.entries.dropFirst()), slots: page.slots)
        try jobs.pull.fetchLog()
        // A credential signed this vault's ID when it was enrolled, which the relay cannot forge. A paired device has the
        // ID from its link.
        guard log.chain.keyring.epoch > 0, log.chain.activeMember(credential.key) != nil else {
            let noun: String = credential.kind == .device ? "device" : "credential"
            throw VaultError.relayDamaged("it shows a vault that this \(noun) does not belong to")
        }
        try acceptVault(log.chain.vault)
        if let expecting { try require(Fingerprint(expecting), in: log.entries) }
        return jobs
    }

    private func begin(with genesis: Entry) throws -> Jobs {
        let identity = DeviceIdentity(
            account: client.account, secret: secret ?? SecretKey(random: environment.random),
            name: try Roster.checked(deviceName)
        )
        let state = DeviceState(identity: identity, relay: client.address, chain: try Chain(genesis: genesis))
        let store = try Store(records: records, locks: locks, environment: environment, first: state)
        store.errand.begin(client.cancellation)
        try store.log.begin(with: genesis)
        return Jobs(store, network: network, connection: client)
    }

    private func require(_ wanted: Fingerprint, in entries: LocalLog) throws {
        guard try entries.contains(wanted) else {
            throw VaultError(
                .relayForked,
                "The relay's log does not have the fingerprint that you gave, so it shows an old or a different "
                    + "history. This device did not join. Sync the other device, and compare again.")
        }
    }
}
