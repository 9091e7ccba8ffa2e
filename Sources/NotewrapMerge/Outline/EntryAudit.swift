/// Checks that what one side wrote is still in the paragraph or list that it was written in.
struct EntryAudit {
    private let side: Side
    private let own: Revision
    private let other: Revision
    private let members: [OutlineMerge.Member]
    /// For each node of the side, the result's.
    private let places: [Int?]
    /// The same for the other side.
    private let rivalPlaces: [Int?]
    private let result: Outline
    private var outline: Outline { own.outline }

    init(side: Side, revisions: Sides<Revision>, members: [OutlineMerge.Member], places: Sides<[Int?]>, result: Outline)
    {
        self.side = side
        own = revisions[side]
        other = revisions[side.other]
        self.members = members
        self.places = places[side]
        rivalPlaces = places[side.other]
        self.result = result
    }

    func accepts(budget: Budget) -> Bool {
        var next = [Int?](repeating: nil, count: result.nodes.count)
        var previous = next
        for siblings in result.children {
            for (first, second) in zip(siblings, siblings.dropFirst()) {
                next[first] = second
                previous[second] = first
            }
        }
        return keepsRuns(next: next) && keepsMovedLists() && keepsOpenings() && keepsMovedTextApart()
            && keepsContinuations() && keepsTwins(next: next) && keepsGroups() && keepsOrderOfMoves() && keepsSwaps()
            && keepsPartings() && keepsKinds() && keepsReplacements(previous: previous, next: next)
            && keepsWhatIsLeftOfGroups() && keepsBlocks(budget: budget) { [previous[$0], next[$0]] }
    }

    /// Where a line is in the result, if this side alone wrote it, perhaps in the place of an old one.
    private func placeOfOwnLine(_ node: Int) -> Int? {
        guard let place = places[node], outline[node].kind.isRunningText else { return nil }
        let isOwn = own.origin(of: node).map { own.isInDoubt($0) } ?? (members[place].positions[side.other] == nil)
        return isOwn ? place : nil
    }

    /// Where a line is in the result, if this side alone moved it.
    private func placeOfOwnMove(_ node: Int) -> Int? {
        guard !own.hasStayed[node], let place = places[node], let rival = members[place].positions[side.other] else {
            return nil
        }
        return other.hasStayed[rival] ? place : nil
    }

    /// The same, if its neighbour may be a new line in an old one's place, or is new and the line went far.
    private func placeOfOwnMove(_ node: Int, beside neighbour: Int) -> Int? {
        let isOfOneRun = own.origin(of: neighbour).map(own.isInDoubt) ?? own.origin(of: node).map(own.isTakenFar)
        return isOfOneRun == true ? placeOfOwnMove(node) : nil
    }

    /// Whether the lines that were written in one go are still together.
    private func keepsRuns(next: [Int?]) -> Bool {
        outline.children.allSatisfy { siblings in
            zip(siblings, siblings.dropFirst()).allSatisfy { first, second in
                guard outline[first].kind == outline[second].kind, outline[first].block == outline[second].block,
                    outline[second].gap.isEmpty || !outline[first].gap.isEmpty,
                    let above = placeOfOwnLine(first) ?? placeOfOwnMove(first, beside: second),
                    let below = placeOfOwnLine(second) ?? placeOfOwnMove(second, beside: first)
                else { return true }
                return next[above] == below
            }
        }
    }

    /// Whether nothing came between an old line and an equal one that the side put beside it. Either may be the old one.
    private func keepsTwins(next: [Int?]) -> Bool {
        outline.nodes.indices.allSatisfy { first in
            guard let second = outline.nextSibling(of: first), own.hasStayed[first] != own.hasStayed[second],
                outline[first].gist.hasContent, outline[first].text == outline[second].text,
                let above = places[first], let below = places[second]
            else { return true }
            return next[above] == below
        }
    }

    /// Whether the items that the side put after one that both sides moved or added are still in its list.
    private func keepsMovedLists() -> Bool {
        outline.children.allSatisfy { siblings in
            zip(siblings, siblings.dropFirst()).allSatisfy { first, second in
                guard outline[first].kind == .item, outline[first].block == outline[second].block,
                    !own.hasStayed[first], let above = places[first],
                    let below = placeOfOwnLine(second) ?? placeOfOwnMove(second),
                    let rival = members[above].positions[side.other], !other.hasStayed[rival],
                    result[above].parent == result[below].parent
                else { return true }
                return result[above].block == result[below].block
            }
        }
    }

