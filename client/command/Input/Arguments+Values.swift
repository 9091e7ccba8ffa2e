import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

extension Arguments {
    /// The length of time that an option gives.
    func seconds(_ option: Option) throws -> Int? {
        guard let text = self[option] else { return nil }
        let units: [Character: Int] = ["s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_557_600]
        if text == "0" { return 0 }
        guard let unit = text.last.flatMap({ units[$0] }), let count = UInt32(text.dropLast()) else {
            throw UsageError("\(option.spelling) takes a time such as 90s, 15m, 8h or 2d, and not '\(text.printable)'.")
        }
        return Int(count) * unit
    }

    /// An operand that names a backup.
    func backupFile(_ number: Int) throws -> URL {
        let word = operands[number]
        guard word != File.standardInputName, !word.isEmpty, String(validating: word, as: UTF8.self) != nil else {
            throw UsageError("A backup is a file whose path is UTF-8, and '\(word.printable)' cannot be one.")
        }
        return try URL(argument: word)
    }
}

extension URL {
    /// The absolute path of a directory that an argument names.
    init(argument word: Bytes) throws {
        guard let path = String(validating: word, as: UTF8.self), !path.isEmpty else {
            throw UsageError("A directory's path must be UTF-8 and not empty, and '\(word.printable)' is not.")
        }
        self.init(filePath: resolvedPath(path))
    }
}

extension File {
    static let standardInputName: Bytes = Bytes("-".utf8)

    /// Opens a file that an argument names, where `-` is standard input.
    static func input(_ name: Bytes) throws -> File {
        guard name != standardInputName else { return .standardInput }
        do {
            let file = try File(name)
            guard try file.status().kind != .directory else { throw SystemError(EISDIR, "") }
            return file
        } catch let error as SystemError {
            guard !name.holdsLink else { throw UsageError.linkInArguments }
            throw UsageError("\(name.printable) cannot be read: \(error.reason).")
        }
    }
}
