/// What one side did to the base's outline.
struct Revision {
    let outline: Outline
    private let base: Outline
    private let matching: Matching
    private let groups: Groups
    private let baseGroups: Groups
    /// For each node of the side, whether it kept its parent and its place among its siblings.
    private(set) var hasStayed: [Bool]
    /// For each node of the base, whether it is still among the same lines, whatever its parent now is.
    private(set) var keptItsPlace: [Bool]
    /// For each node of the base, whether any line that was above it is now below, or the reverse.
    private var hasCrossed: [Bool]
    /// For each node of the base, whether the side may have moved it.
    private(set) var mayHaveMoved: [Bool]
    /// For each node of the base, the neighbour that it changed places with. Either may be the one that was moved.
    private var swaps: [Int?]
    /// For each node of the base, whether the side changed its words, or what under it is known only through it.
    private var isTouched: [Bool]
    /// For each node of the base, whether the side added or moved a line straight under it.
    private var hasNewChildren: [Bool]
    /// For each node of the base, whether the side deleted a line straight under it, other than an attribute.
    private var hasLostChildren: [Bool]

    init(of base: Outline, into outline: Outline, budget: Budget) {
        self.base = base
        self.outline = outline
        matching = Matcher.match(base, outline, budget: budget)
        groups = Groups(outline)
        baseGroups = Groups(base)
        hasStayed = Array(repeating: false, count: outline.nodes.count)
        keptItsPlace = Array(repeating: false, count: base.nodes.count)
        hasCrossed = Array(repeating: false, count: base.nodes.count)
        mayHaveMoved = Array(repeating: true, count: base.nodes.count)
        swaps = Array(repeating: nil, count: base.nodes.count)
        isTouched = Array(repeating: false, count: base.nodes.count)
        hasNewChildren = isTouched
        hasLostChildren = isTouched
        findMoves()
        findChanges()
    }

    func origin(of node: Int) -> Int? { matching.origins[node] }
    func successor(of origin: Int) -> Int? { matching.successors[origin] }

    func wereSiblings(_ first: Int, _ second: Int) -> Bool { base[first].parent == base[second].parent }

    /// The first node of the base's paragraph or list that a node of the side was in.
    func oldBlock(of node: Int) -> Int? { origin(of: node).map { base[$0].block } }

    func isReworded(_ origin: Int) -> Bool {
        successor(of: origin).map { outline[$0].text.trimmed != base[origin].text.trimmed } ?? false
    }

    /// Whether the side changed what comes before the line's words: its tick box or task keyword.
    func isTicked(_ origin: Int) -> Bool {
        successor(of: origin).map { outline[$0].mark != base[origin].mark } ?? false
    }

    /// Whether the side changed nothing but words of running text.
    var onlyRewords: Bool {
        outline.nodes.count == base.nodes.count
            && outline.nodes.indices.allSatisfy { node in
                let (old, new) = (base[node], outline[node])
                return old.whole == new.whole
                    || (origin(of: node) == node && old.kind.isRunningText && old.kind == new.kind && !new.isMultiline
                        && old.gap == new.gap && old.indent == new.indent && old.mark == new.mark)
            }
    }

    func isReparented(_ origin: Int) -> Bool {
        successor(of: origin).map { self.origin(of: outline[$0].parent) != base[origin].parent } ?? false
    }

    /// Whether the side took a line elsewhere among its siblings, and not just past a neighbour.
    func isTakenFar(_ origin: Int) -> Bool { mayHaveMoved[origin] && !isReparented(origin) && swaps[origin] == nil }

    /// Whether the other side's edits undo none of this side's, and rest on nothing that this side may have replaced.
    func tolerates(_ other: Revision) -> Bool {
        base.nodes.indices.dropFirst().allSatisfy { tolerates(other, at: $0) }
    }

