import Foundation
import Notewrap
import NotewrapProtocol
import NotewrapTestSupport
import Testing

/// Links and pinned keys, against a relay that has made its own key.
struct InvitationTests {
    private static let question = "paste the fingerprint): "

    private let world: World

    init() throws { world = try World(relayOptions: ["--tls", "auto", "--log-requests"]) }

    private var url: String { "https://127.0.0.1:\(world.relay.port)" }
    private var key: String { get throws { try operate("tls", "fingerprint") } }
    private var logins: Int { world.relay.process?.errors.ranges(of: "login\"").count ?? 0 }

    @discardableResult
    private func operate(_ words: String..., data: String? = nil) throws -> String {
        let command = [Subprocess.product("notewrap-relay")] + words + ["--data", data ?? world.relay.data]
        return try Subprocess.run(command).checked().text.trimmingCharacters(in: .newlines)
    }

    private func arguments(_ command: String, on device: Device, link: String? = nil) throws -> [String] {
        let way = try link.map { ["--link-file", try world.scratch.write("link", $0 + "\n")] } ?? ["--relay", url]
        return [command, "--account", "ada", "--key-store", "file", "--folder", device.folder] + way + world.byPassword
    }

    private func create() throws -> Device {
        let a = world.device("a")
        try a.write("n.md", "hello")
        try a.json(arguments("init", on: a, link: operate("invite", "--link")))
        return a
    }

    private func expired(_ text: String) throws -> String {
        let link = try InviteLink(text)
        return InviteLink(url: link.url, pin: link.pin, expires: 1_700_000_000, details: link.details).text
    }

    private func changeKey() throws {
        try world.relay.whileStopped {
            try operate("tls", "forget", "--yes")
            try FileManager.default.removeItem(atPath: world.relay.data + "/tls-key.pem")
        }
    }

    @Test func linkFromTheLogIsAllThatInitNeedsOfTheRelay() throws {
        let link = try #require(world.relay.process?.errors.firstMatch(of: /notewrap:invite:\w+/)).0
        let a = world.device("a")
        try a.write("n.md", "hello")
        let terminal = try a.onTerminal(
            ["init", "--key-store", "file", "--folder", a.folder, "--json"] + world.byPassword)
        try terminal.answer("relay.example.org: ", String(link.dropLast(20)))
        try terminal.expect("cut short")
        try terminal.answer("relay.example.org: ", String(link))
        try terminal.answer("account: ", "ada")
        try terminal.answer("for this device [", "")
        #expect(try terminal.finish().contains(#""relayKey":"\#(key)""#))
        #expect(try a.json("status")["relayKey"].string == key)
        #expect(try a.json("status")["pending"].int == 0)
    }

    private func lines(of link: String) -> [String] {
        stride(from: 0, to: link.count, by: 50).map { String(link.dropFirst($0).prefix(50)) }
    }

    /// With no network, and none of the sockets by which a resolver's daemon would look a name up for it.
    private func offline(_ command: String) throws -> PseudoTerminal {
        let a = world.device("a")
        let cutOff = ["unshare", "-Urnm", "sh", "-c", "mount -t tmpfs none /run && exec \"$@\"", "sh"]
        return try PseudoTerminal(cutOff + a.commandLine([command, "--key-store", "file"]), environment: a.environment)
    }

    @Test(.needsNamespaces, arguments: ["init", "join"]) func noLineOfALinkIsTakenForAnAddress(command: String) throws {
        let (pieces, terminal) = (lines(of: try operate("invite", "--link")), try offline(command))
        let question = "relay.example.org: "
        // The last line of a paste waits for Enter.
        try terminal.expect(question)
        terminal.type("<" + pieces.joined(separator: "\n") + ">.")
        Thread.sleep(forTimeInterval: 1)
        terminal.type("\n")
        #expect(try !terminal.expect("The link leads to \(url).").contains("cut short"))
        try terminal.answer(question, pieces[1] + "\n" + pieces[2])
        try terminal.expect("a piece of a link")
        try terminal.answer(question, pieces[0] + "\n" + pieces[2])
        #expect(try !terminal.expect("cut short").contains("a piece of a link"))
        try terminal.answer(question, String(pieces[1].prefix(5)))
        try terminal.expect("a piece of a link")
        try terminal.expect(question)
        #expect(terminal.screen.ranges(of: "cannot be reached").count == 1)
    }

