import Foundation
import NotewrapSQLite
import NotewrapTestSupport
import Testing

/// A device whose bus, TPM, security key and kernel keyring are all its own, and absent unless asked for.
final class KeyStoreSetting {
    static let passphrase = "velvet anchor seldom whistles"

    let world: World
    let device: Device
    let keyring: GnomeKeyring?
    let tpm: SoftwareTPM?
    let securityKey: SoftwareKey?
    private let kernelKeyring = ScratchKeyring()

    init(_ stores: String...) throws {
        world = try World()
        keyring = stores.contains("secret-service") ? try GnomeKeyring() : nil
        tpm = stores.contains { $0.hasPrefix("tpm") } ? try SoftwareTPM() : nil
        securityKey = stores.contains("passkey") ? try SoftwareKey() : nil
        var device = world.device("a")
        device.environment = kernelKeyring.environment
            .merging(keyring?.environment ?? ["DBUS_SESSION_BUS_ADDRESS": "disabled:"]) { $1 }
        self.device = device
        try world.scratch.write("passphrase", Self.passphrase + "\n")
        try device.write("plan.md", "a secret plan\n")
    }

    var tcti: [String] { ["--tpm-tcti", tpm?.tcti ?? "swtpm:path=" + world.scratch["no-tpm"]] }

    /// The options by which the user is present for this store.
    func presence(_ store: String) -> [String] {
        if store == "passphrase" { return ["--passphrase-file", world.scratch["passphrase"]] }
        if store == "tpm-pin" { return ["--tpm-pin-file", world.scratch["passphrase"]] }
        guard store == "passkey", let securityKey else { return [] }
        return ["--passkey-device", securityKey.path, "--pin-file", securityKey.pinFile]
    }

    func enrolment(_ command: String, _ store: String) -> [String] {
        device.enrolment(command, keyStore: store) + world.byPassword + tcti + presence(store)
    }

    func create(_ store: String) throws { try device.json(enrolment("init", store)) }

    /// Every file in the state directory.
    func state() throws -> [String: [UInt8]] {
        try FileManager.default.contentsOfDirectory(atPath: device.home)
            .reduce(into: [:]) { $0[$1] = world.scratch.bytes("a-home/" + $1) }
    }

    /// The IDs in all key files.
    func keyIDs() throws -> [Int] {
        try state().filter { $0.key.hasSuffix(".keys") }.values.flatMap { bytes in
            String(decoding: bytes, as: UTF8.self).split(separator: "\n").compactMap { Int($0.prefix { $0 != " " }) }
        }
    }

    func database() throws -> Database { try Database(path: device.home + "/vault.db", create: false) }

    /// Checks that commands exit 3, name the cause and change nothing.
    func expectRefusal(
        saying words: String, options: [String] = [], sourceLocation: SourceLocation = #_sourceLocation
    ) throws {
        let before = try state()
        for command in [
            ["status"], ["sync"], ["cat", "plan.md"], ["key", "rotate-storage"], ["key", "move-store", "file"],
        ] {
            let message = try device.fails(command + options, 3, "locked", sourceLocation: sourceLocation)
            #expect(message.hasPrefix("error: ") && message.contains(words), sourceLocation: sourceLocation)
        }
        #expect(try state() == before, sourceLocation: sourceLocation)
    }

    func expectReadable(options: [String] = [], sourceLocation: SourceLocation = #_sourceLocation) throws {
        let result = try device.run(["cat", "plan.md"] + options).checked(sourceLocation: sourceLocation)
        #expect(result.text == "a secret plan\n", sourceLocation: sourceLocation)
    }
}