    private func tolerates(_ other: Revision, at origin: Int) -> Bool {
        // What this side wrote among the line's siblings may have taken its place, so that its place matters.
        let wasPassed = other.wasPassed(origin, facing: self) && !hasNewChildren[base[origin].parent]
        if lostOneOfTwins(origin), other.partsFromNext(origin) { return false }
        guard let node = successor(of: origin) else {
            if keepsOnlyWhatIsDeleted(under: origin, by: other) { return false }
            if other.successor(of: origin) == nil { return remnants(of: origin) == other.remnants(of: origin) }
            if other.isWrittenIn(origin) || other.isRescued(origin) || other.isRegrouped(origin) { return false }
            if other.wasKeptOfItsGroup(origin) { return false }
            // The lines that the other side took out of a block would come back with what is left of it.
            if other.isReworded(origin), !remnants(of: origin).isEmpty { return false }
            return wasPassed || !other.isMoved(origin)
        }
        let isReordered = mayHaveMoved[origin] && !isReparented(origin) && !self.wasPassed(origin, facing: other)
        if isReordered || isRegrouped(origin), other.isReparented(origin), other.isMoved(origin) { return false }
        if isAdrift(origin), other.addsAbove(origin) || other.addsBelow(origin) { return false }
        if hasLeftItsGroup(origin), other.addsBelow(origin) { return false }
        if isReparented(origin), other.isReparented(origin), let rival = other.successor(of: origin),
            (isInNewList(node) && other.isInOldList(rival))
                || outline[node].number.isEmpty != other.outline[rival].number.isEmpty
        {
            return false
        }
        if other.isTicked(origin), !isTicked(origin), isAnotherTask(origin) { return false }
        if isRetitled(origin), let rival = other.successor(of: origin),
            ![base[origin].gist, outline[node].gist].contains(other.outline[rival].gist)
        {
            return false
        }
        guard isInDoubt(origin) else { return true }
        guard let rival = other.successor(of: origin) else { return isReworded(origin) && !isWrittenIn(origin) }
        let isRewordedAlike = isReworded(origin) && other.outline[rival].text.trimmed == outline[node].text.trimmed
        if isRewordedAlike { return mayHaveMoved[origin] == other.mayHaveMoved[origin] }
        if other.isTouched[origin] { return false }
        return wasPassed || !other.mayHaveMoved[origin]
    }

    /// Whether a line only changed places with a neighbour that the other side left where it was. The neighbour is
    /// then taken to have moved.
    private func wasPassed(_ origin: Int, facing other: Revision) -> Bool {
        swaps[origin].map { !other.mayHaveMoved[$0] && !other.isInDoubt($0) } ?? false
    }

    /// Whether nothing can be placed by a line. One in doubt may be new, and then the lines that it passed did not move.
    private func isAdrift(_ origin: Int) -> Bool {
        if matching.adrift.contains(origin) { return true }
        return matching.doubtful.contains(origin) && mayHaveMoved[origin] && isReworded(origin)
            && successor(of: origin).map { hasStayed[$0] } == true
    }

    /// Whether an item went from one group to the next, which shows only in the blank line that is now on its other side.
    private func isRegrouped(_ origin: Int) -> Bool {
        guard base[origin].kind == .item, let node = successor(of: origin),
            let before = base.nextSibling(of: origin), let after = outline.nextSibling(of: node),
            self.origin(of: after) == before, base[before].kind == .item
        else { return false }
        let old = (above: base[origin].gap.isEmpty, below: base[before].gap.isEmpty)
        let new = (above: outline[node].gap.isEmpty, below: outline[after].gap.isEmpty)
        return old.above != old.below && new.above == old.below && new.below == old.above
            && outline[node].block != node && base[origin].block != origin
    }

    /// Whether an item is among new ones that a blank line parts from the list above.
    func isInNewList(_ node: Int) -> Bool {
        let head = groups.heads[node]
        return head != node && origin(of: head) == nil && groups.previous[head].map { outline[$0].kind } == .item
    }

