/// Which node of the base each node of one side came from.
struct Matching {
    /// For each node of the side, the base's.
    private(set) var origins: [Int?]
    /// For each node of the base, the side's.
    private(set) var successors: [Int?]
    /// The base's nodes that may instead have been deleted, and another written in their place.
    var doubtful: Set<Int> = []
    /// The base's nodes that may be another of the side's lines, so that nothing can be placed by them.
    var adrift: Set<Int> = []
    /// For the base's nodes that seem deleted, the side's that they may instead have become.
    var remnants: [Int: [Int]] = [:]

    init(oldCount: Int, newCount: Int) {
        origins = Array(repeating: nil, count: newCount)
        successors = Array(repeating: nil, count: oldCount)
    }

    mutating func link(_ old: Int, _ new: Int) {
        origins[new] = old
        successors[old] = new
    }

    /// Whether a line of prose had neighbours in its paragraph that remain, and is now with none of them.
    func hasLeftItsParagraph(_ origin: Int, from old: Outline, into new: Outline) -> Bool {
        guard old[origin].kind == .prose, let node = successors[origin] else { return false }
        let mates = [origin - 1, origin + 1].filter {
            old.nodes.indices.contains($0) && old[$0].kind == .prose && old[$0].block == old[origin].block
        }
        let blocks = mates.compactMap { successors[$0] }.map { new[$0].block }
        return !blocks.isEmpty && !blocks.contains(new[node].block)
    }
}

/// Matches two outlines, from the surest evidence to the weakest.
struct Matcher {
    private let old: Outline
    private let new: Outline
    private let budget: Budget
    private let likeness: Likeness
    private var lexicon: Lexicon
    private var matching: Matching

    /// A line that changed its place and its words must keep this share of them to count as the same line.
    private static let sureMove: Int = 650
    private static let possibleMove: Int = 400
    private static let fewestWordsOfAMove: Int = 3
    /// A line that moved is compared with this many of the new lines under its old parent.
    private static let mostLookalikes: Int = 16
    /// The most pairs of unmatched lines that are compared wherever they are.
    private static let mostLeftovers: Int = 1024

    static func match(_ old: Outline, _ new: Outline, budget: Budget) -> Matching {
        var matcher = Matcher(old, new, budget: budget)
        matcher.run()
        return matcher.matching
    }

    /// For each item of `new`, its position in `old`; the positions in `old` that are in doubt; and for those that seem
    /// deleted, the items that they may have become.
    static func match(items old: [Bytes], _ new: [Bytes], budget: Budget)
        -> (origins: [Int?], doubtful: Set<Int>, remnants: [[Bytes]])
    {
        let matching = match(Outline(items: old), Outline(items: new), budget: budget)
        return (
            matching.origins.dropFirst().map { $0.map { $0 - 1 } }, Set(matching.doubtful.map { $0 - 1 }),
            old.indices.map { matching.remnants[$0 + 1, default: []].map { new[$0 - 1] } }
        )
    }

    private init(_ old: Outline, _ new: Outline, budget: Budget) {
        self.old = old
        self.new = new
        self.budget = budget
        likeness = Likeness(old: old, new: new, budget: budget)
        lexicon = Lexicon(budget: budget)
        matching = Matching(oldCount: old.nodes.count, newCount: new.nodes.count)
    }

    private mutating func run() {
        let texts = tokens { $0.text.trimmed }
        let gists = tokens { $0.gist }
        matching.link(Outline.root, Outline.root)
        linkUnique(gists, isAmongAll: true)
        linkParents(texts, gists)
        linkSiblings(texts, gists, isGuessing: false)
        linkUnique(texts, isAmongAll: false)
        linkUnique(gists, isAmongAll: false)
        linkReworded()
        linkLeftovers()
        linkSiblings(texts, gists, isGuessing: true)
        doubtCopies()
        doubtTwins(texts)
        doubtNamesakes(gists)
        let standins = Standins(old: old, new: new, likeness: likeness, matching: matching).all()
        matching.doubtful.formUnion(standins)
        let lookalikes = Lookalikes(old: old, new: new, likeness: likeness, matching: matching)
        let rivalled = lookalikes.rivalled()
        matching.doubtful.formUnion(rivalled)
        matching.adrift.formUnion(rivalled + lookalikes.strayed())
        matching.remnants = Remnants(old: old, new: new, likeness: likeness, matching: matching, budget: budget).all()
    }