    /// Whether an item that the side added to a group is not cut off from it. A blank line before or after the group
    /// may part two lists.
    private func keepsGroups() -> Bool {
        outline.nodes.indices.allSatisfy { first in
            guard let second = outline.nextSibling(of: first), outline[first].kind == .item, own.hasStayed[first],
                outline[second].kind == .item, outline[second].gap.isEmpty, let below = placeOfOwnLine(second),
                let above = places[first], result[above].parent == result[below].parent,
                result[above].block != result[below].block
            else { return true }
            let next = outline.nextSibling(of: second).map { outline[$0] }
            let endsGroup = next.map { $0.block == outline[first].block && !$0.gap.isEmpty } ?? false
            return !endsGroup && !own.isInLaterGroup(first)
        }
    }

    /// Whether an item that the side put between two of a group is with the lower, if the other side moved the upper.
    private func keepsWhatIsLeftOfGroups() -> Bool {
        let (groups, merged) = (Groups(outline), Groups(result))
        return outline.nodes.indices.allSatisfy { node in
            guard groups.heads[node] != node, let place = placeOfOwnLine(node),
                let upper = groups.previous[node].flatMap(own.origin).flatMap(other.successor), !other.hasStayed[upper],
                let lower = outline.nextSibling(of: node), groups.heads[lower] == groups.heads[node],
                own.hasStayed[lower], let below = places[lower], let rival = members[below].positions[side.other],
                other.hasStayed[rival]
            else { return true }
            return merged.heads[place] == merged.heads[below]
        }
    }

    /// Whether two items that the other side turned round are on one side of a block that this side put beside them.
    private func keepsPartings() -> Bool {
        func swapped(_ first: Int, _ second: Int) -> Range<Int>? {
            let mayHaveMoved = [first, second].allSatisfy { node in
                outline[node].kind == .item && own.origin(of: node).map { other.mayHaveMoved[$0] } == true
            }
            guard mayHaveMoved, let lower = places[first], let upper = places[second], upper < lower,
                result[upper].parent == result[lower].parent
            else { return nil }
            return upper..<lower
        }
        return outline.children.allSatisfy { siblings in
            zip(siblings.indices, siblings.indices.dropFirst()).allSatisfy { first, second in
                guard let span = swapped(siblings[first], siblings[second]) else { return true }
                return [first - 1, second + 1].filter(siblings.indices.contains).map { siblings[$0] }.allSatisfy {
                    node in
                    own.hasStayed[node] || outline[node].kind == .item || places[node].map(span.contains) != true
                }
            }
        }
    }

    /// Whether a new list or paragraph that may replace a lost one is on that one's side of the other side's new blocks.
    private func keepsReplacements(previous: [Int?], next: [Int?]) -> Bool {
        let settledBlocks = Set(outline.nodes.indices.filter(isSettled).map { outline[$0].block })
        let rivals = other.outline
        /// - Parameter following: The result's neighbours, in the direction in which `siblings` runs.
        func isCrossed(_ siblings: [Int], following: [Int?]) -> Bool {
            var lost: Outline.Node?
            return siblings.contains { rival in
                if other.hasStayed[rival] {
                    lost = other.origin(of: rival).flatMap(own.successor) == nil ? rivals[rival] : nil
                    return false
                }
                guard let lost, lost.kind.isRunningText, lost.block != rivals[rival].block,
                    let place = rivalPlaces[rival].flatMap({ following[$0] }), members[place].kind == lost.kind,
                    members[place].positions[side.other] == nil, let node = members[place].positions[side]
                else { return false }
                return !settledBlocks.contains(outline[node].block)
            }
        }
        return !rivals.children.contains {
            isCrossed($0, following: next) || isCrossed($0.reversed(), following: previous)
        }
    }

    /// Whether no new line is left without a bullet among lines that the other side gave one, or the reverse.
    private func keepsKinds() -> Bool {
        outline.nodes.indices.allSatisfy { first in
            guard let second = outline.nextSibling(of: first), outline[first].kind == outline[second].kind,
                outline[first].block == outline[second].block,
                own.origin(of: first) == nil || own.origin(of: second) == nil,
                let above = places[first], let below = places[second]
            else { return true }
            let kinds = [result[above].kind, result[below].kind]
            return kinds != [.item, .prose] && kinds != [.prose, .item]
        }
    }

    /// Whether a line that both sides moved here is on the same side of the others that both moved or added.
    private func keepsOrderOfMoves() -> Bool {
        outline.children.allSatisfy { siblings in
            let shared = siblings.compactMap { node -> (isNew: Bool, place: Int)? in
                guard !own.hasStayed[node], let place = places[node], let rival = members[place].positions[side.other],
                    !other.hasStayed[rival]
                else { return nil }
                return (own.origin(of: node) == nil, place)
            }
            return zip(shared, shared.dropFirst()).allSatisfy { first, second in
                (first.isNew && second.isNew) || first.place < second.place
                    || result[first.place].parent != result[second.place].parent
            }
        }
    }

