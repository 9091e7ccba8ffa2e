/// Breaks a replaced block into changed, added and deleted lines, by finding which new line each old one became.
///
/// To a line diff, ticking off the last item of a list and adding another is one edit.
struct LinePairing {
    private let base: [Token]
    private let lines: Lexicon
    private let budget: Budget
    /// Lines that the other side inserted, which are new however much they resemble an old one.
    private let additions: Set<Token>
    /// Lines that the other side wrote in place of others, and where.
    private let replacements: [Token: Range<Int>]

    /// Larger blocks stay whole, since every old line is compared with every new one.
    private static let mostComparisons = 4096

    /// - Parameter others: The other side's edits. An edit that both sides made has to be read in the same way.
    init(base: [Token], lines: Lexicon, facing others: ArraySlice<Edit>, budget: Budget) {
        self.base = base
        self.lines = lines
        self.budget = budget
        additions = Set(others.lazy.filter({ $0.isInsertion }).flatMap({ $0.new }))
        var replacements: [Token: Range<Int>] = [:]
        for edit in others.reversed() {
            for line in edit.new { replacements[line] = edit.old }
        }
        self.replacements = replacements
    }

    func pieces(of edit: Edit) -> [Edit] {
        let (height, width) = (edit.old.count, edit.new.count)
        guard height > 0, width > 0, height + width > 2, height <= Self.mostComparisons / width else { return [edit] }
        var words = Words(budget: budget)
        func split(_ line: Token) -> [Token] {
            let tokens = words.split(Array(lines[line]))
            return tokens.filter(words.isWord)
        }
        let (old, new) = (base[edit.old].map(split), edit.new.map { additions.contains($0) ? [] : split($0) })

        var pieces: [Edit] = []
        var next = (old: edit.start, new: edit.new.startIndex)
        func cut(old: Int, new: Int) {
            if (old, new) != next { pieces.append(Edit(old: next.old..<old, new: edit.new[next.new..<new])) }
            next = (old, new)
        }
        for (i, j) in pairs(old, new, in: edit) {
            if isRewrapped(old, i, new, j) { return [edit] }
            let (oldLine, newLine) = (edit.start + i, edit.new.startIndex + j)
            cut(old: oldLine, new: newLine)
            // Nothing may come between the halves of a sentence that now runs on into the next line.
            let runsOn =
                old[i].last != new[j].last && width - j > height - i
                && lines[edit.new[newLine + 1]].trimmed.first?.isLowercase == true
            if !runsOn { cut(old: oldLine + 1, new: newLine + 1) }
        }
        cut(old: edit.end, new: edit.new.endIndex)
        return pieces
    }

    /// The pairs of similar lines, in order, with the greatest total similarity.
    private func pairs(_ old: [[Token]], _ new: [[Token]], in edit: Edit) -> [Diff.Match] {
        let (oldSorted, newSorted) = (old.map { $0.sorted() }, new.map { $0.sorted() })
        func score(_ i: Int, _ j: Int) -> Int {
            let share = similarity(oldSorted[i], newSorted[j])
            let isShared =
                share > 0 && replacements[edit.new[edit.new.startIndex + j]]?.contains(edit.start + i) == true
            return isShared ? share + 1 : share
        }
        let width = new.count + 1
        var best = [Int](repeating: 0, count: (old.count + 1) * width)
        for i in old.indices.reversed() {
            for j in new.indices.reversed() {
                guard budget.spend(1 + old[i].count + new[j].count) else { return [] }
                let cell = i * width + j
                let paired = best[cell + width + 1] + score(i, j)
                best[cell] = max(paired, best[cell + width], best[cell + 1])
            }
        }
        var pairs: [Diff.Match] = []
        var (i, j) = (0, 0)
        while i < old.count, j < new.count {
            let cell = i * width + j
            if score(i, j) > 0, best[cell] == best[cell + width + 1] + score(i, j) {
                pairs.append((i, j))
                (i, j) = (i + 1, j + 1)
            } else if best[cell] == best[cell + width] {
                i += 1
            } else {
                j += 1
            }
        }
        return pairs
    }

    /// The share of words in common, in thousandths, or 0 if it is under half.
    private func similarity(_ first: [Token], _ second: [Token]) -> Int {
        var (i, j, common) = (0, 0, 0)
        while i < first.count, j < second.count {
            let (a, b) = (first[i], second[j])
            if a == b { common += 1 }
            if a <= b { i += 1 }
            if b <= a { j += 1 }
        }
        let share = 2000 * common / max(1, first.count + second.count)
        return share >= 500 ? share : 0
    }

    /// Whether a word at either end of a paired line crossed into a neighbouring line.
    private func isRewrapped(_ old: [[Token]], _ i: Int, _ new: [[Token]], _ j: Int) -> Bool {
        func crossed(_ word: Token?, from line: Int, of lines: [[Token]], by step: Int) -> Bool {
            guard let word, lines.indices.contains(line + step) else { return false }
            return !lines[line].contains(word) && lines[line + step].contains(word)
        }
        return crossed(old[i].last, from: j, of: new, by: 1) || crossed(new[j].last, from: i, of: old, by: 1)
            || crossed(old[i].first, from: j, of: new, by: -1) || crossed(new[j].first, from: i, of: old, by: -1)
    }
}
