import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// A recovery code that nobody has seen brings nothing back.
struct UnshownCodeTests {
    private let world: World
    private let a: Device

    init() throws {
        world = try World()
        a = world.device("a")
    }

    private func run(_ arguments: [String], redirecting redirection: String) throws {
        _ = try Subprocess.run(["sh", "-c", "exec \"$@\" \(redirection)", "sh"] + a.commandLine(arguments))
    }

    /// Kills the command once the relay has taken the request whose reply the proxy holds back.
    private func kill(_ arguments: [String], at proxy: Impostor) throws {
        let process = try a.start(arguments)
        try eventually("the relay has the request") { world.scratch.exists("held") }
        withExtendedLifetime(proxy) { _ = process.stop(SIGKILL) }
    }

    private func holdingReply(to route: String) throws -> Impostor {
        try Impostor("hold", String(world.relay.port), route, world.scratch["held"])
    }

    private var isFlagged: Bool {
        get throws { try a.json("status")["warnings"].items.contains { $0.string?.contains("never shown") == true } }
    }

    private func expectUnsafeUntilReplaced(sourceLocation: SourceLocation = #_sourceLocation) throws {
        try a.sync()
        let status = try a.json("status")
        #expect(status["safe"].bool == false, sourceLocation: sourceLocation)
        #expect(status["credentials"].int == 1, sourceLocation: sourceLocation)
        #expect(try a.run("status").text.contains("never shown"), sourceLocation: sourceLocation)
        try a.json(["credential", "add", "recovery-code"] + world.byPassword)
        #expect(try a.json("status")["safe"].bool == true, sourceLocation: sourceLocation)
        #expect(try !isFlagged, sourceLocation: sourceLocation)
    }

    @Test func initKilledDuringItsFirstSync() throws {
        let proxy = try holdingReply(to: "append")
        try a.write("n.md", "n")
        try kill(["--json"] + a.enrolment("init", relay: proxy.url) + world.byPassword, at: proxy)
        try expectUnsafeUntilReplaced()
        withExtendedLifetime(proxy) {}
    }

    @Test func initKilledBeforeItHadADatabase() throws {
        let proxy = try holdingReply(to: "signup")
        try kill(a.enrolment("init", relay: proxy.url) + world.byPassword, at: proxy)
        try a.fails(a.enrolment("init") + world.byPassword, 2, "account_exists")
        try a.json(a.enrolment("join") + world.byPassword)
        try expectUnsafeUntilReplaced()
    }

    @Test(arguments: [[], ["--json"]], [">/dev/full 2>&1", ">/dev/null", ">&- 2>&-"])
    func initWhoseOutputReachesNobody(format: [String], redirection: String) throws {
        try run(format + a.enrolment("init") + world.byPassword, redirecting: redirection)
        try expectUnsafeUntilReplaced()
    }

    private func expectNoCredentialUntilANewVaultIsStarted(sourceLocation: SourceLocation = #_sourceLocation) throws {
        try a.sync()
        #expect(try a.json("status")["credentials"].int == 0, sourceLocation: sourceLocation)
        let status = try a.run("status")
        #expect(status.text.contains("start a new vault"), sourceLocation: sourceLocation)
        #expect(!(status.text + status.errors).contains("credential add"), sourceLocation: sourceLocation)
        try a.json("logout")
        try a.json(
            "init", "--shared", "--relay", world.relay.url, "--account", "family", "--key-store", "file", "--folder",
            a.folder)
        #expect(try a.json("status")["credentials"].int == 2, sourceLocation: sourceLocation)
    }

    @Test(arguments: [[], ["--json"]]) func sharedInitWhoseOutputReachesNobody(format: [String]) throws {
        try run(format + a.enrolment("init") + ["--shared"], redirecting: ">/dev/null")
        try expectNoCredentialUntilANewVaultIsStarted()
    }

    @Test func sharedInitKilledBeforeItsCodesArePrinted() throws {
        let proxy = try holdingReply(to: "append")
        try a.write("n.md", "n")
        try kill(["--json"] + a.enrolment("init", relay: proxy.url) + ["--shared"], at: proxy)
        try expectNoCredentialUntilANewVaultIsStarted()
        withExtendedLifetime(proxy) {}
    }

    @Test func lastCredentialThatSomeoneHasCannotBeRemoved() throws {
        try run(a.enrolment("init") + world.byPassword, redirecting: ">/dev/full 2>&1")
        let password = try a.json("credential", "list").id(where: "kind", is: "password")
        let message = try a.fails(["credential", "remove", password] + world.byPassword, 2, "invalid_input")
        #expect(message.contains("never shown"))
    }

    @Test func killedAdditionIsFlaggedAndDoesNotCount() throws {
        let proxy = try holdingReply(to: "append")
        try a.json(a.enrolment("init", relay: proxy.url) + world.byPassword)
        try kill(["credential", "add", "recovery-code"] + world.byPassword, at: proxy)
        try a.sync()
        #expect(try isFlagged)
        #expect(try a.json("status")["credentials"].int == 2)
        withExtendedLifetime(proxy) {}
    }

    @Test func additionWhoseOutputTakesNothingIsFlaggedUntilItIsRemoved() throws {
        _ = try world.create()
        try run(
            ["credential", "add", "recovery-code", "--label", "lost"] + world.byPassword, redirecting: ">/dev/full")
        #expect(try isFlagged)
        let lost = try a.json("credential", "list").id(where: "label", is: "lost")
        try a.json(["credential", "remove", lost] + world.byRecoveryCode)
        #expect(try !isFlagged)
    }

    @Test func codeBesideAFailedFirstSyncCountsAsShown() throws {
        try FileManager.default.createSymbolicLink(atPath: a.folder, withDestinationPath: world.scratch["disk"])
        try a.fails(a.enrolment("init") + world.byPassword, 1, "failed")
        #expect(try !isFlagged)
    }

    @Test func codeThatAnAppWasHandedCountsAsShown() async throws {
        let home = URL(filePath: a.home)
        let (vault, _) = try await Vault.create(
            relay: try #require(URL(string: world.relay.url)), account: "ada", credential: .password(World.password),
            directory: home, keyProvider: FileKeyProvider(directory: home))
        try await vault.addCredential(.recoveryCode(RecoveryCode()), using: .password(World.password))
        #expect(try a.json("status")["credentials"].int == 3)
    }
}
