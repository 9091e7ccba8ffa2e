import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

/// Unified diffs under their headers: exact for a pipe, and harmless and in colour for a terminal.
struct Patch {
    private var lines: [(text: Bytes, colour: Colour?)] = []

    var isEmpty: Bool { lines.isEmpty }

    var bytes: Bytes { lines.flatMap { $0.text + [.lineFeed] } }

    /// - Parameter heading: Safe to print, as are the names of `add(_:from:to:)`.
    mutating func add(heading: String) {
        if !isEmpty { lines.append(([], nil)) }
        lines.append((Bytes(heading.utf8), .bold))
    }

    mutating func add(_ hunks: [Bytes], from old: String, to new: String) {
        guard !hunks.isEmpty else { return }
        let colours: [UInt8?: Colour] = [UInt8(ascii: "+"): .green, UInt8(ascii: "-"): .red, UInt8(ascii: "@"): .cyan]
        lines.append((Bytes("--- \(old)".utf8), .bold))
        lines.append((Bytes("+++ \(new)".utf8), .bold))
        lines += hunks.map { ($0, colours[$0.first]) }
    }

    /// Each note under a line that says what happened to it.
    mutating func add(_ diffs: [NoteDiff]) {
        for diff in diffs {
            add(heading: diff.change.line + (diff.lines == nil ? " (not text, or too much to show)" : ""))
            add(diff)
        }
    }

    mutating func add(_ diff: NoteDiff) {
        let change: NoteChange = diff.change
        add(
            diff.lines?.map { Bytes($0) } ?? [],
            from: change.kind == .added ? "/dev/null" : "a/\(change.previousPath ?? change.path)",
            to: change.kind == .deleted ? "/dev/null" : "b/\(change.path)")
    }

    func print(on console: Console, orJSON json: @autoclosure () -> JSON) throws {
        guard console.wantsJSON || File.standardOutput.isTerminal else {
            console.progressBar?.clear()
            return try unless(EPIPE) { try File.standardOutput.write(bytes[...]) } ?? ()
        }
        try console.listing(
            json(),
            lines.map { line in
                let text: String = line.colour == .bold ? line.text.text : line.text.printableWithTabs
                return line.colour?.paint(text, for: .standardOutput) ?? text
            })
    }
}