    @Test func brokenLinkIsJoinedAtTheQuestionForAnInvite() throws {
        let a = world.device("a")
        let terminal = try a.onTerminal(arguments("init", on: a) + ["--relay-key", key, "--json"])
        try terminal.answer("Invite: ", lines(of: operate("invite", "--link")).joined(separator: "\n"))
        #expect(try !terminal.finish().contains("cut short"))
    }

    @Test func linkEndsItsLineOfTheLog() throws {
        #expect(world.relay.process?.errors.contains(/notewrap:invite:\w+"/) == true)
    }

    @Test(.needs("openssl", Subprocess.exists("openssl"))) func otherOptionsOfRepairKeepThePin() throws {
        let (a, authority) = (try create(), try Authority(in: world.scratch))
        for options in [["--allow-http"], ["--ca-file", authority.file], ["--relay", url + "/", "--allow-http"]] {
            try a.json(["repair"] + options)
            #expect(try a.json("status")["relayKey"].string == key)
        }
        world.relay.options = try authority.issue("relay", for: "IP:127.0.0.1")
        try world.relay.whileStopped {}
        try a.fails(["repair", "--ca-file", authority.file], 6, "relay_key_changed")
    }

    @Test func pinnedDeviceIsNeverSentToPlainHTTP() throws {
        let a = try create()
        world.relay.options = []
        try world.relay.whileStopped {}
        let message = try a.fails(["sync"], 6, "unreachable")
        #expect(message.contains("without --tls auto"))
        #expect(!message.contains("http://"))
    }

    @Test func pinnedDeviceDeletesItsAccount() throws {
        try create().json(["account", "delete", "--yes"] + world.byPassword)
        #expect(try !operate("account", "list").contains("ada"))
    }

