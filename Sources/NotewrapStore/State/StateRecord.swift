import NotewrapCrypto
import NotewrapSupport

/// One part of the device's state. It is changed in place, and written back by the next commit.
final class Cell<Value> {
    var value: Value

    init(_ value: Value) { self.value = value }
}

/// Keeps the parts of the device's state in one record.
final class StateRecord {
    private(set) var identity: DeviceIdentity
    let localPast: LocalPast?
    let contact: Cell<RelayContact.State>
    let log: Cell<VerifiedLog.State>
    let contentKeys: Cell<[ContentKey]>
    let coverage: Cell<Coverage>
    let sending: Cell<Sending.State>
    let news: Cell<MemberNews.State>
    let health: Cell<SyncHealth.State>
    let totals: Cell<NoteIndex.Totals>
    let folder: Cell<Bytes?>
    private let records: LocalStore
    /// The hash of what the database has.
    private var stored: Digest?

    /// Loads the state, unless this is a new device that brings its `first`.
    init(records: LocalStore, first: DeviceState?) throws {
        self.records = records
        let state = try first ?? Self.load(from: records, digest: &stored)
        identity = state.identity
        localPast = state.localPast
        contact = Cell(state.contact)
        log = Cell(state.log)
        contentKeys = Cell(state.contentKeys)
        coverage = Cell(state.coverage)
        sending = Cell(state.sending)
        news = Cell(state.news)
        health = Cell(state.health)
        totals = Cell(state.totals)
        folder = Cell(state.folder)
    }

    var isConnected: Bool { localPast?.vault != log.value.chain.vault }

    var value: DeviceState {
        var state = DeviceState(identity: identity, relay: contact.value.address, chain: log.value.chain)
        state.localPast = localPast
        state.contact = contact.value
        state.log = log.value
        state.contentKeys = contentKeys.value
        state.coverage = coverage.value
        state.sending = sending.value
        state.news = news.value
        state.health = health.value
        state.totals = totals.value
        state.folder = folder.value
        return state
    }

    func reload() throws {
        let state = try Self.load(from: records, digest: &stored)
        identity = state.identity
        contact.value = state.contact
        log.value = state.log
        contentKeys.value = state.contentKeys
        coverage.value = state.coverage
        sending.value = state.sending
        news.value = state.news
        health.value = state.health
        totals.value = state.totals
        folder.value = state.folder
    }

    /// Takes all that enrolling has given another device, and keeps what concerns the notes and the folder.
    func takeMembership(of other: DeviceState) {
        identity = other.identity
        contact.value = other.contact
        log.value = other.log
        contentKeys.value = other.contentKeys
        news.value = other.news
    }

    func rename(_ name: String) { identity.name = name }

    /// The hash of the state, if the database has another.
    func change(evenIfNone: Bool) -> Digest? {
        var bytes = value.encoded
        defer { bytes.wipe() }
        let digest = Digest(of: bytes)
        return evenIfNone || digest != stored ? digest : nil
    }

    func flush(_ change: Digest) throws {
        var bytes = value.encoded
        defer { bytes.wipe() }
        try records.write(.state, page: 0, bytes)
        stored = change
    }

    private static func load(from records: LocalStore, digest: inout Digest?) throws -> DeviceState {
        guard var bytes = try records.read(.state, page: 0) else {
            throw VaultError.stateDamaged("its main record is missing")
        }
        defer { bytes.wipe() }
        digest = Digest(of: bytes)
        return try DeviceState(decoding: bytes)
    }
}
