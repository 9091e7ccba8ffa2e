import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// How a device enters a vault. Both ways write nothing that lasts unless the relay accepts the device.
extension Replica {
    /// Creates a vault whose members are this device and these credentials. The first credential founds it.
    package static func create(
        store: LocalStore, environment: Environment, client: RelayClient, invite: String, deviceName: String,
        passwords: PasswordParameters, founder: (keys: MemberKeys, label: String),
        others: [(keys: MemberKeys, label: String)]
    ) throws -> Replica {
        let (random, now) = (environment.random, environment.clock.now)
        let genesis = try Entry(.genesis, after: nil, writeID: random.value(), signer: founder.keys.signing)
        let replica = try begin(with: genesis, store: store, environment: environment, client: client, name: deviceName)

        let sealer = Sealer(vault: replica.state.chain.vault, epoch: 1, key: ContentKey(random: random))
        var roster = Roster(seats: [], passwords: passwords, sealer: sealer)
        let members = [founder] + others + [(replica.device, deviceName)]
        for (keys, label) in members { try roster.add(keys, label: label, time: now) }
        let (keyring, slots) = try roster.sign(
            after: replica.state.chain, by: founder.keys, present: members.map(\.keys), held: [], random: random)
        (replica.state.contentKeys, replica.state.announced) = ([sealer.key], 1)
        try replica.accept([keyring], slots: slots)

        let request = SignUpRequest(
            account: client.account, invite: invite, genesis: genesis, keyring: keyring, slots: slots,
            uploader: replica.device.key)
        do {
            try client.signUp(request)
        } catch let error as VaultError where error.code == .relayUnreachable {
            // If only the reply was lost, the account exists, and this is the one chance to keep its recovery code.
            try client.signUp(request)
        }
        client.logOut(becoming: replica.device.signing)
        return replica
    }

    /// Adds this device to the vault that `credential` belongs to. `client` must be logged in with that credential.
    ///
    /// - Parameter expecting: A fingerprint that the log must contain.
    package static func join(
        store: LocalStore, environment: Environment, client: RelayClient, credential: MemberKeys, deviceName: String,
        expecting: String? = nil, acceptVault: (Digest) throws -> Void = { _ in }
    ) throws -> Replica {
        let replica = try approach(
            store: store, environment: environment, client: client, credential: credential, deviceName: deviceName,
            expecting: expecting, acceptVault: acceptVault)
        replica.state.announced = replica.state.chain.keyringEntry.sequence
        try replica.changeKeyring(by: credential, present: [replica.device]) {
            try $0.add(replica.device, label: deviceName, time: environment.clock.now)
        }
        client.logOut(becoming: replica.device.signing)
        return replica
    }

    /// Goes through a join in memory, up to the one request that would add the device. Returns the credential's seat.
    static func rehearseJoin(
        environment: Environment, client: RelayClient, credential: MemberKeys, expecting: String
    ) throws -> Roster.Seat {
        let (random, database) = (environment.random, try Database(path: ":memory:", create: true))
        try StoreBinding.prepare(database)
        let key = StorageKey(id: 1, key: SecretKey(random: random))
        let binding = try StoreBinding(provider: "memory", namespace: "rehearsal", key: key, random: random)
        let replica = try approach(
            store: LocalStore(database: database, binding: binding, key: key, random: random), environment: environment,
            client: client, credential: credential, deviceName: "rehearsal", expecting: expecting, acceptVault: { _ in }
        )
        let roster = try replica.nextRoster(by: credential) {
            try $0.add(replica.device, label: replica.state.name, time: environment.clock.now)
        }
        guard let seat = roster[credential.key] else { throw VaultError.credentialRefused(credential) }
        return seat
    }

    /// Reads and verifies the log as a device that has never seen it.
    private static func approach(
        store: LocalStore, environment: Environment, client: RelayClient, credential: MemberKeys, deviceName: String,
        expecting: String?, acceptVault: (Digest) throws -> Void
    ) throws -> Replica {
        let page = try client.readLog(
            LogRequest(from: 0, bodiesFrom: ByteReader.largestNumber, slotsHeld: .zero, waitSeconds: 0))
        guard let genesis = page.entries.first else { throw VaultError.relayDamaged("it sent an empty log") }
        let replica = try begin(with: genesis, store: store, environment: environment, client: client, name: deviceName)
        try replica.accept(Array(page.entries.dropFirst()), slots: page.slots)
        try replica.fetchLog()
        // The credential signed this vault's ID when it was enrolled, which the relay cannot forge.
        guard replica.state.chain.keyring.epoch > 0, replica.state.chain.activeMember(credential.key) != nil else {
            throw VaultError.relayDamaged("it shows a vault that this credential does not belong to")
        }
        try acceptVault(replica.state.chain.vault)
        if let expecting { try replica.require(fingerprint: expecting) }
        return replica
    }

    private static func begin(
        with genesis: Entry, store: LocalStore, environment: Environment, client: RelayClient, name: String
    ) throws -> Replica {
        let state = DeviceState(
            relay: client.address, account: client.account, secret: SecretKey(random: environment.random),
            name: try Roster.checked(name), chain: try Chain(genesis: genesis))
        let replica = try Replica(store: store, environment: environment, first: state)
        replica.connection = client
        replica.cancellation = client.cancellation
        try replica.commit { try replica.log.add(LocalLog.Item(entry: genesis, epoch: 0)) }
        return replica
    }

    private func require(fingerprint text: String) throws {
        let wanted = try Fingerprint(text)
        guard
            try log.hash(at: wanted.sequence).map({ Fingerprint(Position(sequence: wanted.sequence, hash: $0)) })
                == wanted
        else {
            throw VaultError(
                .relayForked,
                "The relay's log does not have the fingerprint that you gave, so it shows an old or a different "
                    + "history. This device did not join. Sync the other device, and compare again.")
        }
    }
}

/// Names a place in the log, short enough to compare by eye: `87-9f2c…`, with 128 bits of the entry's hash.
package struct Fingerprint: Equatable, Sendable, CustomStringConvertible {
    package let sequence: Int
    private let hash: Bytes

    package init(_ position: Position) { (sequence, hash) = (position.sequence, Bytes(position.hash.bytes.prefix(16))) }

    package init(_ text: String) throws {
        let parts = text.lowercased().filter { !$0.isWhitespace }.split(separator: "-")
        guard parts.count == 2, let sequence = Int(parts[0]), let hash = Bytes(hex: String(parts[1])), hash.count == 16
        else {
            throw VaultError(
                .invalidInput, "A fingerprint is a number, a dash and 32 hexadecimal digits, as status shows it.")
        }
        (self.sequence, self.hash) = (sequence, hash)
    }

    package var description: String { "\(sequence)-\(hash.hex)" }
}
