/// Decides which of the lines that both sides added under one parent are one line, and which only look alike.
struct SharedAdditions {
    private struct Addition {
        let node: Int
        let kind: Outline.Kind
        /// The base's node that it comes after.
        let place: Int
        /// What it says, with what it belongs to.
        let key: Token
        /// Whether it is a line that entries have in common, such as `phone:`.
        let isFormula: Bool
        let isShort: Bool
    }

    private let revisions: Sides<Revision>
    private let baseLines: Set<Bytes>
    private let budget: Budget

    /// Two writers may well type this many words alike.
    private static let shortLine: Int = 2
    /// So many items, added together, are no list of their own.
    private static let shortRun: Int = 3

    /// Two writers do not type a sentence of this many words alike by chance.
    private static let sentence: Int = 7
    /// So many of each side's lines at one place are searched for an edited copy.
    private static let mostCompared: Int = 16

    init(base: Outline, revisions: Sides<Revision>, budget: Budget) {
        self.revisions = revisions
        self.budget = budget
        baseLines = Set(base.nodes.map { $0.gist })
    }

    /// For each of the later side's additions that the earlier side made too, the earlier side's node.
    /// Nil if a line may be one addition or two.
    func twins(among siblings: Sides<[Int]>) -> [Int: Int]? {
        var lexicon = Lexicon(budget: budget)
        let added = Sides { additions(of: $0, among: siblings[$0], lexicon: &lexicon) }
        var twins: [Int: Int] = [:]
        let places = Sides { side in
            var places: [Int: [Addition]] = [:]
            for addition in added[side] { places[addition.place, default: []].append(addition) }
            return places
        }
        for (place, later) in places.later {
            guard let pairs = pairs(places.earlier[place] ?? [], later) else { return nil }
            if pairs.contains(where: { areInTwoLists($0.earlier, $0.later) }) { return nil }
            if hasEditedCopy(places.earlier[place] ?? [], later, besides: pairs) { return nil }
            for pair in pairs { twins[pair.later] = pair.earlier }
        }
        let shared = Sides { $0 == .earlier ? Set(twins.values) : Set(twins.keys) }
        for side in Side.allCases {
            let other = revisions[side.other]
            let rivals = added[side.other].filter { !shared[side.other].contains($0.node) }.map { $0.key }
            let reworded = siblings[side.other].filter { node in
                other.origin(of: node).map { origin in
                    (other.isReworded(origin) && !revisions[side].isReworded(origin))
                        || (other.isReparented(origin) && other.isInDoubt(origin))
                } == true
            }
            let taken = Set(rivals)
            // What looks like a rewording or a move may be the same addition, beside a deletion or an edit.
            let rewordings = Set(reworded.map { other.outline[$0].gist })
            let isRepeated = added[side].contains { addition in
                if shared[side].contains(addition.node) { return false }
                if !addition.isFormula, rewordings.contains(revisions[side].outline[addition.node].gist) { return true }
                return taken.contains(addition.key)
                    && !mayRepeat(addition, isInRun: places[side][addition.place]?.count != 1)
            }
            // One short line that two entries share is chance. Two are more likely one entry.
            let echoes = added[side].filter {
                !$0.isFormula && !shared[side].contains($0.node) && taken.contains($0.key)
            }
            if isRepeated || Set(echoes.map { $0.key }).count > 1 { return nil }
        }
        return twins
    }

    /// Whether one side's sentence is the other's with more words. Both had it from one place, and one has edited it.
    private func hasEditedCopy(_ earlier: [Addition], _ later: [Addition], besides pairs: [(earlier: Int, later: Int)])
        -> Bool
    {
        let sentences = Sides { side in
            let paired = Set(pairs.map { side == .earlier ? $0.earlier : $0.later })
            let own = (side == .earlier ? earlier : later).filter { !paired.contains($0.node) && !$0.isFormula }
            return own.prefix(Self.mostCompared).map { WordBag.words(in: revisions[side].outline[$0.node].gist) }
                .filter { $0.count >= Self.sentence }
        }
        return sentences.earlier.contains { first in
            sentences.later.contains { second in
                first.count != second.count && (first.isSubsequence(of: second) || second.isSubsequence(of: first))
            }
        }
    }

    /// Whether one side put an item into an old list, and the other side into a new one.
    private func areInTwoLists(_ earlier: Int, _ later: Int) -> Bool {
        (revisions.earlier.isInNewList(earlier) && revisions.later.isInOldList(later))
            || (revisions.earlier.isInOldList(earlier) && revisions.later.isInNewList(later))
    }

    /// Whether two runs of some length have just one short item in common, in the middle of either. They may be two lists.
    private func meetByChance(_ earlier: [Addition], _ later: [Addition], at pairs: [(earlier: Int, later: Int)])
        -> Bool
    {
        guard pairs.count == 1, min(earlier.count, later.count) >= Self.shortRun else { return false }
        return [(earlier, pairs[0].earlier), (later, pairs[0].later)].contains { run, node in
            run.dropFirst().dropLast().contains { $0.node == node && $0.kind == .item && $0.isShort }
                && run.count > Self.shortRun
        }
    }

