import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// Recovery with a passkey or a code, and a sheet of paper or nothing else.
struct RecoverySheetTests {
    private static let pinQuestion = "tries left): "

    private func join(on device: Device, with options: [String]) throws -> PseudoTerminal {
        try device.onTerminal(
            ["join", "--key-store", "file", "--folder", device.folder, "--device-name", device.name] + options)
    }

    @Test(.needsSoftwareKey) func thePasskeyAloneFindsTheVaultWithOnePINAndOneTouch() throws {
        let (world, key) = (try World(), try SoftwareKey())
        let adding = ["credential", "add", "passkey", "--new-passkey-device", key.path, "--new-pin-file", key.pinFile]
        let advice = try world.create(files: ["n.md": "n"]).run(adding + world.byRecoveryCode).checked().text
        #expect([world.relay.url, "Account:       ada", "credential sheet"].allSatisfy(advice.contains))
        try key.plugIn()

        let b = world.device("b")
        let terminal = try join(on: b, with: ["--passkey-device", key.path])
        try terminal.answer(Self.pinQuestion, SoftwareKey.defaultPIN)
        try terminal.answer("address [\(world.relay.url)]: ", "")
        try terminal.answer("name [ada]: ", "")
        try terminal.finish()
        #expect(b.files == ["n.md": "n"])
        #expect(key.touches == 1)
    }

    @Test(.needsSoftwareKey) func aKeyWithTwoVaultsOffersBoth() throws {
        let (first, second, key) = (try World(), try World(), try SoftwareKey())
        for (world, text) in [(first, "first"), (second, "second")] {
            _ = try world.create(files: ["n.md": text], with: key.asCredential)
        }
        let b = first.device("b")
        let terminal = try join(on: b, with: key.asCredential)
        try terminal.expect("2. ada (\(first.relay.url))")
        try terminal.answer("[1]: ", "3")
        try terminal.answer("[1]: ", "2")
        try terminal.answer("address [\(first.relay.url)]: ", "")
        try terminal.answer("name [ada]: ", "")
        try terminal.finish()
        #expect(b.files == ["n.md": "first"])
    }

    @Test(.needsSoftwareKey) func aKeyThatCannotListAsksAndAMistypedAccountIsAskedForAgain() throws {
        let (world, key) = (try World(), try SoftwareKey(options: ["--ctap20"]))
        _ = try world.create(files: ["n.md": "n"], with: key.asCredential)
        let b = world.device("b")
        let terminal = try join(on: b, with: key.asCredential)
        try terminal.answer("relay.example.org: ", world.relay.url)
        try terminal.answer("name: ", "adda")
        try terminal.answer("name [adda]: ", "Ada")
        try terminal.finish()
        #expect(b.files == ["n.md": "n"])
    }

    @Test(.needsSoftwareKey, arguments: [[], ["--ctap20"]]) func aWrongPINCostsOneTry(_ model: [String]) throws {
        let (world, key) = (try World(), try SoftwareKey(options: model))
        _ = try world.create(with: key.asCredential)
        let wrong = try world.scratch.write("pin", "000000")
        let terminal = try join(
            on: world.device("b"),
            with: ["--relay", world.relay.url, "--passkey-device", key.path, "--pin-file", wrong])
        if !model.isEmpty { try terminal.answer("name: ", "ada") }
        try terminal.finish(status: 3)
        #expect(key.pinTriesLeft == 7)
    }

    @Test func aNameThatWasCutShortGivesNoRelay() {
        let name = PasskeyName(account: "ada@example.org", relay: "https://relay.example.com:8484/notes")
        #expect(name.text == "ada@example.org (relay.example.com:8484/notes)")
        #expect(PasskeyName(name.text) == name)
        #expect(PasskeyName("ada (relay.example.co") == PasskeyName(account: "ada", relay: nil))
        #expect(["ada", "a d (x)", " (x)", ""].allSatisfy { PasskeyName($0) == nil })
        #expect(PasskeyName(account: "ada", relay: String(repeating: "é", count: 500)).text.utf8.count <= 256)
    }

    @Test(.needsChromium) func theSheetIsOnePageWhoseCommandRecoversAndWhoseNamesStayText() throws {
        let (world, browser) = (try World(relayOptions: ["--open-signup", "--tls", "auto"]), try Chromium())
        let pin = try Subprocess.run([
            Subprocess.product("notewrap-relay"), "tls", "fingerprint", "--data", world.relay.data,
        ])
        .checked().text.trimmingCharacters(in: .newlines)
        let (a, b) = (world.device("a"), world.device("b"))
        try a.write("n.md", "n")
        let made = try a.json(
            a.enrolment("init", relay: "https://127.0.0.1:\(world.relay.port)") + ["--relay-key", pin]
                + world.byPassword)
        let code = try #require(made["recoveryCode"].string)
        let byCode = ["--recovery-code-file", try world.scratch.write("code", code)]
        let label = "<img src=x></li><script>&amp;"
        try a.json(["credential", "add", "recovery-code", "--label", label] + byCode)
        try a.json("credential", "sheet", world.scratch["sheet.html"])

        try browser.open("file://" + world.scratch["sheet.html"])
        let text = try browser.evaluate("document.body.innerText")
        #expect([label, pin].allSatisfy(text.contains))
        #expect(!text.contains(code))
        #expect(try browser.evaluate("document.querySelectorAll('img, script').length") == "0")
        #expect(try browser.evaluate("document.querySelectorAll('.code span').length") == "\(code.count { $0 != "-" })")
        let printed = try #require(
            (browser.send("Page.printToPDF")["data"] as? String).flatMap { Data(base64Encoded: $0) })
        #expect(String(decoding: printed, as: UTF8.self).matches(of: /\/Type \/Page\s/).count == 1)

        let command = try browser.evaluate("document.querySelector('pre').innerText")
        try b.shell("HOME=$PWD; \(command) --key-store file \(byCode.joined(separator: " "))")
        #expect(b.read("Notes/n.md") == "n")
    }

    @Test func theSheetReplacesNoFile() throws {
        let a = try World().create(files: ["n.md": "precious"])
        try a.fails(["credential", "sheet", a.folder + "/n.md"], 2, "usage")
        #expect(a.read("n.md") == "precious")
    }
}
