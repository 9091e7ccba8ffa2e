/// Combines the lines that both sides added at one place.
struct Additions {
    let lines: Lexicon
    let budget: Budget

    /// Every line of both, in each side's order, with shared lines once and otherwise the earlier side's first.
    /// Nil if sharing a line would take it away from what it belongs to.
    func combine(_ earlier: ArraySlice<Token>, _ later: ArraySlice<Token>) -> [Token]? {
        let later = adoptingEndings(later, of: earlier)
        if let whole = containing(earlier, later) { return Array(whole) }
        let shared = Diff.matches(earlier, later, among: lines.hasContent, budget: budget)
        if shared.isEmpty { return Array(earlier) + later }

        var gaps: [(earlier: ArraySlice<Token>, later: ArraySlice<Token>)] = []
        var next = (earlier: earlier.startIndex, later: later.startIndex)
        for match in shared {
            gaps.append((earlier[next.earlier..<match.old], later[next.later..<match.new]))
            next = (match.old + 1, match.new + 1)
        }
        gaps.append((earlier[next.earlier...], later[next.later...]))

        // What is still unmatched but on both sides was added in a different order. The earlier order stands.
        var unmatched: [Token: Int] = [:]
        for line in gaps.lazy.flatMap(\.earlier) where lines.hasContent(line) { unmatched[line, default: 0] += 1 }
        let isReordered = gaps.contains { $0.later.contains { unmatched[$0] != nil } }
        if isReordered, !arePeers(Array(earlier) + later) { return nil }

        var result: [Token] = []
        for (index, gap) in gaps.enumerated() {
            let own = gap.later.filter { line in
                guard let count = unmatched[line], count > 0 else { return true }
                unmatched[line] = count - 1
                return false
            }
            let anchor = index < shared.count ? [later[shared[index].new]] : []
            if let whole = containing(gap.earlier, own[...]) {
                result += whole
            } else {
                // Under two different headings, the same line is two different additions.
                guard anchor.isEmpty || arePeers(gap.earlier + own + anchor) else { return nil }
                result += gap.earlier + own
            }
            result += anchor
        }
        return result
    }

    func shareContent(_ first: ArraySlice<Token>, _ second: ArraySlice<Token>) -> Bool {
        guard budget.spend(first.count + second.count) else { return false }
        let known = Set(first)
        return second.contains { known.contains($0) && lines.hasContent($0) }
    }

    /// In a note with mixed line endings, the same line can arrive with either.
    private func adoptingEndings(_ tokens: ArraySlice<Token>, of others: ArraySlice<Token>) -> ArraySlice<Token> {
        func hasReturn(_ line: Token) -> Bool { lines[line].dropLast().last == .carriageReturn }
        func text(_ line: Token) -> ArraySlice<UInt8> { lines[line].dropLast(hasReturn(line) ? 2 : 1) }
        guard tokens.contains(where: hasReturn) || others.contains(where: hasReturn) else { return tokens }
        let (exact, byText) = (Set(others), Dictionary(others.map { (text($0), $0) }) { first, _ in first })
        return tokens.map { exact.contains($0) ? $0 : byText[text($0)] ?? $0 }[...]
    }

    private func containing(_ first: ArraySlice<Token>, _ second: ArraySlice<Token>) -> ArraySlice<Token>? {
        second.isSubsequence(of: first) ? first : first.isSubsequence(of: second) ? second : nil
    }

    /// Whether the lines are like the items of one list, or paragraphs of one section: none governs another.
    private func arePeers(_ tokens: [Token]) -> Bool {
        let filled = tokens.filter { !lines.isBlank($0) }
        guard let indentation = filled.first.map({ lines[$0].indentation }) else { return true }
        return filled.allSatisfy {
            lines.hasContent($0) && !lines.isHeading($0) && lines[$0].indentation == indentation
        }
    }
}