    /// A line that seems to have moved may be a copy, if one much like it has appeared where it was.
    private mutating func doubtCopies() {
        let added = new.children.map { $0.filter { matching.origins[$0] == nil }.prefix(Self.mostLookalikes) }
        for origin in old.nodes.indices.dropFirst() {
            guard let node = matching.successors[origin], let home = matching.successors[old[origin].parent],
                new[node].parent != home
            else { continue }
            if added[home].contains(where: { likeness.score(origin, $0).kept >= Self.sureMove }) {
                matching.doubtful.insert(origin)
            }
        }
    }

    /// Of two equal lines, one of which came or went, either may be the one that both versions have.
    private mutating func doubtTwins(_ texts: Tokens) {
        let inOld = Self.twins(in: old, texts: texts.old, links: matching.successors)
        // A line that came from another parent is as new among its siblings as one that was typed there.
        let settled = new.nodes.indices.map { node in
            matching.origins[node].flatMap { matching.origins[new[node].parent] == old[$0].parent ? $0 : nil }
        }
        let inNew = Self.twins(in: new, texts: texts.new, links: settled).compactMap { matching.origins[$0] }
        for origin in Set(inOld + inNew) {
            guard let node = matching.successors[origin], !hasOldChildren(origin, node) else { continue }
            matching.doubtful.insert(origin)
        }
    }

    /// The linked lines that have an equal, unlinked sibling with no linked one between them.
    private static func twins(in outline: Outline, texts: [Token], links: [Int?]) -> [Int] {
        var twins: [Int] = []
        for siblings in outline.children {
            var unlinked: Set<Token> = []
            var last: Int?
            for node in siblings where outline[node].gist.hasContent {
                if links[node] == nil {
                    unlinked.insert(texts[node])
                    if let last, texts[last] == texts[node] { twins.append(last) }
                } else {
                    if unlinked.contains(texts[node]) { twins.append(node) }
                    unlinked = []
                    last = node
                }
            }
        }
        return twins
    }

    /// A line whose words another has too is known only by its place and its children. So it is in doubt if it has
    /// none, and it went to another parent, or was changed beside its namesake, or is a heading with a new namesake.
    private mutating func doubtNamesakes(_ gists: Tokens) {
        var counts: [Token: Int] = [:]
        for gist in gists.old { counts[gist, default: 0] += 1 }
        var suspects: [Int] = []
        for node in new.nodes.indices.dropFirst() where !new[node].kind.isAttribute && new[node].gist.hasContent {
            guard let origin = matching.origins[node] else { continue }
            if counts[gists.old[origin]] != 1, matching.origins[new[node].parent] != old[origin].parent {
                suspects.append(origin)
            }
            guard let next = new.nextSibling(of: node), let other = matching.origins[next],
                gists.new[node] == gists.new[next],
                old[origin].text.trimmed != new[node].text.trimmed || old[other].text.trimmed != new[next].text.trimmed
            else { continue }
            suspects += [origin, other]
        }
        for siblings in new.children {
            let headings = siblings.filter { new[$0].kind.isHeading }
            let added = Set(headings.filter { matching.origins[$0] == nil }.map { gists.new[$0] })
            suspects += headings.filter { added.contains(gists.new[$0]) }.compactMap { matching.origins[$0] }
        }
        for origin in old.nodes.indices where !old[origin].kind.isAttribute && old[origin].gist.hasContent {
            guard let next = old.nextSibling(of: origin), gists.old[origin] == gists.old[next] else { continue }
            let kept = [origin, next].filter { matching.successors[$0].map { gists.new[$0] } == gists.old[$0] }
            let areKept = kept.count == 2
            let parents = Set(kept.compactMap { matching.successors[$0] }.map { new[$0].parent })
            if !areKept || parents.count > 1 { suspects += [origin, next] }
            // Text goes from one such heading to the other too easily to tell them apart.
            guard old[origin].kind.isHeading else { continue }
            let nodes = kept.compactMap { matching.successors[$0] }
            if !areKept || nodes != nodes.sorted() { matching.doubtful.formUnion(kept) }
        }
        // Its lines are under a heading with some of its words, so that may be the old one.
        suspects += old.nodes.indices.filter { origin in
            guard old[origin].kind.isHeading,
                let child = old.children[origin].lazy.compactMap({ [matching] in matching.successors[$0] }).first
            else { return false }
            let heir = new[child].parent
            return matching.origins[heir] == nil && new[heir].kind == old[origin].kind
                && likeness.score(origin, heir).isMostlyCommon
        }
        for origin in suspects {
            guard let node = matching.successors[origin], !hasOldChildren(origin, node) else { continue }
            matching.doubtful.insert(origin)
        }
    }

