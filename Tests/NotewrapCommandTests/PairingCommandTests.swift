import Foundation
import NotewrapTestSupport
import Testing

/// `device add`, `join` with its link, and `device rename`.
struct PairingCommandTests {
    private let world: World
    private let a: Device
    private let b: Device

    init() throws {
        world = try World()
        a = try world.create(files: ["n.md": "n\n"])
        b = world.device("b")
    }

    private var linkFile: String { world.scratch["link"] }

    private func joining(_ device: Device, named name: String? = nil) -> [String] {
        [
            "join", "--link-file", linkFile, "--key-store", "file", "--folder", device.folder, "--device-name",
            name ?? device.name,
        ]
    }

    /// Starts `device add --yes`, and waits for its link.
    private func offer(_ options: [String] = [], from device: Device? = nil, by credential: [String]? = nil) throws
        -> Subprocess
    {
        let process = try (device ?? a).start(
            ["device", "add", "--yes", "--json", "--link-file", linkFile] + options
                + (credential ?? world.byRecoveryCode))
        try eventually("the link is written") { process.errors.contains("Waiting") || !process.isRunning }
        return process
    }

    private func offerOnTerminal() throws -> PseudoTerminal {
        let terminal = try a.onTerminal(["device", "add", "--link-file", linkFile] + world.byRecoveryCode)
        try terminal.expect("Waiting")
        return terminal
    }

    private func names() throws -> [String] {
        try a.sync()
        return try a.json("device", "list").items.compactMap { $0["name"].string }
    }

