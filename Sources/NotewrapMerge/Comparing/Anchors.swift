/// Cuts a large comparison into small ones at the tokens that occur once on each side, as patience diff does.
enum Anchors {
    /// The longest series of such tokens that has the same order on both sides.
    static func find(_ old: [Token], _ new: [Token]) -> [Diff.Match] {
        let (inOld, inNew) = (solePositions(in: old), solePositions(in: new))
        let candidates: [Diff.Match] = old.indices.compactMap { index in
            guard inOld[old[index]] == index, let partner = inNew[old[index]], partner >= 0 else { return nil }
            return (index, partner)
        }
        return Ascent(candidates.map { $0.new }).longest.map { candidates[$0] }
    }

    /// Each token's position, or -1 if it has several.
    private static func solePositions(in tokens: [Token]) -> [Token: Int] {
        var positions: [Token: Int] = [:]
        for (index, token) in tokens.enumerated() { positions[token] = positions[token] == nil ? index : -1 }
        return positions
    }
}
