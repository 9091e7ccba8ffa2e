/// Merges the text of one node: a line, a block of code or a table.
struct NodeMerge {
    let budget: Budget

    /// The text without its first indentation, or nil for a conflict.
    func run(_ nodes: Versions<Outline.Node?>) -> (text: Bytes, method: TextMerge.Method)? {
        guard let earlier = nodes.earlier, let later = nodes.later else {
            return (nodes.earlier ?? nodes.later).map { ($0.text, .lines) }
        }
        guard let base = nodes.base else {
            if earlier.text.trimmed == later.text.trimmed { return (earlier.text, .sameSpot) }
            return stamp(earlier, later, isNew: true).map { ($0, .sameSpot) }
        }
        let nodes = Versions(base: base, earlier: earlier, later: later)
        let texts = nodes.map { $0.text }
        if let text = texts.agreed { return (text, .lines) }
        if nodes.contains(where: { $0.kind == .property || $0.kind == .underline }) {
            return stamp(earlier, later, isNew: false).map { ($0, .lines) }
        }
        guard nodes.contains(where: { $0.isMultiline || $0.kind == .table }) else {
            return WordMerge.merge(phrase: texts, budget: budget).map { ($0[...], .words) }
        }
        guard earlier.indent == base.indent, later.indent == base.indent else { return nil }
        if base.kind == .code, editsAmongRepeats(texts) || bothEditEchoes(texts) { return nil }
        let blocks = texts.map { Array(base.indent) + $0 }
        let merged =
            nodes.contains { $0.kind == .table }
            ? TableMerge(blocks.map { $0[...] }, budget: budget)?.run() : LineMerge.merge(blocks, budget: budget)
        guard let merged, merged.text.starts(with: base.indent) else { return nil }
        return (merged.text.dropFirst(base.indent.count), merged.method)
    }

    /// Whether one side made a row of equal lines longer or shorter, and the other side changed the lines next to it
    /// or in it. Nothing says which of the equal lines came or went.
    private func editsAmongRepeats(_ texts: Versions<Bytes>) -> Bool {
        let lines = texts.map { $0.lines }
        let repeats = lines.map { lines in
            var counts: [Bytes: Int] = [:]
            for (line, next) in zip(lines, lines.dropFirst()) where line == next {
                counts[line, default: 0] += 1
            }
            return counts
        }
        let neighbours = lines.map { lines in
            var neighbours: [Bytes: [Bytes]] = [:]
            for (line, next) in zip(lines, lines.dropFirst()) {
                neighbours[line, default: []].append(next)
                neighbours[next, default: []].append(line)
            }
            return neighbours
        }
        return Side.allCases.contains { side in
            let rows = Set(repeats.base.keys).union(repeats[side].keys).filter { repeats[side][$0] != repeats.base[$0] }
            return rows.union(echoes(in: lines[side], of: lines.base)).contains { line in
                neighbours[side.other][line] != neighbours.base[line]
            }
        }
    }

    /// Whether the base has a line twice, with one other between, and each side has one fewer. It may be the same one.
    private func bothEditEchoes(_ texts: Versions<Bytes>) -> Bool {
        let lines = texts.map { $0.lines }
        let counts = lines.map { lines in
            var counts: [Bytes: Int] = [:]
            for line in lines { counts[line, default: 0] += 1 }
            return counts
        }
        return zip(lines.base, lines.base.dropFirst(2)).contains { line, echo in
            line == echo && !line.isBlank
                && Side.allCases.allSatisfy { counts[$0][line, default: 0] < counts.base[line, default: 0] }
        }
    }

    /// The old lines that a side typed again, with one other line between the two.
    private func echoes(in lines: [Bytes], of base: [Bytes]) -> Set<Bytes> {
        var gains: [Bytes: Int] = [:]
        for line in base { gains[line, default: 0] -= 1 }
        for line in lines { gains[line]? += 1 }
        let repeated = zip(lines, lines.dropFirst(2)).filter { $0 == $1 }.map { $0.0 }
        return Set(repeated.filter { $0.hasContent && gains[$0, default: 0] > 0 })
    }

    private func stamp(_ earlier: Outline.Node, _ later: Outline.Node, isNew: Bool) -> Bytes? {
        guard earlier.kind == .property, earlier.key == later.key else { return nil }
        let lines = Sides { $0 == .earlier ? earlier.text : later.text }
        let values = Sides { lines[$0].dropFirst(earlier.key.count) }
        return Stamp.winner(key: earlier.key, values: values, isNew: isNew).map { lines[$0] }
    }
}