    private func hasOldChildren(_ origin: Int, _ node: Int) -> Bool {
        new.children[node].contains { matching.origins[$0].map { old[$0].parent } == origin }
    }

    private typealias Tokens = (old: [Token], new: [Token])

    private mutating func tokens(_ text: (Outline.Node) -> Bytes) -> Tokens {
        var lexicon = lexicon
        defer { self.lexicon = lexicon }
        return (old.nodes.map { lexicon.token(for: text($0)) }, new.nodes.map { lexicon.token(for: text($0)) })
    }

    private func isFree(_ oldNode: Int, _ newNode: Int) -> Bool {
        matching.successors[oldNode] == nil && matching.origins[newNode] == nil
    }

    /// Links the lines that each version has once, wherever they are.
    private mutating func linkUnique(_ tokens: Tokens, isAmongAll: Bool) {
        func soleNodes(_ tokens: [Token], _ links: [Int?]) -> [Token: Int] {
            var nodes: [Token: Int] = [:]
            for node in tokens.indices where isAmongAll || links[node] == nil {
                nodes[tokens[node]] = nodes[tokens[node]] == nil ? node : Outline.root
            }
            return nodes
        }
        let inOld = soleNodes(tokens.old, matching.successors)
        let inNew = soleNodes(tokens.new, matching.origins)
        for node in new.nodes.indices where inNew[tokens.new[node]] == node {
            guard let origin = inOld[tokens.new[node]], isFree(origin, node) else { continue }
            guard !new[node].kind.isAttribute, !old[origin].kind.isAttribute else { continue }
            guard new[node].gist.contains(where: { $0.isInWord }) else { continue }
            matching.link(origin, node)
        }
    }

    /// Tells equal lines apart by what is under them.
    private mutating func linkParents(_ texts: Tokens, _ gists: Tokens) {
        let newLines = Set(texts.new)
        for node in new.nodes.indices.reversed() where matching.origins[node] == nil {
            let candidates = new.children[node].compactMap { matching.origins[$0] }.map { old[$0].parent }
                .filter { isFree($0, node) && gists.old[$0] == gists.new[node] && !old[$0].kind.isAttribute }
            guard let origin = candidates.first, candidates.allSatisfy({ $0 == origin }) else { continue }
            // One child that went from a line to its twin has moved, and says nothing about the twins.
            let isWhole = 2 * candidates.count > max(old.children[origin].count, new.children[node].count)
            // Nor does text that went to a heading of another level, while one of its own level is still there.
            let hasTwin = old[origin].kind != new[node].kind && newLines.contains(texts.old[origin])
            if isWhole, !hasTwin { matching.link(origin, node) }
        }
    }

