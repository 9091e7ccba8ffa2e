/// Two people who each type on at the end of a different line. A short line of prose soon grows past recognition, so the
/// outline takes it for a new one, and cannot place it beside the other's. And two items that are being typed may be
/// alike for a moment, so that the outline takes them for one addition in two places.
enum Typing {
    /// A line of the base, without its ending, and the lines that it has become.
    private struct Run {
        let old: Range<Int>
        let new: Bytes
        /// The old line and the new ones, if they are not blank.
        let lines: [Bytes]

        var gists: [Bytes] { new.lines.map { LineSyntax($0, dialect: .markdown).gist }.filter { !$0.isEmpty } }
    }

    /// So much of a line's only word may have been rubbed out.
    private static let slip: Int = 2
    private static let mostLines: Int = 100

    /// Nil unless that is all that both sides did.
    static func merge(_ texts: Versions<Bytes>) -> Merged? {
        let base = texts.base
        guard base.lines.allSatisfy({ $0.isBlank || $0.hasContent || bullet(of: $0) != nil }),
            let earlier = run(from: base, to: texts.earlier), let later = run(from: base, to: texts.later),
            earlier.old.lowerBound != later.old.lowerBound,
            areProse(earlier, later, of: base) || areItemsThatStartAlike(earlier, later)
        else { return nil }
        let (first, second) = earlier.old.lowerBound < later.old.lowerBound ? (earlier, later) : (later, earlier)
        var text = Array(base[..<first.old.lowerBound])
        text += first.new
        text += base[first.old.upperBound..<second.old.lowerBound]
        text += second.new
        text += base[second.old.upperBound...]
        return Merged(text: text, method: .words)
    }

    private static func areProse(_ earlier: Run, _ later: Run, of base: Bytes) -> Bool {
        (earlier.lines + later.lines).allSatisfy(isProse)
            && [earlier, later].contains { $0.new.prefix { !isEnding($0) } != base[$0.old] }
            && !earlier.new.lines.contains { isSentence($0) && later.new.lines.map { $0.trimmed }.contains($0.trimmed) }
    }

    /// Whether each run is items of one depth, and all that they share is the one word of the last.
    private static func areItemsThatStartAlike(_ earlier: Run, _ later: Run) -> Bool {
        let areItems = [earlier, later].allSatisfy { run in
            let bullets = Set(run.lines.map(bullet))
            return bullets.count == 1 && !bullets.contains(nil)
        }
        guard areItems, let word = earlier.gists.last, word == later.gists.last else { return false }
        return !isSentence(word) && Set(earlier.gists).intersection(later.gists).count == 1
    }

    private static func run(from base: Bytes, to side: Bytes) -> Run? {
        let common = zip(base, side).prefix { $0 == $1 }.count
        let parting = base.startIndex + common
        let lineStart = base[..<parting].lastIndex(of: .lineFeed).map { $0 + 1 } ?? base.startIndex
        // A new line may as well have been typed before the line feed above it, and may start as the next one does.
        let isNewLine =
            lineStart > base.startIndex && (parting == lineStart || base[parting...].first.map(isEnding) == false)
        for place in (isNewLine ? [lineStart - base[..<lineStart].lineEnding.count] : []) + [parting] {
            let start = base[..<place].lastIndex(of: .lineFeed).map { $0 + 1 } ?? base.startIndex
            let end = base[place...].firstIndex(where: isEnding) ?? base.endIndex
            let (kept, lost, rest) = (base[start..<place], base[place..<end], base[end...])
            guard side.count - rest.count >= place - base.startIndex, side.suffix(rest.count) == rest,
                !lost.contains(where: { $0.isSpace }), kept.hasContent || lost.count <= slip
            else { continue }
            let new = side.dropFirst(start - base.startIndex).dropLast(rest.count)
            let lines = new.lines
            guard lines.count <= mostLines else { return nil }
            return Run(old: start..<end, new: new, lines: (lines + [base[start..<end]]).filter { !$0.isBlank })
        }
        return nil
    }

    private static func isEnding(_ byte: UInt8) -> Bool { byte == .lineFeed || byte == .carriageReturn }

    private static func isProse(_ line: Bytes) -> Bool {
        line.first.map { $0.isInWord && !$0.isDigit } == true && !line.contains { $0.isOne(of: "|:") }
    }

    /// An item's bullet with its indentation. Nil for a number, which would have to be counted anew.
    private static func bullet(of line: Bytes) -> Bytes? {
        let syntax = LineSyntax(line, dialect: .markdown)
        return syntax.bullet?.count == 1 ? line.prefix(syntax.indent.count + 1) : nil
    }

    private static func isSentence(_ line: Bytes) -> Bool { line.trimmed.contains(.space) }
}
