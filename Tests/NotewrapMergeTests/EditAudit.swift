import Glibc

/// Looks for dropped edits by counting lines and words. It shares no code, and so no blind spot, with the merge.
struct EditAudit {
    private typealias Counts = [String: Int]

    private let base: Counts
    private let earlier: Counts
    private let later: Counts

    init(base: String, earlier: String, later: String) {
        (self.base, self.earlier, self.later) = (Self.lines(base), Self.lines(earlier), Self.lines(later))
    }

    /// The lines that a side removed and `merged` still has, and those that it wrote and `merged` does not honour.
    func dropped(in merged: String) -> [String] {
        let result = Self.lines(merged)
        return [(earlier, later), (later, earlier)].flatMap { side, other in
            let kept = Self.surplus(base, over: side).filter { line in
                result[line, default: 0] > side[line, default: 0]
                    + max(0, other[line, default: 0] - base[line, default: 0])
            }
            let missing = Self.surplus(side, over: base).filter { line in
                result[line, default: 0] < side[line, default: 0]
                    + min(0, other[line, default: 0] - base[line, default: 0])
            }
            return kept + missing.filter { !isReworked($0, of: side, with: other, into: result) }
        }
    }

    /// Whether both sides changed a line, and the result has a version of it with all of this side's changes.
    private func isReworked(_ line: String, of side: Counts, with other: Counts, into result: Counts) -> Bool {
        let own = Self.words(line)
        let changedByBoth = Set(Self.surplus(base, over: side)).intersection(Self.surplus(base, over: other))
        let old = Self.nearest(to: own, among: changedByBoth.sorted())
        let merged = Self.nearest(to: own, among: Self.surplus(result, over: base))
        let rival = Self.nearest(to: old, among: Self.surplus(other, over: base))

        let (before, after, offsets) = (Self.tally(old), Self.tally(merged), Self.tally(rival))
        let counts = Self.tally(own)
        let countsAgree = Set(old + own).allSatisfy { word in
            let start = before[word, default: 0]
            let (change, actual) = (counts[word, default: 0] - start, after[word, default: 0] - start)
            let offset = offsets[word, default: 0] - start
            return change == 0 || (change > 0 ? actual >= change + min(0, offset) : actual <= change + max(0, offset))
        }
        // Counts mislead when the other side made the same change and also the opposite one elsewhere in the line.
        // Then this side's version lies on a shortest path from the old line to the merged one.
        return countsAgree
            || own.difference(from: old).count + merged.difference(from: own).count
                == merged.difference(from: old).count
    }

    private static func nearest(to target: [String], among lines: [String]) -> [String] {
        let wanted = tally(target)
        let scored = lines.map(words).map { candidate in
            let common = tally(candidate).reduce(0) { $0 + min($1.value, wanted[$1.key, default: 0]) }
            return (words: candidate, score: Double(common) / Double(candidate.count + target.count + 1))
        }
        return scored.filter { $0.score > 0 }.max { $0.score < $1.score }?.words ?? []
    }

    private static func surplus(_ counts: Counts, over others: Counts) -> [String] {
        counts.filter { $0.value > others[$0.key, default: 0] }.keys.sorted()
    }

    private static func tally(_ items: [String]) -> Counts { items.reduce(into: [:]) { $0[$1, default: 0] += 1 } }

    private static func lines(_ text: String) -> Counts {
        tally(splitLines(Array(text.utf8)).filter { !$0.allSatisfy(\.isWhitespace) })
    }

    /// Runs of letters and digits, and every other visible character by itself.
    private static func words(_ line: String) -> [String] {
        var (words, isInWord): ([String], Bool) = ([], false)
        for scalar in line.unicodeScalars {
            let isLetter = scalar.value < 0x2E80 && (scalar.properties.isAlphabetic || ("0"..."9").contains(scalar))
            if isLetter, isInWord {
                words[words.count - 1].unicodeScalars.append(scalar)
            } else if !scalar.properties.isWhitespace {
                words.append(String(scalar))
            }
            isInWord = isLetter
        }
        return words
    }
}

/// `split(separator:)` takes many seconds over the corpus in a debug build.
func splitLines(_ bytes: [UInt8]) -> [String] {
    bytes.withUnsafeBytes { buffer in
        guard var start = buffer.baseAddress else { return [] }
        let limit = start + buffer.count
        var lines: [String] = []
        while start < limit {
            let end = UnsafeRawPointer(memchr(start, 0x0A, limit - start)) ?? limit
            lines.append(String(decoding: UnsafeRawBufferPointer(start: start, count: end - start), as: UTF8.self))
            start = end + 1
        }
        return lines
    }
}
