/// Shows what changed between two versions of a note, in the format that `patch` reads.
package enum UnifiedDiff {
    private static let context = 3

    /// The hunks, without file headers; none if the versions are equal, and nil if either is not text.
    ///
    /// Each line comes without its line feed. A CR before it stays, as part of what is compared.
    package static func lines(from old: [UInt8], to new: [UInt8]) -> [[UInt8]]? {
        guard old.isText, new.isText else { return nil }
        let budget = Budget(forBytes: old.count + new.count)
        var lexicon = Lexicon(budget: budget)
        let (oldLines, newLines) = (lexicon.lines(of: old), lexicon.lines(of: new))

        var output: [[UInt8]] = []
        func write(_ sign: Unicode.Scalar, _ tokens: ArraySlice<Token>) {
            for token in tokens {
                let line = lexicon[token]
                let isEnded = line.last == .lineFeed
                output.append([UInt8(ascii: sign)] + line.dropLast(isEnded ? 1 : 0))
                if !isEnded { output.append(Array("\\ No newline at end of file".utf8)) }
            }
        }

        for hunk in hunks(Diff.edits(from: oldLines, to: newLines, budget: budget)) {
            guard let first = hunk.first, let last = hunk.last else { continue }
            let (before, after) = (min(context, first.start), min(context, oldLines.count - last.end))
            let oldSpan = span(first.start - before..<last.end + after)
            let newSpan = span(first.new.startIndex - before..<last.new.endIndex + after)
            output.append(Array("@@ -\(oldSpan) +\(newSpan) @@".utf8))
            var position = first.start - before
            for edit in hunk {
                write(" ", oldLines[position..<edit.start])
                write("-", oldLines[edit.old])
                write("+", edit.new)
                position = edit.end
            }
            write(" ", oldLines[position..<position + after])
        }
        return output
    }

    /// Groups the edits whose context would touch.
    private static func hunks(_ edits: [Edit]) -> [[Edit]] {
        edits.reduce(into: []) { hunks, edit in
            if let last = hunks.last?.last, edit.start - last.end <= 2 * context {
                hunks[hunks.count - 1].append(edit)
            } else {
                hunks.append([edit])
            }
        }
    }

    private static func span(_ range: Range<Int>) -> String {
        switch range.count {
        case 0: "\(range.lowerBound),0"
        case 1: "\(range.lowerBound + 1)"
        default: "\(range.lowerBound + 1),\(range.count)"
        }
    }
}
