/// Merges all of one side with as many of the other side's edits as `TextMerge` takes.
struct FavouringMerge {
    /// Each try is a whole merge. Edits that are left untried stay out, and so show as clashes.
    private static let mostTries: Int = 200
    private static let mostBytesTried: Int = 32 << 20

    private let texts: Versions<[UInt8]>
    private let winner: Side
    private let name: [UInt8]
    private let lines: Lexicon
    private let base: [Token]
    /// The other side's edits, in order and in the smallest pieces.
    private let edits: [Edit]
    /// The places in `edits` of those that meet none of the winner's.
    private let apart: Set<Int>
    private var taken: [Int] = []
    private var result: [UInt8]
    private var triesLeft: Int

    /// - Parameter texts: Valid UTF-8, with every line ended.
    static func merge(_ texts: Versions<[UInt8]>, favouring winner: Side, name: [UInt8]) -> [UInt8] {
        var merge: FavouringMerge = FavouringMerge(texts, winner: winner, name: name)
        let apart: Set<Int> = merge.apart
        // Those first: they seldom fail, and a line that was moved must arrive before it may leave.
        merge.take(merge.edits.indices.filter { apart.contains($0) }[...])
        merge.take(merge.edits.indices.filter { !apart.contains($0) }[...])
        return merge.result
    }

    private init(_ texts: Versions<[UInt8]>, winner: Side, name: [UInt8]) {
        let size: Int = texts.all.reduce(0) { $0 + $1.count }
        let budget: Budget = Budget(forBytes: size)
        var lines: Lexicon = Lexicon(budget: budget)
        let tokens: Versions<[Token]> = texts.map { lines.lines(of: $0) }
        let placed = Placement(base: tokens.base, budget: budget, isBreak: lines.isBlank)
            .edits(earlier: tokens.earlier, later: tokens.later)
        let whole: Sides<[Edit]> = Sides { $0 == .earlier ? placed.earlier : placed.later }
        let pieces: Sides<[Edit]> = Sides { side in
            let pairing = LinePairing(base: tokens.base, lines: lines, facing: whole[side.other][...], budget: budget)
            return whole[side].flatMap { pairing.pieces(of: $0) }
        }
        let clusters = Cluster.all(earlier: pieces.earlier[...], later: pieces.later[...], joiningNeighbours: false)

        self.texts = texts
        self.winner = winner
        self.name = name
        self.lines = lines
        base = tokens.base
        edits = pieces[winner.other]
        apart = Set(
            clusters.filter { $0.isOneSided }.flatMap { winner == .earlier ? $0.later.indices : $0.earlier.indices })
        result = texts[winner]
        triesLeft = min(Self.mostTries, Self.mostBytesTried / max(size, 1))
    }

    /// Takes all of these edits if they merge, and otherwise looks at each half.
    private mutating func take(_ candidates: ArraySlice<Int>) {
        guard !candidates.isEmpty, triesLeft > 0 else { return }
        triesLeft -= 1
        let wanted: [Int] = (taken + candidates).sorted()
        var trial: Versions<[UInt8]> = texts
        trial[winner.other] = lines.text(of: base.applying(wanted.map { edits[$0] }, in: base.indices))
        switch TextMerge.merge(base: trial.base, earlier: trial.earlier, later: trial.later, name: name) {
        case .merged(let text, _):
            taken = wanted
            result = text
        case .conflict(.tooCostly):
            triesLeft = 0
        case .conflict:
            guard candidates.count > 1 else { return }
            take(candidates.prefix(candidates.count / 2))
            take(candidates.dropFirst(candidates.count / 2))
        }
    }
}
