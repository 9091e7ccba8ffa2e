import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

/// Reads operands as notes' paths. One that starts with `./`, `../` or `/` is a place in the mirrored folder, and any
/// other starts at the top of the vault.
struct PathOperands: Sendable {
    let operands: [Bytes]
    let folder: URL?

    func path(_ number: Int) throws -> NotePath { try path(operands[number]) }

    /// Nil if the operand is missing, or names the top of the vault.
    func optionalPath(_ number: Int) throws -> NotePath? {
        guard number < operands.count, case let path = try path(number) else { return nil }
        return ["", "."].contains(path) ? nil : path
    }

    func path(_ word: Bytes) throws -> NotePath {
        let names: [Bytes] = word.split(separator: .slash).map(Bytes.init)
        let isPlace: Bool = word.first == .slash || [".", ".."].contains(names.first?.text)
        guard isPlace else {
            // A shell's completion leaves a slash after a folder.
            return NotePath(bytes: Bytes(word.reversed().drop { $0 == .slash }.reversed()))
        }
        if let place = place(of: names, isAbsolute: word.first == .slash) { return place }
        if word.text == "." { return "" }
        throw VaultError(
            .invalidInput,
            (folder.map { "'\(word.printable)' is not in the folder \($0.path.printable)." }
                ?? "'\(word.printable)' would be a place in the folder, and this vault has none.")
                + " Give the note's path from the top of the vault, as 'notewrap ls' prints it.")
    }

    /// Follows links only on the way to the folder. Inside it, names are taken as they are, and need not exist.
    private func place(of names: [Bytes], isAbsolute: Bool) -> NotePath? {
        guard let folder else { return nil }
        let top: [Bytes] = Self.names(in: resolvedPath(folder.path))
        var place: [Bytes] = isAbsolute ? [] : Self.names(in: resolvedPath("."))
        for name in names where name.text != "." {
            if name.text == ".." {
                _ = place.popLast()
            } else if place.starts(with: top) {
                place.append(name)
            } else {
                place = Self.names(in: resolvedPath("/" + (place + [name]).map(\.text).joined(separator: "/")))
            }
        }
        guard place.starts(with: top) else { return nil }
        return NotePath(bytes: Bytes(place.dropFirst(top.count).joined(separator: [.slash])))
    }

    private static func names(in path: String) -> [Bytes] { path.utf8.split(separator: .slash).map(Bytes.init) }
}
