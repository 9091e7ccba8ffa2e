import Foundation
import NotewrapTestSupport
import Testing

/// Files of secrets, as editors and shells leave them.
struct SecretFileTests {
    private func untidyForms(of secret: String) -> [String] {
        ["\(secret)\n\n", "\u{feff}\r\n\(secret)\r\n \t\r\n\r\n", "\(secret)\r"]
    }

    @Test func blankLinesAreNoPartOfAPassword() throws {
        let world = try World()
        let a = try world.create()
        for form in untidyForms(of: World.password) {
            try a.json(["credential", "test", "--password-file", "-"], input: Array(form.utf8))
        }
        let two = try world.scratch.write("two", World.password + "\n\nmore\n")
        #expect(try a.fails(["credential", "test", "--password-file", two], 2, "usage").contains("more than one line"))
    }

    @Test func recoveryCodeIsFoundAmongBlanksAndInTheJSONThatShowedIt() throws {
        let world = try World()
        let a = try world.create()
        let code = world.recoveryCode
        for form in untidyForms(of: code) + [" \(code) \n", #"{"recoveryCode":"\#(code)","account":"ada"}"#] {
            try a.json(["credential", "test", "--recovery-code-file", "-"], input: Array(form.utf8))
        }
    }

    @Test func refusalOfAPasswordMentionsASpaceAtEitherEnd() throws {
        let world = try World()
        _ = try world.create()
        let b = world.device("b")
        let cases = [
            (World.password + " \r\n", "ends with a space"), (" " + World.password, "begins with a space"),
            (World.password + "\u{200b}\n", "ends with an invisible character"),
        ]
        for (form, remark) in cases {
            let option = ["--password-file", try world.scratch.write("spaced", form)]
            #expect(try b.fails(b.enrolment("join") + option, 3, "credential_refused").contains(remark))
        }
        let plain = ["--password-file", try world.scratch.write("plain", "a different long password\n")]
        #expect(try !b.fails(b.enrolment("join") + plain, 3, "credential_refused").contains("a space"))
    }

    @Test func passwordThatEndsInASpaceKeepsItAndItsOwnerIsTold() throws {
        let world = try World()
        let a = world.device("a")
        let spaced = ["--password-file", try world.scratch.write("spaced", World.password + " \n")]
        #expect(try a.run(a.enrolment("init") + spaced).checked().errors.contains("ends with a space"))
        try a.json(["credential", "test"] + spaced)
        try a.fails(["credential", "test"] + world.byPassword, 3, "credential_refused")
    }

    @Test func passphraseFileIsReadAlike() throws {
        let setting = try KeyStoreSetting()
        try setting.create("passphrase")
        func option(_ form: String) throws -> [String] {
            ["--passphrase-file", try setting.world.scratch.write("form", form)]
        }
        try setting.expectReadable(options: option(KeyStoreSetting.passphrase + "\r\n\r\n"))
        let message = try setting.device.fails(["status"] + option(KeyStoreSetting.passphrase + " \n"), 3, "locked")
        #expect(message.contains("ends with a space"))
    }

    @Test(.needsSoftwareKey) func pinFileIsReadAlike() throws {
        let world = try World()
        let key = try SoftwareKey()
        let a = try world.create(with: key.asCredential)
        func command(_ form: String) throws -> [String] {
            ["credential", "test", "--passkey-device", key.path, "--pin-file", try world.scratch.write("form", form)]
        }
        for form in untidyForms(of: SoftwareKey.defaultPIN) { try a.json(command(form)) }
        #expect(try a.fails(command(SoftwareKey.defaultPIN + " \n"), 3, "credential_refused").contains("with a space"))
        #expect(key.pinTriesLeft == 7)
    }
}
