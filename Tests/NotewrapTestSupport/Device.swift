import Foundation
import Testing

/// One state directory and its folder, driven through the real command.
package struct Device {
    package let world: World
    package let name: String
    package var environment: [String: String] = [:]

    package var program = Subprocess.product("notewrap")

    /// Takes from root the power to read any file.
    package var obeysPermissions = false

    package var home: String { world.scratch["\(name)-home"] }
    package var folder: String { world.scratch[name] }

    /// The arguments of `init` or `join`, but for the credential.
    package func enrolment(_ command: String, relay: String? = nil, keyStore: String = "file", hasFolder: Bool = true)
        -> [String]
    {
        [
            command, "--relay", relay ?? world.relay.url, "--account", "ada", "--device-name", name, "--key-store",
            keyStore,
        ]
            + (hasFolder ? ["--folder", folder] : [])
    }

    package func commandLine(_ arguments: [String]) -> [String] {
        let restraint =
            obeysPermissions && getuid() == 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : []
        return restraint + [program, "--home", home] + arguments
    }

    package func start(_ arguments: [String], input: [UInt8] = []) throws -> Subprocess {
        try Subprocess(commandLine(arguments), input: input, environment: environment)
    }

    package func run(_ arguments: [String], input: [UInt8] = []) throws -> Subprocess.Result {
        try start(arguments, input: input).wait()
    }

    package func run(_ arguments: String...) throws -> Subprocess.Result { try run(arguments) }

    /// Runs a command that must succeed, with `--json`.
    @discardableResult
    package func json(_ arguments: [String], input: [UInt8] = [], sourceLocation: SourceLocation = #_sourceLocation)
        throws -> Parsed
    {
        try run(["--json"] + arguments, input: input).checked(sourceLocation: sourceLocation).json
    }

    @discardableResult
    package func json(_ arguments: String..., sourceLocation: SourceLocation = #_sourceLocation) throws -> Parsed {
        try json(arguments, sourceLocation: sourceLocation)
    }

    @discardableResult
    package func sync(sourceLocation: SourceLocation = #_sourceLocation) throws -> Parsed {
        try json(["sync"], sourceLocation: sourceLocation)
    }

    package func put(_ path: String, _ text: String, sourceLocation: SourceLocation = #_sourceLocation) throws {
        try json(["put", path], input: Array(text.utf8), sourceLocation: sourceLocation)
    }

    /// Runs a command that must fail in this way, and returns its message.
    @discardableResult
    package func fails(
        _ arguments: [String], _ status: Int32, _ code: String, sourceLocation: SourceLocation = #_sourceLocation
    ) throws -> String {
        let result = try run(["--json"] + arguments)
        #expect(result.status == status, "\(result.errors)", sourceLocation: sourceLocation)
        #expect(try result.json["error"]["code"].string == code, "\(result.errors)", sourceLocation: sourceLocation)
        return result.errors
    }

    package func write(_ path: String, _ text: String) throws { try world.scratch.write("\(name)/\(path)", text) }

    package func write(_ path: String, bytes: [UInt8]) throws { try world.scratch.write("\(name)/\(path)", bytes) }

    package func read(_ path: String) -> String? { world.scratch.text("\(name)/\(path)") }

    package func bytes(_ path: String) -> [UInt8]? { world.scratch.bytes("\(name)/\(path)") }

    /// Runs a shell script in the folder. `notewrap` in it is this device's.
    @discardableResult
    package func shell(_ script: String, sourceLocation: SourceLocation = #_sourceLocation) throws -> String {
        let prelude = "mkdir -p \"$1\"; cd \"$1\"; notewrap() { \"$PROGRAM\" \"$@\"; }\n"
        let variables = environment.merging(["PROGRAM": program, "NOTEWRAP_HOME": home]) {
            own, _ in own
        }
        return try Subprocess.run(["bash", "-euc", prelude + script, "bash", folder], environment: variables)
            .checked(sourceLocation: sourceLocation).text
    }

    /// Every plain file in the folder but the marker, as text.
    package var files: [String: String] {
        let paths = FileManager.default.subpaths(atPath: folder) ?? []
        return paths.filter { $0 != ".notewrap" }.reduce(into: [:]) { files, path in
            var status = stat()
            if lstat(folder + "/" + path, &status) == 0, status.st_mode & S_IFMT == S_IFREG { files[path] = read(path) }
        }
    }

    /// Whether the two folders have the same names, folders and bytes.
    package func mirrors(_ other: Device) throws -> Bool {
        try Subprocess.run(["diff", "-r", "-x", ".notewrap", folder, other.folder]).status == 0
    }
}

/// JSON as Foundation reads it, so that our own parser does not judge our own output.
package struct Parsed {
    package let value: Any?

    package init(_ bytes: [UInt8]) throws { value = try JSONSerialization.jsonObject(with: Data(bytes)) }

    private init(value: Any?) { self.value = value }

    package subscript(name: String) -> Parsed { Parsed(value: (value as? [String: Any])?[name]) }
    package var items: [Parsed] { (value as? [Any] ?? []).map(Parsed.init(value:)) }
    package var string: String? { value as? String }
    package var int: Int? { value as? Int }
    package var bool: Bool? { value as? Bool }

    /// The `id` of the first item whose field has this value.
    package func id(where field: String, is wanted: String) throws -> String {
        try #require(items.first { $0[field].string == wanted }?["id"].string)
    }
}

extension Subprocess.Result {
    package var json: Parsed { get throws { try Parsed(output) } }
}
