/// Chooses where an insertion or deletion lies when repeated tokens let it slide without changing its effect.
///
/// Two diffs can put the same edit in different places, and it would then be applied twice.
struct Placement {
    let base: [Token]
    let budget: Budget
    /// Whether a token ends a block, such as a paragraph. Edits are kept to whole blocks where possible.
    let isBreak: (Token) -> Bool

    /// Both sides' edits, placed so that those which may be the same edit meet.
    func edits(earlier: [Token], later: [Token]) -> (earlier: [Edit], later: [Edit]) {
        var first = Diff.edits(from: base, to: earlier, budget: budget)
        var second = Diff.edits(from: base, to: later, budget: budget)
        place(&first, in: earlier, meeting: [])
        place(&second, in: later, meeting: [])
        place(&first, in: earlier, meeting: second)
        place(&second, in: later, meeting: first)
        return (first, second)
    }

    private func place(_ edits: inout [Edit], in side: [Token], meeting others: [Edit]) {
        var others = others[...]
        for index in edits.indices.reversed() where edits[index].isInsertion || edits[index].isDeletion {
            let edit = edits[index]
            let floor = index > 0 ? edits[index - 1].end : 0
            let ceiling = index + 1 < edits.count ? edits[index + 1].start : base.count
            let (tokens, run) = edit.isInsertion ? (side, edit.new.indices) : (base, edit.old)
            var (up, down) = (0, 0)
            while edit.start - up > floor, tokens[run.lowerBound - up - 1] == tokens[run.upperBound - up - 1] {
                up += 1
            }
            while edit.end + down < ceiling, tokens[run.lowerBound + down] == tokens[run.upperBound + down] {
                down += 1
            }
            guard up + down > 0, budget.spend(up + down) else { continue }

            while let other = others.last, other.start > edit.end + down { others.removeLast() }
            let near = others.reversed().prefix { $0.end >= edit.start - up }
            var best = (score: -1, edit: edit)
            for shift in -up...down {
                let moved = Edit(
                    old: edit.start + shift..<edit.end + shift,
                    new: side[edit.new.startIndex + shift..<edit.new.endIndex + shift])
                let (start, end) = (run.lowerBound + shift, run.upperBound + shift)
                var score = start == 0 || isBreak(tokens[start - 1]) ? 1 : 0
                if end == tokens.count || isBreak(tokens[end - 1]) { score += 1 }
                guard budget.spend(near.count) else { return }
                if near.contains(where: { repeats(moved, $0) }) { score += 4 }
                if score >= best.score { best = (score, moved) }
            }
            edits[index] = best.edit
        }
        joinNeighbours(&edits, in: side)
    }

    /// Whether one edit is a part of the other.
    private func repeats(_ edit: Edit, _ other: Edit) -> Bool {
        if edit.isDeletion { return other.start <= edit.start && edit.end <= other.end }
        guard other.start <= edit.start, edit.start <= other.end, !other.isDeletion else { return false }
        guard budget.spend(edit.new.count + other.new.count) else { return false }
        return edit.new.isSubsequence(of: other.new) || (other.isInsertion && other.new.isSubsequence(of: edit.new))
    }

    private func joinNeighbours(_ edits: inout [Edit], in side: [Token]) {
        guard edits.count > 1 else { return }
        edits = edits.reduce(into: []) { joined, edit in
            guard let last = joined.last, last.end == edit.start else { return joined.append(edit) }
            joined[joined.count - 1] = Edit(
                old: last.start..<edit.end, new: side[last.new.startIndex..<edit.new.endIndex])
        }
    }
}
