/// Finds each paragraph that one side moved whole while the other added, deleted or reordered its lines.
///
/// It is merged by itself, and put into all three versions, which leaves only the move.
struct MovedParagraphs {
    private let outlines: Versions<Outline>
    private let revisions: Sides<Revision>
    /// For each node, the paragraph that it is in.
    private let paragraphs: Versions<[Range<Int>?]>
    private var moved: [Versions<Range<Int>>] = []

    /// Headings that say how far a task has got.
    private static let stages: Vocabulary = Vocabulary(
        "todo todos tasks open backlog doing inprogress waiting done completed finished closed cancelled archive")
    private static let longestStage: Int = 32

    init(outlines: Versions<Outline>, revisions: Sides<Revision>) {
        self.outlines = outlines
        self.revisions = revisions
        paragraphs = outlines.map(Self.paragraphs)
        moved = paragraphs.base.enumerated().compactMap { node, paragraph in
            paragraph.flatMap { node == $0.lowerBound ? versions(of: $0) : nil }
        }
    }

    /// The paragraphs to merge.
    var texts: [Versions<Bytes>] {
        moved.map {
            Versions(
                base: Self.text($0.base, of: outlines.base), earlier: Self.text($0.earlier, of: outlines.earlier),
                later: Self.text($0.later, of: outlines.later))
        }
    }

    /// The three notes with a merged text for each of `texts`, or nil if there are none.
    func notes(with results: [[UInt8]]) -> Versions<[UInt8]>? {
        if moved.isEmpty { return nil }
        return Versions(
            base: Self.write(outlines.base, replacing: moved.map { $0.base }, by: results),
            earlier: Self.write(outlines.earlier, replacing: moved.map { $0.earlier }, by: results),
            later: Self.write(outlines.later, replacing: moved.map { $0.later }, by: results))
    }

    /// Where each version has a paragraph of the base, if it is one of those.
    private func versions(of old: Range<Int>) -> Versions<Range<Int>>? {
        guard let earlier = counterpart(of: old, in: .earlier), let later = counterpart(of: old, in: .later) else {
            return nil
        }
        let ranges = Versions(base: old, earlier: earlier, later: later)
        let movers = Side.allCases.filter { side in !ranges[side].contains { revisions[side].hasStayed[$0] } }
        let isEdited = movers.contains { side in
            !ranges[side.other].map { revisions[side.other].origin(of: $0) }.elementsEqual(old.map { $0 })
        }
        let isInDoubt = Side.allCases.contains { old.contains(where: revisions[$0].isInDoubt) }
        guard isEdited || (isInDoubt && !movers.isEmpty) else { return nil }
        if movers.count == 1 { return mayBeFiled(ranges, by: movers[0]) ? nil : ranges }
        let above = Sides { revisions[$0].origin(of: ranges[$0].lowerBound - 1) }
        return above.earlier != nil && above.earlier == above.later ? ranges : nil
    }

    /// Lines that are not sentences, or stand under a heading such as "Done", may be a list without bullets. If those
    /// went to another heading, a line that the other side put above or below them must not follow.
    private func mayBeFiled(_ ranges: Versions<Range<Int>>, by side: Side) -> Bool {
        let ends = [ranges[side.other].lowerBound, ranges[side.other].upperBound - 1]
        guard ranges.base.contains(where: revisions[side].isReparented),
            ends.contains(where: { revisions[side.other].origin(of: $0) == nil })
        else { return false }
        let lines = ranges.base.map { outlines.base[$0] }
        if lines[0].isQuoted { return false }
        let headings = [outlines.base[lines[0].parent], outlines[side][outlines[side][ranges[side].lowerBound].parent]]
        let isSetOff =
            Self.isBesideABlock(ranges.base, in: outlines.base) || Self.isBesideABlock(ranges[side], in: outlines[side])
        let isText = isSetOff || lines.contains { $0.endsASentence && WordBag.words(in: $0.gist).count > 1 }
        return !isText
            || headings.contains {
                Self.stages.contains($0.gist.prefix(Self.longestStage).filter { $0.isAlphanumeric }.lowercased)
            }
    }

    /// Whether its section has another block, from which the writer keeps it apart.
    private static func isBesideABlock(_ paragraph: Range<Int>, in outline: Outline) -> Bool {
        [paragraph.lowerBound - 1, paragraph.upperBound].contains { node in
            let kind = outline[node].kind
            return kind != .root && !kind.isHeading && !kind.isAttribute
        }
    }

    /// The side's paragraph that has all that is left of the old one, and no other old line.
    private func counterpart(of old: Range<Int>, in side: Side) -> Range<Int>? {
        let revision = revisions[side]
        let heirs = old.compactMap { revision.successor(of: $0) }
        guard let first = heirs.first, let range = paragraphs[side][first], heirs.allSatisfy(range.contains),
            old.contains(where: { revision.successor(of: $0) != nil && !revision.isInDoubt($0) })
        else { return nil }
        return range.allSatisfy { revision.origin(of: $0).map(old.contains) ?? true } ? range : nil
    }

    /// Leaves out an item's text, and a paragraph that has a list or deeper lines.
    private static func paragraphs(in outline: Outline) -> [Range<Int>?] {
        var ranges = [Range<Int>?](repeating: nil, count: outline.nodes.count)
        for (start, lead) in outline.nodes.enumerated() where lead.kind == .prose && lead.block == start {
            let parent = outline[lead.parent].kind
            guard parent == .root || parent.isHeading else { continue }
            let end = outline.nodes[start...].prefix { $0.kind == .prose && $0.block == start }.endIndex
            guard outline[end].block != start, outline[end].parent < start else { continue }
            for node in start..<end { ranges[node] = start..<end }
        }
        return ranges
    }

    private static func text(_ range: Range<Int>, of outline: Outline) -> Bytes {
        Bytes(range.flatMap { outline[$0].indent + outline[$0].text })
    }

    private static func write(_ outline: Outline, replacing ranges: [Range<Int>], by texts: [[UInt8]]) -> [UInt8] {
        var pieces = outline.nodes.map { $0.whole }
        for (range, text) in zip(ranges, texts) where !text.isEmpty {
            for node in range { pieces[node] = [] }
            pieces[range.lowerBound] = outline[range.lowerBound].gap + text
        }
        return Array(pieces.joined())
    }
}
