import Foundation
import NotewrapTestSupport
import Testing

extension Device {
    /// The paths that its vault has.
    var notes: [String] { get throws { try json("ls").items.compactMap { $0["path"].string } } }

    /// What `status` counts as risks.
    var risks: String {
        get throws { try json("status")["risks"].items.compactMap { $0["problem"].string }.joined(separator: "\n") }
    }

    func watch() throws -> Subprocess {
        let process = try start(["sync", "--watch", "--json"])
        try eventually("it watches") { !process.errors.isEmpty }
        return process
    }

    /// The permissions of each path, in octal.
    func modes(_ paths: String) throws -> [String] {
        try shell("stat -c %a \(paths)").split(separator: "\n").map(String.init)
    }

    /// Starts a script in the folder, which goes on until it is stopped. It has started once it prints anything.
    func background(_ script: String) throws -> Subprocess {
        let process = try Subprocess(["bash", "-euc", "cd \"$0\"\n" + script, folder])
        try eventually("the script has started") { !process.output.isEmpty }
        return process
    }

    /// Runs a script as `shell` does, with mounts of its own, and gives its lines. `try` prints a command's exit
    /// status, and `other` is the other device's `notewrap`.
    func withOwnMounts(_ script: String, other: Device, asRoot: Bool = false) throws -> [String] {
        let path = try world.scratch.write(
            "script",
            """
            notewrap() { "$PROGRAM" "$@" > /dev/null 2>> '\(world.scratch["errors"])'; }
            try() { notewrap "$@" && echo 0 || echo $?; }
            other() { notewrap --home '\(other.home)' "$@"; }
            \(script)
            """)
        return try shell("unshare \(asRoot ? "-m" : "-Urm") bash -eu '\(path)'").split(separator: "\n").map(String.init)
    }

    /// What the commands of `withOwnMounts` said.
    var said: String { world.scratch.text("errors") ?? "" }
}

func syncEach(_ devices: Device..., sourceLocation: SourceLocation = #_sourceLocation) throws {
    for device in devices { try device.sync(sourceLocation: sourceLocation) }
}

func numberedNotes(_ count: Int, in folder: String = "") -> [String: String] {
    Dictionary(uniqueKeysWithValues: (1...count).map { ("\(folder)n\($0).md", "This is note \($0).\n") })
}