    /// Whether two old siblings that the side turned round are still so, wherever they have gone.
    private func keepsSwaps() -> Bool {
        outline.children.allSatisfy { siblings in
            let old = siblings.compactMap { node in
                own.origin(of: node).flatMap { origin in places[node].map { (origin: origin, place: $0) } }
            }
            return zip(old, old.dropFirst()).allSatisfy { first, second in
                first.origin < second.origin || first.place < second.place
                    || !own.wereSiblings(first.origin, second.origin)
                    || result[first.place].parent != result[second.place].parent
            }
        }
    }

    /// Whether each paragraph that the side began still begins there.
    private func keepsOpenings() -> Bool {
        outline.nodes.enumerated().allSatisfy { index, node in
            guard node.kind == .prose, node.block == index, !node.gap.isEmpty, let place = places[index],
                !own.hasStayed[index] || placeOfOwnLine(index) != nil
            else { return true }
            return result[place].block == place
        }
    }

    /// Whether a paragraph that the side placed is apart from the other side's above it, if either was moved there.
    private func keepsMovedTextApart() -> Bool {
        let hasMovedText = Set(
            zip(members, result.nodes).filter { member, _ in
                guard member.positions.base != nil, let node = member.positions[side],
                    let rival = member.positions[side.other]
                else { return false }
                return !own.hasStayed[node] || !other.hasStayed[rival]
            }.map { $1.block })
        return outline.nodes.enumerated().allSatisfy { index, node in
            guard node.kind == .prose, node.block == index, !own.hasStayed[index], let place = places[index],
                result[place].block != place, result[place - 1].kind == .prose, isTextPlacedByOther(place - 1),
                !isTextPlacedByOther(place)
            else { return true }
            return !hasMovedText.contains(result[place].block)
        }
    }

    /// Whether no blank line parts an item from the text that the side put straight under it.
    private func keepsContinuations() -> Bool {
        outline.nodes.enumerated().allSatisfy { index, node in
            guard node.kind == .prose, node.gap.isEmpty, outline[node.parent].kind == .item, let place = places[index],
                own.origin(of: index).map(own.isReparented) ?? true
            else { return true }
            return result[place].gap.isEmpty
        }
    }

    /// Whether each line that the side put into a paragraph or a list is still in it.
    private func keepsBlocks(budget: Budget, neighbours: (Int) -> [Int?]) -> Bool {
        let heirs = heirs()
        return outline.nodes.indices.allSatisfy { node in
            let lead = outline[node].block
            guard !isSettled(node), let place = places[node] else { return true }
            if outline[lead].kind == .prose {
                // What follows an item at once is held together by the item, whichever of its lines remain.
                let isItemsOwn = outline[outline[lead].parent].kind == .item && outline[lead].gap.isEmpty
                if isItemsOwn, !outline[lead].isLabel { return true }
                if outline[node].kind == .item, let leadPlace = places[lead] {
                    return result[leadPlace].block == result[place].block
                }
                return heirs[lead]?.contains(result[place].block) ?? true
            }
            guard let lists = heirs[lead], !lists.contains(result[place].block) else { return true }
            // Items may leave for other parents one by one, but a list that is still here takes its new items along.
            guard budget.spend(lists.count), !lists.contains(where: { result[$0].parent == result[place].parent })
            else {
                return false
            }
            // With the old items gone, nothing says on which side of the other's new text the list belongs.
            return !neighbours(place).contains { $0.map(isTextPlacedByOther) == true }
        }
    }

    private func isTextPlacedByOther(_ place: Int) -> Bool {
        let kind = result[place].kind
        guard kind == .prose || kind == .code || kind == .table, result[result[place].parent].kind != .item else {
            return false
        }
        return members[place].positions[side.other].map { !other.hasStayed[$0] } == true
    }

    /// For each of the side's blocks, the result's blocks that have its old lines.
    private func heirs() -> [Int: Set<Int>] {
        let settledBlocks = Set(outline.nodes.indices.filter(isSettled).map { outline[$0].block })
        var heirs: [Int: Set<Int>] = [:]
        for (index, node) in outline.nodes.enumerated() {
            let isOfMovedParagraph =
                node.kind == .prose && !settledBlocks.contains(node.block) && own.origin(of: index) != nil
                && !mayBeReplaced(index, by: own)
            guard isSettled(index) || isOfMovedParagraph else { continue }
            let heir = mayBeReplaced(index, by: other) ? nil : places[index]
            heirs[node.block, default: []].formUnion(heir.map { [result[$0].block] } ?? [])
        }
        return heirs
    }

    private func isSettled(_ node: Int) -> Bool { own.hasStayed[node] && !mayBeReplaced(node, by: own) }

    private func mayBeReplaced(_ node: Int, by writer: Revision) -> Bool {
        outline[node].kind == .prose && own.origin(of: node).map { writer.isInDoubt($0) } == true
    }
}
