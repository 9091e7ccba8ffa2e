import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// What any release stored opens, whole. Never change what these expect of a release that has been made.
struct StoredDataTests {
    @Test func everyFixtureIsTested() throws {
        let files = try FileManager.default.contentsOfDirectory(atPath: Fixture.folder)
        #expect(Set(files) == Set(Fixture.releases.map { $0 + ".tar.xz" }))
    }

    @Test(arguments: Fixture.releases) func stateDirectoryOpensOffline(release: String) throws {
        let fixture = try Fixture(release)
        let a = fixture.world.device("a")
        fixture.world.relay.stop()
        try a.json("folder", "set", a.folder)
        let status = try a.json("status")
        #expect(["notes", "pending", "conflicts", "epoch", "credentials"].map { status[$0].int } == [408, 1, 1, 2, 5])
        #expect(try a.run("cat", "unsent.md").text == "unsent\n" && a.run("cat", "plan.md").text == "ONE\ntwo\nTHREE\n")
        let texts = try a.json("history", "plan.md").items.map {
            try a.run("cat", "plan.md", "--revision", "\($0["revision"].int ?? 0)").text
        }
        #expect(texts == ["ONE\ntwo\nTHREE\n", "ONE\ntwo\nthree\n", "one\ntwo\nthree\n"])
        try a.json("folder", "set", fixture["again"])
        try fixture.expectSame("again", "a")
    }

    /// Only the stored bases can tell these changes from a folder that is newly attached.
    @Test(arguments: Fixture.releases) func folderGoesOnWhereItWas(release: String) async throws {
        let fixture = try Fixture(release)
        let a = try await fixture.deviceWithItsFolder("a")
        try a.shell("rm many/*-7.md; echo four >> plan.md")
        #expect(try a.json("repair", "--relay", fixture.world.relay.url)["uploaded"].int == 3)
        let new = try fixture.world.join("new", with: fixture.world.byPassword)
        #expect(new.read("plan.md") == "ONE\ntwo\nTHREE\nfour\n" && new.read("many/one-of-many-notes-7.md") == nil)
        try fixture.expectSame("new", "a")
    }

    @Test(arguments: Fixture.releases) func killedSyncGivesBackTheEditThatItDisplaced(release: String) async throws {
        let fixture = try Fixture(release)
        let killed = try await fixture.deviceWithItsFolder("killed")
        try killed.json("repair", "--relay", fixture.world.relay.url)
        #expect(killed.read("swap.md") == "ONE\ntwo\nTHREE\n")
        try fixture.world.scratch.write("synced/swap.md", "ONE\ntwo\nTHREE\n")
        try fixture.expectSame("killed", "synced")
    }

    @Test(.needsSoftwareKey, .needsSoftwareTPM, .needsGnomeKeyring, arguments: Fixture.releases)
    func everyKeyStoreOpens(release: String) throws {
        let (fixture, kernelKeyring) = (try Fixture(release), ScratchKeyring())
        let (key, tpm, keyring) = (try SoftwareKey(), try SoftwareTPM(), try GnomeKeyring())
        try key.restore(fixture.bytes("key.memory"))
        try tpm.restore(fixture.bytes("tpm.memory"))
        try keyring.restore(fixture.bytes("keyring.memory"))
        let stores = [
            "passphrase": ["--passphrase-file", fixture["passphrase"]], "tpm": ["--tpm-tcti", tpm.tcti],
            "passkey": ["--passkey-device", key.path, "--pin-file", key.pinFile], "secret-service": [],
        ]
        for (store, options) in stores {
            var device = fixture.world.device(store)
            device.environment = kernelKeyring.environment.merging(keyring.environment) { $1 }
            try device.json(["folder", "set", fixture[store + "-notes"]] + options)
            try fixture.expectSame(store + "-notes", "synced")
        }
        withExtendedLifetime((key, tpm, keyring, kernelKeyring)) {}
    }

    @Test(arguments: Fixture.releases) func relayServesItsSQLiteFile(release: String) throws {
        let fixture = try Fixture(release)
        try fixture.expectServed(by: fixture.world.relay)
    }

    @Test(.needsPostgres, arguments: Fixture.releases) func relayServesItsPostgresTables(release: String) throws {
        let (fixture, cluster) = (try Fixture(release), try Cluster())
        try cluster.load(fixture.bytes("relay.sql"))
        try withExtendedLifetime(cluster) { try fixture.expectServed(by: RelayProcess(data: cluster.url)) }
    }

    @Test(arguments: Fixture.releases) func relayBackupRestores(release: String) throws {
        let fixture = try Fixture(release)
        try Subprocess.run([
            Subprocess.product("notewrap-relay"), "restore", fixture["relay.backup"], "--data", fixture["restored"],
        ]).checked()
        try fixture.expectServed(by: RelayProcess(data: fixture["restored"]))
    }

    @Test(.needsSoftwareKey, arguments: Fixture.releases) func everyCredentialOpensBothBackups(release: String) throws {
        let (fixture, key) = (try Fixture(release), try SoftwareKey())
        try key.restore(fixture.bytes("key.memory"))
        let credentials = [
            ["--password-file", fixture["password"]],
            ["--password-file", fixture["pbkdf2-password"], "--kdf", "pbkdf2"],
            ["--recovery-code-file", fixture["code"]], ["--recovery-code-file", fixture["hpke-code"]],
            ["--passkey", "--passkey-device", key.path, "--pin-file", key.pinFile],
        ]
        for (number, credential) in credentials.enumerated() {
            for (backup, expected) in ["device.backup": "a", "relay.backup": "synced"] {
                let target = "\(backup)-\(number)"
                try fixture.world.device("none").json(["extract", fixture[backup], fixture[target]] + credential)
                try fixture.expectSame(target, expected)
            }
        }
        key.unplug()
    }

    @Test(arguments: Fixture.releases) func whatAnAppStoredOpens(release: String) async throws {
        let fixture = try Fixture(release)
        let (directory, home) = (URL(filePath: fixture["app"]), URL(filePath: fixture["a-home"]))
        let provider = try FileKeyProvider(directory: directory)
        #expect(
            try await SealedFile(at: directory.appending(path: "sealed"), provider: provider).read()
                == Data("a sealed file".utf8))
        #expect(try await SecretStore(directory: directory, provider: provider).read("token") == Data("a secret".utf8))
        let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
        let revision = fixture.world.scratch.text("app/revision").flatMap(NoteRevision.init(rawValue:))
        #expect(try await vault.note(at: "plan.md").revision == revision)
    }
}
