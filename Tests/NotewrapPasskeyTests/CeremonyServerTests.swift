import Foundation
import NotewrapBrowser
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// The guards around the page, with curl in the browser's place.
@Suite(.needs("curl", Subprocess.exists("curl"))) struct CeremonyServerTests {
    private let ceremony: OpenCeremony<PasskeyEvaluation>

    init() async throws {
        ceremony = try await OpenCeremony(account: "lovelace") {
            try await $0.evaluateCredential(credentialIDs: [Data([1])])
        }
    }

    /// Returns the reply with its head. Posts if there is a body. An empty header is left out.
    private func call(
        _ path: String, body: String? = "{}", ip: String = "127.0.0.1", headers changes: [String: String] = [:]
    ) async throws -> String {
        let host = "localhost:\(ceremony.port)"
        let headers = ["Host": host, "Origin": "http://" + host, "Authorization": "Bearer " + ceremony.token]
        let arguments =
            ["curl", "-q", "-sgi", "--noproxy", "*", "http://\(ip):\(ceremony.port)\(path)"]
            + headers.merging(changes) { _, new in new }.flatMap { ["-H", "\($0): \($1)"] }
            + (body.map { ["--data-binary", $0] } ?? [])
        return try await onOwnThread { try Subprocess.run(arguments).text }
    }

    private static func answer(id: Bytes = [1], size: Int = 32, party: String = "localhost", flags: UInt8 = 5) -> String
    {
        let json: JSON = [
            "credentialId": .string(id.base64URL), "output": .string(Bytes(repeating: 7, count: size).base64URL),
            "authenticatorData": .string((Digest(of: Bytes(party.utf8)).bytes + [flags, 0, 0, 0, 0]).base64URL),
        ]
        return json.text
    }

    @Test func pageHasAStrictPolicyAndTellsNothingWithoutTheToken() async throws {
        let page = try await call("/", body: nil, headers: ["Authorization": ""])
        #expect(page.contains("default-src 'none'") && page.contains("frame-ancestors 'none'"))
        #expect(!page.contains("unsafe-") && !page.contains("lovelace") && !page.contains(ceremony.token))
        #expect(try await call("/request", body: nil).hasPrefix("HTTP/1.1 404"))
        #expect(try await call("/request").contains("lovelace"))
    }

    @Test func bothLoopbackAddressesAreOurs() async throws {
        let hasIPv6 = try? String(contentsOfFile: "/proc/net/if_inet6", encoding: .utf8).contains(" lo\n")
        for ip in ["127.0.0.1"] + (hasIPv6 == true ? ["[::1]"] : []) {
            #expect(try await call("/request", ip: ip).contains("lovelace"))
        }
    }

    @Test func wrongHostOriginOrTokenNeitherAnswersNorEndsTheCeremony() async throws {
        let changes = [
            ["Host": "rebound.invalid:\(ceremony.port)"], ["Origin": "http://localhost:1"], ["Origin": ""],
            ["Authorization": "Bearer " + ceremony.token.dropLast()], ["Authorization": ""],
        ]
        for headers in changes {
            for path in ["/request", "/result"] {
                #expect(try await call(path, headers: headers).hasPrefix("HTTP/1.1 403"))
            }
        }
        #expect(try await call("/result", body: String(repeating: " ", count: 20_000)).hasPrefix("HTTP/1.1 413"))
        _ = try await call("/result", body: Self.answer())
        #expect(try await ceremony.task.value.credentialID == Data([1]))
    }

    @Test func onlyTheFirstResultCounts() async throws {
        _ = try await call("/result", body: Self.answer())
        #expect(try await !call("/result", body: #"{"failure":"cancelled"}"#).hasPrefix("HTTP/1.1 200"))
        #expect(try await ceremony.task.value.output == PRFOutput(Data(repeating: 7, count: 32)))
    }

    @Test(arguments: [
        (answer(flags: 1), PasskeyError.Category.unsupported), (answer(size: 31), .operationFailed),
        (answer(party: "example.org"), .operationFailed), (answer(id: [2]), .operationFailed),
        (answer(id: []), .operationFailed), ("[", .operationFailed), (#"{"failure":"\u001b[2J"}"#, .operationFailed),
    ])
    func unverifiedOrMalformedAnswerIsRefused(body: String, category: PasskeyError.Category) async throws {
        #expect(try await call("/result", body: body).contains(#""state":"failed""#))
        let error = try await failure { try await ceremony.task.value }
        #expect(error.category == category && !error.message.contains("\u{1b}"))
    }

    @Test func noPageOpensForAnotherRelyingPartyOrWhenNothingMayWait() async throws {
        let addresses = Recorder<String>()
        let authenticator = BrowserAuthenticator(open: { addresses.add($0) }, announce: { addresses.add($0) })
        let cases: [(PasskeyProfile, PasskeyInteraction, PasskeyCapability)] = [
            (.notewrapSecurityKey, .interactive, .unsupported), (.notewrapBrowser, .immediatelyAvailable, .unknown),
        ]
        for (profile, interaction, capability) in cases {
            let manager = PasskeyManager(profile: profile, relyingPartyName: "Test", authenticator: authenticator)
            #expect(await manager.capability == capability)
            let error = try await failure {
                try await manager.evaluateCredential(credentialIDs: [], interaction: interaction)
            }
            #expect(error.category == .unsupported)
        }
        #expect(addresses.values.isEmpty)
    }
}
