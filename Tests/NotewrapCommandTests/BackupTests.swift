import Foundation
import NotewrapTestSupport
import Testing

/// `backup` and `extract`, with the real programs.
struct BackupTests {
    let world: World

    init() throws { world = try World() }

    @Test func notesComeBackAsTheyAreNowWithNoRelayAndNoState() throws {
        let a = try world.create(files: ["kept.md": "kept", "edited.md": "old", "gone.md": "x", "d/moved.md": "moved"])
        try a.write("big.bin", bytes: noise(1_200_000, seed: 1))
        try a.sync()
        world.relay.stop()
        try a.put("put.md", "the heron is unsent")
        try a.shell(
            """
            echo new > edited.md; rm gone.md; mv d e; mkdir hollow; : > empty; echo x > $'caf\\xe9'
            echo run > tool; chmod +x tool; touch -d @1000000000 tool
            """)
        let made = try a.json("backup", world.scratch["notes.backup"])
        #expect(made["notes"].int == 8 && made["unsent"].int == 7)
        let bytes = Data(try #require(world.scratch.bytes("notes.backup")))
        #expect(made["size"].int == bytes.count)
        for secret in ["heron", "edited.md", "hollow", a.folder] { #expect(bytes.range(of: Data(secret.utf8)) == nil) }
        try FileManager.default.removeItem(atPath: a.home)

        for (name, credential) in [("p", world.byPassword), ("r", try world.byRecoveryCode)] {
            let out = world.device(name)
            #expect(try out.json(out.extraction(world.scratch["notes.backup"], with: credential))["notes"].int == 8)
            #expect(try out.mirrors(a))
            #expect(
                try out.shell("test -x tool; test ! -x empty; stat -c %Y tool; stat -c %a .") == "1000000000\n700\n")
            #expect(!FileManager.default.fileExists(atPath: out.home))
        }
    }

    @Test func backupLeavesUnsentChangesToBeSent() throws {
        let (a, b) = try world.pair(["note.md": "one"])
        try a.write("note.md", "two")
        _ = try a.backUp()
        #expect(try a.sync()["uploaded"].int == 1)
        try a.json("verify")
        try b.sync()
        #expect(b.files == ["note.md": "two"])
    }

    @Test func eachBackupOpensWithTheCredentialsOfItsDay() throws {
        let (a, b) = try world.pair(["old.md": "first key"])
        let new = ["--password-file", try world.scratch.write("new", "seven violet tractors hum")]
        try a.json(["password", "change", "--new-password-file", new[1]] + world.byRecoveryCode)
        try a.json(["device", "revoke", a.json("device", "list").id(where: "name", is: "b")] + new)
        try a.put("new.md", "third key")
        try a.sync()
        let (out, file) = (world.device("out"), try a.backUp())
        #expect(try out.fails(out.extraction(file, with: world.byPassword), 3, "credential_refused").contains("--kdf"))
        #expect(!world.scratch.exists("out"))
        // The recovery code was absent at the last rotation.
        try out.json(out.extraction(file))
        #expect(out.files == ["old.md": "first key", "new.md": "third key"])

        try b.write("stranded.md", "never sent")
        try b.fails(["sync"], 3, "revoked")
        let rescued = world.device("rescued")
        try rescued.json(rescued.extraction(b.backUp("b.backup")))
        #expect(rescued.files == ["old.md": "first key", "stranded.md": "never sent"])
    }

    @Test(.needsSoftwareKey) func passkeyOpensBothKindsOfBackup() throws {
        let (a, key) = (try world.create(files: ["note.md": "text"]), try SoftwareKey())
        try a.json(
            ["credential", "add", "passkey", "--new-passkey-device", key.path, "--new-pin-file", key.pinFile]
                + world.byRecoveryCode)
        for (name, file) in [("x", try a.backUp()), ("y", try world.relayBackup())] {
            let out = world.device(name)
            try out.json(out.extraction(file, with: ["--passkey-device", key.path, "--pin-file", key.pinFile]))
            #expect(out.files == ["note.md": "text"])
        }
    }

    @Test func relaysBackupGivesTheAccountThatIsNamed() throws {
        let a = try world.create(files: ["ada.md": "one"])
        try a.put("ada.md", "two")
        try a.sync()
        let (only, out, other) = (world.device("only"), world.device("out"), world.device("other"))
        try only.json(only.extraction(world.relayBackup("first")))
        #expect(only.files == ["ada.md": "two"])

        try other.write("bob.md", "his")
        try other.json(other.enrolment("init").map { $0 == "ada" ? "bob" : $0 } + world.byPassword)
        let arguments = try out.extraction(world.relayBackup("second"), with: world.byPassword)
        let message = try out.fails(arguments, 2, "account_required")
        #expect(message.contains("ada, bob") && message.contains("--account"))
        try out.fails(arguments + ["--account", "eve"], 2, "not_found")
        #expect(try out.json(arguments + ["--account", "Bob"])["account"].string == "bob")
        #expect(out.files == ["bob.md": "his"])
    }

    @Test func extractionReplacesNothingAndFollowsNoSymlink() throws {
        let a = try world.create(files: ["mine.md": "new", "link.md": "x", "d/inside.md": "x", "free.md": "free"])
        let out = world.device("out")
        try out.shell("mkdir ../elsewhere; ln -s ../elsewhere d; ln -s ../elsewhere/x link.md; echo old > mine.md")
        let message = try out.fails(out.extraction(a.backUp()), 1, "incomplete")
        for path in ["mine.md", "link.md", "d/inside.md"] { #expect(message.contains("not written: \(path)")) }
        #expect(out.files == ["mine.md": "old\n", "free.md": "free"])
        #expect(try out.shell("ls -A ../elsewhere").isEmpty)
    }

    @Test func backupReplacesOnlyAnEarlierOneAndOnlyWhole() throws {
        let a = try world.create(files: ["note.md": "one"])
        try a.fails(["backup", world.passwordFile], 2, "invalid_input")
        #expect(world.scratch.text("password") == World.password + "\n")
        let out = world.device("out")
        try out.fails(out.extraction(world.passwordFile), 2, "invalid_input")

        let file = try a.backUp()
        let before = world.scratch.bytes("notes.backup")
        try a.write("big.bin", bytes: noise(300_000, seed: 2))
        try a.sync()
        // With its parity, the backup is larger than this.
        let result = try Subprocess.run(["prlimit", "--fsize=500000"] + a.commandLine(["backup", file]))
        #expect(result.status == 1 && result.errors.contains("notes.backup"), "\(result.errors)")
        #expect(world.scratch.bytes("notes.backup") == before)
        #expect(try FileManager.default.contentsOfDirectory(atPath: world.scratch.path).allSatisfy { $0.first != "." })
        try out.json(out.extraction(a.backUp()))
        #expect(try out.mirrors(a))
    }

    @Test func missingFolderStillGivesABackupButIsAFailure() throws {
        let a = try world.create(files: ["note.md": "one"])
        try FileManager.default.removeItem(atPath: a.folder)
        #expect(try a.fails(["backup", world.scratch["file"]], 1, "incomplete").contains("is missing"))
        let out = world.device("out")
        try out.json(out.extraction(world.scratch["file"]))
        #expect(out.files == ["note.md": "one"])
    }

    @Test func backupThatIsCutShortNamesWhatItLost() throws {
        let a = try world.create()
        for number in 1...4 { try a.write("\(number).bin", bytes: noise(500_000, seed: UInt64(number))) }
        _ = try a.backUp()
        let cut = try world.scratch.write("cut", #require(world.scratch.bytes("notes.backup")).prefix(1_200_000))
        let out = world.device("out")
        let result = try out.run(["--json"] + out.extraction(cut))
        #expect(try result.status == 1 && result.json["error"]["code"].string == "backup_damaged")
        let lost = try result.json["lost"].items.compactMap { $0["path"].string }
        #expect(lost.count == 2 && lost.allSatisfy { result.errors.contains("lost: \($0)\n") })
        #expect(
            world.scratch.files(in: "out")
                == world.scratch.files(in: "a").filter { $0.key != ".notewrap" && !lost.contains($0.key) })
    }

    @Test(.needs("GNU time", FileManager.default.isExecutableFile(atPath: "/usr/bin/time")))
    func largeAttachmentIsNeverWholeInMemory() throws {
        let a = try world.create()
        try a.shell("head -c 100000000 /dev/urandom > film")
        try a.sync()
        func peakKiB(_ device: Device, _ arguments: [String]) throws -> Int {
            let timed = ["/usr/bin/time", "-f", "%M", "-o", world.scratch["peak"]] + device.commandLine(arguments)
            try Subprocess.run(timed).checked()
            return try #require(world.scratch.text("peak").flatMap { Int($0.dropLast()) })
        }
        #expect(try peakKiB(a, ["backup", world.scratch["file"]]) < 90_000)
        for (name, file) in [("x", world.scratch["file"]), ("y", try world.relayBackup())] {
            let out = world.device(name)
            #expect(try peakKiB(out, out.extraction(file)) < 90_000)
            #expect(try out.mirrors(a))
        }
    }

    @Test(.needsPythonReader) func pythonReaderOpensWhatTheCommandsWrite() throws {
        let prose = String(repeating: "It compresses well.\n", count: 3000)
        let a = try world.create(files: ["prose.md": prose, "d/é.md": "accent"])
        try a.json(["key", "rotate"] + world.byPassword)
        try a.write("big.bin", bytes: noise(1_200_000, seed: 3))
        // So many that their list spills into a blob.
        try a.shell("mkdir many hollow; for n in $(seq 400); do echo $n > many/$n.md; done")
        try a.sync()
        try a.put("inline.md", "travels in its entry")
        try a.sync()
        let fromRelay = world.device("from-relay")
        try Vectors.python("read_backup.py", [world.relayBackup(), fromRelay.folder] + world.byRecoveryCode).checked()
        #expect(try fromRelay.mirrors(a))

        try a.write("unsent.md", "only here")
        let fromDevice = world.device("from-device")
        try Vectors.python("read_backup.py", [a.backUp(), fromDevice.folder] + world.byPassword).checked()
        #expect(try fromDevice.mirrors(a))
    }
}
