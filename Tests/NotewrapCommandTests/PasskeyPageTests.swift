import Foundation
import NotewrapTestSupport
import Testing

struct PasskeyPageTests {
    @Test(.needsSoftwareKey, .needsChromium) func commandsOfTheRecoveryPasskeyPageRunAsWritten() throws {
        let page = URL(filePath: #filePath).deletingLastPathComponent().appending(
            path: "../../docs/recovery-passkey.md")
        // The command that needs a web client's site runs among that client's tests.
        var lines = try String(contentsOf: page, encoding: .utf8).split(separator: "\n").filter {
            $0.hasPrefix("$ notewrap ") && !$0.contains("--passkey-site")
        }[...]
        let (world, key, browser, kernelKeyring) = (try World(), try SoftwareKey(), try Chromium(), ScratchKeyring())
        let (a, b) = (try world.create(files: ["n.md": "n"]), world.device("b"))
        chmod(try world.scratch.write("bin/xdg-open", "#!/bin/sh\n"), 0o755)
        let environment = kernelKeyring.environment.merging([
            "NOTEWRAP_PASSKEY_DEVICE": key.path, "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "PATH": world.scratch["bin"] + ":" + (ProcessInfo.processInfo.environment["PATH"] ?? ""),
        ]) { $1 }
        let (password, pin) = (("recovery code for ada: ", World.password), ("tries left): ", SoftwareKey.defaultPIN))
        func next(on device: Device, id: String = "", adding more: [String] = [], _ answers: (String, String)...) throws
            -> PseudoTerminal
        {
            let words = (lines.popFirst() ?? "").split(separator: " ").dropFirst(2).map {
                $0.wholeMatch(of: /[0-9a-f]{12}/) != nil
                    ? id : $0 == "sheet.html" ? world.scratch["sheet.html"] : String($0)
            }
            let terminal = try device.onTerminal(words + more, environment: environment)
            for (question, answer) in answers { try terminal.answer(question, answer) }
            return terminal
        }
        func approving(_ terminal: PseudoTerminal) throws -> String {
            try terminal.expect("Continue in your browser: ")
            #expect(
                try browser.completeCeremony(at: terminal.expect("\n").trimmingCharacters(in: .whitespacesAndNewlines))
                    == "done")
            return try terminal.finish()
        }

        try next(on: a, password, pin).finish()
        #expect(try next(on: a, pin).finish().contains("'drawer'"))
        #expect(try next(on: a).finish().contains("print it"))
        // Left to itself, it would try this machine's own TPM.
        try next(
            on: b, adding: ["--key-store", "file"], pin, ("address [", ""), ("name [ada]: ", ""),
            ("[~/Notes]: ", b.folder), ("for this device [", "")
        ).finish()
        #expect(b.files == a.files)
        #expect(try approving(next(on: a, password)).contains("Added"))
        #expect(try approving(next(on: a)).contains("'phone'"))
        let id = try #require(next(on: a).finish().firstMatch(of: /(\w{12}) .*drawer/)?.1)
        #expect(try next(on: a, id: String(id), password).finish().contains("Removed") && lines.isEmpty)
        withExtendedLifetime((key, kernelKeyring)) {}
    }
}
