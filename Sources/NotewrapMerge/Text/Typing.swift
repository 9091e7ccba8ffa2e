/// Two people who each type on at the end of a different line of prose. A short line soon grows past recognition, so the
/// outline takes it for a new one, and cannot place it beside the other's.
enum Typing {
    /// A line of the base, without its ending, and the lines that it has become.
    private struct Run {
        let old: Range<Int>
        let new: Bytes
    }

    /// So much of a line's only word may have been rubbed out.
    private static let slip: Int = 2
    private static let mostLines: Int = 100

    /// Nil unless that is all that both sides did.
    static func merge(_ texts: Versions<Bytes>) -> Merged? {
        let base = texts.base
        guard !base.lines.contains(where: { !$0.isBlank && !$0.hasContent }),
            let earlier = run(from: base, to: texts.earlier), let later = run(from: base, to: texts.later),
            earlier.old.lowerBound != later.old.lowerBound,
            [earlier, later].contains(where: { $0.new.prefix { !isEnding($0) } != base[$0.old] }),
            !earlier.new.lines.contains(where: {
                isSentence($0) && later.new.lines.map { $0.trimmed }.contains($0.trimmed)
            })
        else { return nil }
        let (first, second) = earlier.old.lowerBound < later.old.lowerBound ? (earlier, later) : (later, earlier)
        var text = Array(base[..<first.old.lowerBound])
        text += first.new
        text += base[first.old.upperBound..<second.old.lowerBound]
        text += second.new
        text += base[second.old.upperBound...]
        return Merged(text: text, method: .words)
    }

    private static func run(from base: Bytes, to side: Bytes) -> Run? {
        let common = zip(base, side).prefix { $0 == $1 }.count
        let parting = base.startIndex + common
        // What is typed after a line feed that was there already may as well have been typed before it.
        for place in [parting - base[..<parting].lineEnding.count, parting] {
            let start = base[..<place].lastIndex(of: .lineFeed).map { $0 + 1 } ?? base.startIndex
            let end = base[place...].firstIndex(where: isEnding) ?? base.endIndex
            let (kept, lost, rest) = (base[start..<place], base[place..<end], base[end...])
            guard side.count - rest.count >= place - base.startIndex, side.suffix(rest.count) == rest,
                !lost.contains(where: { $0.isSpace }), kept.hasContent || lost.count <= slip
            else { continue }
            let new = side.dropFirst(start - base.startIndex).dropLast(rest.count)
            let lines = new.lines
            guard lines.count <= mostLines, (lines + [base[start..<end]]).allSatisfy(isProse) else { return nil }
            return Run(old: start..<end, new: new)
        }
        return nil
    }

    private static func isEnding(_ byte: UInt8) -> Bool { byte == .lineFeed || byte == .carriageReturn }

    private static func isProse(_ line: Bytes) -> Bool {
        line.isBlank || (line.first.map { $0.isInWord && !$0.isDigit } == true && !line.contains { $0.isOne(of: "|:") })
    }

    private static func isSentence(_ line: Bytes) -> Bool { line.trimmed.contains(.space) }
}