    @Test(.needsPythonReader) func backupThatNamesTheKeyOpensInBothReaders() throws {
        _ = try create()
        let backup = world.scratch["relay.backup"]
        try operate("backup", backup)
        let (own, python) = (world.device("own"), world.device("python"))
        try Subprocess.run([Subprocess.product("notewrap"), "extract", backup, own.folder] + world.byPassword).checked()
        try Vectors.python("read_backup.py", [backup, python.folder] + world.byPassword).checked()
        for reader in [own, python] { #expect(reader.files == ["n.md": "hello"]) }
    }

    @Test func linkWhoseAddressIsOutOfReachWorksAtAnother() throws {
        let a = world.device("a")
        // The relay listens on 127.0.0.1 alone.
        let link = try operate("invite", "--link", "--address", "https://127.0.0.2:\(world.relay.port)")
        #expect(try a.fails(arguments("init", on: a, link: link), 6, "unreachable").contains("--relay URL"))
        let terminal = try a.onTerminal(
            ["init", "--key-store", "file", "--folder", a.folder, "--json"] + world.byPassword)
        try terminal.answer("relay.example.org: ", link)
        try terminal.answer("relay.example.org: ", "127.0.0.1:\(world.relay.port)")
        try terminal.answer("account: ", "ada")
        try terminal.answer("for this device [", "")
        try terminal.finish()
        let b = world.device("b")
        try b.json(arguments("join", on: b, link: link) + ["--relay", url])
    }

    @Test func badLinkSaysWhatIsWrongAndLeavesNothing() throws {
        let (a, link) = (world.device("a"), try operate("invite", "--link"))
        let other = try RelayProcess(data: world.scratch["other"], options: ["--tls", "auto"])
        let foreign = try operate("invite", "--link", "--address", url, data: other.data)
        for (text, status, code, words) in [
            (String(link.dropLast(3)), Int32(2), "invalid_input", "cut short"),
            (try expired(link), 3, "invite_required", "expired at 2023-11-1"),
            (foreign, 2, "invalid_input", "for another relay"), ("7QK2", 2, "invalid_input", "not a link"),
        ] {
            let message = try a.fails(arguments("init", on: a, link: text), status, code)
            #expect(message.contains(words))
            #expect(!message.contains(text))
        }
        #expect(try a.fails(["init", "--relay", link], 2, "usage").contains("--link-file"))
        #expect(!world.scratch.exists("a-home"))
    }

    @Test func usedOrExpiredLinkCreatesNothingButStillLeadsToTheRelay() throws {
        let (a, b, link) = (world.device("a"), world.device("b"), try operate("invite", "--link"))
        try a.write("n.md", "hello")
        try a.json(arguments("init", on: a, link: link))
        for spent in [link, try expired(link)] {
            let message = try b.fails(arguments("init", on: b, link: spent), 3, "invite_required")
            #expect(message.contains("for a new one"))
            #expect(!message.contains("--link-file"))
        }
        try b.json(arguments("join", on: b, link: expired(link)))
        #expect(b.files == ["n.md": "hello"])
    }

    @Test func scriptMustNameTheKey() throws {
        _ = try create()
        let (b, before) = (world.device("b"), logins)
        #expect(before > 0)
        #expect(try b.fails(arguments("join", on: b), 6, "unreachable").contains("--relay-key FINGERPRINT"))
        let wrong = "sha256:" + String(repeating: "0", count: 64)
        try b.fails(arguments("join", on: b) + ["--relay-key", wrong], 6, "relay_key_changed")
        try b.fails(arguments("join", on: b) + ["--relay-key", "sha256:00"], 2, "invalid_input")
        #expect(logins == before)
        try b.json(arguments("join", on: b) + ["--relay-key", key.uppercased()])
        #expect(b.files == ["n.md": "hello"])
    }

    @Test func joinAsksAboutAnUnknownKeyBeforeAnyLogin() throws {
        _ = try create()
        let (b, before) = (world.device("b"), logins)
        for answer in ["no", "sha256:" + String(repeating: "0", count: 64)] {
            let terminal = try b.onTerminal(arguments("join", on: b))
            try terminal.answer(Self.question, "")
            try terminal.answer(Self.question, answer)
            #expect(try terminal.finish(status: 1).contains(key))
        }
        #expect(logins == before)
        for (device, answer) in [(b, "yes"), (world.device("c"), try key)] {
            let terminal = try device.onTerminal(arguments("join", on: device))
            try terminal.answer(Self.question, answer)
            try terminal.finish()
            #expect(try device.json("status")["relayKey"].string == key)
            #expect(device.files == ["n.md": "hello"])
        }
    }

    @Test func changedKeyIsRefusedUntilItIsNamed() throws {
        let (a, old) = (try create(), try key)
        try changeKey()
        try a.write("n.md", "edited")
        let message = try a.fails(["sync"], 6, "relay_key_changed")
        for part in [old, try key, "repair --relay-key"] { #expect(message.contains(part)) }
        #expect(try a.json("status")["risks"].items.contains { $0["remedy"].string?.contains("--relay-key") == true })
        try a.fails(["repair"], 6, "relay_key_changed")
        let again = try a.onTerminal(arguments("join", on: a) + ["--replace-state"])
        #expect(try !again.finish(status: 6).contains(Self.question))
        #expect(logins == 0)
        #expect(try a.json("repair", "--relay-key", key)["uploaded"].int == 1)
        try a.sync()
    }

    @Test func pinFollowsTheRelayToAnotherAddressAndANewState() throws {
        let a = try create()
        try a.json(arguments("join", on: a) + ["--replace-state"])
        try a.json("repair", "--relay", "https://localhost:\(world.relay.port)")
        #expect(try a.json("status")["relayKey"].string == key)
    }

    @Test func repairTakesALinkToAnotherRelay() throws {
        let (a, other) = (try create(), try RelayProcess(data: world.scratch["other"], options: ["--tls", "auto"]))
        let file = try world.scratch.write("link", operate("invite", "--link", data: other.data))
        #expect(try a.json("repair", "--link-file", file)["repair"].string == "refilled")
        #expect(try a.json("status")["relayKey"].string == operate("tls", "fingerprint", data: other.data))
    }

    @Test(.needs("openssl", Subprocess.exists("openssl"))) func deviceThatHasSeenAnAuthorityIsNeverAsked() throws {
        let authority = try Authority(in: world.scratch)
        let vouched = try RelayProcess(
            data: world.scratch["vouched"], options: ["--open-signup"] + authority.issue("relay", for: "IP:127.0.0.1"))
        let (a, address) = (world.device("a"), "https://127.0.0.1:\(vouched.port)")
        let unvouched = try a.onTerminal(a.enrolment("init", relay: address) + world.byPassword)
        #expect(try !unvouched.finish(status: 6).contains(Self.question))
        try a.json(a.enrolment("init", relay: address) + world.byPassword + ["--ca-file", authority.file])

        vouched.options = ["--tls", "auto"]
        try vouched.whileStopped {}
        let rejoin = a.enrolment("join", relay: address) + world.byPassword + ["--replace-state"]
        for command in [["sync"], ["repair"], rejoin] {
            #expect(try !a.onTerminal(command).finish(status: 6).contains(Self.question))
        }
        try world.scratch.write("a-home/vault.db", "damaged")
        #expect(try !a.onTerminal(rejoin).finish(status: 6).contains(Self.question))
        try a.json(rejoin + ["--relay-key", operate("tls", "fingerprint", data: vouched.data)])
    }

    @Test(.needs("openssl", Subprocess.exists("openssl"))) func pinGivesWayToAnAuthorityOnlyOnRequest() throws {
        let a = try create()
        let authority = try Authority(in: world.scratch)
        world.relay.options = try authority.issue("relay", for: "IP:127.0.0.1")
        try world.relay.whileStopped {}
        try a.fails(["sync"], 6, "relay_key_changed")
        try a.fails(["repair", "--relay-key", "none"], 6, "unreachable")
        try a.json("repair", "--relay-key", "none", "--ca-file", authority.file)
        #expect(try a.json("status")["relayKey"].string == nil)
    }

    @Test func appSignsUpByALinkAndJoinsByAKeyThatItsUserAccepts() async throws {
        let invitation = try Invitation(link: operate("invite", "--link"))
        try await invitation.check()
        let (first, code) = try await Vault.create(
            relay: invitation.relay, account: "ada", credential: .password(World.password), invite: invitation.code,
            directory: URL(filePath: world.scratch["first"]), keyProvider: InMemoryKeyProvider(namespace: "first"),
            connection: invitation.connection)
        var connection = ConnectionOptions()
        connection.relayKey = try await RelayKey.unknown(at: invitation.relay)
        #expect(try connection.relayKey?.description == key)
        #expect(try await RelayKey.unknown(at: invitation.relay, connection: connection) == nil)
        let second = try await Vault.join(
            relay: invitation.relay, account: "ada", credential: .recoveryCode(code),
            directory: URL(filePath: world.scratch["second"]), keyProvider: InMemoryKeyProvider(namespace: "second"),
            connection: connection)
        try await first.sync()

        try changeKey()
        #expect(await #expect(throws: VaultError.self) { try await second.sync() }?.code == .relayKeyChanged)
        connection.relayKey = try RelayKey(key)
        try await second.repair(connection: connection)
        #expect(try await second.status().relayKey == connection.relayKey)
    }
}
