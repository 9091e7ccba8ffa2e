import Foundation
import NotewrapTestSupport
import Testing

/// The test vectors, and the reader in Python beside them.
enum Vectors {
    static let directory = URL(filePath: #filePath).deletingLastPathComponent().deletingLastPathComponent()
        .appending(path: "Vectors").path

    static func python(_ script: String, _ arguments: [String] = []) throws -> Subprocess.Result {
        try Subprocess.run(["/usr/bin/python3", "-B", directory + "/" + script] + arguments)
    }
}

extension Trait where Self == ConditionTrait {
    static var needsPythonReader: Self {
        needs(
            "python3-cryptography, python3-argon2 and python3-zstandard",
            (try? Subprocess.run(["/usr/bin/python3", "-c", "import cryptography, argon2, zstandard"]))?.status == 0)
    }
}

extension World {
    /// Runs `notewrap-relay backup`, and returns the file's path.
    func relayBackup(_ name: String = "relay.backup") throws -> String {
        try Subprocess.run([Subprocess.product("notewrap-relay"), "backup", scratch[name], "--data", relay.data])
            .checked()
        return scratch[name]
    }
}

extension Device {
    /// Runs `backup`, and returns the file's path.
    func backUp(_ name: String = "notes.backup") throws -> String {
        try json("backup", world.scratch[name])
        return world.scratch[name]
    }

    /// The arguments that extract into this device's folder; by default with the recovery code.
    func extraction(_ source: String, with credential: [String]? = nil) throws -> [String] {
        try ["extract", source, folder] + (credential ?? world.byRecoveryCode)
    }
}

extension Scratch {
    /// The plain files below a directory.
    func files(in name: String) -> [String: [UInt8]] {
        (FileManager.default.subpaths(atPath: self[name]) ?? []).reduce(into: [:]) { $0[$1] = bytes(name + "/" + $1) }
    }
}

/// Bytes that do not compress, and are the same in every run.
func noise(_ count: Int, seed: UInt64) -> [UInt8] {
    var state = seed
    let words = (0...count / 8).map { _ in
        state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
        return state ^ state >> 32
    }
    return words.withUnsafeBytes { Array($0.prefix(count)) }
}
