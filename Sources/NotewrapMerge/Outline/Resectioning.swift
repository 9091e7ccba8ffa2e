/// Carries a heading that one side put into running text, or took out of it, over to the other two versions.
///
/// What the other side wrote in that text then stays with the paragraphs around it. A heading put above list items is
/// not carried: that is how a task is moved to "Done", and new tasks must not follow it.
struct Resectioning {
    private struct Changes {
        /// The headings to write before each node.
        var headings: [Int: Bytes] = [:]
        var omitted: Set<Int> = []
    }

    private let outlines: Versions<Outline>
    private let revisions: Sides<Revision>
    private var changes: Versions<Changes> = Versions(base: Changes(), earlier: Changes(), later: Changes())

    /// The three texts with those headings, or nil if there are none.
    static func texts(of outlines: Versions<Outline>, revisions: Sides<Revision>) -> Versions<[UInt8]>? {
        var resectioning = Resectioning(outlines: outlines, revisions: revisions)
        for side in Side.allCases {
            var carried = Changes()
            resectioning.carryNewHeadings(of: side, to: &carried)
            resectioning.carryRemovedHeadings(of: side, to: &carried)
            resectioning.changes[side.other] = carried
        }
        let changes = resectioning.changes
        guard !changes.base.headings.isEmpty || !changes.base.omitted.isEmpty else { return nil }
        return Versions(
            base: write(outlines.base, changes.base), earlier: write(outlines.earlier, changes.earlier),
            later: write(outlines.later, changes.later))
    }

    private mutating func carryNewHeadings(of side: Side, to carried: inout Changes) {
        let (own, other) = (revisions[side], revisions[side.other])
        let lastPlaced = other.outline.children.map { $0.last { !other.hasStayed[$0] } ?? Outline.root }
        for (index, heading) in own.outline.nodes.enumerated()
        where heading.kind.isHeading && own.origin(of: index) == nil {
            let adopted = own.outline.children[index].compactMap { own.origin(of: $0) }
            guard adopted.count > 1, isRunningText(adopted[0], in: own), let rival = other.successor(of: adopted[0]),
                other.hasStayed[rival], lastPlaced[other.outline[rival].parent] > rival,
                own.outline[index + 1].kind != .underline, !own.isInDoubt(outlines.base[adopted[0]].parent),
                other.outline[rival].block == rival || outlines.base[adopted[0]].block != adopted[0]
            else { continue }
            let line = heading.gap + heading.indent + heading.text
            changes.base.headings[adopted[0]] = line
            carried.headings[rival] = line
        }
    }

    private mutating func carryRemovedHeadings(of side: Side, to carried: inout Changes) {
        let (own, other) = (revisions[side], revisions[side.other])
        for (index, heading) in outlines.base.nodes.enumerated()
        where heading.kind.isHeading && own.successor(of: index) == nil {
            guard let first = outlines.base.children[index].first, isRunningText(first, in: own),
                let rival = other.successor(of: index), other.hasStayed[rival], !other.isReworded(index),
                other.outline.children[rival].contains(where: { !other.hasStayed[$0] }),
                other.outline.children[rival].allSatisfy({ other.hasStayed[$0] || other.outline[$0].kind == .prose })
            else { continue }
            changes.base.omitted.insert(index)
            carried.omitted.insert(rival)
        }
    }

    private func isRunningText(_ origin: Int, in revision: Revision) -> Bool {
        outlines.base[origin].kind == .prose && revision.keptItsPlace[origin]
    }

    private static func write(_ outline: Outline, _ changes: Changes) -> [UInt8] {
        outline.nodes.indices.filter { !changes.omitted.contains($0) }.flatMap { index in
            (changes.headings[index] ?? []) + outline[index].whole
        }
    }
}