    /// Under each pair of matched parents, links equal lines in order, and then what is left between them.
    private mutating func linkSiblings(_ texts: Tokens, _ gists: Tokens, isGuessing: Bool) {
        for parent in new.nodes.indices {
            guard let origin = matching.origins[parent], !budget.isSpent else { continue }
            let before = old.children[origin].filter {
                matching.successors[$0].map { new[$0].parent == parent } ?? true
            }
            let after = new.children[parent].filter { matching.origins[$0].map { old[$0].parent == origin } ?? true }
            guard before.contains(where: { matching.successors[$0] == nil }),
                after.contains(where: { matching.origins[$0] == nil })
            else { continue }
            linkAttributes(before, after)
            linkEqual(before, after, by: texts)
            linkEqual(before, after, by: gists)
            linkReordered(before, after, by: gists)
            let pairs = stretches(before, after).flatMap { stretch in
                Rewording(old: old, new: new, likeness: likeness, matching: matching, budget: budget)
                    .pairs(stretch.old, stretch.new, isGuessing: isGuessing)
            }
            for pair in pairs {
                matching.link(pair.old, pair.new)
                if !pair.isSure { matching.doubtful.insert(pair.old) }
            }
        }
    }

    private mutating func linkAttributes(_ before: [Int], _ after: [Int]) {
        var byKey: [Bytes: [Int]] = [:]
        for node in before where old[node].kind.isAttribute { byKey[old[node].key, default: []].append(node) }
        var counts: [Bytes: Int] = [:]
        for node in after where new[node].kind.isAttribute { counts[new[node].key, default: 0] += 1 }
        for node in after where new[node].kind.isAttribute && counts[new[node].key] == 1 {
            guard let origins = byKey[new[node].key], origins.count == 1, isFree(origins[0], node) else { continue }
            matching.link(origins[0], node)
        }
    }

    /// Links what the remaining siblings have once in each version, before an equal line elsewhere can claim it.
    private mutating func linkReordered(_ before: [Int], _ after: [Int], by tokens: Tokens) {
        var groups: [Token: (old: [Int], new: [Int])] = [:]
        for node in before where matching.successors[node] == nil {
            groups[tokens.old[node], default: ([], [])].old.append(node)
        }
        for node in after where matching.origins[node] == nil { groups[tokens.new[node]]?.new.append(node) }
        for group in groups.values where group.old.count == 1 && group.new.count == 1 {
            let (origin, node) = (group.old[0], group.new[0])
            if old[origin].kind == .item, new[node].kind == .item, new[node].gist.hasContent {
                matching.link(origin, node)
            }
        }
    }

    private mutating func linkEqual(_ before: [Int], _ after: [Int], by tokens: Tokens) {
        for stretch in stretches(before, after) {
            let oldTokens = stretch.old.map { tokens.old[$0] }
            let newTokens = stretch.new.map { tokens.new[$0] }
            for match in Diff.matches(oldTokens[...], newTokens[...], budget: budget) {
                let (origin, node) = (stretch.old[match.old], stretch.new[match.new])
                if old[origin].kind.isLike(new[node].kind) { matching.link(origin, node) }
            }
        }
    }

    /// The unmatched siblings between each two that are matched and kept their order, where both versions have some.
    private func stretches(_ before: [Int], _ after: [Int]) -> [(old: [Int], new: [Int])] {
        let linked = after.compactMap { node in matching.origins[node].map { (old: $0, new: node) } }
        let anchors = Ascent(linked.map { $0.old }).longest.map { linked[$0] }
        var oldRest = before.filter { matching.successors[$0] == nil }[...]
        var newRest = after.filter { matching.origins[$0] == nil }[...]
        return (anchors + [(.max, .max)]).compactMap { anchor in
            let oldRun = oldRest.prefix { $0 < anchor.old }
            let newRun = newRest.prefix { $0 < anchor.new }
            oldRest = oldRest.dropFirst(oldRun.count)
            newRest = newRest.dropFirst(newRun.count)
            return oldRun.isEmpty || newRun.isEmpty ? nil : (Array(oldRun), Array(newRun))
        }
    }