    /// Whether a blank line parts an item's group from the start of its list.
    func isInLaterGroup(_ node: Int) -> Bool {
        groups.previous[groups.heads[node]].map {
            outline[$0].kind == .item && outline[$0].block == outline[node].block
        }
            ?? false
    }

    /// Whether an item goes on from old ones, with no blank line.
    func isInOldList(_ node: Int) -> Bool { groups.heads[node] != node && hasStayed[groups.heads[node]] }

    /// Whether an item went into the list below its own, and so seems to have stayed.
    private func hasLeftItsGroup(_ origin: Int) -> Bool {
        guard baseGroups.heads[origin] != origin, let node = successor(of: origin), hasStayed[node],
            let mate = baseGroups.previous[origin].flatMap(successor), hasStayed[mate]
        else { return false }
        return groups.heads[node] != node && groups.heads[node] != groups.heads[mate]
    }

    /// Whether an item joined the list above, and a neighbour in its own list is gone.
    private func wasKeptOfItsGroup(_ origin: Int) -> Bool {
        let head = baseGroups.heads[origin]
        guard let node = successor(of: origin), isInOldList(node),
            self.origin(of: groups.heads[node]).map({ baseGroups.heads[$0] }) != head
        else { return false }
        return [baseGroups.previous[origin], base.nextSibling(of: origin)].contains { mate in
            mate.map { baseGroups.heads[$0] == head && successor(of: $0) == nil } == true
        }
    }

    /// Whether the side put a line straight above an old one.
    private func addsAbove(_ origin: Int) -> Bool {
        guard let node = successor(of: origin), let above = groups.previous[node] else { return false }
        return !hasStayed[above] && outline[node].gap.isEmpty
    }

    /// Whether the side put a line straight below an old one.
    private func addsBelow(_ origin: Int) -> Bool {
        guard let below = successor(of: origin).flatMap(outline.nextSibling) else { return false }
        return !hasStayed[below] && outline[below].gap.isEmpty && outline[below].kind.isRunningText
    }

    /// Whether a line and the next are equal, and the side deleted one. Nothing says which.
    private func lostOneOfTwins(_ origin: Int) -> Bool {
        guard let next = base.nextSibling(of: origin), (successor(of: origin) == nil) != (successor(of: next) == nil)
        else { return false }
        return base[origin].kind.isRunningText && base[origin].gist.hasContent && base[origin].text == base[next].text
            && base.children[origin].isEmpty && base.children[next].isEmpty
    }

    /// Whether the side kept a line and the next, but not together.
    private func partsFromNext(_ origin: Int) -> Bool {
        guard let node = successor(of: origin), let next = base.nextSibling(of: origin).flatMap(successor) else {
            return false
        }
        return outline.nextSibling(of: node) != next
    }

    /// Whether a heading kept none of its words, so that words added to the old title have nothing to go with.
    private func isRetitled(_ origin: Int) -> Bool {
        guard base[origin].kind.isHeading, isReworded(origin), let node = successor(of: origin) else { return false }
        let (before, after) = (base[origin].gist, outline[node].gist)
        return before != after && WordBag(before).common(with: WordBag(after)).isEmpty
            && !Spelling.differsByASlip(before, after)
    }

    /// The lines that a node which seems deleted may have become.
    private func remnants(of origin: Int) -> [Bytes] { matching.remnants[origin, default: []].map { outline[$0].gist } }

    /// Whether the side did more to a node than take lines out of it.
    private func isWrittenIn(_ origin: Int) -> Bool {
        guard isReworded(origin), let node = successor(of: origin) else { return false }
        var rest = outline[node].text.lines[...]
        for line in base[origin].text.lines where line == rest.first { rest.removeFirst() }
        return !rest.isEmpty
    }

