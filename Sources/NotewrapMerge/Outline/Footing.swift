/// What a line that one side added or moved holds on to. It orders the lines that both sides put at one place.
struct Footing {
    /// From the first to the last.
    private enum Rank: Comparable {
        case underline, planning, properties, attribute
        /// Text that goes on from the line above.
        case continuation
        /// More of the list above.
        case nextItem
        /// The same, after a blank line.
        case nextGroup
        /// New items after a blank line that may be meant as a list of their own.
        case nextList
        /// Text with a list of its own, straight after the block above.
        case nextEntry
        case free
        /// Text that leads into the block below.
        case introduction
        /// More of the list below, before a blank line.
        case firstGroup
        /// The same, with none.
        case firstItem
        /// A deeper heading goes first, or it would fall under the other.
        /// Of two at one level, the one that took over the earlier lines of the base goes first.
        case heading(height: Int, adopted: Int)
        case end
    }

    /// What a rule or a bold title among new blocks does, from the first to the last.
    private enum Division: Comparable {
        /// It ends them, and what follows belongs to the text below.
        case closing
        case absent
        /// It starts a part, into which the other side's text must not fall.
        case opening
    }

    private var rank: Rank = .free
    private var division: Division = .absent
    private var startsWithItem: Bool = false
    private var endsInIntroducedList: Bool = false
    private var isTightText: Bool = false
    private var isSetOff: Bool = false
    /// Whether it is a new item that was put around an old one, and so stands in that one's place.
    private var wrapsAnOldItem: Bool = false
    private var goesOnWithAList: Bool { (Rank.nextItem...Rank.nextList).contains(rank) }

    /// Whether this line must go before the other, or after it. Nil if either will do.
    func precedes(_ other: Footing) -> Bool? {
        if wrapsAnOldItem, other.goesOnWithAList { return true }
        if goesOnWithAList, other.wrapsAnOldItem { return false }
        if rank != other.rank { return rank < other.rank }
        if division != other.division { return division < other.division }
        return (startsWithItem && other.endsInIntroducedList) || (isTightText && other.isSetOff) ? true : nil
    }

    /// A footing for each of the siblings.
    /// - Parameter shared: Those that the other side added too. A line holds on to them as it does to old ones.
    static func all(of siblings: [Int], shared: Set<Int>, in revision: Revision) -> [Int: Footing] {
        let outline = revision.outline
        var footings: [Int: Footing] = [:]
        var freeRun: [Int] = []
        func closeFreeRun() {
            guard let first = freeRun.first, let last = freeRun.last else { return }
            let footing = Footing(
                division: division(of: freeRun.map { outline[$0] }), startsWithItem: outline[first].kind == .item,
                endsInIntroducedList: outline[last].kind == .item && outline[outline[last].block].kind == .prose,
                isTightText: outline[first].kind == .prose && outline[first].gap.isEmpty,
                isSetOff: !outline[first].gap.isEmpty,
                wrapsAnOldItem: freeRun.allSatisfy { outline[$0].kind == .item } && wraps(first, in: revision))
            for node in freeRun { footings[node] = footing }
            freeRun = []
        }
        var start = 0
        var isLeading = true
        let adopted = firstAdopted(by: siblings, in: revision)
        while start < siblings.count {
            let first = outline[siblings[start]]
            let hasStayed = revision.hasStayed[siblings[start]]
            var run = siblings[start...].prefix {
                outline[$0].block == first.block && revision.hasStayed[$0] == hasStayed
                    && shared.contains($0) == shared.contains(siblings[start])
            }
            // An item's own text comes before the items under it, whoever wrote them.
            if !hasStayed, outline[first.parent].kind == .item, start == 0 || outline[siblings[start - 1]].kind != .item
            {
                let text = run.prefix { outline[$0].kind == .prose }
                if let last = text.last, !outline[last].isLabel { run = text }
            }
            isLeading = isLeading && first.kind.isAttribute
            let rank =
                ownRank(of: first, isLeading: isLeading, adopted: adopted[start])
                ?? rank(of: run, among: siblings, in: outline)
            if rank == .free, !hasStayed {
                freeRun += run
            } else {
                closeFreeRun()
                for node in run { footings[node] = Footing(rank: rank) }
                if rank == .nextItem {
                    for node in run.drop(while: { outline[$0].gap.isEmpty }) { footings[node]?.rank = .nextGroup }
                    for node in ownList(in: run, among: siblings, in: revision) { footings[node]?.rank = .nextList }
                    let moved = run.prefix { revision.origin(of: $0) != nil }
                    let next = siblings[run.endIndex...].first.map { outline[$0] }
                    let leadsAGroup = next.map { $0.kind == .item && $0.gap.isEmpty } ?? false
                    if !hasStayed, moved.count == run.count, !leadsAGroup {
                        for node in moved { footings[node]?.rank = .nextItem }
                    }
                } else if rank == .firstItem {
                    let last = run.indices.last { !outline[siblings[$0 + 1]].gap.isEmpty }
                    for node in last.map({ run[...$0] }) ?? [] { footings[node]?.rank = .firstGroup }
                }
            }
            start = run.endIndex
        }
        closeFreeRun()
        return footings
    }

