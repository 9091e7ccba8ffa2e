import Foundation
import Testing

/// The real relay and any number of real devices, in a scratch directory.
package final class World {
    package static let password = "marble otter quietly juggles"

    package let scratch: Scratch
    package let relay: RelayProcess
    package let passwordFile: String
    /// Set by the `init` that `create` runs.
    package private(set) var recoveryCode = ""

    package init(relayOptions: [String] = ["--open-signup"], relayProgram: String? = nil) throws {
        scratch = try Scratch()
        relay = try RelayProcess(data: scratch["relay"], options: relayOptions, program: relayProgram)
        passwordFile = try scratch.write("password", Self.password + "\n")
    }

    package var byPassword: [String] { ["--password-file", passwordFile] }

    package var byRecoveryCode: [String] {
        get throws { ["--recovery-code-file", try scratch.write("code", recoveryCode + "\n")] }
    }

    /// A device that has no state yet.
    package func device(_ name: String) -> Device { Device(world: self, name: name) }

    /// Runs `init` on a folder with these files.
    package func create(_ name: String = "a", files: [String: String] = [:], with credential: [String]? = nil) throws
        -> Device
    {
        let device = device(name)
        for (path, text) in files { try device.write(path, text) }
        let result = try device.json(device.enrolment("init") + (credential ?? byPassword))
        recoveryCode = try #require(result["recoveryCode"].string)
        return device
    }

    /// Runs `join`; by default with the recovery code, which spares the password's hashing.
    package func join(_ name: String, with credential: [String]? = nil) throws -> Device {
        let device = device(name)
        try device.run(device.enrolment("join") + (credential ?? byRecoveryCode)).checked()
        return device
    }

    /// Two devices that both have these files.
    package func pair(_ files: [String: String] = [:]) throws -> (Device, Device) {
        (try create(files: files), try join("b"))
    }
}

package final class RelayProcess {
    /// A directory, or PostgreSQL's address.
    package let data: String
    package private(set) var port = 0
    package private(set) var process: Subprocess?
    /// What the next start runs, and with which options.
    package var program: String
    package var options: [String]

    package init(data: String, options: [String] = ["--open-signup"], program: String? = nil) throws {
        self.program = program ?? Subprocess.product("notewrap-relay")
        (self.data, self.options) = (data, options)
        try start()
    }

    package var url: String { "http://127.0.0.1:\(port)" }

    /// Starts on a free port, and later on the same one again.
    package func start() throws {
        let command =
            [
                program, "serve", data.hasPrefix("postgres://") ? "--database" : "--data",
                data, "--listen", "127.0.0.1:\(port)",
            ] + options
        try eventually("the relay listens") {
            // Some other connection may have the port for a moment.
            if process?.isRunning != true { process = try Subprocess(command) }
            guard let match = process?.errors.firstMatch(of: /listening on https?:\/\/127\.0\.0\.1:(\d+)\D/) else {
                return false
            }
            port = Int(match.1) ?? 0
            return true
        }
    }

    package func stop(_ signal: Int32 = SIGTERM) {
        process?.stop(signal)
        process = nil
    }

    package func whileStopped<Value>(_ body: () throws -> Value) throws -> Value {
        stop()
        let value = try body()
        try start()
        return value
    }

    /// Copies the data directory, and returns a function that puts the copy back.
    package func backUp() throws -> () throws -> Void {
        let copy = data + "-" + UUID().uuidString
        try whileStopped { try FileManager.default.copyItem(atPath: data, toPath: copy) }
        return { [self] in
            try whileStopped {
                try FileManager.default.removeItem(atPath: data)
                try FileManager.default.copyItem(atPath: copy, toPath: data)
            }
        }
    }

    package func wipe() throws { try whileStopped { try FileManager.default.removeItem(atPath: data) } }
}
