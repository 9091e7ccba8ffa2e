/// Finds which new line each old one became, where a side replaced some siblings by others.
struct Rewording {
    struct Pair {
        let old: Int
        let new: Int
        let isSure: Bool
    }

    let old: Outline
    let new: Outline
    let likeness: Likeness
    let matching: Matching
    let budget: Budget

    /// In a larger stretch, lines are compared only by their place.
    private static let mostComparisons: Int = 4096
    /// A renamed parent is recognised by this many of its children.
    private static let mostChildren: Int = 16
    /// Lines start alike if this many bytes are the same.
    private static let opening: Int = 32
    /// A line must keep this share of its words to count as reworded.
    private static let leastKept: Int = 400
    private static let fewestWords: Int = 2
    private static let shortestRespelled: Int = 20

    /// - Parameter isGuessing: Also pairs lines that have only their place in common. Those pairs are seldom sure.
    func pairs(_ before: [Int], _ after: [Int], isGuessing: Bool) -> [Pair] {
        let similar =
            before.count <= Self.mostComparisons / after.count
            ? bestPairs(before, after) : zip(before, after).filter { score($0, $1) > 0 }.map { pair($0, $1) }
        guard isGuessing else { return similar }
        var pairs: [Pair] = []
        var oldRest = before[...]
        var newRest = after[...]
        for next in similar + [Pair(old: .max, new: .max, isSure: false)] {
            pairs += guesses(oldRest.prefix { $0 < next.old }, newRest.prefix { $0 < next.new })
            oldRest = oldRest.drop { $0 <= next.old }
            newRest = newRest.drop { $0 <= next.new }
        }
        return pairs + similar
    }

    private func pair(_ origin: Int, _ node: Int, hasRivals: Bool = false) -> Pair {
        let words = likeness.score(origin, node)
        // A line that has lost all that was under it must keep more of its words.
        let isMostlyKept =
            words.common >= words.replaced + (old.children[origin].isEmpty ? 0 : 1)
            && (words.telling >= words.lost || !differsInSeveralPlaces(origin, node))
            && (old[origin].kind != .item || words.replaced < Self.fewestWords || words.lost <= words.common)
            && (words.lost == 0 || (hasSameShape(origin, node) && !isSwamped(origin, words)))
        // One other word is little in text, which has no tick box to hand on.
        let isKnown =
            (words.keepsAll(orAtLeast: Self.fewestWords) && isMostlyKept) || isRenamed(origin, node)
            || (old[origin].fieldName != nil && old[origin].fieldName == new[node].fieldName)
            || sharesALine(origin, node) || isReshapedTable(origin, node)
            || (old[origin].kind == .prose && words.common > 0 && words.lost == 1 && words.gained == 1)
        return Pair(old: origin, new: node, isSure: isKnown && !hasRivals)
    }

    private func differInCount(_ before: [Int], _ after: [Int], of kind: Outline.Kind) -> Bool {
        before.count { old[$0].kind == kind } != after.count { new[$0].kind == kind }
    }

    /// Whether what remains of a line is a small part of the new one.
    private func isSwamped(_ origin: Int, _ words: Likeness.Score) -> Bool {
        old[origin].kind.isRunningText && words.gained > 2 * words.common && words.common <= 2 * words.lost
    }

    /// Whether more words changed than telling ones remain. That is too little where lines also came or went.
    private func isLooselyAlike(_ origin: Int, _ node: Int) -> Bool {
        let words = likeness.score(origin, node)
        return old[origin].kind.isRunningText && words.replaced > 0 && !isRenamed(origin, node)
            && words.lost + words.gained > max(Self.fewestWords, words.telling)
    }

    /// Whether the old line lost words on both sides of some that remain. Two sentences often share their middle.
    private func differsInSeveralPlaces(_ origin: Int, _ node: Int) -> Bool {
        guard old[origin].kind.isRunningText, budget.spend(old[origin].gist.count + new[node].gist.count) else {
            return false
        }
        let remaining = Set(WordBag.words(in: new[node].gist))
        return WordBag.words(in: old[origin].gist).split(whereSeparator: remaining.contains).count > 1
    }

    /// Whether both lines are tasks or neither is, and likewise for numbers and quotation marks.
    private func hasSameShape(_ origin: Int, _ node: Int) -> Bool {
        let (before, after) = (old[origin], new[node])
        return before.isTask == after.isTask && before.number.isEmpty == after.number.isEmpty
            && before.isQuoted == after.isQuoted
    }

    /// Whether a table has nothing but one header that the old one lacks, as when it only lost columns or rows.
    private func isReshapedTable(_ origin: Int, _ node: Int) -> Bool {
        guard old[origin].kind == .table else { return false }
        let words = likeness.score(origin, node)
        return words.gained <= 1 && words.telling > words.gained
    }

    /// An empty bullet is a place to write, so two sides that fill it have each added a line.
    private func guesses(_ before: ArraySlice<Int>, _ after: ArraySlice<Int>) -> [Pair] {
        let filled = before.filter { !old[$0].gist.isEmpty || !old.children[$0].isEmpty || old[$0].kind == .code }
        let isAlone = before.count == 1 && after.count == 1
        // A line that came or went does not shift those of other kinds.
        let kinds: [Outline.Kind] = [
            .heading(level: 1), .underline, .planning, .drawer, .property, .item, .prose, .code, .table,
        ]
        return kinds.flatMap { kind in
            zip(filled.filter { old[$0].kind.isLike(kind) }, after.filter { new[$0].kind.isLike(kind) })
                .filter { !isAnotherLine($0, $1) }
                .map { Pair(old: $0, new: $1, isSure: isAlone && (sharesALine($0, $1) || isReshapedTable($0, $1))) }
        }
    }