    private static func division(of run: [Outline.Node]) -> Division {
        if run.last?.isRule == true, run.first?.isRule == false { return .closing }
        return run.contains { $0.isRule || $0.isBoldTitle } ? .opening : .absent
    }

    private static func wraps(_ node: Int, in revision: Revision) -> Bool {
        let outline = revision.outline
        let below = outline.nodes[(node + 1)...].prefix { $0.parent >= node }.indices
        return revision.origin(of: node) == nil
            && below.contains { revision.origin(of: $0).map { revision.keptItsPlace[$0] } == true }
    }

    /// The new items at the end of a run, from a blank line on, if they are several or differ in being tasks.
    private static func ownList(in run: ArraySlice<Int>, among siblings: [Int], in revision: Revision) -> ArraySlice<
        Int
    > {
        let outline = revision.outline
        let start = run.indices.first { index in
            let (above, item) = (outline[siblings[index - 1]], outline[siblings[index]])
            let isSeveral = index == run.startIndex && run.count > 1
            return !item.gap.isEmpty && revision.origin(of: siblings[index]) == nil
                && (item.isTask != above.isTask || isSeveral)
        }
        return start.map { run[$0...] } ?? []
    }

    /// For each new sibling, the first line of the base that it, or a new one after it, was written above.
    private static func firstAdopted(by siblings: [Int], in revision: Revision) -> [Int] {
        var first = Int.max
        return siblings.reversed().map { node in
            let origins = revision.outline.children[node].compactMap { revision.origin(of: $0) }
            first = revision.origin(of: node) == nil ? origins.first { revision.keptItsPlace[$0] } ?? first : .max
            return first
        }.reversed()
    }

    private static func ownRank(of node: Outline.Node, isLeading: Bool, adopted: Int) -> Rank? {
        switch node.kind {
        case .heading(let level): .heading(height: -level, adopted: adopted)
        case .end: .end
        case .underline: .underline
        case .planning where isLeading: .planning
        case .drawer where isLeading: node.key.lowercased.equals(":properties:") ? .properties : .attribute
        case .property: .attribute
        default: nil
        }
    }

    private static func rank(of run: ArraySlice<Int>, among siblings: [Int], in outline: Outline) -> Rank {
        let first = outline[siblings[run.startIndex]]
        let proseCount = run.count { outline[$0].kind == .prose }
        if first.block != run.first {
            return proseCount == run.count ? .continuation : proseCount == 0 ? .nextItem : .nextEntry
        }
        if first.kind == .prose, first.gap.isEmpty, outline[first.parent].kind == .item,
            run.startIndex == 0 || outline[siblings[run.startIndex - 1]].kind.isAttribute
        {
            return .continuation
        }
        guard run.endIndex < siblings.count, outline[siblings[run.endIndex]].block == first.block else { return .free }
        return proseCount > 0 ? .introduction : .firstItem
    }
}
