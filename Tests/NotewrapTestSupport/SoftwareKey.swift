import Foundation
import Testing

/// A running `Tests/Support/software_key.py`. Its calls block.
package final class SoftwareKey: @unchecked Sendable {
    package static let defaultPIN: String = "493817"
    package static let isAvailable: Bool = (try? Subprocess.run([python, "-c", "import cryptography"]))?.status == 0

    private static let python: String = "/usr/bin/python3"
    private static let program: String =
        URL(filePath: #filePath).deletingLastPathComponent().path + "/../Support/software_key.py"

    private let scratch: Scratch
    private let options: [String]
    private var process: Subprocess?

    /// Makes a new key and plugs it in. `options` are the program's switches, such as `--no-hmac-secret`.
    package init(pin: String? = SoftwareKey.defaultPIN, options: [String] = []) throws {
        scratch = try Scratch()
        self.options =
            try options + (pin.map { [scratch] in ["--pin-file", try scratch.write("pin", $0)] } ?? ["--no-pin"])
        try plugIn()
    }

    deinit { unplug() }

    /// The device path.
    package var path: String { scratch["socket"] }
    package var pinFile: String { scratch["pin"] }

    /// What the key has done since it was plugged in, such as "getAssertion OK" and "waiting for a touch".
    package var log: [String] { (process?.output ?? "").split(separator: "\n").map(String.init) }

    /// Since it was plugged in.
    package var touches: Int { log.count { $0 == "waiting for a touch" } }

    package var credentialCount: Int { (state["credentials"] as? [Any])?.count ?? 0 }
    package var pinTriesLeft: Int? { state["pin_tries"] as? Int }

    private var state: [String: Any] {
        (try? JSONSerialization.jsonObject(with: Data(scratch.bytes("state") ?? []))) as? [String: Any] ?? [:]
    }

    /// The options by which a command uses this key as its credential.
    package var asCredential: [String] { ["--passkey", "--passkey-device", path, "--pin-file", pinFile] }

    /// The PIN and the passkeys.
    package var memory: [UInt8] { scratch.bytes("state") ?? [] }

    package func restore(_ memory: [UInt8]) throws {
        unplug()
        try scratch.write("state", memory)
        try plugIn()
    }

    /// Starts the key afresh, with the PIN and the passkeys that it had. `extra` switches last until it is unplugged.
    package func plugIn(adding extra: [String] = []) throws {
        unplug()
        let process = try Subprocess(
            [Self.python, "-B", Self.program, "--socket", path, "--state", scratch["state"]] + options + extra)
        self.process = process
        try eventually("the software key listens") { process.output.hasPrefix("ready") || !process.isRunning }
        try #require(process.isRunning, "\(process.errors)")
    }

    package func unplug() { process?.stop() }
}

extension Trait where Self == ConditionTrait {
    package static var needsSoftwareKey: Self { needs("python3-cryptography", SoftwareKey.isAvailable) }
}
