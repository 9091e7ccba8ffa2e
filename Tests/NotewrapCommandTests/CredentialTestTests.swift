import Foundation
import NotewrapTestSupport
import Testing

struct CredentialTestTests {
    /// The routes and statuses in an impostor's transcript.
    private func calls(in world: World) -> [String] {
        let transcript = String(decoding: world.scratch.bytes("calls") ?? [], as: UTF8.self)
        return transcript.matches(of: /(\/v1\/[a-z\/-]+ \d{3}) \d+ \d+\n/).map { String($0.1) }
    }

    @Test(arguments: ["password", "recovery code"]) func testSendsWhatJoinSendsUpToTheEnrolment(kind: String) throws {
        let world = try World()
        let proxy = try Impostor("transcribe", String(world.relay.port), world.scratch["calls"])
        let a = world.device("a")
        let code = try #require(a.json(a.enrolment("init", relay: proxy.url) + world.byPassword)["recoveryCode"].string)
        let credential =
            kind == "password" ? world.byPassword : ["--recovery-code-file", try world.scratch.write("code", code)]

        try world.scratch.write("calls", "")
        try a.json(["credential", "test"] + credential)
        let tested = calls(in: world).drop { !$0.contains("challenge") }
        try world.scratch.write("calls", "")
        try world.device("b").json(world.device("b").enrolment("join", relay: proxy.url) + credential)
        let joined = calls(in: world).prefix { !$0.contains("append") }

        try #require(!tested.isEmpty)
        // Before it appends, a join looks at the log's head once more.
        #expect(Array(tested) == joined.dropLast())
        #expect(try a.json("device", "list").items.count == 1)
    }
}
