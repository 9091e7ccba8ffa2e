/// The small replacements that turn one text into another, for an editor whose cursor should stay where it is.
package enum RangedDiff {
    /// Positions in bytes.
    package struct Replacement: Equatable, Sendable {
        package let old: Range<Int>
        package let new: Range<Int>
    }

    /// In order, and apart from each other. None splits a character's bytes, or a CR from its LF.
    ///
    /// - Parameter old: UTF-8, as is `new`.
    package static func replacements(from old: [UInt8], to new: [UInt8]) -> [Replacement] {
        let budget = Budget(forBytes: old.count + new.count)
        let whole = Replacement(old: old.indices, new: new.indices)
        return compare(old, new, in: whole, budget: budget) { $0.lines }
            .flatMap { compare(old, new, in: $0, budget: budget, by: words) }
            .map { narrowed($0, old, new) }
    }

    private static func compare(
        _ old: [UInt8], _ new: [UInt8], in part: Replacement, budget: Budget,
        by split: (ArraySlice<UInt8>) -> [ArraySlice<UInt8>]
    ) -> [Replacement] {
        guard !part.old.isEmpty, !part.new.isEmpty else { return part.old.isEmpty && part.new.isEmpty ? [] : [part] }
        var lexicon = Lexicon(budget: budget)
        let (before, after) = (split(old[part.old]), split(new[part.new]))
        let tokens = (old: before.map { lexicon.token(for: $0) }, new: after.map { lexicon.token(for: $0) })
        let starts = (
            old: before.map { $0.startIndex } + [part.old.upperBound],
            new: after.map { $0.startIndex } + [part.new.upperBound]
        )
        let edits = Diff.edits(from: tokens.old, to: tokens.new, preferring: { !lexicon.isBlank($0) }, budget: budget)
        return edits.map {
            Replacement(
                old: starts.old[$0.start]..<starts.old[$0.end],
                new: starts.new[$0.new.startIndex]..<starts.new[$0.new.endIndex])
        }
    }

    /// Runs of ASCII letters and digits, and every other character by itself.
    private static func words(_ text: ArraySlice<UInt8>) -> [ArraySlice<UInt8>] {
        var words: [ArraySlice<UInt8>] = []
        var start = text.startIndex
        for end in text.indices.dropFirst()
        where canCut(text, at: end) && !(text[end - 1].isAlphanumeric && text[end].isAlphanumeric) {
            words.append(text[start..<end])
            start = end
        }
        return words + [text[start...]]
    }

    /// Leaves out what both sides start and end with.
    private static func narrowed(_ part: Replacement, _ old: [UInt8], _ new: [UInt8]) -> Replacement {
        var head = zip(old[part.old], new[part.new]).prefix { $0 == $1 }.count
        while !canCut(old[...], at: part.old.lowerBound + head) || !canCut(new[...], at: part.new.lowerBound + head),
            head > 0
        {
            head -= 1
        }
        let rest = (old: part.old.dropFirst(head), new: part.new.dropFirst(head))
        var tail = zip(old[rest.old].reversed(), new[rest.new].reversed()).prefix { $0 == $1 }.count
        while !canCut(old[...], at: rest.old.upperBound - tail) || !canCut(new[...], at: rest.new.upperBound - tail),
            tail > 0
        {
            tail -= 1
        }
        return Replacement(old: rest.old.dropLast(tail), new: rest.new.dropLast(tail))
    }

    private static func canCut(_ text: ArraySlice<UInt8>, at place: Int) -> Bool {
        guard place > text.startIndex, place < text.endIndex else { return true }
        return text[place] & 0xc0 != 0x80 && !(text[place - 1] == .carriageReturn && text[place] == .lineFeed)
    }
}
