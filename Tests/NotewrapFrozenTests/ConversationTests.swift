import Notewrap
import NotewrapProtocol
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// A released client and today's relay understand each other, and so do today's client and a released relay.
struct ConversationTests {
    private struct Exchange {
        let route: Route
        let request: Bytes
        let answer: Bytes
    }

    private func exchanges(in fixture: Fixture) throws -> [Exchange] {
        var (rest, exchanges): (ArraySlice<UInt8>, [Exchange]) = (try fixture.bytes("conversation")[...], [])
        while let end = rest.firstIndex(of: 0x0a) {
            let words = Bytes(rest[..<end]).text.split(separator: " ").map(String.init)
            let sizes = words.dropFirst(2).compactMap { Int($0) }
            try #require(words[1] == "200" && sizes.count == 2)
            let bodies = rest[(end + 1)...]
            exchanges.append(
                Exchange(
                    route: try #require(Route(rawValue: words[0])), request: Bytes(bodies.prefix(sizes[0])),
                    answer: Bytes(bodies.dropFirst(sizes[0]).prefix(sizes[1]))))
            rest = bodies.dropFirst(sizes[0] + sizes[1])
        }
        // Format 2 does not ask about blobs that it has only just sealed.
        try #require(Set(exchanges.map(\.route) + [.missingBlobs]).count == 8)
        return exchanges
    }

    /// Challenges and tokens are the relay's own, so the test logs in afresh. All else is the same, byte for byte.
    @Test(arguments: Fixture.releases) func relayAnswersAsItDid(release: String) throws {
        let (fixture, world) = (try Fixture(release), try World())
        let (address, account) = (try RelayAddress(url: world.relay.url), try #require(AccountName("ada")))
        let code = try RecoveryCode(fixture.bytes("conversation-code").text)
        let client = try RelayClient(address: address, account: account)
        for exchange in try exchanges(in: fixture) {
            guard exchange.route != .login else {
                let request = try LoginRequest(decoding: exchange.request)
                #expect(request.member.verifies(request.signature, of: request.signedMessage))
                try client.logIn(as: MemberKeys(.recoveryCode, secret: code.secret(), account: account).signing)
                continue
            }
            let authorization = exchange.route.needsToken ? "Bearer " + client.token.base64URL : ""
            let answer = try world.post(exchange.request, to: exchange.route.rawValue, authorization: authorization)
            #expect(exchange.route == .challenge || answer == exchange.answer, "\(exchange.route)")
        }
        let device = world.device("new")
        try device.json(device.enrolment("join") + world.byPassword)
        #expect(device.read("note.md") == "edit\n" && device.bytes("large")?.count == 270_000)
    }

    @Test(arguments: Fixture.releases) func clientReadsTheAnswers(release: String) throws {
        for exchange in try exchanges(in: Fixture(release)) {
            let kind: any BinaryCodable.Type =
                switch exchange.route {
                case .signUp, .append: Position.self
                case .challenge: Challenge.self
                case .login: LoginReply.self
                case .readLog: LogPage.self
                case .downloadBlobs: BlobBatch.self
                default: BlobNames.self
                }
            #expect(try kind.init(decoding: exchange.answer).encoded == exchange.answer)
        }
    }
}
