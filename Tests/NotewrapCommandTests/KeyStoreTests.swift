import Foundation
import NotewrapSQLite
import NotewrapTestSupport
import Testing

@Suite(.serialized) struct KeyStoreTests {
    @Test(
        .needsGnomeKeyring, .needsSoftwareTPM, .needsSoftwareKey,
        arguments: [
            ("secret-service", "loginKeyring"), ("tpm", "hardware"), ("passphrase", "userSecret"),
            ("passkey", "userSecret"), ("file", "none"), ("tpm-pin", "hardware"),
        ])
    func everyStoreServesAVaultFromInitToLogout(store: String, protection: String) throws {
        let setting = try KeyStoreSetting(store)
        let (device, present) = (setting.device, setting.presence(store))
        try setting.create(store)
        let status = try device.json(["status"] + present)
        #expect([status["keyStore"].string, status["keyProtection"].string] == [store, protection])
        #expect(try device.json(["key", "rotate-storage"] + present)["keyId"].int == 2)
        try setting.expectReadable(options: present)
        #expect(try setting.keyIDs() == [2])
        for bytes in try setting.state().values {
            for secret in ["secret plan", "plan.md"] { #expect(Data(bytes).range(of: Data(secret.utf8)) == nil) }
        }
        try device.json(["logout"] + present)
        #expect(!FileManager.default.fileExists(atPath: device.home))
        #expect(try setting.keyring?.items() ?? [] == [])
        #expect(try setting.tpm?.handleCount() ?? 0 == 0)
    }

    @Test(.needsGnomeKeyring) func keyringThatIsLockedEmptiedOrAwayChangesNothing() throws {
        let setting = try KeyStoreSetting("secret-service")
        let keyring = try #require(setting.keyring)
        try setting.create("secret-service")
        try keyring.lock()
        try setting.expectRefusal(saying: "keyring is locked")
        try keyring.stop()
        try setting.expectRefusal(saying: "No Secret Service")
        try keyring.start()
        try setting.expectReadable()
        let restore = try keyring.deleteItems()
        try setting.expectRefusal(saying: "was deleted")
        #expect(try keyring.items() == [])
        try restore()
        try setting.device.sync()
    }

    @Test(.needsSoftwareTPM) func anotherTPMOrNoneChangesNothing() throws {
        let setting = try KeyStoreSetting("tpm")
        let tpm = try #require(setting.tpm)
        try setting.create("tpm")
        try setting.expectRefusal(
            saying: "No TPM", options: ["--tpm-tcti", "swtpm:path=" + setting.world.scratch["x"]])
        try tpm.start(chip: "second")
        try setting.expectRefusal(saying: "another TPM")
        try tpm.start()
        try setting.device.sync()
    }

    @Test(.needsGnomeKeyring, .needsSoftwareTPM, arguments: ["secret-service", "tpm"])
    func replacedStateRecoversAndKeepsUnsyncedEdits(store: String) throws {
        let setting = try KeyStoreSetting(store)
        let device = setting.device
        try setting.create(store)
        let oldFiles = try setting.state().keys.filter { $0.hasSuffix(".keys") }
        try setting.keyring?.deleteItems()
        try setting.tpm?.start(chip: "second")
        try device.shell("echo unsynced >> plan.md; echo new > new.md")
        #expect(try device.fails(["sync"], 3, "locked").contains("join --replace-state"))

        try device.json(setting.enrolment("join", store) + ["--replace-state"])
        #expect(try !setting.state().keys.contains(where: oldFiles.contains))
        try device.sync()
        let other = try setting.world.join("b", with: setting.world.byPassword)
        #expect(other.files == ["plan.md": "a secret plan\nunsynced\n", "new.md": "new\n"])
    }

    @Test(.needsGnomeKeyring, .needsSoftwareTPM) func autoFallsBackOnlyWhenAKeyIsCreated() throws {
        let setting = try KeyStoreSetting("secret-service", "tpm")
        let first = try setting.device.run(setting.enrolment("init", "auto")).checked()
        #expect(first.errors.contains("Key store: secret-service"))
        try setting.keyring?.lock()
        try setting.expectRefusal(saying: "keyring is locked")
        try setting.device.json(setting.enrolment("join", "auto") + ["--replace-state"])
        try setting.keyring?.start()
        #expect(try setting.device.json("status")["keyStore"].string == "tpm")
    }

    @Test func storeThatCannotWorkLeavesNothingBehind() throws {
        let setting = try KeyStoreSetting()
        let device = setting.device
        #expect(try device.fails(setting.enrolment("init", "auto"), 2, "usage").contains("--key-store file"))
        try device.fails(setting.enrolment("init", "drawer"), 2, "usage")
        try device.fails(setting.enrolment("init", "tpm"), 3, "locked")
        try device.fails(setting.enrolment("init", "secret-service"), 3, "locked")
        let unattended = device.enrolment("init", keyStore: "passphrase") + setting.world.byPassword
        #expect(try device.fails(unattended, 2, "usage").contains("--passphrase-file"))
        try device.fails(
            unattended + ["--passphrase-file", setting.world.scratch.write("weak", "short")], 2, "invalid_input")
        #expect(!FileManager.default.fileExists(atPath: device.home))
        try device.json(setting.enrolment("init", "auto") + setting.presence("passphrase"))
        try setting.expectRefusal(saying: "--passphrase-file")
        try setting.expectRefusal(
            saying: "passphrase is wrong", options: ["--passphrase-file", setting.world.passwordFile])
    }

    @Test(.needsKernelKeyring, .needsSoftwareKey, .needsSoftwareTPM, arguments: ["passphrase", "passkey", "tpm-pin"])
    func unlockLastsUntilLock(store: String) throws {
        let setting = try KeyStoreSetting(store)
        let device = setting.device
        try setting.create(store)
        try device.fails(["unlock"], 3, "locked")
        for time in ["", "15", "-1m", "0s", "400d", "99999999999999999999d"] {
            #expect(try device.run(["unlock", "--for", time] + setting.presence(store)).status == 2)
        }
        let unlocked = try device.json(["unlock", "--for", "1h"] + setting.presence(store))
        #expect(unlocked["locked"].bool == false && unlocked["until"].string?.hasSuffix("Z") == true)
        try device.json("key", "rotate-storage")
        try setting.expectReadable()
        #expect(try device.json("lock")["locked"].bool == true)
        try setting.expectRefusal(saying: "notewrap unlock")
    }

    @Test(.needsKernelKeyring, .needsSoftwareTPM, arguments: ["passphrase", "tpm-pin"], [false, true])
    func watchWaitsWhileLockedAndThenCatchesUp(store: String, wasGivenTheSecret: Bool) throws {
        let setting = try KeyStoreSetting(store)
        let (device, present) = (setting.device, setting.presence(store))
        try setting.create(store)
        let other = try setting.world.join("b", with: setting.world.byPassword)
        if !wasGivenTheSecret { try device.json(["unlock"] + present) }
        let watch = try device.start(["sync", "--watch"] + (wasGivenTheSecret ? present : []))
        try eventually("the watch has started") { watch.errors.contains("Watching") }

        try device.json("lock")
        try eventually("the watch waits") { watch.errors.contains("is locked") }
        try device.write("mine.md", "1\n")
        try other.put("theirs.md", "2\n")
        for _ in 0..<3 { try other.sync() }
        #expect(watch.isRunning && device.read("theirs.md") == nil && other.read("mine.md") == nil)

        try device.json(["unlock"] + present)
        try eventually("both edits arrive") {
            try other.sync()
            return device.read("theirs.md") != nil && other.read("mine.md") != nil
        }
        try device.json("lock")
        try eventually("the watch waits again") { watch.errors.ranges(of: "is locked").count == 2 }
        #expect(watch.stop() == 0)
    }

    @Test func commandCannotDumpCore() throws {
        let setting = try KeyStoreSetting()
        try setting.create("file")
        try setting.device.fails(["lock"], 2, "invalid_input")
        let command = setting.device.commandLine(["sync", "--watch"])
        let watch = try Subprocess(["sh", "-c", #"ulimit -c "$(ulimit -Hc)"; exec "$@""#, "sh"] + command)
        try eventually("the watch has started") { watch.errors.contains("Watching") }
        let limits = try Subprocess.run(["cat", "/proc/\(watch.id)/limits"]).text
        #expect(limits.contains(/Max core file size +0 +0 +bytes/))
    }

    @Test(arguments: [
        "DELETE FROM binding", "DELETE FROM binding; DELETE FROM records", "UPDATE binding SET key_id = 0",
        "UPDATE binding SET provider = 'none'", "UPDATE binding SET key_check = x''", "UPDATE records SET key_id = 0",
    ])
    func databaseThatShedsItsKeyIsRefused(edit: String) throws {
        let setting = try KeyStoreSetting()
        try setting.create("file")
        try setting.database().execute(edit)
        let before = try setting.state()
        #expect(try setting.device.fails(["sync"], 1, "state_damaged").contains("downgrade"))
        #expect(try setting.device.run(setting.enrolment("join", "file")).status != 0)
        #expect(try setting.state() == before)
    }
}
