/// Judges whether a line of one side is a line of the base, reworded. A word counts for less the more lines have it.
struct Likeness {
    struct Score {
        /// The share of both lines' words that they have in common, in thousandths.
        let overall: Int
        /// The share of the old line's words that remain, in thousandths.
        let kept: Int
        /// How many of them remain.
        let common: Int
        let lost: Int
        let gained: Int
        /// How many of those that remain say something, unlike `the` or `2026`.
        var telling: Int = 0

        /// How many words have others in their place.
        var replaced: Int { min(lost, gained) }

        /// Whether more words are in both lines than in one, however rare they are.
        var isMostlyCommon: Bool { common > lost && 2 * common > lost + gained }

        /// Whether all the old words remain, or at least so many. Two tasks often share a word: `buy milk`, `buy eggs`.
        func keepsAll(orAtLeast count: Int) -> Bool { (lost == 0 && common > 0) || telling >= count }
    }

    private let old: [WordBag]
    private let new: [WordBag]
    private let oldCounts: [WordBag.Word: Int]
    private let newCounts: [WordBag.Word: Int]
    private let numbers: Set<WordBag.Word>
    private let budget: Budget

    static let whole: Int = 1000
    private static let longLine: Int = 6
    private static let fillers: Set<WordBag.Word> = Set(
        WordBag.words(in: Array("the a an to for of with and in on at is will about by from before after".utf8)[...]))

    init(old: Outline, new: Outline, budget: Budget) {
        self.old = old.nodes.map { WordBag($0.gist) }
        self.new = new.nodes.map { WordBag($0.gist) }
        oldCounts = Self.counts(in: self.old)
        newCounts = Self.counts(in: self.new)
        numbers = Set(old.nodes.flatMap { $0.gist.split { !$0.isDigit }.map(Lexicon.hash) })
        self.budget = budget
    }

    private static func counts(in bags: [WordBag]) -> [WordBag.Word: Int] {
        var counts: [WordBag.Word: Int] = [:]
        for bag in bags {
            for word in bag.words { counts[word, default: 0] += 1 }
        }
        return counts
    }

    func score(_ oldNode: Int, _ newNode: Int) -> Score {
        let (before, after) = (old[oldNode], new[newNode])
        let common = budget.spend(1 + before.words.count + after.words.count) ? before.common(with: after) : []
        if common.isEmpty {
            return Score(overall: 0, kept: 0, common: 0, lost: before.words.count, gained: after.words.count)
        }
        // A long line that was cut short, or had a rare word corrected, is known by the rest.
        let isEvident =
            common.count >= Self.longLine && 5 * common.count >= 4 * min(before.words.count, after.words.count)
        let shared = Int64(Self.whole) * weight(of: common)
        return Score(
            overall: Int(2 * shared / (weight(of: before.words) + weight(of: after.words))),
            kept: max(isEvident ? Self.whole / 2 : 0, Int(shared / weight(of: before.words))), common: common.count,
            lost: before.words.count - common.count, gained: after.words.count - common.count,
            telling: common.count { !Self.fillers.contains($0) && !numbers.contains($0) })
    }

    /// The words that only this line of the base has, and only one line of the side.
    func rareWords(ofOld node: Int) -> [WordBag.Word] { old[node].words.filter(isRare) }
    func rareWords(ofNew node: Int) -> [WordBag.Word] { new[node].words.filter(isRare) }

    private func isRare(_ word: WordBag.Word) -> Bool { oldCounts[word] == 1 && newCounts[word] == 1 }

    private func weight(of words: [WordBag.Word]) -> Int64 {
        words.reduce(0) { $0 + Int64(1 + Self.whole / (oldCounts[$1] ?? 1)) }
    }
}
