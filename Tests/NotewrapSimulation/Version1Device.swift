import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Founds a vault and adds notes to it in version 1, which the engine reads but no longer writes.
package final class Version1Device {
    package private(set) var chain: Chain
    package let keys: MemberKeys
    private let sealer: Sealer
    private let client: RelayClient
    private let chance: Chance

    package init(founding relay: SimulatedRelay, with owner: MemberKeys, chance: Chance) throws {
        let account = SimulatedDevice.account
        self.chance = chance
        keys = try MemberKeys(.device, secret: SecretKey<Void>(random: chance).secret, account: account)
        client = try RelayClient(
            address: RelayAddress(url: "https://relay.test"), account: account, signer: keys.signing,
            network: relay.network(from: Machine()))
        let genesis = try Entry(.genesis, after: nil, writeID: chance.value(), signer: owner.signing, version: 1)
        chain = try Chain(genesis: genesis)
        sealer = Sealer(vault: chain.vault, epoch: 1, key: ContentKey(random: chance))

        var roster = Roster(seats: [], passwords: PasswordParameters(salt: chance.value()), sealer: sealer)
        for member in [owner, keys] { try roster.add(member, label: "old", time: 0) }
        let (latest, slots) = try roster.sign(after: chain, by: owner, present: [keys], held: [], random: chance)
        let keyring = try Entry(
            .keyring, after: chain, writeID: latest.header.writeID, body: latest.body ?? [], signer: owner.signing,
            version: 1)
        try chain.append(keyring)
        try client.signUp(
            SignUpRequest(
                account: account, invite: "", genesis: genesis, keyring: keyring, slots: slots, uploader: keys.key))
    }

    /// New notes, in the entry itself or in one blob, where text and attachments lie side by side.
    ///
    /// - Parameter head: The log that it follows, if not this device's own.
    package func request(
        adding notes: [(path: String, text: String)], inBlob: Bool, after head: Chain? = nil,
        altering alter: (inout Change) -> Void = { _ in }
    ) throws -> AppendRequest {
        let head = head ?? chain
        let data = Bytes(notes.map(\.text).joined().utf8)
        let (blobID, writeID): (RandomID, RandomID) = (chance.value(), chance.value())
        let blobs = inBlob ? [try sealer.seal(data, as: .blob, id: blobID, random: chance)] : []
        let container: Container =
            blobs.first.map { .blob(BlobReference(hash: Digest(of: $0), id: blobID, epoch: 1, size: data.count)) }
            ?? .entry(head.head.sequence + 1)
        var offset = 0
        let changes = notes.map { path, text in
            let content = Content(of: Bytes(text.utf8))
            var change = Change(
                id: chance.value(), version: NoteVersion(path: NotePath(path), content: content, modified: 0),
                pieces: [Piece(content: content, container: container, offset: offset)])
            offset += content.size
            alter(&change)
            return change
        }
        let body = ChangeBody(
            time: 0, data: inBlob ? [] : data, manifestBlobs: [], manifestTail: Manifest(changes: changes).encoded)
        let entry = try Entry(
            .change, after: head, writeID: writeID,
            body: sealer.seal(body.encoded, as: .change, id: writeID, random: chance),
            blobs: blobs.map { Digest(of: $0) }, signer: keys.signing, version: 1)
        return AppendRequest(entries: [entry], slots: [], blobs: blobs)
    }

    /// - Parameter isKept: Otherwise the next entry takes this one's place, as on a relay that has lost it.
    package func send(_ request: AppendRequest, isKept: Bool = true) throws {
        try client.append(request)
        if isKept { for entry in request.entries { try chain.append(entry) } }
    }
}