    /// Whether the side put other words in the place of a task's own, as `February` for `January`. A tick that was
    /// meant for the old words may not hold for them. A corrected spelling leaves it the same task.
    private func isAnotherTask(_ origin: Int) -> Bool {
        guard isReworded(origin), let node = successor(of: origin) else { return false }
        let (before, after) = (base[origin], outline[node])
        let (old, new) = (WordBag(before.gist), WordBag(after.gist))
        return before.isTask && old.common(with: new).count < min(old.words.count, new.words.count)
            && !Spelling.differsByASlip(before.gist, after.gist)
    }

    /// Whether the side kept a line out of a section that it deleted with other lines.
    private func isRescued(_ origin: Int) -> Bool {
        let (parent, above) = (base[origin].parent, origin - 1)
        guard successor(of: parent) == nil else { return false }
        return hasLostChildren[parent] || successor(of: above == parent ? base[parent].parent : above) == nil
    }

    /// Whether the other side deleted all that this side kept of a section. It may have been kept on purpose.
    private func keepsOnlyWhatIsDeleted(under origin: Int, by other: Revision) -> Bool {
        let kept = base.children[origin].filter { !base[$0].kind.isAttribute && successor(of: $0) != nil }
        return !kept.isEmpty && kept.allSatisfy { other.successor(of: $0) == nil }
    }

    /// Text gets another parent whenever a heading above it changes, but an item gets one because somebody meant it to.
    private func isMoved(_ origin: Int) -> Bool {
        guard mayHaveMoved[origin], let node = successor(of: origin) else { return false }
        let isBetweenOldParents =
            successor(of: base[origin].parent) != nil && self.origin(of: outline[node].parent) != nil
        return base[origin].kind == .item || hasCrossed[origin] || isBetweenOldParents
    }

    /// A line such as `status: open` that turns up under another parent is more likely typed again than moved.
    func isInDoubt(_ origin: Int) -> Bool {
        matching.doubtful.contains(origin)
            || (isMoved(origin) && base[origin].kind == .prose && base[origin].fieldName != nil)
    }

    private mutating func findMoves() {
        let origins = matching.origins.compactMap { $0 }
        for (origin, isCertain) in zip(origins, Ascent(origins).certain) { keptItsPlace[origin] = isCertain }
        var highest = Outline.root
        for (origin, sorted) in zip(origins, origins.sorted()) {
            highest = max(highest, origin)
            hasCrossed[origin] = origin != sorted || origin != highest
        }
        for parent in outline.nodes.indices where !outline.children[parent].isEmpty {
            let kept = outline.children[parent].compactMap { node in
                origin(of: node).flatMap { isReparented($0) ? nil : (origin: $0, node: node) }
            }
            let ascent = Ascent(kept.map { $0.origin })
            for index in ascent.longest { hasStayed[kept[index].node] = true }
            for (member, isCertain) in zip(kept, ascent.certain) { mayHaveMoved[member.origin] = !isCertain }
            for index in ascent.swaps where areOfOneGroup(kept[index].node, kept[index + 1].node) {
                swaps[kept[index].origin] = kept[index + 1].origin
                swaps[kept[index + 1].origin] = kept[index].origin
            }
        }
    }

    /// False for items that a blank line parts, or did: one may have gone from its own list into the other's.
    private func areOfOneGroup(_ first: Int, _ second: Int) -> Bool {
        guard outline[first].kind == .item, outline[second].kind == .item else { return true }
        return outline[second].gap.isEmpty && origin(of: first).map { base[$0].gap.isEmpty } == true
    }

    private mutating func findChanges() {
        for node in outline.nodes.indices.dropFirst() where !hasStayed[node] {
            if let parent = origin(of: outline[node].parent) { hasNewChildren[parent] = true }
        }
        isTouched = hasNewChildren
        for origin in base.nodes.indices.dropFirst().reversed() {
            if isReworded(origin) { isTouched[origin] = true }
            if successor(of: origin) == nil, !base[origin].kind.isAttribute {
                hasLostChildren[base[origin].parent] = true
            }
            if isTouched[origin] || mayHaveMoved[origin], !base[origin].isSelfEvident {
                isTouched[base[origin].parent] = true
            }
        }
    }
}
