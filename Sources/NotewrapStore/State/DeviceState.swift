import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

package enum DeviceSecret {}

/// Who a device is. Only its name changes, unless a local vault connects.
package struct DeviceIdentity {
    package let account: AccountName
    package let secret: SecretKey<DeviceSecret>
    package var name: String

    package init(account: AccountName, secret: SecretKey<DeviceSecret>, name: String) {
        self.account = account
        self.secret = secret
        self.name = name
    }
}

/// All that a device knows, apart from its tables, as it is stored. Each part has one owner, which alone changes it.
package struct DeviceState: BinaryCodable {
    let identity: DeviceIdentity
    /// Set if the vault began with no relay.
    var localPast: LocalPast?
    var contact: RelayContact.State
    var log: VerifiedLog.State
    /// The key of epoch N is at N - 1. The latest may still be missing.
    var contentKeys: [ContentKey] = []
    var coverage: Coverage = Coverage()
    var sending: Sending.State = Sending.State()
    var news: MemberNews.State = MemberNews.State()
    var health: SyncHealth.State = SyncHealth.State()
    var totals: NoteIndex.Totals = NoteIndex.Totals()
    var folder: Bytes?

    /// A device that has seen only the first entry of the log.
    package init(identity: DeviceIdentity, relay: RelayAddress, chain: Chain) {
        self.identity = identity
        contact = RelayContact.State(address: relay)
        log = VerifiedLog.State(chain: chain)
    }

    /// A vault with no relay. Its account and its chain only stand in for real ones, and never leave the device.
    package init(local name: String, random: any RandomSource) throws {
        let identity = DeviceIdentity(account: .standIn, secret: SecretKey(random: random), name: name)
        let keys = try MemberKeys(.device, secret: identity.secret.secret, account: identity.account)
        let chain = try Chain(genesis: Entry(.genesis, after: nil, writeID: random.value(), signer: keys.signing))
        self.init(
            identity: identity, relay: RelayAddress(unchecked: "", allowsHTTP: false, extraAuthorities: []),
            chain: chain)
        localPast = LocalPast(vault: chain.vault, key: ContentKey(random: random))
    }

    package init(from reader: inout ByteReader) throws {
        let relay: RelayAddress = try reader.value()
        let identity = DeviceIdentity(
            account: try reader.value(), secret: try reader.value(),
            name: try reader.text(max: MemberDetails.labelLimit)
        )
        self.init(identity: identity, relay: relay, chain: try reader.value())
        let applied = try reader.number()
        contentKeys = try reader.list()
        log.slots = try reader.list()
        contact.token = try reader.bytes()
        sending.inFlight = try reader.list()
        let rejected: [Int] = try reader.list()
        sending.abandoned = try reader.list()
        news.announced = try reader.number()
        log.isRevoked = try reader.flag()
        health.lastSync = try reader.signed()
        folder = try reader.optional()
        totals = try reader.value()
        coverage = try Coverage(applied: applied, rejected: rejected, restFrom: &reader)
        health.relayFault = try reader.text(max: 64)
        news.banished = try reader.list()
        if reader.remaining > 0 { localPast = try reader.value() }
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(contact.address)
        writer.value(identity.account)
        writer.value(identity.secret)
        writer.text(identity.name)
        writer.value(log.chain)
        writer.number(coverage.applied)
        writer.list(contentKeys)
        writer.list(log.slots)
        writer.bytes(contact.token)
        writer.list(sending.inFlight)
        writer.list(coverage.rejected)
        writer.list(sending.abandoned)
        writer.number(news.announced)
        writer.flag(log.isRevoked)
        writer.signed(health.lastSync)
        writer.optional(folder)
        writer.value(totals)
        coverage.writeRest(to: &writer)
        writer.text(health.relayFault)
        writer.list(news.banished)
        if let localPast { writer.value(localPast) }
    }
}
