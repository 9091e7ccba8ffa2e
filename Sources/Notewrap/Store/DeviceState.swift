import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

package enum DeviceSecret {}

/// All that a device knows, apart from its tables.
package final class DeviceState: BinaryCodable {
    package var relay: RelayAddress
    package let account: AccountName
    package let secret: SecretKey<DeviceSecret>
    package let name: String
    /// The log as far as it has been verified.
    package var chain: Chain
    /// The log as far as it has been applied to the index.
    package var applied: Int = 0
    /// The key of epoch N is at N - 1. The latest may still be missing.
    package var contentKeys: [ContentKey] = []
    package var slots: [Bytes] = []
    package var token: Bytes = []
    /// Writes that were sent for the entry after `applied`, and that may or may not have arrived.
    package var inFlight: [RandomID] = []
    /// Entries that were correctly signed but invalid, and so changed nothing.
    package var rejected: [Int] = []
    /// What the next upload must record as `Manifest.abandoned`.
    package var abandoned: [Digest] = []
    /// Members that were removed on branches which repairs have given up, so that no entry shows it any more.
    var banished: [VerifyingKey] = []
    /// The last keyring entry whose changes the user has been told of.
    package var announced: Int = 0
    package var isRevoked: Bool = false
    /// Milliseconds since 1970, or 0 for never.
    package var lastSync: Int64 = 0
    /// The path of the mirrored folder.
    package var folder: Bytes?
    /// The pages of the index that may have changed since the folder was last brought up to date.
    package var unmirrored: PageSet = .none
    package var noteCount: Int = 0
    package var conflictCount: Int = 0
    /// The sizes of all notes, added up.
    var noteBytes: Int = 0
    /// The parts of the applied log that came from checkpoints, in order.
    package internal(set) var gaps: [Gap] = []
    /// The prune that the index was last rebuilt from.
    var prune: PruneMark?
    /// What that prune superseded is still here, since unsent changes may need it.
    var holdsPruned: Bool = false
    /// The `ReplayCost` of the latest sound checkpoint and all that follows it.
    var backlog: Int = 0
    /// A new device would not reach this device's state from the log as it is.
    var owesCheckpoint: Bool = false
    /// A repair passed over an entry that the relay could not give, and that another device may have.
    var hasForgiven: Bool = false
    /// The code of the error with which the relay's data last failed a sync, unless one has finished since.
    package var relayFault: String = ""
    /// Not stored. It keeps the keys that it has derived.
    private var latestSealer: Sealer?

    package init(relay: RelayAddress, account: AccountName, secret: SecretKey<DeviceSecret>, name: String, chain: Chain)
    {
        (self.relay, self.account, self.secret, self.name, self.chain) = (relay, account, secret, name, chain)
    }

    package convenience init(from reader: inout ByteReader) throws {
        self.init(
            relay: try reader.value(), account: try reader.value(), secret: try reader.value(),
            name: try reader.text(max: MemberDetails.labelLimit), chain: try reader.value())
        applied = try reader.number()
        contentKeys = try reader.list()
        slots = try reader.list()
        token = try reader.bytes()
        inFlight = try reader.list()
        rejected = try reader.list()
        abandoned = try reader.list()
        announced = try reader.number()
        isRevoked = try reader.flag()
        lastSync = try reader.signed()
        folder = try reader.optional()
        unmirrored = try reader.value()
        noteCount = try reader.number()
        conflictCount = try reader.number()
        noteBytes = try reader.number()
        gaps = try reader.list()
        prune = try reader.optional()
        holdsPruned = try reader.flag()
        backlog = try reader.number()
        owesCheckpoint = try reader.flag()
        hasForgiven = try reader.flag()
        relayFault = try reader.text(max: 64)
        banished = try reader.list()
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(relay)
        writer.value(account)
        writer.value(secret)
        writer.text(name)
        writer.value(chain)
        writer.number(applied)
        writer.list(contentKeys)
        writer.list(slots)
        writer.bytes(token)
        writer.list(inFlight)
        writer.list(rejected)
        writer.list(abandoned)
        writer.number(announced)
        writer.flag(isRevoked)
        writer.signed(lastSync)
        writer.optional(folder)
        writer.value(unmirrored)
        writer.number(noteCount)
        writer.number(conflictCount)
        writer.number(noteBytes)
        writer.list(gaps)
        writer.optional(prune)
        writer.flag(holdsPruned)
        writer.number(min(backlog, ByteReader.largestNumber))
        writer.flag(owesCheckpoint)
        writer.flag(hasForgiven)
        writer.text(relayFault)
        writer.list(banished)
    }

    fileprivate var digest: Digest {
        var bytes = encoded
        defer { bytes.wipe() }
        return Digest(of: bytes)
    }

    /// Epoch 0 is this device's own. Nothing sealed under it leaves the device.
    package func sealer(epoch: Int) throws -> Sealer {
        guard epoch <= contentKeys.count else { throw FormatError("epoch \(epoch) is unknown") }
        let key: ContentKey = epoch == 0 ? try secret.derive("local-content") : contentKeys[epoch - 1]
        if let known = latestSealer, known.epoch == epoch, known.key == key { return known }
        let sealer = Sealer(vault: chain.vault, epoch: epoch, key: key)
        latestSealer = sealer
        return sealer
    }
}

/// Holds the device's state, which is changed in place and written back by the next commit.
package final class StateRecord {
    package private(set) var value: DeviceState
    private let record: SealedValue<DeviceState>
    /// The hash of what the database has.
    private var stored: Digest?

    /// Loads the state, unless this is a new device that brings its `first`.
    init(store: LocalStore, first: DeviceState?) throws {
        record = SealedValue(store: store, kind: .state)
        value = try first ?? Self.load(record)
        stored = first == nil ? value.digest : nil
    }

    func reload() throws {
        record.forget()
        value = try Self.load(record)
        stored = value.digest
    }

    func flush() throws {
        let digest = value.digest
        guard digest != stored else { return }
        record.set(value)
        try record.flush()
        stored = digest
    }

    private static func load(_ record: SealedValue<DeviceState>) throws -> DeviceState {
        guard let state = try record.get() else { throw VaultError.stateDamaged("its main record is missing") }
        return state
    }
}
