/// Compares two token sequences, by Myers's algorithm in linear space.
enum Diff {
    /// Tokens that stand for each other, by their positions.
    typealias Match = (old: Int, new: Int)

    /// Above this many tokens, quadratic time matters more than the shortest possible diff.
    private static let anchoringThreshold = 2000

    /// The edits that turn `old` into `new`; each one's `new` is a slice of `new`.
    /// They are correct even if the budget runs out, but coarser.
    /// - Parameter matters: Picks tokens to match before any others: words, say, before the spaces between them.
    static func edits(from old: [Token], to new: [Token], preferring matters: ((Token) -> Bool)? = nil, budget: Budget)
        -> [Edit]
    {
        budget.spend(old.count + new.count)
        var (oldRange, newRange) = (old.indices, new.indices)
        trim(&oldRange, &newRange, old, new)
        let whole = Edit(old: oldRange, new: new[newRange])
        guard let matters else { return split(whole, at: matches(old[oldRange], whole.new, budget: budget)) }
        return split(whole, at: matches(old[oldRange], whole.new, among: matters, budget: budget)).flatMap { gap in
            split(gap, at: matches(old[gap.old], gap.new, budget: budget))
        }
    }

    /// What remains of `edit` between the matches.
    private static func split(_ edit: Edit, at matches: [Match]) -> [Edit] {
        var edits: [Edit] = []
        var next: Match = (edit.start, edit.new.startIndex)
        for match in matches + [(edit.end, edit.new.endIndex)] {
            if match != next { edits.append(Edit(old: next.old..<match.old, new: edit.new[next.new..<match.new])) }
            next = (match.old + 1, match.new + 1)
        }
        return edits
    }

    /// A common subsequence of the tokens that matter, in order.
    static func matches(
        _ old: ArraySlice<Token>, _ new: ArraySlice<Token>, among matters: (Token) -> Bool = { _ in true },
        budget: Budget
    ) -> [Match] {
        guard !old.isEmpty, !new.isEmpty, budget.spend(2 * (old.count + new.count)) else { return [] }
        // Setting aside what only one side has makes a wholesale rewrite linear.
        let oldKept = positions(in: old, ofTokensIn: new).filter { matters(old[$0]) }
        if oldKept.isEmpty { return [] }
        let newKept = positions(in: new, ofTokensIn: old).filter { matters(new[$0]) }
        let (a, b) = (oldKept.map { old[$0] }, newKept.map { new[$0] })

        var partners = [Int](repeating: -1, count: a.count)
        var pending: [(Range<Int>, Range<Int>)] = []
        var next: Match = (0, 0)
        for anchor in a.count + b.count > anchoringThreshold ? Anchors.find(a, b) : [] {
            partners[anchor.old] = anchor.new
            pending.append((next.old..<anchor.old, next.new..<anchor.new))
            next = (anchor.old + 1, anchor.new + 1)
        }
        pending.append((next.old..<a.count, next.new..<b.count))

        while let (wholeA, wholeB) = pending.popLast() {
            var (x, y) = (wholeA, wholeB)
            trim(&x, &y, a, b)
            for i in wholeA.lowerBound..<x.lowerBound { partners[i] = i - x.lowerBound + y.lowerBound }
            for i in x.upperBound..<wholeA.upperBound { partners[i] = i - x.upperBound + y.upperBound }
            guard !x.isEmpty, !y.isEmpty, let middle = midpoint(a, x, b, y, budget: budget) else { continue }
            pending.append((x.lowerBound..<middle.old, y.lowerBound..<middle.new))
            pending.append((middle.old..<x.upperBound, middle.new..<y.upperBound))
        }
        return partners.indices.compactMap { partners[$0] < 0 ? nil : (oldKept[$0], newKept[partners[$0]]) }
    }

    private static func positions(in tokens: ArraySlice<Token>, ofTokensIn other: ArraySlice<Token>) -> [Int] {
        if other.count <= 16 { return tokens.indices.filter { other.contains(tokens[$0]) } }
        let known = Set(other)
        return tokens.indices.filter { known.contains(tokens[$0]) }
    }

    /// Narrows both ranges past what they start and end with in common.
    private static func trim(_ x: inout Range<Int>, _ y: inout Range<Int>, _ a: [Token], _ b: [Token]) {
        var (i, j, m, n) = (x.lowerBound, y.lowerBound, x.upperBound, y.upperBound)
        while i < m, j < n, a[i] == b[j] { (i, j) = (i + 1, j + 1) }
        while i < m, j < n, a[m - 1] == b[n - 1] { (m, n) = (m - 1, n - 1) }
        (x, y) = (i..<m, j..<n)
    }

    /// A point halfway along a shortest edit path between two trimmed ranges, found by searching from both ends.
    private static func midpoint(
        _ a: [Token], _ x: Range<Int>, _ b: [Token], _ y: Range<Int>, budget: Budget
    ) -> Match? {
        let (aStart, aEnd, bStart, bEnd) = (x.lowerBound, x.upperBound, y.lowerBound, y.upperBound)
        guard budget.spend(x.count + y.count) else { return nil }
        // Diagonal k holds the points with i - j + shift == k. Each array has the furthest i reached on it.
        let shift = bEnd - aStart + 1
        let lastDiagonal = x.count + y.count + 1
        var forward = [Int](repeating: -1, count: lastDiagonal + 2)
        var backward = [Int](repeating: .max, count: lastDiagonal + 2)
        var ahead = (low: aStart - bStart + shift, high: aStart - bStart + shift)
        var behind = (low: aEnd - bEnd + shift, high: aEnd - bEnd + shift)
        forward[ahead.low] = aStart
        backward[behind.low] = aEnd
        let meetsGoingForward = (ahead.low - behind.low) & 1 == 1

        func widened(_ span: (low: Int, high: Int)) -> (low: Int, high: Int) {
            (span.low > 1 ? span.low - 1 : span.low + 1, span.high < lastDiagonal ? span.high + 1 : span.high - 1)
        }

        var steps = 0
        while budget.spend(steps) {
            steps = 0
            ahead = widened(ahead)
            var k = ahead.high
            while k >= ahead.low {
                var i = forward[k - 1] >= forward[k + 1] ? forward[k - 1] + 1 : forward[k + 1]
                if i > aEnd { i = aEnd }
                if i - k + shift > bEnd { i = bEnd + k - shift }
                let from = i
                while i < aEnd, i - k + shift < bEnd, a[i] == b[i - k + shift] { i += 1 }
                steps += 1 + i - from
                forward[k] = i
                if meetsGoingForward, backward[k] <= i { return (i, i - k + shift) }
                k -= 2
            }
            behind = widened(behind)
            k = behind.high
            while k >= behind.low {
                var i = backward[k - 1] < backward[k + 1] ? backward[k - 1] : backward[k + 1] - 1
                if i < aStart { i = aStart }
                if i - k + shift < bStart { i = bStart + k - shift }
                let from = i
                while i > aStart, i - k + shift > bStart, a[i - 1] == b[i - k + shift - 1] { i -= 1 }
                steps += 1 + from - i
                backward[k] = i
                if !meetsGoingForward, i <= forward[k] { return (i, i - k + shift) }
                k -= 2
            }
        }
        return nil
    }
}
