/// Merges lines that both sides changed, word by word.
struct WordMerge {
    private let words: Words
    private let tokens: Versions<[Token]>
    private let budget: Budget
    private var base: [Token] { tokens.base }

    /// Up to this many words can survive a rewrite by chance, or belong to one word of an unspaced script.
    private static let chanceRun = 2

    init(_ texts: Versions<[UInt8]>, budget: Budget) {
        var words = Words(budget: budget)
        tokens = texts.map { words.split($0) }
        self.words = words
        self.budget = budget
    }

    /// Merges one line, or one cell of a table. Nil for a conflict.
    static func merge(phrase texts: Versions<Bytes>, budget: Budget) -> [UInt8]? {
        let merge = WordMerge(texts.map { Array($0) }, budget: budget)
        guard let text = merge.run(), merge.isFaithful(text, sharedLines: []) else { return nil }
        return merge.repeatsAWord(in: text) ? nil : text
    }

    /// Whether a side kept so few of the words that it may have written other lines in their place.
    var isRewritten: Bool {
        let old = Set(base.filter(words.isWord))
        return Side.allCases.contains { side in
            let kept = old.intersection(tokens[side]).count
            return kept < old.count && kept < Self.chanceRun
        }
    }

    /// The merged text, or nil for a conflict.
    func run() -> [UInt8]? {
        if budget.isSpent { return nil }
        let placement = Placement(
            base: base, budget: budget, isBreak: { words.kind(of: $0) == .newline }, preferred: words.isWord)
        let (earlier, later) = placement.edits(earlier: tokens.earlier, later: tokens.later)
        var settled: [(edit: Edit, author: Author)] = []
        var wasContested = false
        for cluster in Cluster.all(earlier: earlier[...], later: later[...], joiningNeighbours: false) {
            guard let next = settle(cluster) else { return nil }
            // The side that seemed to write only the first of the other's new words goes on with its own.
            if wasContested, let last = settled.last, areRivals(last.author, next.author),
                wordCount(base[last.edit.end..<next.edit.start]) == 0, wordCount(next.edit.new) > 0
            {
                return nil
            }
            wasContested = !cluster.isOneSided
            if let last = settled.last, areRivals(last.author, next.author), !canFollow(last.edit, next.edit) {
                return nil
            }
            settled.append(next)
        }
        let own = (
            earlier: settled.filter { $0.author == .earlier }.map({ $0.edit }),
            later: settled.filter { $0.author == .later }.map({ $0.edit })
        )
        if intrudes(own.earlier, intoRewritesBy: later) || intrudes(own.later, intoRewritesBy: earlier) { return nil }
        if echoes(own.earlier, own.later) || echoes(own.later, own.earlier) { return nil }
        if crossMarkup(own.earlier, own.later) { return nil }
        let text = words.lexicon.text(of: base.applying(settled.map { $0.edit }, in: base.indices))
        return Addresses.areSpliced(in: text, from: tokens.map(words.lexicon.text)) ? nil : text
    }

    /// Whether `merged`, however it was reached, honours what each side did to the base's words.
    /// - Parameter sharedLines: The lines that both sides wrote. Their new words must not turn up a second time.
    func isFaithful(_ merged: [UInt8], sharedLines: [UInt8]) -> Bool {
        var words = words
        let (result, shared) = (words.split(merged), words.split(sharedLines))
        let census = Census(tokens, merged: result, tokenCount: words.lexicon.count)
        return census.isFaithful(about: words.isWord) && !shared.contains { words.isWord($0) && census.isDoubled($0) }
    }

    /// Whether `merged` has a new word more often than either side does, or twice a word that each version has once.
    func repeatsAWord(in merged: [UInt8]) -> Bool {
        var words = words
        let result = words.split(merged)
        let census = Census(tokens, merged: result, tokenCount: words.lexicon.count)
        return result.contains { words.isWord($0) && (census.isDoubled($0) || census.isSplit($0)) }
    }

    private enum Author { case earlier, later, both }

    private func areRivals(_ first: Author, _ second: Author) -> Bool {
        first != second && first != .both && second != .both
    }

    private func settle(_ cluster: Cluster) -> (edit: Edit, author: Author)? {
        if let result = cluster.agreedResult(in: base) {
            let author: Author = cluster.later.isEmpty ? .earlier : cluster.earlier.isEmpty ? .later : .both
            return (Edit(old: cluster.range, new: result[...]), author)
        }
        guard cluster.earlier.count == 1, cluster.later.count == 1,
            let earlier = cluster.earlier.first, let later = cluster.later.first
        else { return nil }
        if includes(earlier, later) { return (earlier, .earlier) }
        return includes(later, earlier) ? (later, .later) : nil
    }

    /// Whether `edit` is `part` carried further: the same deletion widened, or the same new words and then more.
    private func includes(_ edit: Edit, _ part: Edit) -> Bool {
        if part.isDeletion { return edit.isDeletion && edit.start <= part.start && part.end <= edit.end }
        guard edit.old == part.old, part.new.contains(where: words.isWord) else { return false }
        return edit.new.starts(with: part.new)
    }

