import Foundation
import NotewrapTestSupport
import Testing

struct PasskeyStoryTests {
    /// Enrols a passkey and puts it away, changes the password, revokes a stolen laptop, and loses every device.
    private func story(in world: World, enrol: (Device) throws -> Void, recover: (Device) throws -> Void) throws {
        let (desktop, laptop) = try world.pair(["old.md": "from the start"])
        try enrol(desktop)
        let new = try world.scratch.write("new", "seven violet tractors hum")
        try desktop.json(["password", "change", "--new-password-file", new] + world.byPassword)
        try laptop.put("laptop.md", "from the laptop")
        try laptop.sync()
        try desktop.json(
            "device", "revoke", desktop.json("device", "list").id(where: "name", is: "b"), "--password-file", new)
        try desktop.put("last.md", "under the third key")
        try desktop.sync()
        for device in [desktop, laptop] { try device.shell("rm -r \"$NOTEWRAP_HOME\" \"$PWD\"") }

        let replacement = world.device("c")
        try recover(replacement)
        #expect(
            replacement.files == [
                "old.md": "from the start", "laptop.md": "from the laptop", "last.md": "under the third key",
            ])
        let passkey = try replacement.json("credential", "list").id(where: "kind", is: "passkey")
        #expect(
            try replacement.run("credential", "export", passkey).text.hasPrefix(
                #"{"version":1,"profile":{"version":1,"relyingPartyId":"#))
    }

    private func options(_ key: SoftwareKey) -> [String] {
        ["--passkey", "--passkey-device", key.path, "--pin-file", key.pinFile]
    }

    /// Runs a command, and completes in Chromium the ceremony whose address it prints.
    private func run(_ arguments: [String], on device: Device, in browser: Chromium) throws {
        var device = device
        chmod(try device.world.scratch.write("bin/xdg-open", "#!/bin/sh\n"), 0o755)
        device.environment["PATH"] =
            device.world.scratch["bin"] + ":" + (ProcessInfo.processInfo.environment["PATH"] ?? "")
        let process = try device.start(arguments)
        var address: Substring?
        try eventually("the address is printed") {
            address = process.errors.firstMatch(of: /(http:\/\/localhost\S+)\n/)?.1
            return address != nil || !process.isRunning
        }
        #expect(try browser.completeCeremony(at: String(try #require(address, "\(process.errors)"))) == "done")
        try process.wait().checked()
    }

    @Test(.needsSoftwareKey) func securityKeyInADrawerBringsEverythingBack() throws {
        let (world, key) = (try World(), try SoftwareKey())
        try story(in: world) { device in
            try device.json(
                ["credential", "add", "passkey", "--new-passkey-device", key.path, "--new-pin-file", key.pinFile]
                    + world.byPassword)
            key.unplug()
        } recover: { device in
            try key.plugIn()
            try device.json(device.enrolment("join") + options(key))
        }
    }

    @Test(.needsSoftwareKey) func securityKeyHoldsASitesPasskeyApartFromItsOwn() throws {
        let (world, key) = (try World(), try SoftwareKey())
        let a = try world.create(files: ["n.md": "text"])
        let add = ["credential", "add", "passkey", "--new-passkey-device", key.path, "--new-pin-file", key.pinFile]
        let site = ["--passkey-site", "Notes.localhost:8443"]
        let id = try a.json(add + site + world.byRecoveryCode)["id"].string ?? ""
        #expect(try a.run("credential", "export", id).text.contains(#""relyingPartyId":"notes.localhost""#))
        try a.fails(["credential", "test"] + options(key), 3, "credential_refused")
        #expect(try world.join("b", with: options(key) + site).files == ["n.md": "text"])

        try a.json(add + ["--new-passkey-site", "none"] + options(key) + site)
        #expect(try a.json(["credential", "test"] + options(key))["id"].string != id)
        #expect(try a.json(["credential", "test"] + options(key) + site)["id"].string == id)
    }

    @Test func siteThatNoPasskeyWouldUseIsRefused() throws {
        let world = try World()
        let a = try world.create()
        let site = ["--passkey-site", "notes.localhost"]
        #expect(try a.fails(["key", "rotate"] + site + world.byPassword, 2, "usage").contains("--browser-passkey"))
        try a.fails(["credential", "add", "recovery-code", "--new-passkey-site", "a.localhost"], 2, "usage")
        let b = world.device("b")
        #expect(try b.fails(b.enrolment("join") + site, 2, "usage").contains("--browser-passkey"))
    }

    @Test(.needsChromium) func browserPasskeyBringsEverythingBack() throws {
        let (world, browser) = (try World(), try Chromium())
        try story(in: world) { device in
            try run(["credential", "add", "browser-passkey"] + world.byPassword, on: device, in: browser)
        } recover: { device in
            try run(device.enrolment("join") + ["--browser-passkey"], on: device, in: browser)
        }
    }

    @Test(.needsChromium) func vaultCanStartWithABrowserPasskey() throws {
        let (world, browser) = (try World(), try Chromium())
        let a = world.device("a")
        try run(a.enrolment("init") + ["--browser-passkey"], on: a, in: browser)
        try run(["key", "rotate", "--browser-passkey"], on: a, in: browser)
        #expect(try a.json("status")["epoch"].int == 2)
    }

    @Test(.needsSoftwareKey) func oneSecurityKeyServesTwoVaultsOfOneName() throws {
        let (first, second, key) = (try World(), try World(), try SoftwareKey())
        for (world, text) in [(first, "first"), (second, "second")] {
            _ = try world.create(files: ["n.md": text], with: options(key))
        }
        for (world, text) in [(first, "first"), (second, "second")] {
            #expect(try world.join("b", with: options(key)).files == ["n.md": text])
        }
    }

    @Test(.needsSoftwareKey) func wrongPINSaysHowManyTriesRemainAndCostsOne() throws {
        let (world, key) = (try World(), try SoftwareKey())
        let a = try world.create(with: options(key))
        let wrong = try world.scratch.write("pin", "000000")
        #expect(
            try a.fails(
                ["credential", "test", "--passkey-device", key.path, "--pin-file", wrong], 3, "credential_refused"
            ).contains("7"))
        #expect(try a.fails(["credential", "test", "--passkey-device", key.path], 2, "usage").contains("--pin-file"))
        #expect(key.pinTriesLeft == 7)
    }

    @Test(.needsSoftwareKey) func unfitSecurityKeysGetTheirOwnRemediesAndEnrolNothing() throws {
        let world = try World()
        var a = try world.create()
        let (sound, noPIN, noSecret) = (
            try SoftwareKey(), try SoftwareKey(pin: nil), try SoftwareKey(options: ["--no-hmac-secret"])
        )
        chmod(sound.path, 0)
        a.obeysPermissions = true
        for (key, remedy) in [(sound, "udev"), (noPIN, "PIN"), (noSecret, "hmac-secret")] {
            let result = try a.run(
                ["credential", "add", "passkey", "--new-passkey-device", key.path, "--new-pin-file", sound.pinFile]
                    + world.byRecoveryCode)
            #expect(result.status == 1 && result.errors.contains(remedy), "\(result.errors)")
            #expect(key.credentialCount == 0)
        }
        #expect(try a.json("credential", "list").items.count == 2)
    }
}