    /// The terminal's blocks as a picture, light on dark, with eight pixels to a module.
    private func picture(of screen: String) -> String {
        let lines = screen.replacing(/\u{1b}\[[\d;]*m/, with: "").split(separator: "\n").filter { $0.hasPrefix("█") }
        let rows = lines.flatMap { line in ["█▀", "█▄"].map { light in line.map { light.contains($0) ? "0" : "1" } } }
        let pixels = rows.map { $0.map { String(repeating: $0, count: 8) }.joined() + "\n" }
        return "P1\n\(rows[0].count * 8) \(rows.count * 8)\n" + pixels.map { String(repeating: $0, count: 8) }.joined()
    }

    @Test(.needs("zbarimg", Subprocess.exists("zbarimg")), arguments: [[], ["--web-client", "https://notes.invalid"]])
    func codeThatIsScannedOffTheTerminalJoins(options: [String]) throws {
        let old = try a.onTerminal(["device", "add"] + options + world.byRecoveryCode, environment: ["NO_COLOR": ""])
        try old.expect("Waiting")
        let image = try world.scratch.write("code.pbm", picture(of: old.screen))
        let scanned = try Subprocess.run(["zbarimg", "--quiet", "--raw", "--nodbus", image]).checked().text
        #expect(scanned.hasPrefix(options.isEmpty ? "notewrap:pair:" : "https://notes.invalid/#notewrap:pair:"))
        #expect(old.screen.contains(scanned))
        #expect(old.screen.contains("This vault has a password"))

        let new = try b.onTerminal(["join", "--key-store", "file", "--device-name", "b", "--folder", b.folder])
        try new.answer("relay.example.org: ", scanned.prefix(70) + "\n" + scanned.dropFirst(70).dropLast())
        let shown = try new.expect("say yes there")
        let id = try #require(shown.firstMatch(of: /ID is (\w{12})/)).1
        let code = try #require(shown.firstMatch(of: /code is ([\w-]{19})/)).1
        try old.answer("show the code \(code), and may it read and change every note? [y/N] ", "y")
        #expect(try old.finish().contains("Added the device 'b' (\(id))."))
        #expect(try !new.finish().lowercased().contains("password"))
        #expect(b.read("n.md") == "n\n")
    }

    @Test func linkFileIsPrivateAndOnceUsedLeavesNothingBehind() throws {
        let old = try offer()
        #expect(try FileManager.default.attributesOfItem(atPath: linkFile)[.posixPermissions] as? Int == 0o600)
        let link = try #require(world.scratch.text("link"))
        try b.json(joining(b))
        let result = try old.wait().checked()
        #expect(!world.scratch.exists("link"))
        try world.scratch.write("link", link)
        #expect(try result.json["name"].string == "b")
        #expect(!result.errors.contains("notewrap:pair:"))
        let c = world.device("c")
        #expect(try c.fails(joining(c), 3, "pairing_failed").contains("has been used"))
        #expect(!world.scratch.exists("c-home") && !world.scratch.exists("c"))
        #expect(try names() == ["a", "b"])
    }

    @Test func mistakesAreNamedAndDoNotSpendTheLink() throws {
        try a.fails(["device", "add"] + world.byRecoveryCode, 2, "usage")
        let old = try offer()
        let link = try #require(world.scratch.text("link"))
        let options = ["--key-store", "file", "--link-file"]
        try b.fails(["join"] + options + [world.scratch.write("cut", String(link.dropLast(9)))], 2, "invalid_input")
        try b.fails(["init"] + options + [linkFile], 2, "usage")
        try b.fails(["join", "--relay", link], 2, "usage")
        for extra in [world.byPassword, ["--read-only"], ["--account", "eve"]] {
            try b.fails(joining(b) + extra, 2, "usage")
        }
        #expect(!world.scratch.exists("b-home"))
        try b.json(joining(b))
        try old.wait().checked()
    }

    @Test(arguments: ["\n", "\u{3}"]) func enterOrCtrlCAtTheQuestionAddsNobodyAndTheNameStaysText(keys: String) throws {
        let old = try offerOnTerminal()
        old.type("y\n")
        let new = try b.start(joining(b, named: "\u{1b}[2J\n  ID:   0"))
        try old.expect("[y/N] ")
        #expect(old.screen.contains("Name: \\x1b[2J\\n  ID:   0\n"))
        old.type(keys)
        try old.finish(status: 1)
        #expect(try new.wait().status == 3)
        #expect(!world.scratch.exists("b-home"))
        #expect(try names() == ["a"])
    }

    @Test(arguments: [SIGINT, SIGHUP]) func interruptedJoinLeavesNoState(signal: Int32) throws {
        let old = try offerOnTerminal()
        let new = try b.start(joining(b))
        try old.expect("[y/N] ")
        #expect(new.stop(signal) == 1)
        #expect(!world.scratch.exists("b-home"))
    }

    @Test func hangUpPutsAReplacedStateBack() throws {
        let joined = try world.join("b")
        let old = try offerOnTerminal()
        let new = try joined.start(joining(joined) + ["--replace-state"])
        try old.expect("[y/N] ")
        #expect(new.errors.contains("b-home.old-"))
        #expect(new.stop(SIGHUP) == 1)
        try joined.sync()
    }

    @Test func hangUpWithdrawsTheLink() throws {
        let old = try offer()
        let link = try #require(world.scratch.text("link"))
        #expect(old.stop(SIGHUP) == 1)
        #expect(!world.scratch.exists("link"))
        try world.scratch.write("link", link)
        #expect(try b.fails(joining(b), 3, "pairing_failed").contains("has been used"))
    }

    @Test func hangUpStaysIgnoredUnderNohup() throws {
        let adding = try ["device", "add", "--yes", "--link-file", linkFile] + world.byRecoveryCode
        let old = try Subprocess(["nohup"] + a.commandLine(adding), input: [], environment: a.environment)
        try eventually("the link is written") { old.errors.contains("Waiting") }
        old.send(SIGHUP)
        try b.json(joining(b))
        try old.wait().checked()
    }

    @Test func linkFileInAnyVaultsFolderIsRefused() throws {
        let other = world.device("other")
        try other.json(
            "init", "--shared", "--relay", world.relay.url, "--account", "family", "--key-store", "file", "--folder",
            other.folder)
        try a.write("d/n.md", "n")
        try FileManager.default.createSymbolicLink(atPath: world.scratch["way"], withDestinationPath: a.folder + "/d")
        for path in [a.folder + "/link", world.scratch["way"] + "/link", other.folder + "/link"] {
            let message = try a.fails(
                ["device", "add", "--yes", "--link-file", path] + world.byRecoveryCode, 2, "usage")
            #expect(message.contains("would be synced"))
        }
    }

    @Test func ownPipeGetsTheLinkAndStays() throws {
        try #require(mkfifo(linkFile, 0o600) == 0)
        let old = try a.start(["device", "add", "--yes", "--link-file", linkFile] + world.byRecoveryCode)
        try b.json(joining(b))
        try old.wait().checked()
        #expect(world.scratch.exists("link"))
    }

    /// Only root can make a file for another user, and to all others `/dev/null` is such a file.
    @Test func specialFileOfAnotherUserIsRefused() throws {
        if geteuid() == 0 {
            try #require(mkfifo(linkFile, 0o666) == 0)
            try #require(chown(linkFile, 65_534, 65_534) == 0)
        }
        let adding = ["device", "add", "--yes", "--link-file", geteuid() == 0 ? linkFile : "/dev/null"]
        #expect(try a.fails(adding + world.byRecoveryCode, 2, "usage").contains("is not yours"))
    }

    @Test func standardOutputGetsTheLink() throws {
        let old = try a.start(["device", "add", "--yes", "--link-file", "/dev/stdout"] + world.byRecoveryCode)
        try eventually("the link is written") { old.errors.contains("Waiting") }
        #expect(old.output.hasPrefix("notewrap:pair:"))
    }

    @Test func commandThatEndsLeavesALaterOnesLinkFile() throws {
        let first = try offer()
        let second = try offer()
        #expect(try first.wait().status == 3)
        try b.json(joining(b))
        try second.wait().checked()
    }

    @Test func linkInTheArgumentsIsNotRepeated() throws {
        let old = try offer()
        let link = try #require(world.scratch.text("link")).trimmingCharacters(in: .newlines)
        let web = "https://notes.invalid/#" + link
        for words in [["--link-file", link], ["--link-file", web], [link], ["--link=" + link]] {
            let result = try b.run(["join"] + words)
            #expect(result.errors.contains("A link is a secret"))
            #expect(!result.errors.contains(String(link.suffix(20))))
        }
        old.stop()
    }

    @Test func removedPasswordIsStillWarnedOf() throws {
        #expect(try !offer().errors.contains("once had a password"))
        try a.json(["credential", "remove", "password"] + world.byRecoveryCode)
        let warnings = try offer().errors
        #expect(warnings.contains("once had a password"))
        #expect(!warnings.contains("has a password"))
    }

    @Test func nameCannotImitateAStatusAndTheDeviceIsShownBeforeTheCredentialIsAskedFor() throws {
        _ = try world.join("b")
        try a.sync()
        let name = "phone (logged out)"
        let id = try #require(a.json(["device", "rename", "b", name] + world.byRecoveryCode)["id"].string)
        let list = try a.run("device", "list").text
        #expect(list.contains("  this device  a\n"))
        #expect(list.contains("  -            \(name)"))
        for words in [["revoke", name], ["rename", name, "c"]] {
            let terminal = try a.onTerminal(["device"] + words)
            try terminal.expect("Password or recovery code")
            #expect(terminal.screen.contains("ID:   \(id)"))
        }
    }

    @Test func mistypedPasswordIsAskedForAgain() throws {
        let terminal = try a.onTerminal(["device", "rename", "a", "desk"])
        try terminal.answer("Password or recovery code", "not the password")
        try terminal.answer("Password or recovery code", World.password)
        try terminal.finish()
        #expect(try a.run("device", "list").text.contains("desk"))
    }

    @Test func newerLinkEndsThatOfAKilledCommand() throws {
        let old = try offerOnTerminal()
        let new = try b.start(joining(b))
        try old.expect("[y/N] ")
        old.process.stop(SIGKILL)
        #expect(try names() == ["a"])
        let again = try offer()
        #expect(try new.wait().status == 3)
        try b.json(joining(b))
        try again.wait().checked()
        #expect(try names() == ["a", "b"])
    }

    @Test(arguments: [true, false]) func killOnEitherSideLeavesTheOldKeyringOrTheNew(killsOld: Bool) throws {
        var known = ["a"]
        for (number, pause) in [0, 5, 20, 60, 200, 1200].enumerated() {
            let device = world.device("d\(number)")
            let old = try offerOnTerminal()
            let new = try device.start(joining(device))
            try old.answer("[y/N] ", "y")
            usleep(UInt32(pause * 1000))
            (killsOld ? old.process : new).stop(SIGKILL)
            if !killsOld { try old.finish() }
            // This ends the wait of a device that was not added.
            let next = try offer()
            let hasJoined = try new.wait().status == 0
            let listed = try names()
            #expect([known, known + [device.name]].contains(listed))
            if killsOld { #expect(hasJoined == listed.contains(device.name)) }
            if !hasJoined, try device.run("status").status == 2 {
                try device.json(joining(device, named: "again"))
                try next.wait().checked()
            }
            next.stop()
            known = try names()
        }
        try a.json("verify")
    }

    @Test func readOnlyDeviceKeepsAndReportsItsEdit() throws {
        let old = try offer(["--read-only"])
        #expect(try b.run(joining(b)).checked().errors.contains("read-only"))
        #expect(try old.wait().json["readOnly"].bool == true)
        try b.write("n.md", "mine\n")
        #expect(try b.sync()["warnings"].items.first?.string?.contains("n.md stay here") == true)
        try a.sync()
        #expect(a.read("n.md") == "n\n")
        #expect(b.read("n.md") == "mine\n")
    }

    @Test func sharedVaultHasNoPasswordAndItsOwnerStopsTheSharing() throws {
        let owner = world.device("owner")
        let made = try owner.json(
            "init", "--shared", "--relay", world.relay.url, "--account", "family", "--key-store", "file")
        let code = ["--recovery-code-file", try world.scratch.write("owner-code", #require(made["ownerCode"].string))]
        #expect(
            try owner.json("credential", "list").items.map { $0["kind"].string } == ["recovery-code", "recovery-code"])
        let old = try offer(from: owner, by: code)
        try b.json(joining(b))
        #expect(try !old.wait().checked().errors.contains("password"))
        #expect(try b.json("status")["safe"].bool == true)
        try b.fails(["device", "revoke", "b"], 2, "usage")
        try owner.json(["device", "revoke", "b"] + code)
        try b.fails(["sync"], 3, "revoked")
    }

    @Test func linkCarriesTheRelaysOwnKey() throws {
        let secure = try World(relayOptions: ["--tls", "auto"])
        let invitation = try #require(secure.relay.process?.errors.firstMatch(of: /notewrap:invite:\w+/)).0
        let owner = secure.device("owner")
        let made = try owner.json(
            ["init", "--account", "ada", "--key-store", "file", "--link-file", "-"] + secure.byPassword,
            input: Array(invitation.utf8))
        let old = try offer(from: owner, by: secure.byPassword)
        try b.json(joining(b))
        try old.wait().checked()
        let key = try #require(made["relayKey"].string)
        #expect(try b.json("status")["relayKey"].string == key)
    }

    @Test func linkIsShownWithoutLibqrencode() throws {
        var bare = a
        try world.scratch.write("hidden/libqrencode.so.4", "not a library")
        bare.environment = ["LD_LIBRARY_PATH": world.scratch["hidden"]]
        let old = try bare.start(["device", "add", "--yes"] + world.byRecoveryCode)
        try eventually("the link is shown") { old.errors.contains("Waiting") }
        #expect(old.output.hasPrefix("notewrap:pair:"))
        #expect(old.errors.contains("needs libqrencode"))
    }

    @Test func membersAreNamedByNameOrByTheStartOfTheirID() throws {
        let joined = try world.join("b")
        try joined.put("b.md", "b")
        try joined.sync()
        let id = try #require(a.json(["device", "rename", "b", "old phone"] + world.byRecoveryCode)["id"].string)
        #expect(try names() == ["a", "old phone"])
        #expect(try a.json("history", "--device", "old phone").items.count == 1)
        try a.fails(["device", "rename", "a", ""] + world.byRecoveryCode, 2, "invalid_input")
        #expect(try a.json(["device", "revoke", String(id.prefix(5))] + world.byRecoveryCode)["id"].string == id)
        try a.json(["credential", "remove", "password"] + world.byRecoveryCode)
        #expect(try a.json("credential", "list").items.count == 1)
    }
}