    /// Whether edits by different sides still make sense side by side.
    private func canFollow(_ first: Edit, _ second: Edit) -> Bool {
        let gap = base[first.end..<second.start]
        if gap.count <= Self.chanceRun, !gap.contains(where: words.isWord) {
            // One new word, with a different idea of where it goes, would come out twice in a row.
            let last = first.new.last(where: words.isWord)
            if last != nil, last == second.new.first(where: words.isWord), first.isInsertion || second.isInsertion {
                return false
            }
            // Two additions with only a space between them were made at one place.
            if first.isInsertion, second.isInsertion, isSpacing(gap), !gap.isEmpty { return false }
            if splitsAQuantity(first, second) { return false }
        }
        guard gap.isEmpty else {
            return gap.count > Self.chanceRun || !gap.allSatisfy { words.kind(of: $0) == .syllable }
        }
        if endsLine(first) { return true }
        // What takes the place of a line break is added at the line's end, as the other side's words are.
        if first.isInsertion, words.lexicon.text(of: base[second.old]).isBlank,
            !words.lexicon.text(of: second.new).isBlank
        {
            return false
        }
        if second.isInsertion, extendsADate(first) { return false }
        // New words may be an ending in the place of a deleted one, and so rival the other side's ending.
        if second.isInsertion, wordCount(second.new) > 0, bringsNewWords(first) { return false }
        // Words added next to deleted ones may have depended on them.
        guard let last = first.new.last, let next = second.new.first else { return false }
        let removesPhrase = [first, second].contains { wordCount(base[$0.old]) > Self.chanceRun }
        let isSameGap = words.kind(of: last) == words.kind(of: next)
        return !removesPhrase && !isSameGap && !(words.isWord(last) && words.isWord(next))
    }

    /// Whether the edit only adds words, which became one with the date before them: `Friday` to `Friday at 10:30`.
    private func extendsADate(_ edit: Edit) -> Bool {
        !edit.isInsertion
            && words.lexicon.text(of: edit.new).starts(with: words.lexicon.text(of: base[edit.old]) + [.space])
    }

    /// Whether the edit does more than correct a word's spelling, its case or its markup.
    private func bringsNewWords(_ edit: Edit) -> Bool {
        let old = words.lexicon.text(of: base[edit.old].filter(words.isWord)).lowercased
        let new = words.lexicon.text(of: edit.new.filter(words.isWord)).lowercased
        return !new.isEmpty && old != new && !Spelling.differsByASlip(old[...], new[...])
    }

    private func isSpacing(_ tokens: ArraySlice<Token>) -> Bool { tokens.allSatisfy { words.kind(of: $0) == .space } }

    /// Whether one edit changes a number and the other the word beside it, such as its unit or its month.
    private func splitsAQuantity(_ first: Edit, _ second: Edit) -> Bool {
        guard let left = base[first.old].last, let right = base[second.old].first else { return false }
        return words.isWord(left) && words.isWord(right) && (words.isNumber(left) || words.isNumber(right))
    }

    /// Whether the edit ends at the start of a line, both in the base and once applied.
    private func endsLine(_ edit: Edit) -> Bool {
        func startsLine(_ position: Int) -> Bool { position == 0 || words.kind(of: base[position - 1]) == .newline }
        return startsLine(edit.end) && (edit.new.last.map { words.kind(of: $0) == .newline } ?? startsLine(edit.start))
    }

    /// Whether any of `edits` lands on the few words that a rewritten passage has in common with the old one.
    private func intrudes(_ edits: [Edit], intoRewritesBy others: [Edit]) -> Bool {
        // The diff matches the spaces in a rewritten passage, so its size is that of a run of edits.
        var sizes = others.map { max(wordCount(base[$0.old]), wordCount($0.new)) }
        let survivors = zip(others, others.dropFirst()).map { wordCount(base[$0.end..<$1.start]) }
        for gap in survivors.indices where survivors[gap] == 0 { sizes[gap + 1] += sizes[gap] }
        for gap in survivors.indices.reversed() where survivors[gap] == 0 { sizes[gap] = sizes[gap + 1] }

        var edits = edits[...]
        for gap in survivors.indices {
            edits = edits.drop { $0.start < others[gap].end }
            guard let edit = edits.first, edit.end <= others[gap + 1].start else { continue }
            if survivors[gap] <= Self.chanceRun, 2 * survivors[gap] < min(sizes[gap], sizes[gap + 1]) { return true }
        }
        return false
    }

    /// Whether a phrase that one side inserted is also, somewhere else, among the other side's new words.
    private func echoes(_ edits: [Edit], _ others: [Edit]) -> Bool {
        let phrases = edits.filter({ $0.isInsertion }).map { $0.new.filter(words.isWord) }.filter { $0.count > 1 }
        if phrases.isEmpty { return false }
        let added = others.flatMap { $0.new.filter(words.isWord) }
        return phrases.contains { phrase in
            !budget.spend(added.count)
                || added.indices.contains { start in
                    added[start] == phrase[0] && budget.spend(phrase.count) && added[start...].starts(with: phrase)
                }
        }
    }

    /// Whether each side marked words up, as a link or with emphasis, and the two stretches overlap.
    private func crossMarkup(_ first: [Edit], _ second: [Edit]) -> Bool {
        func stretches(_ edits: [Edit]) -> [Range<Int>] {
            let marks = edits.filter { edit in
                edit.new.contains {
                    words.kind(of: $0) == .sign && words.lexicon[$0].first?.isOne(of: "*_`~=[]") == true
                }
            }
            return stride(from: 1, to: marks.count, by: 2).map { marks[$0 - 1].start..<marks[$0].end }
        }
        var others = stretches(second)[...]
        return stretches(first).contains { stretch in
            others = others.drop { $0.upperBound <= stretch.lowerBound }
            return others.first?.overlaps(stretch) == true
        }
    }

    private func wordCount(_ tokens: ArraySlice<Token>) -> Int { tokens.count(where: words.isWord) }
}
