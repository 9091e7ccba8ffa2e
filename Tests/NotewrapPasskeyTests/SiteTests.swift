import Foundation
import NotewrapBrowser
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// A ceremony that waits for a site's page, whose part the test plays. Only the local listener is ever contacted.
private final class SiteCeremony: Sendable {
    static let host: String = "notes.localhost"

    let task: Task<PasskeyEvaluation, any Error>
    let code: String
    private let address: URL

    init() async throws {
        let shown = Recorder<String>()
        let site = try PasskeySite(Self.host + ":8443")
        let authenticator = BrowserAuthenticator(
            site: site, open: { _ in }, announce: { shown.add($0) }, showCode: { shown.add($0) })
        let manager = PasskeyManager(
            profile: .notewrap(at: site), relyingPartyName: "Notewrap", authenticator: authenticator, timeout: patience)
        task = Task { try await manager.evaluateCredential(credentialIDs: [Data([1])]) }
        try await until("the code is shown") { shown.values.count == 2 }
        address = try #require(URL(string: shown.values[0]))
        code = shown.values[1]
    }

    deinit { task.cancel() }

    /// Does what the local page does, and returns the reply's body.
    @discardableResult func post(_ path: String, _ body: String = "{}", token: String? = nil) async throws -> String {
        let authority = "\(address.host ?? ""):\(address.port ?? 0)"
        let origin = "http://" + authority
        let arguments = [
            "curl", "-q", "-s", "--noproxy", "*", "--resolve", authority + ":127.0.0.1", origin + path, "-H",
            "Origin: " + origin, "-H",
            "Authorization: Bearer " + (token ?? address.fragment ?? ""), "--data-binary", body,
        ]
        return try await onOwnThread { try Subprocess.run(arguments).text }
    }

    func page() async throws -> String {
        let reply = try JSON(parsing: Bytes(await post("/request").utf8))
        return try #require(reply["site"]?.string)
    }

    func request() async throws -> Bytes {
        let fragment = try await page().drop { $0 != "#" }.dropFirst()
        return try #require(Bytes(base64URL: String(fragment)))
    }

    /// What a page on `host`, deployed with `salt`, would send back.
    func sealed(
        _ answer: String = SiteCeremony.answer(), to other: RecipientKey? = nil, host: String = SiteCeremony.host,
        salt: String = "notewrap-prf-v1"
    ) async throws -> String {
        let request = try await request()
        let own = try JSON(parsing: request)["key"]?.string.flatMap { Bytes(base64URL: $0) }
        let key: RecipientKey? = other ?? RecipientKey(bytes: own ?? [])
        let message = try HPKE.seal(
            SecretBytes(answer.utf8), to: #require(key),
            info: labelled("ceremony-answer", [Bytes(host.utf8), Bytes(salt.utf8), request]))
        return #"{"sealed":"\#((message.encapsulated.bytes + message.ciphertext).base64URL)"}"#
    }

    func refusal(of body: String) async throws -> PasskeyError {
        try await post("/result", body)
        return try await failure { try await task.value }
    }

    static func answer(id: Bytes = [1], size: Int = 32, party: String = host, flags: UInt8 = 5) -> String {
        let json: JSON = [
            "credentialId": .string(id.base64URL), "output": .string(Bytes(repeating: 7, count: size).base64URL),
            "authenticatorData": .string((Digest(of: Bytes(party.utf8)).bytes + [flags, 0, 0, 0, 0]).base64URL),
        ]
        return json.text
    }
}

