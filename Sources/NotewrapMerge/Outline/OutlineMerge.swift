/// Merges three outlines from the top down. Each line's parent, place and words are merged apart from each other.
struct OutlineMerge {
    /// A node of the result, and where it is in each version.
    struct Member {
        let positions: Positions
        let parent: Int
        var kind: Outline.Kind
        /// The digits of a numbered item, before its list is counted anew.
        var number: Bytes
        var text: Bytes
    }

    private let outlines: Versions<Outline>
    private let revisions: Sides<Revision>
    private let additions: SharedAdditions
    private let budget: Budget
    private var method: TextMerge.Method = .lines

    /// What it costs to start a merge, however short its texts.
    private static let stepsPerParagraph: Int = 2000

    /// - Parameters:
    ///   - texts: Valid UTF-8, with every line ended.
    ///   - isParagraph: Whether they are one paragraph of a note.
    static func merge(_ texts: Versions<Bytes>, dialect: LineSyntax.Dialect, isParagraph: Bool = false, budget: Budget)
        -> Merged?
    {
        if let text = texts.agreed { return Merged(text: Array(text), method: .lines) }
        let outlines = texts.map { OutlineParser.parse($0, dialect: dialect) }
        var merge = OutlineMerge(outlines, budget: budget)
        func restart(with texts: Versions<[UInt8]>?) {
            guard let texts, !budget.isSpent else { return }
            merge = OutlineMerge(texts.map { OutlineParser.parse($0[...], dialect: dialect) }, budget: budget)
        }
        if !isParagraph {
            restart(with: Resectioning.texts(of: outlines, revisions: merge.revisions))
            let paragraphs = MovedParagraphs(outlines: merge.outlines, revisions: merge.revisions)
            var results: [[UInt8]] = []
            for texts in paragraphs.texts {
                guard budget.spend(stepsPerParagraph),
                    let result = Self.merge(texts, dialect: dialect, isParagraph: true, budget: budget)
                else { return nil }
                results.append(result.text)
            }
            restart(with: paragraphs.notes(with: results))
        }
        let wrappings = Sides { Wrapping(base: merge.outlines.base, revision: merge.revisions[$0]) }
        // In a paragraph that was wrapped anew, a changed word has to be followed from one line to another.
        let isRewrapped = Side.allCases.contains { wrappings[$0].isChanged && merge.revisions[$0.other].onlyRewords }
        guard let members = merge.run().map({ Restyling.applied(to: $0, from: merge.outlines) }),
            let text = OutlineWriter(members, from: merge.outlines).text()
        else {
            return isRewrapped ? LineMerge.merge(texts.map { Array($0) }, wraps: true, budget: budget) : nil
        }
        let audit = OutlineAudit(members: members, revisions: merge.revisions, wrappings: wrappings, budget: budget)
        guard audit.accepts(OutlineParser.parse(text[...], dialect: dialect)) else { return nil }
        return Merged(text: text, method: merge.method)
    }

    private init(_ outlines: Versions<Outline>, budget: Budget) {
        self.outlines = outlines
        self.budget = budget
        revisions = Sides { Revision(of: outlines.base, into: outlines[$0], budget: budget) }
        additions = SharedAdditions(base: outlines.base, revisions: revisions, budget: budget)
    }

    /// The result's nodes in order, or nil for a conflict.
    private mutating func run() -> [Member]? {
        guard revisions.earlier.tolerates(revisions.later), revisions.later.tolerates(revisions.earlier) else {
            return nil
        }
        var members: [Member] = []
        var pending = [
            (positions: Positions(base: Outline.root, earlier: Outline.root, later: Outline.root), parent: 0)
        ]
        while let (positions, parent) = pending.popLast() {
            let nodes = outlines.map { $0.nodes }.at(positions)
            guard !budget.isSpent, let kind = nodes.map({ $0?.kind }).preferred(),
                let merged = NodeMerge(budget: budget).run(nodes)
            else { return nil }
            guard let children = children(of: positions) else { return nil }
            method = max(method, merged.method)
            pending += children.reversed().map { ($0, members.count) }
            // One side may have counted an item anew, and the other have given it a bullet.
            let number = nodes.map { $0?.text.first == merged.text.first ? $0?.number : nil }.preferred() ?? []
            members.append(Member(positions: positions, parent: parent, kind: kind, number: number, text: merged.text))
        }
        return isComplete(members) ? members : nil
    }

    /// False if a line is left out: its parent was deleted, the sides moved it to different parents, or two lines were
    /// moved under each other.
    private func isComplete(_ members: [Member]) -> Bool {
        Side.allCases.allSatisfy { side in
            let due = outlines[side].nodes.indices.count { node in
                revisions[side].origin(of: node).map { revisions[side.other].successor(of: $0) != nil } ?? true
            }
            return members.count { $0.positions[side] != nil } == due
        }
    }

    private mutating func children(of parent: Positions) -> [Positions]? {
        let lists = outlines.map { $0.children }.at(parent).map { $0 ?? [] }
        if lists.earlier.isEmpty, lists.later.isEmpty { return [] }
        let haveBoth = !lists.earlier.isEmpty && !lists.later.isEmpty
        guard let twins = haveBoth ? additions.twins(among: Sides { lists[$0] }) : [:] else { return nil }

        // A node's number is its position in the base, or else its position in a side after all of those.
        let firstIDs = Sides { outlines.base.nodes.count + ($0 == .later ? outlines.earlier.nodes.count : 0) }
        var positions: [Int: Positions] = [:]
        let ids = Sides { side in
            lists[side].map { node in
                if let origin = revisions[side].origin(of: node) {
                    positions[origin] = Positions(
                        base: origin, earlier: revisions.earlier.successor(of: origin),
                        later: revisions.later.successor(of: origin))
                    return origin
                }
                let earlier = side == .earlier ? node : twins[node]
                let id = earlier.map { firstIDs.earlier + $0 } ?? firstIDs.later + node
                positions[id] = Positions(base: nil, earlier: earlier, later: side == .later ? node : nil)
                return id
            }
        }
        let shared = Sides { $0 == .earlier ? Set(twins.values) : Set(twins.keys) }
        let footings = Sides { haveBoth ? Footing.all(of: lists[$0], shared: shared[$0], in: revisions[$0]) : [:] }
        func footing(_ id: Int, _ side: Side) -> Footing? { positions[id]?[side].flatMap { footings[side][$0] } }
        let merged = OrderMerge(Versions(base: lists.base, earlier: ids.earlier, later: ids.later), budget: budget).run(
            keeps: { id in positions[id].map { belongs($0, under: parent) } == true },
            block: { outlines.base[$0].block },
            goesFirst: { later, earlier in footing(earlier, .earlier).flatMap { footing(later, .later)?.precedes($0) } }
        )
        guard let merged else { return nil }
        if merged.hasMet { method = max(method, .sameSpot) }
        return merged.order.compactMap { positions[$0] }
    }

    /// - Parameter node: One that a side has under `parent`.
    private func belongs(_ node: Positions, under parent: Positions) -> Bool {
        guard let origin = node.base else { return true }
        guard let earlier = node.earlier, let later = node.later else { return false }
        let isHere = Sides { outlines[$0][$0 == .earlier ? earlier : later].parent == parent[$0] }
        let wasHere = outlines.base[origin].parent == parent.base
        return Side.allCases.allSatisfy { isHere[$0] || (!wasHere && !revisions[$0].isReparented(origin)) }
    }
}
