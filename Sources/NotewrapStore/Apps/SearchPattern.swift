import CLinux
import CUtf8proc
import Glibc
import NotewrapSupport

/// Finds a literal text in lines. The two spellings of `é` are the same to it.
package struct SearchPattern: Sendable {
    package struct Match: Sendable {
        /// From 1.
        package let line: Int
        /// The line, or the part around the match if it is long.
        package let text: Bytes
    }

    /// In characters.
    private static let excerptLimit: Int = 300

    private let wanted: Bytes
    private let ignoresCase: Bool

    package init(_ text: Bytes, ignoresCase: Bool) {
        wanted = Self.folded(text, ignoresCase: ignoresCase)
        self.ignoresCase = ignoresCase
    }

    /// The first `limit` lines that have the text.
    package func matches(in text: Bytes, limit: Int) -> [Match] {
        // Folding changes the length of lines but not their number, so the two texts are walked side by side.
        let folded = Self.folded(text, ignoresCase: ignoresCase)
        var found: [Match] = []
        var line = 1
        var start = 0
        var foldedStart = 0
        while found.count < limit, let hit = position(in: folded, from: foldedStart) {
            while let end = folded[foldedStart..<hit].firstIndex(of: .lineFeed) {
                line += 1
                foldedStart = end + 1
                start = text[start...].firstIndex(of: .lineFeed).map { $0 + 1 } ?? text.count
            }
            var whole = text[start...].prefix { $0 != .lineFeed }
            let next = min(whole.endIndex + 1, text.count)
            if whole.last == .carriageReturn { whole.removeLast() }
            let column = folded[foldedStart..<hit].count(where: Self.startsCharacter)
            found.append(Match(line: line, text: Self.excerpt(of: whole, around: column)))
            guard let end = folded[hit...].firstIndex(of: .lineFeed) else { break }
            line += 1
            start = next
            foldedStart = end + 1
        }
        return found
    }

    /// Takes linear time whatever the text, unlike `firstRange(of:)`.
    private func position(in text: Bytes, from start: Int) -> Int? {
        text.withUnsafeBytes { buffer in
            guard let base = buffer.baseAddress else { return nil }
            return nw_memmem(base + start, buffer.count - start, wanted, wanted.count).map { $0 - base }
        }
    }

    private static func startsCharacter(_ byte: UInt8) -> Bool { byte & 0xc0 != 0x80 }

    private static func excerpt(of line: ArraySlice<UInt8>, around column: Int) -> Bytes {
        func index(skipping count: Int, from start: Int) -> Int {
            let last = min(line.endIndex, start + 4 * count)
            return (start..<last).lazy.filter { startsCharacter(line[$0]) }.dropFirst(count).first ?? last
        }
        guard index(skipping: excerptLimit, from: line.startIndex) < line.endIndex else { return Bytes(line) }
        let start = index(skipping: max(column - excerptLimit / 3, 0), from: line.startIndex)
        let end = index(skipping: excerptLimit, from: start)
        let ellipsis = Bytes("…".utf8)
        return (start > line.startIndex ? ellipsis : []) + line[start..<end] + (end < line.endIndex ? ellipsis : [])
    }

    /// NFC, and without case. In what is not UTF-8, only ASCII letters lose their case.
    private static func folded(_ text: Bytes, ignoresCase: Bool) -> Bytes {
        guard text.reduce(0, |) >= 0x80 else { return ignoresCase ? text.map(lowercased) : text }
        var result = Bytes()
        result.reserveCapacity(text.count)
        // Line by line, which keeps ASCII lines on the fast path and a bad byte from spoiling a whole note.
        var start = 0
        while start < text.count {
            let end = text[start...].firstIndex(of: .lineFeed).map { $0 + 1 } ?? text.count
            let line = text[start..<end]
            if line.contains(where: { $0 >= 0x80 }), let normal = normalised(line, ignoresCase: ignoresCase) {
                result += normal
            } else if ignoresCase {
                result += line.map(lowercased)
            } else {
                result += line
            }
            start = end
        }
        return result
    }

    private static func lowercased(_ byte: UInt8) -> UInt8 { byte &- UInt8(ascii: "A") < 26 ? byte | 0x20 : byte }

    /// Putting a run of combining marks in order takes quadratic time, and no script has runs of over 30.
    private static func hasEndlessMarks(_ line: ArraySlice<UInt8>) -> Bool {
        guard line.count > 1024 else { return false }
        var run = 0
        return String(decoding: line, as: UTF8.self).unicodeScalars.contains { scalar in
            run =
                [.nonspacingMark, .spacingMark, .modifierLetter].contains(scalar.properties.generalCategory)
                ? run + 1 : 0
            return run > 30
        }
    }

    private static func normalised(_ line: ArraySlice<UInt8>, ignoresCase: Bool) -> Bytes? {
        guard !hasEndlessMarks(line) else { return nil }
        let options =
            UTF8PROC_STABLE.rawValue | UTF8PROC_COMPOSE.rawValue | (ignoresCase ? UTF8PROC_CASEFOLD.rawValue : 0)
        var output: UnsafeMutablePointer<UInt8>?
        defer { free(output) }
        let count = line.withUnsafeBufferPointer {
            utf8proc_map($0.baseAddress, $0.count, &output, utf8proc_option_t(options))
        }
        return count < 0 ? nil : Bytes(UnsafeBufferPointer(start: output, count: count))
    }
}
