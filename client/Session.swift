import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// One run of one command.
struct Session: Sendable {
    let arguments: Arguments
    let console: Console

    var home: URL {
        get throws {
            let data =
                environmentValue("XDG_DATA_HOME").flatMap { $0.hasPrefix("/") ? $0 : nil }
                ?? environmentValue("HOME").map { $0 + "/.local/share" }
            let given = try arguments.values[Options.home.name].map(directory)
            guard let path = given?.path ?? environmentValue("NOTEWRAP_HOME") ?? data.map({ $0 + "/notewrap" }) else {
                throw UsageError("HOME is not set, so name the state directory with --home DIR.")
            }
            return URL(filePath: resolvedPath(path))
        }
    }

    func directory(_ word: Bytes) throws -> URL {
        guard let path = String(validating: word, as: UTF8.self), !path.isEmpty else {
            throw UsageError("A directory's path must be UTF-8 and not empty, and '\(word.printable)' is not.")
        }
        return URL(filePath: resolvedPath(path))
    }

    /// - Parameter fromAnyFolder: Goes on although the working directory is in another vault's folder.
    func openVault(fromAnyFolder: Bool = false) async throws -> Vault {
        let stores = try keyStores
        let vault = try await Vault.open(directory: stores.home) { try stores.provider(named: $0, namespace: $1) }
        if !fromAnyFolder, !arguments.has(Options.home), environmentValue("NOTEWRAP_HOME") == nil,
            let folder = try await vault.otherFolder(around: ".")
        {
            throw UsageError(
                "You are in \(folder.printable), which is not the folder of the vault in \(stores.home.path.printable). "
                    + "Nothing was done. Name the state directory that you mean with --home DIR, or leave this folder.")
        }
        try stores.rememberOptions()
        console.showProgress(of: vault)
        return vault
    }

    /// An operand as a note's path. A leading `./` and a trailing slash, as a shell's completion leaves them, are dropped.
    func path(_ number: Int) -> NotePath {
        var bytes = arguments.operands[number][...]
        while bytes.starts(with: "./".utf8) { bytes = bytes.dropFirst(2) }
        while bytes.count > 1, bytes.last == 0x2f { bytes.removeLast() }
        return NotePath(bytes: Bytes(bytes))
    }

    var optionalPath: NotePath? { arguments.operands.isEmpty || ["", "."].contains(path(0)) ? nil : path(0) }

    /// The length of time that an option gives.
    func seconds(_ option: Option) throws -> Int? {
        guard let text = arguments[option] else { return nil }
        let units: [Character: Int] = ["s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_557_600]
        if text == "0" { return 0 }
        guard let unit = text.last.flatMap({ units[$0] }), let count = UInt32(text.dropLast()) else {
            throw UsageError("\(option.spelling) takes a time such as 90s, 15m, 8h or 2d, and not '\(text.printable)'.")
        }
        return Int(count) * unit
    }

    /// Opens a file that an argument names, where `-` is standard input.
    func input(_ name: Bytes) throws -> File {
        guard name != [0x2d] else { return .standardInput }
        do {
            let file = try File(name)
            guard try file.status().kind != .directory else { throw SystemError(EISDIR, "") }
            return file
        } catch let error as SystemError {
            throw UsageError("\(name.printable) cannot be read: \(error.reason).")
        }
    }
}
