import NotewrapCrypto
import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport

/// Every route's message, on through the relay and its store; and the parts of a request's head that the relay reads.
struct RequestProbes {
    private let sample: SampleRelay
    private let vault: SampleVault
    private let token: Bytes
    private let blob: Bytes = Bytes("a stored blob".utf8)
    private let sealedAnswer: Bytes = Bytes(repeating: 7, count: Mailbox.sealedSize)

    init() throws {
        (sample, vault) = (try SampleRelay(), try SampleVault())
        token = try sample.enrol(vault)
        try sample.call(.uploadBlobs, BlobBatch(blobs: [blob]).encoded, token: token)
        try sample.call(.offerPairing, MailboxRequest(mailbox: .zero, step: .open).encoded, token: token)
    }

    var all: [Probe] {
        get throws {
            let newcomer = try SampleVault(account: "new.comer@example.org")
            let signUps = [try sample.signUpRequest(for: newcomer)]
            let logins = try [0, 3].map { try sample.loginRequest(to: vault, as: $0) }
            let (appends, names) = (try vault.continuations(), [BlobNames(hashes: [Digest(of: blob), .zero])])
            let reads = [0, 2].map { LogRequest(from: $0, bodiesFrom: 1, slotsHeld: .zero, waitSeconds: 55) }
            let deletions: [Entry] = [
                try Entry(
                    .change, after: vault.chain, writeID: RepeatableRandom().value(), body: blob, blobs: [],
                    signer: vault.laptop.signing)
            ]
            let farewell = try AccountDeletion(
                of: vault.account, vault: vault.chain.vault, nonce: logins[0].nonce, url: logins[0].url,
                by: vault.members[0].signing)
            return [
                probe(.signUp, signUps), probe(.challenge, [vault.account, newcomer.account]), probe(.login, logins),
                probe(.readLog, reads), probe(.append, appends), probe(.refill, appends), probe(.missingBlobs, names),
                probe(.uploadBlobs, [BlobBatch(blobs: [blob, [1, 2, 3]])]), probe(.downloadBlobs, names),
                probe(.appendDeletion, deletions), probe(.usage, [vault.account]),
                probe(.signUp, signUps) { request in
                    guard let chain = try? Chain(genesis: request.genesis) else { return }
                    request.keyring = try newcomer.signed([request.keyring], after: chain)[0]
                },
                probe(.login, logins) { $0.signature = try vault.signer(for: $0.member).sign($0.signedMessage) },
                probe(.append, appends) { $0.entries = try vault.signed($0.entries, after: vault.chain) },
                probe(.appendDeletion, deletions) { $0 = try vault.signed([$0], after: vault.chain)[0] },
                Probe("token", seeds: [token]) { input in
                    let isAccepted = try sample.call(.missingBlobs, [0], token: input) != nil
                    try require(isAccepted == (input == token), "only a token that was issued gets in")
                    return isAccepted
                },
                head(),
                Probe("network", seeds: ["192.0.2.1", "10.0.0.0/8", "fd00::/8"].map { Bytes($0.utf8) }) { input in
                    guard let network = Network(input.text) else { return false }
                    try require(network.subscriber.contains(network), "an address is within its subscriber's range")
                    return true
                },
                probe(.deleteAccount, [farewell]),
                probe(.offerPairing, MailboxRequest.Step.allCases.map { MailboxRequest(mailbox: .zero, step: $0) }),
                probe(.answerPairing, [MailboxAnswer(mailbox: .zero, member: vault.laptop.key, sealed: sealedAnswer)]),
            ]
        }
    }

    private func probe<Message: BinaryCodable>(
        _ route: Route, _ seeds: [Message], signing sign: ((inout Message) throws -> Void)? = nil
    ) -> Probe {
        Probe(route.rawValue + (sign == nil ? "" : ", signed"), seeds: seeds.map(\.encoded)) { input in
            var message = try Message.decodedCanonically(input)
            if var draft = message, let sign {
                try sign(&draft)
                message = draft
            }
            return try sample.rehearse {
                guard try sample.call(route, message?.encoded ?? input, token: token) != nil else { return false }
                try require(message != nil, "a malformed message is refused")
                if [.append, .refill, .appendDeletion].contains(route) { try checkLog() }
                return true
            }
        }
    }

    private func checkLog() throws {
        let request = LogRequest(from: 2, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0)
        // The append may have removed the token's member.
        guard let answer = try sample.call(.readLog, request.encoded, token: token) else { return }
        var (page, chain) = (try LogPage(decoding: answer), vault.chain)
        for entry in page.entries { try chain.append(entry) }
        try require(chain.head == page.head, "a device accepts the log that the relay accepted")
    }

    /// The input's lines are the method, the path, `Authorization` and `X-Forwarded-For`.
    private func head() -> Probe {
        var settings = RelayServer.Settings()
        settings.limits.proxies = ["127.0.0.0/8", "fd00::/8"].compactMap { Network($0) }
        let service = RelayService(relay: sample.relay, settings: settings, log: EventLog { _ in })
        let seeds = [
            "POST\n/notes/v1/log/read\nBearer \(token.base64URL)\n198.51.100.7, fd00::1,\t127.0.0.2",
            "GET\n/healthz\n\n2001:db8::1", "POST\n/v1/login\n\n::ffff:192.0.2.1",
        ]
        return Probe("head", seeds: seeds.map { Bytes($0.utf8) }) { [proxies = settings.limits.proxies] input in
            let lines = input.split(separator: 0x0a, omittingEmptySubsequences: false).map { Bytes($0).text }
            guard lines.count == 4 else { return false }
            var head = HTTPRequest(
                method: lines[0], path: lines[1], headers: ["authorization": lines[2], "x-forwarded-for": lines[3]])
            head.peer = Network("203.0.113.9")
            try require(head.address(behind: proxies) == head.peer?.bytes, "a stranger cannot choose its address")
            head.peer = Network("127.0.0.1")
            try require(head.address(behind: proxies).count == 16, "every caller has an address")
            head.headers["x-forwarded-for"] = lines[3] + ", 192.0.2.1"
            try require(
                head.address(behind: proxies) == Network("192.0.2.1")?.bytes, "no claim hides what a proxy has added")
            switch service.admit(head) {
            case .refused(let refusal):
                try require((400..<500).contains(refusal.status), "a bad head gets a 4xx")
                return false
            case .admitted(let allowance):
                try require(allowance.bodySize <= Limits.message, "every body has a limit")
                return true
            }
        }
    }
}
