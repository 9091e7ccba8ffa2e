/// Chooses the blank lines between two neighbours of the result, from the likest pair of neighbours that was written.
struct Spacing {
    /// What kind of line follows what among the children of one parent.
    private struct Joint: Hashable {
        /// Nil before the first child. Text comes first even after its parent's attributes.
        let above: Outline.Kind?
        let below: Outline.Kind
        let isInItem: Bool
    }

    private let members: [OutlineMerge.Member]
    private let outlines: Versions<Outline>
    private let mergedJoints: [Joint]
    private let joints: Versions<[Joint]>
    /// The first gap that a side has at each kind of joint.
    private var habits: [Joint: Bytes] = [:]
    /// The same for the base.
    private var oldHabits: [Joint: Bytes] = [:]

    init(members: [OutlineMerge.Member], outlines: Versions<Outline>) {
        self.members = members
        self.outlines = outlines
        mergedJoints = Self.joints(members.map { ($0.kind, $0.parent) })
        joints = outlines.map { Self.joints($0.nodes.map { ($0.kind, $0.parent) }) }
        for side in Side.allCases {
            for (joint, node) in zip(joints[side], outlines[side].nodes).dropFirst(2) where habits[joint] == nil {
                habits[joint] = node.gap
            }
        }
        for (joint, node) in zip(joints.base, outlines.base.nodes).dropFirst(2) where oldHabits[joint] == nil {
            oldHabits[joint] = node.gap
        }
    }

    private static func joints(_ nodes: [(kind: Outline.Kind, parent: Int)]) -> [Joint] {
        var lastChildren = [Outline.Kind?](repeating: nil, count: nodes.count)
        return nodes.map { node in
            let kind: Outline.Kind = node.kind.isHeading ? .heading(level: 1) : node.kind
            let above = lastChildren[node.parent]
            if !kind.isAttribute, kind != .root { lastChildren[node.parent] = kind }
            // A heading is set off alike from whatever is above it.
            return Joint(above: kind.isHeading ? nil : above, below: kind, isInItem: nodes[node.parent].kind == .item)
        }
    }

    func gap(before index: Int) -> Bytes {
        let (above, below) = (members[index - 1], members[index])
        if index == 1 { return outlines.map { $0[1].gap }.merged }
        if index == members.count - 1 { return outlines.map { $0[$0.nodes.count - 1].gap }.merged }

        let next = above.positions.map { $0.map { $0 + 1 } }
        let together = Positions(
            base: next.base == below.positions.base ? next.base : nil,
            earlier: next.earlier == below.positions.earlier ? next.earlier : nil,
            later: next.later == below.positions.later ? next.later : nil)
        let joint = mergedJoints[index]
        // The note's first line has no gap to tell of.
        let own = below.positions.map { $0 == 1 ? nil : $0 }
        if joint.above == .prose, joint.below == .prose, !joint.isInItem, gap(at: together) == nil,
            startsParagraph(index, after: next)
        {
            return above.text.lineEnding
        }
        // An item that changed its depth is spaced as its new siblings are.
        if below.kind == .item, let gap = gap(at: together, like: joint) ?? gap(at: own, like: joint) { return gap }
        let atThisDepth = below.kind == .item ? among(together, whereIsInItem: joint.isInItem) : together
        if let gap = gap(at: atThisDepth) ?? gap(at: own, like: joint) { return gap }
        if below.kind.isAttribute { return [] }
        let blank = above.text.lineEnding
        if joint.above == .prose, joint.below == .prose {
            // A line that followed a list or a table starts a paragraph. One that opened its section may be one of many.
            let opened = joints.at(below.positions).map { $0.map { $0.above == nil } }.preferred() == true
            return opened ? gap(at: own) ?? [] : blank
        }
        if let gap = gap(at: next, like: joint) ?? habits[joint] { return gap }
        if joint.above == .item, joint.below == .item { return oldGap(at: joint, before: below.positions.base) ?? [] }
        if joint.isInItem, joint.below == .item { return gap(at: underItsParent(index)) ?? [] }
        return joint.above == nil ? gap(at: own) ?? [] : blank
    }

