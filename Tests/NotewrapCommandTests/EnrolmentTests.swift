import Foundation
import NotewrapTestSupport
import Testing

struct EnrolmentTests {
    private func expectNoTrace(of device: Device, sourceLocation: SourceLocation = #_sourceLocation) {
        #expect(!device.world.scratch.exists("\(device.name)-home"), sourceLocation: sourceLocation)
        #expect(device.read(".notewrap") == nil, sourceLocation: sourceLocation)
    }

    @Test func wrongCredentialExitsThreeAndLeavesNothing() throws {
        let world = try World()
        _ = try world.create()
        let other = try World()
        _ = try other.create()
        let b = world.device("b")
        let wrong = try world.scratch.write("wrong", "a different long password")
        #expect(
            try b.fails(b.enrolment("join") + ["--password-file", wrong], 3, "credential_refused").contains("--kdf"))
        try b.fails(b.enrolment("join") + other.byRecoveryCode, 3, "credential_refused")
        let typo = try world.scratch.write("typo", String(world.recoveryCode.dropLast()))
        #expect(
            try b.fails(b.enrolment("join") + ["--recovery-code-file", typo], 3, "credential_refused").contains("typo"))
        expectNoTrace(of: b)
    }

    @Test func refusedInitLeavesNothing() throws {
        let world = try World(relayOptions: [])
        let (a, b) = (world.device("a"), world.device("b"))
        try a.write("mine.md", "mine")
        try a.fails(a.enrolment("init") + world.byPassword, 3, "invite_required")
        expectNoTrace(of: a)

        func invite() throws -> [String] {
            let result = try Subprocess.run([
                Subprocess.product("notewrap-relay"), "invite", "--data", world.relay.data,
            ]).checked()
            return ["--invite", result.text.trimmingCharacters(in: .newlines)]
        }
        let first = try invite()
        try a.json(a.enrolment("init") + world.byPassword + first)
        try b.fails(b.enrolment("init") + world.byPassword + first, 3, "invite_required")
        #expect(
            try b.fails(b.enrolment("init") + world.byPassword + invite(), 2, "account_exists").contains(
                "notewrap join"))
        world.relay.stop()
        try b.fails(b.enrolment("init") + world.byPassword, 6, "unreachable")
        expectNoTrace(of: b)
    }

    @Test func unsafeSetUpIsRefused() throws {
        let world = try World()
        let (a, b) = (try world.create(), world.device("b"))
        try a.fails(a.enrolment("join") + world.byPassword, 2, "occupied")
        try b.fails(
            b.enrolment("init", hasFolder: false) + world.byPassword + ["--folder", a.folder], 2, "invalid_input")
        try b.fails(
            b.enrolment("join", hasFolder: false) + world.byPassword + ["--folder", world.scratch.path], 2,
            "invalid_input")
        try b.fails(b.enrolment("join", relay: "http://relay.invalid") + world.byPassword, 2, "insecure_relay")
        try b.fails(b.enrolment("join", relay: "relay.invalid") + world.byPassword, 2, "invalid_input")
        #expect(try b.fails(b.enrolment("join"), 2, "usage").contains("--password-file"))
        let weak = try world.scratch.write("weak", "password1234")
        #expect(try b.fails(b.enrolment("init") + ["--password-file", weak], 2, "invalid_input").contains("too weak"))

        let foreign = try World().create()
        try b.fails(
            b.enrolment("join", hasFolder: false) + world.byRecoveryCode + ["--folder", foreign.folder], 2,
            "invalid_input")
        expectNoTrace(of: b)
        try a.sync()
        #expect(try a.json("device", "list").items.count == 1)
    }

    @Test func recoveryCodeIsShownEvenIfTheFirstSyncFails() throws {
        let world = try World()
        let a = world.device("a")
        try a.write(".notewrapignore", bytes: [0x2a, 0, 0x0a, 0])
        let result = try a.run(["--json"] + a.enrolment("init") + world.byPassword)
        #expect(result.status == 1 && result.errors.contains("UTF-16"))
        let code = try world.scratch.write("shown", try #require(result.json["recoveryCode"].string))
        try a.json("credential", "test", "--recovery-code-file", code)
    }

    @Test(arguments: ["init", "join"]) func deviceThatNeverReachedItsFolderDoesNotSyncWithoutIt(_ command: String)
        throws
    {
        let world = try World()
        if command == "join" { _ = try world.create(files: ["n.md": "n"]) }
        let b = world.device("b")
        try FileManager.default.createSymbolicLink(atPath: b.folder, withDestinationPath: world.scratch["disk"])
        #expect(try b.fails(b.enrolment(command) + world.byPassword, 1, "failed").contains("is enrolled"))
        #expect(try b.fails(["sync"], 5, "folder_missing").contains("notewrap folder set"))

        try world.scratch.write("disk/m.md", "m")
        try b.json("folder", "set", b.folder)
        try b.sync()
        #expect(try world.join("c", with: world.byPassword).mirrors(b) && b.read("m.md") == "m")
    }

    @Test func secretFilesMeanTheSameHoweverTheyWereSaved() throws {
        let world = try World()
        let a = try world.create()
        for (option, text) in [("--password-file", World.password), ("--recovery-code-file", world.recoveryCode)] {
            let forms = [
                Data(text.utf8), Data("\u{feff}\(text)\r\n".utf8), try #require((text + "\r\n").data(using: .utf16)),
            ]
            for form in forms { try a.json(["credential", "test", option, "-"], input: Array(form)) }
            let bare = try world.scratch.write("bare", try #require(text.data(using: .utf16LittleEndian)))
            #expect(try a.fails(["credential", "test", option, bare], 2, "usage").contains("UTF-16"))
        }
    }

    @Test func pbkdf2PasswordNeedsItsOption() throws {
        let world = try World()
        let chosen = world.byPassword + ["--kdf", "pbkdf2"]
        _ = try world.create(files: ["n.md": "n"], with: chosen)
        let b = world.device("b")
        #expect(try b.fails(b.enrolment("join") + world.byPassword, 3, "credential_refused").contains("--kdf pbkdf2"))
        #expect(try world.join("b", with: chosen).files == ["n.md": "n"])
    }

    @Test func expectedFingerprintExposesAnOldState() throws {
        let world = try World()
        let (a, b) = (try world.create(), world.device("b"))
        let restore = try world.relay.backUp()
        try a.put("new.md", "new")
        try a.sync()
        let expect = ["--expect", try #require(a.json("status")["fingerprint"].string)]
        try restore()
        try b.fails(b.enrolment("join") + world.byRecoveryCode + expect, 4, "relay_forked")
        expectNoTrace(of: b)
        try a.sync()
        try b.json(b.enrolment("join") + world.byRecoveryCode + expect)
    }

    @Test func lostStorageKeyIsNeverReplacedButTheDeviceCanStartAgain() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "1\n2\n3\n"])
        try a.write("n.md", "one\n2\n3\n")
        try a.sync()
        try b.write("n.md", "1\n2\nthree\n")
        try b.shell("find \"$NOTEWRAP_HOME\" -name '*.keys' -delete")
        try b.fails(["sync"], 3, "locked")
        #expect(try b.shell("find \"$NOTEWRAP_HOME\" -name '*.keys'").isEmpty)
        try b.json(b.enrolment("join") + world.byRecoveryCode + ["--replace-state"])
        #expect(b.files == ["n.md": "one\n2\nthree\n"])
    }

    @Test func wrongUsageExitsTwoAndSaysWhat() throws {
        let a = try World().device("a")
        #expect(try a.fails(["snyc"], 2, "usage").contains("Did you mean sync?"))
        #expect(try a.fails(["sync", "--wacth"], 2, "usage").contains("Did you mean --watch?"))
        #expect(try a.fails(["mv", "one"], 2, "usage").contains("mv FROM TO"))
        #expect(try a.fails(["status"], 2, "no_vault").contains("notewrap init"))
        #expect(try a.run("credential", "add", "--help").checked().text.contains("Example:"))
    }

    @Test func replacingTheStateLeavesAFolderInsideItWhereItIs() throws {
        let world = try World()
        let (a, folder) = (world.device("a"), ["--folder", world.scratch["a-home/notes"]])
        try a.json(a.enrolment("init", hasFolder: false) + folder + world.byPassword)
        try world.scratch.write("a-home/notes/unsent.md", "unsent")
        let joined = try a.json(a.enrolment("join", hasFolder: false) + world.byPassword + ["--replace-state"])
        #expect(joined["uploaded"].int == 1 && world.scratch.text("a-home/notes/unsent.md") == "unsent")
    }

    @Test func interruptedFirstSyncStillPrintsTheRecoveryCode() throws {
        let world = try World()
        let a = world.device("a")
        try a.shell("truncate -s 8G sparse")
        let process = try a.start(["--json"] + a.enrolment("init") + world.byPassword)
        try eventually("the first sync is under way") {
            (try? String(contentsOfFile: "/proc/\(process.id)/status", encoding: .utf8))?
                .firstMatch(of: /SigCgt:\s(\w+)/).flatMap { UInt64($0.1, radix: 16) }.map {
                    $0 >> (SIGTERM - 1) & 1 == 1
                } == true
        }
        kill(process.id, SIGTERM)
        let json = try process.wait().json
        #expect(json["error"]["code"].string == "cancelled" && json["recoveryCode"].string != nil)
    }

    @Test func logoutRefusesWhileTheFolderCannotBeRead() throws {
        let a = try World().create(files: ["n.md": "n"])
        try a.write(".notewrapignore", bytes: [0xff, 0xfe, 0x00])
        try a.fails(["logout"], 1, "unsent_changes")
    }

    @Test func localChangeThatTheFolderCannotShowIsIncomplete() throws {
        let a = try World().create()
        try a.shell("ln -s /nowhere taken.md")
        try a.fails(["put", "taken.md"], 1, "incomplete")
        #expect(try a.json("ls").items.count == 1)
    }

    @Test func addressThatTheRelayDoesNotGoByCreatesNothing() throws {
        let world = try World(relayOptions: ["--open-signup", "--public-url", "https://example.org"])
        let a = world.device("a")
        let message = try a.fails(a.enrolment("init") + world.byPassword, 2, "invalid_input")
        #expect(message.contains("https://example.org"))
        #expect(message.contains("Use that address."))
        let accounts = [Subprocess.product("notewrap-relay"), "account", "list", "--json", "--data", world.relay.data]
        #expect(try !world.scratch.exists("a-home") && Subprocess.run(accounts).json.items.isEmpty)
    }
}
