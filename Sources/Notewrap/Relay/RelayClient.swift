import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// One member's conversation with a relay. It logs in when it has to. It verifies blobs, but nothing of the log.
/// It may pass between threads, but serves one at a time.
package final class RelayClient: @unchecked Sendable {
    private static let resumptionLimit: Int = 1000

    package let address: RelayAddress
    package let account: AccountName
    let network: Network
    package var cancellation: Cancellation = Cancellation()
    package private(set) var token: Bytes
    /// What the relay said at the last login.
    package private(set) var isFormerMember: Bool = false
    private var signer: SigningKey?
    private let transport: any Transport
    /// Counts the messages of blobs that have got through.
    private var deliveries: Int = 0

    package init(
        address: RelayAddress, account: AccountName, signer: SigningKey? = nil, token: Bytes = [],
        network: Network = .system
    ) throws {
        (self.address, self.account, self.signer, self.token) = (address, account, signer, token)
        self.network = network
        transport = try network.connect(address)
    }

    func cancelled(by cancellation: Cancellation) -> RelayClient {
        self.cancellation = cancellation
        return self
    }

    func speaks(for member: VerifyingKey) -> Bool { signer?.publicKey == member }

    package func challenge() throws -> Challenge { try send(.challenge, account) }

    package func signUp(_ request: SignUpRequest) throws {
        var addressed = request
        addressed.url = address.addressee.text
        do {
            let _: Position = try send(.signUp, addressed)
        } catch let refusal as Refusal where refusal.code == .inviteRequired && !request.invite.isEmpty {
            throw VaultError(
                .inviteRequired,
                "The invite has been used, has expired, or is not this relay's. Ask its operator for a new one.",
                cause: .spentInvite)
        }
    }

    package func logIn(as member: SigningKey) throws {
        (signer, token) = (member, [])
        var request = LoginRequest(
            account: account, member: member.publicKey, nonce: try challenge().nonce, url: address.addressee.text,
            signature: [])
        request.signature = try member.sign(request.signedMessage)
        let reply: LoginReply = try send(.login, request)
        (token, isFormerMember) = (reply.token, reply.isFormerMember)
    }

    /// The next request logs in as this member.
    func logOut(becoming member: SigningKey) { (signer, token, isFormerMember) = (member, [], false) }

    package func readLog(_ request: LogRequest) throws -> LogPage {
        try loggedIn { try send(.readLog, request, waitSeconds: request.waitSeconds) }
    }

    /// Runs `work` once, while the relay prepares its answer, or else after the request has failed.
    func readLog(_ request: LogRequest, meanwhile work: () throws -> Void) throws -> Result<LogPage, any Error> {
        var outcome: Result<Void, any Error>?
        func finishWork() throws {
            if outcome == nil { outcome = Result(catching: work) }
            try outcome?.get()
        }
        let page = Result<LogPage, any Error> { try loggedIn { try send(.readLog, request, meanwhile: finishWork) } }
        try finishWork()
        return page
    }

    package func append(_ request: AppendRequest) throws {
        let _: Position = try loggedIn { try send(.append, request) }
    }

    /// Appends entries that the relay has lost, whose attachments' blobs it may never get.
    func refill(_ request: AppendRequest) throws {
        do {
            let _: Position = try loggedIn { try send(.refill, request) }
        } catch let refusal as Refusal where refusal.code == .notFound {
            throw VaultError(
                .newerFormat,
                "The relay is older than this device. Its operator has to upgrade the relay. Changes are kept.")
        }
    }

    /// Appends an entry that only deletes notes, which a full account still takes.
    func appendDeletion(_ entry: Entry) throws {
        let _: Position = try loggedIn { try send(.appendDeletion, entry) }
    }

    package func usage() throws -> Usage {
        do {
            return try loggedIn { try send(.usage, account) }
        } catch let refusal as Refusal where refusal.code == .notFound {
            // A large push asks this before its entry could be refused for its version.
            throw Refusal(.upgradeRequired, refusal.message)
        }
    }

    /// How full the account is, if an answer has said so in passing since the last call.
    func takeUsage() -> Usage? { transport.takeUsage() }

    func deleteAccount(of vault: Digest, by credential: SigningKey) throws {
        do {
            let _: Position = try loggedIn {
                let deletion: AccountDeletion = try AccountDeletion(
                    of: account, vault: vault, nonce: challenge().nonce, url: address.addressee.text, by: credential)
                return try send(.deleteAccount, deletion)
            }
        } catch let refusal as Refusal where refusal.code == .notFound {
            throw VaultError(
                .newerFormat,
                "The relay is too old to delete an account at its owner's request. Ask its operator to do it.")
        }
        _ = takeUsage()
    }

    package func offerPairing(_ request: MailboxRequest) throws -> Mailbox {
        try pairing { try loggedIn { try send(.offerPairing, request) } }
    }

    package func answerPairing(_ answer: MailboxAnswer) throws -> Mailbox {
        try pairing { try send(.answerPairing, answer) }
    }

    private func pairing(_ request: () throws -> Mailbox) throws -> Mailbox {
        do {
            return try request()
        } catch let refusal as Refusal where refusal.code == .notFound {
            throw VaultError(
                .newerFormat,
                "The relay is too old for pairing. Ask its operator to upgrade it, or join with a credential.")
        }
    }

    package func missing(of blobs: [Digest]) throws -> [Digest] {
        try blobs.batches(limit: Limits.blobsInList).flatMap { asked in
            let reply: BlobNames = try loggedIn { try send(.missingBlobs, BlobNames(hashes: asked)) }
            return asked.filter(Set(reply.hashes).contains)
        }
    }

    /// Uploads the blobs that the relay lacks, so that an interrupted upload resumes.
    ///
    /// - Parameter goesOn: Once it is false, the requests under way are finished and no more are made.
    package func upload(_ blobs: [Digest], while goesOn: () -> Bool = { true }, load: (Digest) throws -> Bytes) throws {
        try resuming {
            var waiting = try missing(of: blobs)[...]
            func next() throws -> Bytes? { try goesOn() ? waiting.popFirst().map(load) : nil }
            try withoutActuallyEscaping(next) { try send(BlobQueue(next: $0)) }
        }
    }

    /// Uploads new blobs as they are made. What a broken connection was carrying is sent again.
    func upload(from next: () throws -> Bytes?) throws {
        try withoutActuallyEscaping(next) { next in
            let queue = BlobQueue(next: next)
            try resuming { try send(queue) }
        }
    }

    private func send(_ queue: BlobQueue) throws {
        queue.takeBackUnanswered()
        try transport.perform(cancellation: cancellation) {
            try queue.nextMessage().map { number, body in
                Call(route: .uploadBlobs, token: token, body: body) { [self, unowned queue] result in
                    _ = try result.get()
                    queue.noteAnswer(to: number)
                    deliveries += 1
                }
            }
        }
    }

    /// Hands over each blob once it matches its hash. `damaged` gets the others, the missing ones too.
    package func download(
        _ blobs: [Digest], receive: @escaping (Digest, Bytes) throws -> Void, damaged: @escaping (Digest) throws -> Void
    ) throws {
        try downloadUnchecked(blobs) { hash, blob in try Digest(of: blob) == hash ? receive(hash, blob) : damaged(hash)
        }
    }

    /// Hands over whatever the relay gives for each name. A missing blob is empty.
    func downloadUnchecked(_ blobs: [Digest], receive: @escaping (Digest, Bytes) throws -> Void) throws {
        var outstanding = Set(blobs)
        try resuming {
            var waiting: [Digest] = blobs.filter(outstanding.contains).reversed()
            // Sizes are unknown until blobs arrive, so each request asks for about as many as the last one brought.
            var appetite = min(max(waiting.count / 6, 1), 64)
            try transport.perform(cancellation: cancellation) {
                let asked: [Digest] = waiting.suffix(appetite).reversed()
                waiting.removeLast(asked.count)
                guard !asked.isEmpty else { return nil }
                return Call(route: .downloadBlobs, token: token, body: RequestBody(BlobNames(hashes: asked).encoded)) {
                    [self] result in
                    let batch: BlobBatch = try Self.decode(result.get())
                    guard (1...asked.count).contains(batch.blobs.count) else {
                        throw VaultError.relayDamaged("it sent the wrong number of blobs")
                    }
                    for (hash, blob) in zip(asked, batch.blobs) {
                        try receive(hash, blob)
                        outstanding.remove(hash)
                    }
                    deliveries += 1
                    waiting += asked.dropFirst(batch.blobs.count).reversed()
                    appetite = min(batch.blobs.count * 2, 1024)
                }
            }
        }
    }

    /// Runs a transfer of blobs, and again whenever it breaks off after getting somewhere: a slow one outlasts tokens and
    /// connections. It gives up at a try that delivers nothing, or after `resumptionLimit` tries.
    private func resuming(_ transfer: () throws -> Void) throws {
        for _ in 1..<Self.resumptionLimit {
            let before = deliveries
            do {
                return try loggedIn(transfer)
            } catch let error as VaultError where error.code == .relayUnreachable && deliveries > before {
                continue
            } catch let refusal as Refusal where refusal.code == .badToken && deliveries > before {
                continue
            }
        }
        try loggedIn(transfer)
    }

    /// Runs `body`, and again after a login if the token has run out.
    private func loggedIn<Value>(_ body: () throws -> Value) throws -> Value {
        var attempts = 0
        while true {
            do {
                if token.isEmpty, let signer { try logIn(as: signer) }
                return try body()
            } catch let refusal as Refusal where [.badToken, .badChallenge].contains(refusal.code) && attempts < 3 {
                token = []
                attempts += 1
            }
        }
    }

    private func send<Reply: BinaryCodable>(
        _ route: Route, _ message: some BinaryCodable, waitSeconds: Int = 0, meanwhile: () throws -> Void = {}
    ) throws -> Reply {
        var reply: Bytes = []
        var call: Call? = Call(
            route: route, token: route.needsToken ? token : [], body: RequestBody(message.encoded),
            waitSeconds: waitSeconds
        ) { reply = try $0.get() }
        try transport.perform(cancellation: cancellation) {
            if call == nil { try meanwhile() }
            return call.take()
        }
        return try Self.decode(reply)
    }

    private static func decode<Reply: BinaryCodable>(_ bytes: Bytes) throws -> Reply {
        do {
            return try Reply(decoding: bytes)
        } catch let error as FormatError where error.isNewer {
            throw VaultError(
                .newerFormat,
                "The relay sent an entry that needs a newer Notewrap, or that is damaged. No note was changed. Upgrade to sync."
            )
        } catch {
            throw VaultError.relayDamaged("its answer is malformed (\(error))")
        }
    }
}