    /// Links the lines that were both moved and reworded, by the words that nothing else has.
    private mutating func linkReworded() {
        var owners: [WordBag.Word: Int] = [:]
        for node in old.nodes.indices where matching.successors[node] == nil && !old[node].kind.isAttribute {
            for word in likeness.rareWords(ofOld: node) { owners[word] = node }
        }
        for node in new.nodes.indices where matching.origins[node] == nil {
            let candidates = Set(likeness.rareWords(ofNew: node).compactMap { owners[$0] })
                .filter { isFree($0, node) && old[$0].kind.isLike(new[node].kind) }
            let scored = candidates.sorted().map { (origin: $0, score: likeness.score($0, node)) }
            guard let best = scored.max(by: { $0.score.overall < $1.score.overall }),
                best.score.overall >= Self.possibleMove
                    || (best.score.lost == 1 && best.score.common >= Self.fewestWordsOfAMove)
            else { continue }
            linkMoved(best.origin, node, score: best.score)
        }
    }

    /// Links the lines that were both moved and reworded and have no word of their own, if few lines are left.
    private mutating func linkLeftovers() {
        let lost = old.nodes.indices.filter { matching.successors[$0] == nil && !old[$0].kind.isAttribute }
        let added = new.nodes.indices.filter { matching.origins[$0] == nil }
        guard !lost.isEmpty, added.count <= Self.mostLeftovers / lost.count else { return }
        for origin in lost {
            let scored = added.filter { isFree(origin, $0) && old[origin].kind.isLike(new[$0].kind) }
                .map { (node: $0, score: likeness.score(origin, $0)) }
                .filter { $0.score.common >= Self.fewestWordsOfAMove && $0.score.isMostlyCommon }
            guard let best = scored.max(by: { $0.score.overall < $1.score.overall }) else {
                linkExtended(origin, among: added)
                continue
            }
            linkMoved(origin, best.node, score: best.score)
            if scored.count > 1 { matching.doubtful.insert(origin) }
        }
    }

    /// Links a short item to the one new sibling that goes on from its words, so that it counts in their order.
    private mutating func linkExtended(_ origin: Int, among added: [Int]) {
        guard old[origin].kind == .item, WordBag.words(in: old[origin].gist).count > 1 else { return }
        let opening = old[origin].gist + [.space]
        let nodes = added.filter { node in
            isFree(origin, node) && new[node].kind == .item && matching.origins[new[node].parent] == old[origin].parent
                && new[node].gist.starts(with: opening)
        }
        guard nodes.count == 1 else { return }
        matching.link(origin, nodes[0])
        matching.doubtful.insert(origin)
    }

    /// Whether a table or a block of code has two of the old one's lines, and no more new ones than that.
    private func keepsMostLines(_ origin: Int, _ node: Int) -> Bool {
        guard old[origin].isMultiline, budget.spend(old[origin].gist.count + new[node].gist.count) else { return false }
        let lines = Set(new[node].gist.lines.filter { $0.hasContent }.map { $0.trimmed })
        let common = lines.intersection(old[origin].gist.lines.map { $0.trimmed }).count
        return common > 1 && 2 * common > lines.count
    }

    private mutating func linkMoved(_ origin: Int, _ node: Int, score: Likeness.Score) {
        matching.link(origin, node)
        let parent = old[origin].parent
        let isOrphan = old[origin].kind == .prose && old[parent].kind == .item && matching.successors[parent] == nil
        let hasOldChildren = hasOldChildren(origin, node)
        // Two words that go on differently elsewhere are as likely another task, unless all else is the same.
        let isIntact =
            (score.telling >= Self.fewestWordsOfAMove
                && (score.replaced == 0 || old[origin].isTask == new[node].isTask))
            || (old[origin].mark == new[node].mark && old.children[origin].isEmpty)
        let keepsItsWords =
            score.kept >= Self.sureMove && score.keepsAll(orAtLeast: Self.fewestWordsOfAMove)
            && (hasOldChildren || (isIntact && score.common > Self.fewestWordsOfAMove * score.replaced))
        let keepsItsChildren = hasOldChildren && score.telling > 1 && score.common > score.replaced
        let isSure = !isOrphan && (keepsItsWords || keepsItsChildren || keepsMostLines(origin, node))
        if isSure { return }
        matching.doubtful.insert(origin)
        if old[origin].kind.isRunningText, score.replaced > 1 { matching.adrift.insert(origin) }
    }
}