    private func mayRepeat(_ addition: Addition, isInRun: Bool) -> Bool {
        !addition.kind.isAttribute && (addition.isFormula || (addition.kind == .prose && addition.isShort && isInRun))
    }

    private func pairs(_ earlier: [Addition], _ later: [Addition]) -> [(earlier: Int, later: Int)]? {
        if let nodes = embedding(later, in: earlier) {
            return mayBeChance(later, in: earlier) ? nil : zip(nodes, later).map { ($0, $1.node) }
        }
        if let nodes = embedding(earlier, in: later) {
            return mayBeChance(earlier, in: later) ? nil : zip(earlier, nodes).map { ($0.node, $1) }
        }

        if overlap(earlier, later) || overlap(later, earlier) { return nil }

        // An item, heading or attribute stands by itself. A line of text is part of its side's entry.
        var waiting: [Token: [Int]] = [:]
        for addition in earlier.reversed() where standsAlone(addition) {
            waiting[addition.key, default: []].append(addition.node)
        }
        var pairs: [(earlier: Int, later: Int)] = []
        for addition in later where standsAlone(addition) {
            if let twin = waiting[addition.key]?.popLast() { pairs.append((twin, addition.node)) }
        }
        if meetByChance(earlier, later, at: pairs) { return nil }
        let texts = zip(earlier.filter { !standsAlone($0) }, later.filter { !standsAlone($0) })
        let opening = Array(texts.prefix { $0.key == $1.key })
        if opening.allSatisfy({ $0.0.isFormula }) { return pairs }
        if opening.allSatisfy({ $0.0.isFormula || $0.0.isShort }) { return nil }
        return pairs + opening.map { ($0.node, $1.node) }
    }

    /// Whether one side's text ends with the line that the other's starts with, so that the two may be one text.
    private func overlap(_ upper: [Addition], _ lower: [Addition]) -> Bool {
        let text = upper.prefix { $0.kind == .prose }
        guard text.count > 1, let last = text.last, !last.isFormula else { return false }
        return last.key == lower.first?.key
    }

    private func standsAlone(_ addition: Addition) -> Bool {
        addition.kind.isHeading || addition.kind.isAttribute || (addition.kind == .item && !addition.isFormula)
    }

    /// Whether all that one side wrote is a few words, which the other has further down in an entry of its own.
    private func mayBeChance(_ part: [Addition], in whole: [Addition]) -> Bool {
        !part.isEmpty && part.first?.key != whole.first?.key
            && part.allSatisfy { $0.kind == .prose && ($0.isShort || $0.isFormula) }
    }

    /// The nodes of `whole` that `part` repeats, if it has all of them in order.
    private func embedding(_ part: [Addition], in whole: [Addition]) -> [Int]? {
        var nodes: [Int] = []
        for addition in whole where nodes.count < part.count && addition.key == part[nodes.count].key {
            nodes.append(addition.node)
        }
        return nodes.count == part.count ? nodes : nil
    }

    private func additions(of side: Side, among siblings: [Int], lexicon: inout Lexicon) -> [Addition] {
        let revision = revisions[side]
        var place = Outline.root
        // For each of the side's paragraphs, the base's that its lines so far came from.
        var paragraphs: [Int: Int] = [:]
        return siblings.compactMap { index in
            let node = revision.outline[index]
            if let origin = revision.origin(of: index) {
                if node.kind == .prose { paragraphs[node.block] = revision.oldBlock(of: index) }
                let rival = revisions[side.other].successor(of: origin)
                if revision.hasStayed[index], let rival, revisions[side.other].hasStayed[rival] { place = origin }
                return nil
            }
            let isField =
                node.kind == .prose
                && (node.isLabel || node.fieldName != nil || node.isTag || baseLines.contains(node.gist))
            return Addition(
                node: index, kind: node.kind, place: place,
                key: key(of: index, in: revision, paragraph: paragraphs[node.block], lexicon: &lexicon),
                isFormula: isField || !(node.gist.hasContent || node.isMultiline),
                isShort: WordBag.words(in: node.gist).count <= Self.shortLine)
        }
    }

    /// - Parameter paragraph: The base's paragraph that the line goes on from.
    private func key(of index: Int, in revision: Revision, paragraph: Int?, lexicon: inout Lexicon) -> Token {
        let node = revision.outline[index]
        if node.kind.isAttribute { return lexicon.token(for: Array("attribute ".utf8)[...] + node.key) }
        let lead = revision.outline[node.block]
        var owner = node.kind.isHeading ? "heading" : "line"
        // An item's children belong to the item, whatever text it has above them.
        let isSubitem = node.kind == .item && revision.outline[node.parent].kind == .item && !lead.isLabel
        if node.block != index, lead.kind == .prose, !isSubitem {
            if let paragraph {
                owner = "old \(paragraph)"
            } else if node.kind != .prose {
                owner = "new \(lexicon.token(for: lead.gist.prefix(Self.longestLead)))"
            }
        }
        return lexicon.token(for: Array("\(owner)\0".utf8)[...] + node.gist)
    }

    /// Every item of a list is compared with this much of the line that introduces it.
    private static let longestLead: Int = 200
}
