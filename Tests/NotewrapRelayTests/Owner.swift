import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import Testing

func newKey() throws -> SigningKey { try SigningKey(seed: SecretKey()) }

func noise(_ count: Int) -> Bytes { SystemRandom().bytes(count) }

/// An account with a password and two devices. Its entries are properly signed, and hold noise for ciphertext.
final class Owner {
    let name: AccountName
    let (password, laptop, phone): (SigningKey, SigningKey, SigningKey)
    let passwords = PasswordParameters(salt: SystemRandom().value())
    let genesis: Entry
    var relay: Endpoint
    var chain: Chain
    var token: Bytes = []
    private var first: Entry?

    /// Makes the vault, and tells the relay nothing yet.
    init(unregistered name: String, at relay: Endpoint) throws {
        (self.name, self.relay) = (try AccountName(decoding: Bytes(name.utf8).encoded), relay)
        (password, laptop, phone) = (try newKey(), try newKey(), try newKey())
        genesis = try Entry(.genesis, after: nil, writeID: SystemRandom().value(), signer: password)
        chain = try Chain(genesis: genesis)
        first = try keyring([laptop, phone])
        try first.map { try chain.append($0) }
    }

    /// Signs up, and logs the laptop in.
    convenience init(_ name: String = "ada", at relay: Endpoint) throws {
        try self.init(unregistered: name, at: relay)
        try signUp().checked()
        token = try token(of: laptop)
    }

    var slots: [Bytes] { [password.publicKey.bytes] }

    func signUpRequest(invite: String = "", uploader: SigningKey? = nil) -> Bytes {
        SignUpRequest(
            account: name, invite: invite, genesis: genesis, keyring: first ?? genesis, slots: slots,
            uploader: (uploader ?? laptop).publicKey
        ).encoded
    }

    func signUp(invite: String = "", uploader: SigningKey? = nil) throws -> Wire.Reply {
        try relay.call(.signUp, signUpRequest(invite: invite, uploader: uploader))
    }

    func nonce() throws -> Bytes { (try relay.call(.challenge, name.encoded).value() as Challenge).nonce }

    func loginRequest(as key: SigningKey) throws -> Bytes {
        let challenge: Challenge = try relay.call(.challenge, name.encoded).value()
        var request = LoginRequest(account: name, member: key.publicKey, nonce: challenge.nonce, url: "", signature: [])
        request.signature = try key.sign(request.signedMessage)
        return request.encoded
    }

    func logIn(as key: SigningKey) throws -> Wire.Reply { try relay.call(.login, loginRequest(as: key)) }

    func token(of key: SigningKey) throws -> Bytes { (try logIn(as: key).value() as LoginReply).token }

    /// The entry that starts a new epoch with the password and these devices.
    func keyring(_ devices: [SigningKey], sealing size: Int = 64) throws -> Entry {
        let enrolment = try password.sign(Member.enrolmentMessage(vault: chain.vault))
        let members =
            [Member(kind: .password, key: password.publicKey, slotHash: Digest(of: slots[0]), enrolment: enrolment)]
            + devices.map { Member(kind: .device, key: $0.publicKey, slotHash: .zero, enrolment: []) }
        let keyring = Keyring(
            epoch: chain.keyring.epoch + 1, commitment: SystemRandom().value(), passwords: passwords, members: members)
        return try Entry(
            .keyring, after: chain, writeID: SystemRandom().value(),
            body: KeyringBody(keyring: keyring, sealed: noise(size)).encoded, signer: password)
    }

    func change(by device: SigningKey? = nil, naming blobs: [Bytes] = [], size: Int = 1024) throws -> Entry {
        try Entry(
            .change, after: chain, writeID: SystemRandom().value(), body: noise(size),
            blobs: blobs.map { Digest(of: $0) }, signer: device ?? laptop)
    }

    func append(_ entry: Entry, blobs: [Bytes] = [], token: Bytes? = nil) throws -> Wire.Reply {
        let request = AppendRequest(entries: [entry], slots: [], blobs: blobs)
        let reply = try relay.call(.append, request.encoded, token: token ?? self.token)
        if reply.status == 200 { try chain.append(entry) }
        return reply
    }

    func appendDeletion(_ entry: Entry) throws -> Wire.Reply {
        let reply = try relay.call(.appendDeletion, entry.encoded, token: token)
        if reply.status == 200 { try chain.append(entry) }
        return reply
    }

    /// Appends an entry that names a new blob, too large for a row, and returns the blob.
    @discardableResult
    func attach(size: Int = 100_000) throws -> Bytes {
        let blob = noise(size)
        try upload(blob).checked()
        try append(change(naming: [blob])).checked()
        return blob
    }

    /// Appends a checkpoint, and a prune that keeps only these blobs.
    func prune(keeping blobs: [Digest]) throws -> Wire.Reply {
        let cut = chain.head.sequence
        try append(Entry(.checkpoint, after: chain, writeID: .zero, body: noise(1024), signer: laptop)).checked()
        let lists = Prune.lists(keeping: Set(blobs))
        let hashes = lists.map { Digest(of: $0) }
        let body = Prune(cut: cut, keepLists: hashes).encoded
        return try append(
            Entry(.prune, after: chain, writeID: .zero, body: body, blobs: hashes, signer: password), blobs: lists)
    }

    func usage() throws -> Usage { try relay.call(.usage, name.encoded, token: token).value() }

    func upload(_ blobs: Bytes...) throws -> Wire.Reply {
        try relay.call(.uploadBlobs, BlobBatch(blobs: blobs).encoded, token: token)
    }

    func download(_ blob: Bytes) throws -> Bytes? {
        let request = BlobNames(hashes: [Digest(of: blob)])
        return (try relay.call(.downloadBlobs, request.encoded, token: token).value() as BlobBatch).blobs.first
    }

    func log(from: Int = 0, token: Bytes? = nil) throws -> LogPage {
        let request = LogRequest(from: from, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0)
        return try relay.call(.readLog, request.encoded, token: token ?? self.token).value()
    }

    func poll(seconds: Int = Limits.longPollSeconds, at other: Endpoint? = nil, token: Bytes? = nil) throws -> Wire {
        let request = LogRequest(from: chain.head.sequence + 1, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: seconds)
        return try (other ?? relay).start(.readLog, request.encoded, token: token ?? self.token)
    }

    /// A request that the route would grant to the laptop.
    func request(for route: Route, about blob: Bytes = [1]) throws -> Bytes {
        switch route {
        case .health: []
        case .signUp: signUpRequest()
        case .challenge: name.encoded
        case .login: try loginRequest(as: laptop)
        case .readLog: LogRequest(from: 0, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0).encoded
        case .append, .refill: AppendRequest(entries: [try change()], slots: [], blobs: []).encoded
        case .missingBlobs, .downloadBlobs: BlobNames(hashes: [Digest(of: blob)]).encoded
        case .appendDeletion: try change().encoded
        case .usage: name.encoded
        case .deleteAccount:
            try AccountDeletion(of: name, vault: chain.vault, nonce: nonce(), url: "", by: password).encoded
        case .uploadBlobs: BlobBatch(blobs: [blob]).encoded
        case .offerPairing: MailboxRequest(mailbox: Digest(of: blob), step: .open).encoded
        case .answerPairing:
            MailboxAnswer(mailbox: Digest(of: blob), member: phone.publicKey, sealed: noise(Mailbox.sealedSize)).encoded
        }
    }
}
