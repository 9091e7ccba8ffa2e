/// Writes a merged outline, with the indentation, numbers and blank lines that suit each line's new neighbours.
struct OutlineWriter {
    private let members: [OutlineMerge.Member]
    private let outlines: Versions<Outline>
    private let sources: [Versions<Outline.Node?>]
    private var children: [[Int]]

    /// A bullet's sign and the space after it.
    private static let bulletWidth: Int = 2

    init(_ members: [OutlineMerge.Member], from outlines: Versions<Outline>) {
        self.members = members
        self.outlines = outlines
        let nodes = outlines.map { $0.nodes }
        sources = members.map { nodes.at($0.positions) }
        children = Array(repeating: [], count: members.count)
        for index in members.indices.dropFirst() { children[members[index].parent].append(index) }
    }

    /// Nil if a block of several lines would need another indentation, or the text would grow too large.
    func text() -> [UInt8]? {
        let numbers = Numbering(members: members, outlines: outlines).numbers(children: children)
        guard let indents = indents(numbers: numbers) else { return nil }
        let spacing = Spacing(members: members, outlines: outlines)
        var text: [UInt8] = []
        for index in members.indices.dropFirst() {
            text += spacing.gap(before: index)
            text += indents[index]
            text += numbers[index]
            text += members[index].text
            if text.count > TextMerge.resultLimit { return nil }
        }
        return text
    }

    /// A line keeps its depth below its parent, so it follows when the other side indents the parent.
    private func indents(numbers: [Bytes]) -> [Bytes]? {
        var indents = [Bytes](repeating: [], count: members.count)
        var total = 0
        for parent in members.indices {
            let steps = children[parent].map { step(of: $0) }
            // A new line is indented as its old siblings now are.
            var conversions: [Bytes: Bytes] = [:]
            for (child, step) in zip(children[parent], steps) where members[child].kind == .item {
                guard step.all.allSatisfy({ $0?.isEmpty == false && $0?.isBlank == true }) else { continue }
                if let old = step.base, conversions[old] == nil { conversions[old] = step.preferred() }
            }
            for (child, steps) in zip(children[parent], steps) {
                let own = sources[child].map { $0?.indent }.preferred() ?? []
                let step = steps.preferred().map { steps.base == nil ? conversions[$0] ?? $0 : $0 }
                let fitted = step.map { fit($0, of: steps, under: parent, digits: numbers[parent].count) }
                indents[child] = fitted.map { indents[parent] + $0 } ?? own
                total += indents[child].count
                let isBlock = sources[child].contains { $0?.isMultiline == true }
                if total > TextMerge.resultLimit || (isBlock && indents[child] != own) { return nil }
            }
        }
        return indents
    }

    /// Markdown gives an item only the lines that reach its text, so they follow when its bullet changes in width.
    private func fit(_ step: Bytes, of steps: Versions<Bytes?>, under parent: Int, digits: Int) -> Bytes {
        guard members[parent].kind == .item, step.allSatisfy({ $0 == .space }) else { return step }
        let width = digits + Self.bulletWidth
        let widths = Side.allCases.filter { steps[$0] == step }.compactMap { sources[parent][$0] }
            .map { $0.number.count + Self.bulletWidth }
        guard let old = widths.first, !widths.contains(width) else { return step }
        return step.count == old || (old..<max(old, width)).contains(step.count)
            ? Bytes(repeating: .space, count: width) : step
    }

    /// What a line's indentation adds to its parent's, in the versions where it has that parent.
    private func step(of index: Int) -> Versions<Bytes?> {
        let parent = members[index].parent
        func step(_ node: Outline.Node?, _ above: Outline.Node?, _ position: Int?) -> Bytes? {
            guard let node, let above, node.parent == position, node.indent.starts(with: above.indent) else {
                return nil
            }
            return node.indent.dropFirst(above.indent.count)
        }
        let (own, above, positions) = (sources[index], sources[parent], members[parent].positions)
        return Versions(
            base: step(own.base, above.base, positions.base),
            earlier: step(own.earlier, above.earlier, positions.earlier),
            later: step(own.later, above.later, positions.later))
    }
}
