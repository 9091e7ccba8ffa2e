import NotewrapSupport

/// The note that holds the ignore rules. It never gets a conflict copy, since rules in a copy would keep nothing back.
package enum IgnoreFile {
    package static let path: NotePath = ".notewrapignore"
    package static let sizeLimit: Int = 1 << 20

    /// The file as UTF-8, without a byte order mark.
    package static func text(of file: Bytes) throws -> Bytes {
        let text = try file.decodedTextFile()
        guard String(validating: text, as: UTF8.self) != nil else {
            throw FormatError("it is not UTF-8, but Latin-1 or another old encoding. Save it as UTF-8")
        }
        return text
    }

    package static func lines(of text: Bytes) -> [Bytes] {
        text.split { $0 == .lineFeed || $0 == .carriageReturn }.map(Bytes.init)
    }

    /// Has every line that either side added, and none that either removed. A line is never spliced from two.
    package static func merge(base: Bytes, earlier: Bytes, later: Bytes) -> Bytes {
        guard let earlierText = try? earlier.decodedTextFile() else { return later }
        guard let laterText = try? later.decodedTextFile() else { return earlier }
        let old = Set(lines(of: (try? base.decodedTextFile()) ?? []))
        let laterLines = lines(of: laterText)
        let removed = old.subtracting(laterLines)
        var shared = Set(lines(of: earlierText))

        // The order of rules matters, so an added line stays ahead of the next one that both sides have.
        var ahead: [Bytes: [Bytes]] = [:]
        var run: [Bytes] = []
        for line in laterLines {
            if shared.remove(line) != nil {
                ahead[line] = exchange(&run, with: [])
            } else if !old.contains(line), ahead[line] == nil {
                run.append(line)
            }
        }
        let ending: Bytes = earlierText.contains(.carriageReturn) ? [.carriageReturn, .lineFeed] : [.lineFeed]
        var rows = earlierText.replacing(ending, with: [.lineFeed])
            .split(omittingEmptySubsequences: false) { $0 == .lineFeed || $0 == .carriageReturn }.map(Bytes.init)
        if rows.last == [] { rows.removeLast() }
        let kept = rows.filter { !removed.contains($0) }.flatMap { (ahead.removeValue(forKey: $0) ?? []) + [$0] }
        return (kept + run).flatMap { $0 + ending }
    }
}
