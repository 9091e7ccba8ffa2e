/// Reads the merged text back, to check that it says what the merge meant it to.
struct OutlineAudit {
    let members: [OutlineMerge.Member]
    let revisions: Sides<Revision>
    let wrappings: Sides<Wrapping>
    let budget: Budget

    func accepts(_ result: Outline) -> Bool {
        guard result.nodes.count == members.count,
            zip(result.nodes, members).allSatisfy({ $0.kind == $1.kind && $0.parent == $1.parent })
        else { return false }
        let places = Sides { side in
            var places = [Int?](repeating: nil, count: revisions[side].outline.nodes.count)
            for (place, member) in members.enumerated() {
                if let node = member.positions[side] { places[node] = place }
            }
            return places
        }
        return !repeatsAnAddition(in: result) && !repeatsADefinition(in: result)
            && Side.allCases.allSatisfy { side in
                let entries = EntryAudit(
                    side: side, revisions: revisions, members: members, places: places, result: result)
                return entries.accepts(budget: budget) && keepsNeighbours(of: side)
                    && keepsSentences(of: side, at: places[side]) && keepsPairs(of: side, at: places[side])
            }
    }

    /// Whether both sides added one line and the result has it twice, since they gave it different parents.
    /// A short line may well be meant twice, as may any line of an entry that is new as a whole.
    private func repeatsAnAddition(in result: Outline) -> Bool {
        struct Addition: Hashable {
            let gist: Bytes
            /// The base's node before it. Nil stands for anywhere.
            let place: Int?
        }
        let additions = Sides { side in
            let revision = revisions[side]
            let oldBlocks = Set(
                revision.outline.nodes.indices.filter { revision.origin(of: $0) != nil }
                    .map { revision.outline[$0].block })
            var additions: Set<Addition> = []
            for (member, merged) in zip(members, result.nodes) {
                guard let node = member.positions[side], member.positions.base == nil,
                    member.positions[side.other] == nil, merged.kind.isRunningText, merged.gist.hasContent
                else { continue }
                let own = revision.outline[node]
                let isInOldEntry =
                    revision.origin(of: own.parent) != nil
                    && (own.kind == .item || own.block == node || revision.origin(of: node - 1) != nil
                        || oldBlocks.contains(own.block))
                if !own.isLabel, !own.isTag, let place = revision.origin(of: node - 1) {
                    additions.insert(Addition(gist: own.gist, place: place))
                }
                if isInOldEntry, own.isSelfEvident { additions.insert(Addition(gist: own.gist, place: nil)) }
            }
            return additions
        }
        return !additions.earlier.isDisjoint(with: additions.later)
    }

    /// Whether a footnote or a link has more meanings in the result than in either side. Only the first would count.
    private func repeatsADefinition(in result: Outline) -> Bool {
        func definitions(in outline: Outline) -> [[UInt8]: Int] {
            var meanings: [[UInt8]: Set<Bytes>] = [:]
            for node in outline.nodes {
                if let label = node.definedLabel { meanings[label.lowercased, default: []].insert(node.gist) }
            }
            return meanings.mapValues { $0.count }
        }
        let own = Sides { definitions(in: revisions[$0].outline) }
        return definitions(in: result).contains { $1 > max(own.earlier[$0] ?? 1, own.later[$0] ?? 1) }
    }

    /// Whether no line comes between two that a side's new wrapping made into one sentence.
    private func keepsSentences(of side: Side, at places: [Int?]) -> Bool {
        let other = revisions[side.other]
        return wrappings[side].opened.allSatisfy { places[$0] == places[$0 - 1].map { $0 + 1 } }
            && wrappings[side].closed.allSatisfy { origin in
                other.successor(of: origin) == other.successor(of: origin - 1).map { $0 + 1 }
            }
    }

    /// Whether what a side put between two siblings is still between them, if the other side kept them together.
    private func keepsPairs(of side: Side, at places: [Int?]) -> Bool {
        let (own, other) = (revisions[side], revisions[side.other])
        var nextSiblings: [Int: Int] = [:]
        for siblings in other.outline.children {
            let old = siblings.compactMap { other.origin(of: $0) }
            for (first, second) in zip(old, old.dropFirst()) { nextSiblings[first] = second }
        }
        return own.outline.children.allSatisfy { siblings in
            let stayers = siblings.indices.filter { own.hasStayed[siblings[$0]] }
            return zip(stayers, stayers.dropFirst()).allSatisfy { first, second in
                guard second > first + 1, let origin = own.origin(of: siblings[first]),
                    nextSiblings[origin] == own.origin(of: siblings[second]), let above = places[siblings[first]],
                    let below = places[siblings[second]], let place = places[siblings[first + 1]],
                    members[above].parent == members[below].parent
                else { return true }
                return above < place && place < below
            }
        }
    }

    /// False if a side put a line among others that the other side gave a new parent, so that it could have either.
    private func keepsNeighbours(of side: Side) -> Bool {
        let (own, other) = (revisions[side], revisions[side.other])
        func newParent(of node: Int) -> Int? {
            guard let origin = own.origin(of: node), other.isReparented(origin) else { return nil }
            return other.successor(of: origin).map { other.outline[$0].parent }
        }
        return own.outline.children.allSatisfy { siblings in
            let stayers = siblings.indices.filter { own.hasStayed[siblings[$0]] }
            return zip(stayers, stayers.dropFirst() + [siblings.count]).allSatisfy { first, second in
                guard second > first + 1, let parent = newParent(of: siblings[first]) else { return true }
                if second < siblings.count, parent == newParent(of: siblings[second]) { return false }
                let kinds = [first, first + 1].map { own.outline[siblings[$0]].kind }
                let isHeadedAnew =
                    other.outline[parent].kind.isHeading && other.origin(of: parent) == nil
                    && own.origin(of: siblings[first]).map { other.keptItsPlace[$0] } == true
                // An item that was ticked as it got its heading was filed there, and new items must not follow it.
                let isFiled = own.origin(of: siblings[first]).map { other.isTicked($0) } == true
                return !isHeadedAnew || isFiled || kinds.contains { $0.isHeading }
            }
        }
    }
}
