import Foundation
import NotewrapTestSupport
import Testing

/// The command as a person at a terminal meets it.
struct TerminalTests {
    private static let passphrase = "velvet canyon drifts upward"

    /// A machine with a home of its own, and neither a keyring nor a TPM.
    private func start(_ command: String, on device: Device) throws -> PseudoTerminal {
        let nowhere = device.world.scratch["nothing"]
        return try device.onTerminal(
            [command, "--tpm-tcti", "swtpm:path=" + nowhere],
            environment: ["HOME": device.folder, "DBUS_SESSION_BUS_ADDRESS": "unix:path=" + nowhere])
    }

    private func shownCode(on terminal: PseudoTerminal) throws -> String {
        try terminal.expect("Recovery code: ")
        return try terminal.expect("\r").trimmingCharacters(in: .newlines)
    }

    @Test func initAndJoinAskForEverythingAndForgiveSlips() throws {
        let world = try World(relayOptions: [])
        let (a, b) = (world.device("a"), world.device("b"))
        try a.write("Notes/n.md", "hello")
        try a.shell("mkdir Notes/.git; touch Notes/.git/HEAD; ln -s n.md Notes/link")
        let invite = try Subprocess.run([Subprocess.product("notewrap-relay"), "invite", "--data", world.relay.data])

        var terminal = try start("init", on: a)
        try terminal.answer("relay.example.org: ", "http://relay.invalid")
        try terminal.answer("such as a VPN? [y/N] ", "")
        try terminal.answer("relay.example.org: ", world.relay.url + "/wrong")
        try terminal.answer("relay.example.org: ", " \(world.relay.url) ")
        try terminal.answer("account: ", "a d a")
        try terminal.answer("account: ", "Ada")
        try terminal.answer("needs none): ", "")
        try terminal.answer("[~/Notes]: ", "")
        let survey = try terminal.expect("A name for this device [")
        #expect(survey.contains("It has 1 file to sync"))
        #expect(survey.contains(/\.git +ignored/))
        #expect(survey.contains(/link +a symlink/))
        try terminal.answer("]: ", String(repeating: "x", count: 300))
        try terminal.answer("for this device [", "Ada's laptop")
        try terminal.answer("[1]: ", "")
        try terminal.answer("[passphrase]: ", "")
        try terminal.answer("New password for the account ada: ", "password1234")
        for question in ["New password for the account ada: ", "The same again: "] {
            try terminal.answer(question, World.password)
        }
        for question in ["key store: ", "The same again: "] { try terminal.answer(question, Self.passphrase) }
        try terminal.answer("Invite: ", invite.text.trimmingCharacters(in: .newlines))
        let code = try shownCode(on: terminal)
        try terminal.answer("from it: ", "")
        try terminal.answer("from it: ", String(code.dropLast()))
        try terminal.expect("typo")
        try terminal.answer("from it: ", code.lowercased())
        var screen = try terminal.finish()
        #expect(screen.contains("Your copy is right.") && screen.contains("1 sent"))
        #expect(!screen.contains("otter") && !screen.contains("canyon"))

        terminal = try start("join", on: b)
        try terminal.answer("relay.example.org: ", world.relay.url)
        try terminal.answer("name: ", "ada")
        try terminal.answer("[~/Notes]: ", "~/My notes")
        try terminal.answer("for this device [", "")
        try terminal.answer("[1]: ", "1")
        try terminal.answer("[passphrase]: ", "file")
        try terminal.answer("for ada: ", "not the otter at all")
        try terminal.answer("name [ada]: ", "")
        try terminal.answer("for ada: ", World.password)
        screen = try terminal.finish()
        #expect(!screen.contains("otter") && b.read("My notes/n.md") == "hello")
        #expect(try b.json("device", "list").items.contains { $0["name"].string == "Ada's laptop" })
    }

    @Test func unconfirmedRecoveryCodeIsAWarningAndInterruptingLosesNothing() throws {
        for (key, status) in [("\u{4}", Int32(0)), ("\u{3}", 130)] {
            let world = try World()
            let a = world.device("a")
            try a.write("n.md", "hello")
            let terminal = try a.onTerminal(a.enrolment("init") + world.byPassword)
            try terminal.expect("from it: ")
            terminal.type(key)
            #expect(try terminal.finish(status: status).contains("was not confirmed") == (status == 0))
            try a.sync()
            #expect(try world.join("b", with: world.byPassword).files == ["n.md": "hello"])
        }
    }

    @Test func jsonOnATerminalAsksForNoConfirmation() throws {
        let world = try World()
        let a = world.device("a")
        #expect(try a.onTerminal(a.enrolment("init") + world.byPassword + ["--json"]).finish().contains("recoveryCode"))
    }

    @Test func colourNeedsATerminalAndRespectsNoColor() throws {
        var a = try World().create()
        for (arguments, status) in [(["status"], Int32(0)), (["cat", "missing"], 2)] {
            func isColoured(_ environment: [String: String]) throws -> Bool {
                try a.onTerminal(arguments, environment: environment).finish(status: status).contains("\u{1b}")
            }
            #expect(try isColoured(["NO_COLOR": ""]))
            #expect(try !isColoured(["NO_COLOR": "1"]) && !isColoured(["NO_COLOR": "", "TERM": "dumb"]))
            a.environment = ["NO_COLOR": "", "TERM": "xterm"]
            let piped = try a.run(arguments)
            #expect(!(piped.text + piped.errors).contains("\u{1b}"))
        }
    }
}
