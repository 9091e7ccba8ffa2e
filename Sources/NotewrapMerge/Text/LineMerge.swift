/// Merges line by line, and hands the lines that both sides changed to `WordMerge`.
struct LineMerge {
    private var method: TextMerge.Method = .lines
    private var lines: Lexicon
    private let tokens: Versions<[Token]>
    private let wraps: Bool
    private let budget: Budget
    private var base: [Token] { tokens.base }
    private var additions: Additions { Additions(lines: lines, budget: budget) }

    /// Nil for a conflict. The answer means nothing if the budget is spent.
    /// - Parameters:
    ///   - texts: Valid UTF-8, with every line ended.
    ///   - wraps: Whether words may pass from one line to another. In code, an edit belongs to its line.
    static func merge(_ texts: Versions<[UInt8]>, wraps: Bool = false, budget: Budget) -> Merged? {
        var merge = LineMerge(texts, wraps: wraps, budget: budget)
        return merge.run().map { Merged(text: $0, method: merge.method) }
    }

    private init(_ texts: Versions<[UInt8]>, wraps: Bool, budget: Budget) {
        var lines = Lexicon(budget: budget)
        tokens = texts.map { lines.lines(of: $0) }
        self.lines = lines
        self.wraps = wraps
        self.budget = budget
    }

    private mutating func run() -> [UInt8]? {
        let (earlier, later) = Placement(base: base, budget: budget, isBreak: lines.isBlank)
            .edits(earlier: tokens.earlier, later: tokens.later)
        var edits: [Edit] = []
        for cluster in Cluster.all(earlier: earlier[...], later: later[...], joiningNeighbours: true) {
            guard !budget.isSpent, let result = cluster.agreedResult(in: base) ?? settle(cluster) else { return nil }
            edits.append(Edit(old: cluster.range, new: result[...]))
        }
        let merged = base.applying(edits, in: base.indices)

        let census = Census(tokens, merged: merged, tokenCount: lines.count)
        // The same new line in two places is most likely one addition, which the diffs placed differently.
        let isRepeated = (earlier + later).contains { edit in
            edit.new.count > edit.old.count && edit.new.contains { census.isDoubled($0) && lines.hasContent($0) }
        }
        return !isRepeated && census.isFaithful(about: lines.hasContent) ? lines.text(of: merged) : nil
    }

    /// Settles edits of both sides that overlap or touch.
    private mutating func settle(_ cluster: Cluster) -> [Token]? {
        if cluster.range.isEmpty { return settleOverlap(cluster) }
        let byLine = settleInPieces(cluster)
        let overlaps = Cluster.all(earlier: cluster.earlier, later: cluster.later, joiningNeighbours: false)
            .contains { !$0.isOneSided }
        guard overlaps, !budget.isSpent else { return byLine }

        let words = WordMerge(cluster.versions(of: base).map(lines.text), budget: budget)
        let inEarlier = Set(cluster.earlier.lazy.flatMap({ $0.new }))
        let shared = lines.text(of: cluster.later.lazy.flatMap({ $0.new }).filter(inEarlier.contains))
        if let byLine, words.isFaithful(lines.text(of: byLine), sharedLines: shared) { return byLine }
        guard wraps, !words.isRewritten, let text = words.run(), words.isFaithful(text, sharedLines: shared) else {
            return nil
        }
        return accept(byWord: text)
    }

    private mutating func settleInPieces(_ cluster: Cluster) -> [Token]? {
        var (earlier, later) = (
            pieces(cluster.earlier, facing: cluster.later), pieces(cluster.later, facing: cluster.earlier)
        )
        guard absorb(&earlier, into: &later, insertionsAreEarlier: true),
            absorb(&later, into: &earlier, insertionsAreEarlier: false)
        else { return nil }
        var edits: [Edit] = []
        for piece in Cluster.all(earlier: earlier[...], later: later[...], joiningNeighbours: false) {
            guard !budget.isSpent, let result = piece.agreedResult(in: base) ?? settleOverlap(piece) else { return nil }
            edits.append(Edit(old: piece.range, new: result[...]))
        }
        return base.applying(edits, in: cluster.range)
    }

    private func pieces(_ edits: ArraySlice<Edit>, facing others: ArraySlice<Edit>) -> [Edit] {
        let pairing = LinePairing(base: base, lines: lines, facing: others, budget: budget)
        return edits.flatMap(pairing.pieces)
    }

    /// Folds each insertion into a neighbouring replacement that has some of the same lines, so that they count once.
    private mutating func absorb(_ edits: inout [Edit], into others: inout [Edit], insertionsAreEarlier: Bool) -> Bool {
        var kept: [Edit] = []
        var first = 0
        var lastHost: Int?
        for (index, edit) in edits.enumerated() {
            while first < others.count, others[first].end < edit.start { first += 1 }
            let host = others[first...].prefix { edit.isInsertion && $0.start <= edit.start }
                .firstIndex { !$0.isInsertion && additions.shareContent($0.new, edit.new) }
            guard let host else {
                kept.append(edit)
                continue
            }
            // The folded lines would pass for the host's own, and cancel equal lines in another edit that meets it.
            let range = others[host].old
            if index > 0, edits[index - 1].end > range.lowerBound { return false }
            if index + 1 < edits.count, edits[index + 1].start < range.upperBound { return false }
            guard host != lastHost else { return false }
            lastHost = host
            let other = others[host].new
            guard
                let both = insertionsAreEarlier
                    ? additions.combine(edit.new, other) : additions.combine(other, edit.new)
            else { return false }
            others[host].new = both[...]
            method = max(method, .sameSpot)
        }
        edits = kept
        return true
    }

    private mutating func settleOverlap(_ cluster: Cluster) -> [Token]? {
        if cluster.onlyDeletes { return [] }
        let versions = cluster.versions(of: base)
        guard cluster.range.isEmpty || replacesAlikeThenAdds(versions) else {
            guard wraps || !versions.contains(where: { $0.count != 1 }) else { return nil }
            let words = WordMerge(versions.map(lines.text), budget: budget)
            return words.isRewritten ? nil : words.run().flatMap { accept(byWord: $0) }
        }
        method = max(method, .sameSpot)
        return additions.combine(versions.earlier[...], versions.later[...])
    }

    /// Whether both sides replaced the old lines with the same ones, so that what follows those is added.
    private func replacesAlikeThenAdds(_ versions: Versions<[Token]>) -> Bool {
        let common = zip(versions.earlier, versions.later).prefix { $0 == $1 }
        return common.count { lines.hasContent($0.0) } >= versions.base.count
    }

    private mutating func accept(byWord text: [UInt8]) -> [Token]? {
        // An unended line would be glued to the next.
        guard text.isEmpty || text.last == .lineFeed else { return nil }
        method = .words
        return lines.lines(of: text)
    }
}