    /// The base's gap at a kind of joint that neither side has any more: the node's own, or else the first.
    private func oldGap(at joint: Joint, before origin: Int?) -> Bytes? {
        origin.flatMap { joints.base[$0] == joint ? outlines.base[$0].gap : nil } ?? oldHabits[joint]
    }

    /// Whether two lines were in different paragraphs wherever they were siblings. Or else whether the lower one opens a paragraph, and the
    /// upper one closed a quotation or a sentence, or was set off from what its writer had after it.
    private func startsParagraph(_ index: Int, after next: Positions) -> Bool {
        let nodes = outlines.map { $0.nodes }
        let positions = members[index].positions
        let (above, below) = (nodes.at(members[index - 1].positions), nodes.at(positions))
        let areApart = zip(above.all, below.all).compactMap { above, below in
            above.flatMap { above in below.flatMap { $0.parent == above.parent ? $0.block != above.block : nil } }
        }
        if !areApart.isEmpty, !areApart.contains(false) { return true }
        let opens = Side.allCases.contains { side in positions[side].map { outlines[side][$0].block == $0 } == true }
        guard opens, let upper = above.earlier ?? above.later, let lower = below.earlier ?? below.later else {
            return false
        }
        if upper.isQuoted != lower.isQuoted { return true }
        let isFinished = upper.isQuoted || upper.endsASentence
        // Text above the note's first heading is no log, and nor is text that follows other blocks.
        let isAtTop =
            upper.parent == Outline.root
            && outlines.base.children[Outline.root].suffix(2).contains { outlines.base[$0].kind.isHeading }
        if isAtTop || followsABlock(index - 1) { return true }
        let isSetOff = nodes.at(next).map { node in
            node.map { node in
                let endsSection = node.kind.isHeading || node.kind == .end
                return endsSection ? isFinished : !node.gap.isEmpty
            }
        }
        return isSetOff.preferred() == true
    }

    /// Whether the paragraph of a new line came after another block of its section.
    private func followsABlock(_ index: Int) -> Bool {
        members[index].positions.base == nil
            && Side.allCases.contains { side in
                members[index].positions[side].map { joints[side][outlines[side][$0].block].above != nil } == true
            }
    }

    /// The positions at which a line is under an item, or else those at which it is not.
    private func among(_ positions: Positions, whereIsInItem isInItem: Bool) -> Positions {
        let own = joints.at(positions)
        return Positions(
            base: own.base?.isInItem == isInItem ? positions.base : nil,
            earlier: own.earlier?.isInItem == isInItem ? positions.earlier : nil,
            later: own.later?.isInItem == isInItem ? positions.later : nil)
    }

    /// Where a line is, in the sides that give it the parent that it has in the result.
    private func underItsParent(_ index: Int) -> Positions {
        let parent = members[members[index].parent].positions
        var positions = Positions(base: nil, earlier: nil, later: nil)
        for side in Side.allCases {
            positions[side] = members[index].positions[side].flatMap {
                outlines[side][$0].parent == parent[side] ? $0 : nil
            }
        }
        return positions
    }

    /// The gap before these nodes, of those that are at such a joint.
    private func gap(at positions: Positions, like joint: Joint? = nil) -> Bytes? {
        func gap(_ node: Int?, _ outline: Outline, _ joints: [Joint]) -> Bytes? {
            node.flatMap { joint == nil || joint == joints[$0] ? outline[$0].gap : nil }
        }
        return Versions(
            base: gap(positions.base, outlines.base, joints.base),
            earlier: gap(positions.earlier, outlines.earlier, joints.earlier),
            later: gap(positions.later, outlines.later, joints.later)
        ).preferred()
    }
}