    /// Whether a line has neither the words nor the shape of the one whose place it has.
    private func isAnotherLine(_ origin: Int, _ node: Int) -> Bool {
        guard old[origin].kind.isRunningText, likeness.score(origin, node).telling == 0 else { return false }
        let (before, after) = (old.children[origin], new.children[node])
        let hasOtherChildren =
            abs(before.count - after.count) > (before.isEmpty ? 1 : 0)
            && before.allSatisfy { matching.successors[$0] == nil } && after.allSatisfy { matching.origins[$0] == nil }
        let isInOtherGroup =
            old[origin].kind == .item && old[origin].block != origin && new[node].block != node
            && old[origin].gap.isEmpty != new[node].gap.isEmpty
        return hasOtherChildren || isInOtherGroup || !hasSameShape(origin, node)
    }

    /// Whether two blocks of code, or two tables, have a line in common.
    private func sharesALine(_ origin: Int, _ node: Int) -> Bool {
        guard old[origin].isMultiline, budget.spend(old[origin].gist.count + new[node].gist.count) else { return false }
        let lines = Set(old[origin].gist.lines.map { $0.trimmed })
        return new[node].gist.lines.contains { $0.hasContent && lines.contains($0.trimmed) }
    }

    /// The pairs, in order, with the greatest total score.
    private func bestPairs(_ before: [Int], _ after: [Int]) -> [Pair] {
        let scores = before.map { origin in after.map { score(origin, $0) } }
        var best = [[Int]](repeating: [Int](repeating: 0, count: after.count + 1), count: before.count + 1)
        for row in before.indices.reversed() {
            for column in after.indices.reversed() {
                best[row][column] = max(
                    best[row + 1][column + 1] + scores[row][column], best[row + 1][column], best[row][column + 1])
            }
        }
        var pairs: [Pair] = []
        var row = 0
        var column = 0
        while row < before.count, column < after.count {
            let score = scores[row][column]
            if score > 0, best[row][column] == best[row + 1][column + 1] + score {
                let rivals = scores[row].count { $0 >= score } + scores.count { $0[column] >= score } - 2
                let isInPlace = before.count == after.count && row == column && scores[row].max() == score
                let hasRivals =
                    (rivals > 0 && !isInPlace) || isContinuedTwice(before[row], among: after)
                    || (before.count > after.count
                        && keepsMore(ofAnotherThan: before[row], among: before, after[column]))
                    || (isLooselyAlike(before[row], after[column])
                        && differInCount(before, after, of: old[before[row]].kind))
                pairs.append(pair(before[row], after[column], hasRivals: hasRivals))
                row += 1
                column += 1
            } else if best[row][column] == best[row + 1][column] {
                row += 1
            } else {
                column += 1
            }
        }
        return pairs
    }

    /// Whether several new lines go on from all of an old one's words, so that any may be the old one.
    private func isContinuedTwice(_ origin: Int, among after: [Int]) -> Bool {
        after.count { old[origin].kind.isLike(new[$0].kind) && goesOn(from: origin, $0) } > 1
    }

    private func goesOn(from origin: Int, _ node: Int) -> Bool {
        let (before, after) = (old[origin].gist, new[node].gist)
        return after.dropFirst(before.count).first == .space && budget.spend(before.count) && after.starts(with: before)
    }

    /// Whether a new line has more words of another old line, though commoner ones.
    private func keepsMore(ofAnotherThan origin: Int, among before: [Int], _ node: Int) -> Bool {
        let common = likeness.score(origin, node).common
        return before.contains { $0 != origin && likeness.score($0, node).common > common }
    }

    /// Zero unless the new line has enough of the old one's words, or most of what was under it.
    private func score(_ origin: Int, _ node: Int) -> Int {
        guard old[origin].kind.isLike(new[node].kind) else { return 0 }
        let words = likeness.score(origin, node)
        let isRenamed = isRenamed(origin, node)
        guard words.kept >= Self.leastKept || isRenamed || isRespelled(old[origin].gist, new[node].gist) else {
            return 0
        }
        return 1 + words.overall + (isRenamed ? Likeness.whole / 2 : 0) + bonusForOpening(origin, node)
    }

    /// Of the parts of a line that was split, the first is the line. So is one whose last word was typed on or anew.
    private func bonusForOpening(_ origin: Int, _ node: Int) -> Int {
        let (before, after) = (old[origin].gist.prefix(Self.opening), new[node].gist)
        if after.starts(with: before) { return Likeness.whole / 2 }
        guard before.count < Self.opening, let space = before.lastIndex(of: .space) else { return 0 }
        return after.starts(with: before[...space]) ? Likeness.whole / 4 : 0
    }

    /// Whether a line of some length gained, lost or changed one letter.
    private func isRespelled(_ before: Bytes, _ after: Bytes) -> Bool {
        guard before.count >= Self.shortestRespelled, abs(before.count - after.count) <= 1, budget.spend(before.count)
        else { return false }
        let same = zip(before, after).prefix { $0 == $1 }.count
        let rest = min(before.count, after.count) - same - (before.count == after.count ? 1 : 0)
        let changed = before.dropFirst(same).prefix(1) + after.dropFirst(same).prefix(1)
        return rest >= 0 && before.suffix(rest) == after.suffix(rest) && changed.allSatisfy { $0.isLowercase }
    }

    /// A child that was ticked on the way is no evidence: it may have gone from "Todo" to "Done".
    private func isRenamed(_ origin: Int, _ node: Int) -> Bool {
        let children = old.children[origin].prefix(Self.mostChildren)
        let inherited = children.count { child in
            !matching.doubtful.contains(child)
                && matching.successors[child].map { new[$0].parent == node && new[$0].mark == old[child].mark } == true
        }
        return 2 * inherited >= max(1, children.count)
    }
}
