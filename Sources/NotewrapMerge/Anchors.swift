/// Cuts a large comparison into small ones at the tokens that occur once on each side, as patience diff does.
enum Anchors {
    /// The longest series of such tokens that has the same order on both sides.
    static func find(_ old: [Token], _ new: [Token]) -> [Diff.Match] {
        let (inOld, inNew) = (solePositions(in: old), solePositions(in: new))
        let candidates: [Diff.Match] = old.indices.compactMap { index in
            guard inOld[old[index]] == index, let partner = inNew[old[index]], partner >= 0 else { return nil }
            return (index, partner)
        }

        // `tails[n]` ends the series of length n + 1 that ends lowest.
        var tails: [Int] = []
        var predecessors: [Int?] = []
        for (index, candidate) in candidates.enumerated() {
            var (low, high) = (0, tails.count)
            while low < high {
                let middle = (low + high) / 2
                if candidates[tails[middle]].new < candidate.new { low = middle + 1 } else { high = middle }
            }
            predecessors.append(low > 0 ? tails[low - 1] : nil)
            if low == tails.count { tails.append(index) } else { tails[low] = index }
        }
        guard let last = tails.last else { return [] }
        return sequence(first: last) { predecessors[$0] }.map { candidates[$0] }.reversed()
    }

    /// Each token's position, or -1 if it has several.
    private static func solePositions(in tokens: [Token]) -> [Token: Int] {
        Dictionary(zip(tokens, tokens.indices)) { _, _ in -1 }
    }
}