/// The program's side of a ceremony on a site. The web client's tests have the real page.
@Suite(.needs("curl", Subprocess.exists("curl"))) struct SiteTests {
    @Test func sealedAnswerGivesThePasskeysOutput() async throws {
        let ceremony = try await SiteCeremony()
        #expect(try await ceremony.page().hasPrefix("http://notes.localhost:8443/passkey/#"))
        try await ceremony.post("/result", ceremony.sealed())
        #expect(try await ceremony.task.value.output == PRFOutput(Data(repeating: 7, count: 32)))
    }

    @Test func codeHasAHundredBitsOfTheRequestsHashAndNeverReachesTheBrowser() async throws {
        let ceremony = try await SiteCeremony()
        let bindings = [Bytes(SiteCeremony.host.utf8), Bytes("notewrap-prf-v1".utf8), try await ceremony.request()]
        let letters = CrockfordBase32.encode(Digest(of: labelled("ceremony-code", bindings)).bytes).prefix(20)
        #expect(ceremony.code.filter { $0 != "-" } == String(letters))
        #expect(try await !ceremony.post("/request").contains(ceremony.code))
        #expect(!bindings[2].text.contains(ceremony.code))
    }

    @Test func answerSealedToAnotherKeyIsRefused() async throws {
        let ceremony = try await SiteCeremony()
        let other = try AgreementKey(secret: SecretKey(random: SystemRandom())).publicKey
        #expect(try await ceremony.refusal(of: ceremony.sealed(to: other)).message.contains("not sealed"))
    }

    @Test func answerOfAnEarlierCeremonyIsRefused() async throws {
        let earlier = try await SiteCeremony()
        let later = try await SiteCeremony()
        #expect(try await later.refusal(of: earlier.sealed()).message.contains("not sealed"))
    }

    @Test(arguments: [("other.localhost", "notewrap-prf-v1"), ("notes.localhost", "notewrap-web-lock-v1")])
    func answerOfAPageWithAnotherHostOrSaltIsRefused(host: String, salt: String) async throws {
        let ceremony = try await SiteCeremony()
        #expect(try await ceremony.refusal(of: ceremony.sealed(host: host, salt: salt)).message.contains("not sealed"))
    }

    @Test func whoeverLacksTheTokenCannotAnswerEvenWithTheKey() async throws {
        let ceremony = try await SiteCeremony()
        let planted = try await ceremony.sealed(SiteCeremony.answer(id: [2]))
        try await ceremony.post("/result", planted, token: "guess")
        try await ceremony.post("/result", ceremony.sealed())
        #expect(try await ceremony.task.value.credentialID == Data([1]))
    }

    @Test(arguments: ["unsealed", "[", "{}", #"{"sealed":""}"#, #"{"sealed":"AAAA"}"#, #"{"sealed":7}"#, "zeros"])
    func unsealedOrMalformedAnswerIsRefused(name: String) async throws {
        let zeros = #"{"sealed":"\#(Bytes(repeating: 0, count: 64).base64URL)"}"#
        let body = ["unsealed": SiteCeremony.answer(), "zeros": zeros][name] ?? name
        let ceremony = try await SiteCeremony()
        #expect(try await ceremony.refusal(of: body).message.contains("not sealed"))
    }

    @Test(arguments: [
        (SiteCeremony.answer(flags: 1), "without verifying"), (SiteCeremony.answer(party: "localhost"), "malformed"),
        (SiteCeremony.answer(size: 31), "malformed"), (SiteCeremony.answer(id: [2]), "not one of those"),
        ("[", "malformed"),
    ])
    func sealingDoesNotMakeAnUnfitAnswerCount(answer: String, reason: String) async throws {
        let ceremony = try await SiteCeremony()
        #expect(try await ceremony.refusal(of: ceremony.sealed(answer)).message.contains(reason))
    }

    @Test(arguments: [("cancelled", PasskeyError.Category.cancelled), ("other-salt", .unsupported)])
    func pageMayGiveUpWithNoSeal(name: String, category: PasskeyError.Category) async throws {
        let ceremony = try await SiteCeremony()
        #expect(try await ceremony.refusal(of: #"{"failure":"\#(name)"}"#).category == category)
    }

    @Test func noPageOpensForAnotherRelyingPartyOrTooLongARequest() async throws {
        let shown = Recorder<String>()
        let site = try PasskeySite(SiteCeremony.host)
        let authenticator = BrowserAuthenticator(
            site: site, open: { shown.add($0) }, announce: { shown.add($0) }, showCode: { shown.add($0) })
        let many = (UInt8(0)..<60).map { Data(repeating: $0, count: 1000) }
        let cases: [(PasskeyProfile, PasskeyError.Category)] = [
            (.notewrapBrowser, .unsupported), (.notewrap(at: site), .invalidInput),
        ]
        for (profile, category) in cases {
            let manager = PasskeyManager(profile: profile, relyingPartyName: "Test", authenticator: authenticator)
            let error = try await failure { try await manager.evaluateCredential(credentialIDs: many) }
            #expect(error.category == category)
        }
        #expect(shown.values.isEmpty)
    }

    @Test(arguments: [
        ("example.org", true), ("relay.example.org", true), ("Relay.Example.org.", true), ("myexample.org", false),
        ("example.org.uk", false),
    ])
    func hostAtOrUnderASiteCanAskForItsPasskeys(host: String, isCovered: Bool) throws {
        #expect(try PasskeySite("example.org:8443").covers(host: host) == isCovered)
    }

    @Test(arguments: [
        ("Notes.Example.org", "notes.example.org", "https://notes.example.org"),
        ("https://example.org:8443/", "example.org", "https://example.org:8443"),
        ("localhost:8080", "localhost", "http://localhost:8080"),
        ("https://a.localhost", "a.localhost", "https://a.localhost"),
        ("notlocalhost", "notlocalhost", "https://notlocalhost"),
    ])
    func siteIsReachedByHTTPSUnlessItIsThisMachine(text: String, party: String, origin: String) throws {
        #expect(try PasskeySite(text).relyingPartyID == party)
        #expect(try PasskeySite(text).origin == origin)
    }

    @Test(arguments: [
        "", "127.0.0.1", "[::1]", "0x7f", "http://example.org", "example.org/notes", "ada@example.org", "example.org.",
        "example.org:0", "example.org:65536", "example.org#", "a..b", "bücher.example", "\u{212a}.example", "a.org\n",
    ])
    func whatIsNoDomainNameIsNoSite(text: String) {
        #expect(throws: PasskeyError.self) { try PasskeySite(text) }
    }
}
