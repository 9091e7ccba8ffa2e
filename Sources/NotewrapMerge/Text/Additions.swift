/// Combines the lines that both sides added at one place in code.
struct Additions {
    let lines: Lexicon
    let budget: Budget

    /// Both runs, each whole. Nil if they have a line in common, which may be one addition or two.
    func combine(_ earlier: ArraySlice<Token>, _ later: ArraySlice<Token>) -> [Token]? {
        if later.isSubsequence(of: earlier) { return Array(earlier) }
        if earlier.isSubsequence(of: later) { return Array(later) }
        if shareContent(earlier, later) { return nil }
        // The run that starts deeper goes on with the block above it.
        return depth(of: later) > depth(of: earlier) ? Array(later) + earlier : Array(earlier) + later
    }

    func shareContent(_ first: ArraySlice<Token>, _ second: ArraySlice<Token>) -> Bool {
        guard budget.spend(first.count + second.count) else { return false }
        let known = Set(first)
        return second.contains { known.contains($0) && lines.hasContent($0) }
    }

    private func depth(of run: ArraySlice<Token>) -> Int {
        run.first { !lines.isBlank($0) }.map { lines[$0].indentation } ?? 0
    }
}
