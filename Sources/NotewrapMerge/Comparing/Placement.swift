/// Chooses where an insertion or deletion lies when repeated tokens let it slide without changing its effect.
///
/// Two diffs can put the same edit in different places, and it would then be applied twice.
struct Placement {
    let base: [Token]
    let budget: Budget
    /// Whether a token ends a block, such as a paragraph. Edits are kept to whole blocks where possible.
    let isBreak: (Token) -> Bool
    /// Picks the tokens that the diffs match before any others.
    var preferred: ((Token) -> Bool)?

    /// Both sides' edits, placed so that those which may be the same edit meet.
    func edits(earlier: [Token], later: [Token]) -> (earlier: [Edit], later: [Edit]) {
        var first = compacted(Diff.edits(from: base, to: earlier, preferring: preferred, budget: budget), in: earlier)
        var second = compacted(Diff.edits(from: base, to: later, preferring: preferred, budget: budget), in: later)
        place(&first, in: earlier, meeting: [])
        place(&second, in: later, meeting: [])
        place(&first, in: earlier, meeting: second)
        place(&second, in: later, meeting: first)
        return (first, second)
    }

    private func place(_ edits: inout [Edit], in side: [Token], meeting others: [Edit]) {
        defer { joinNeighbours(&edits, in: side) }
        var others = others[...]
        for index in edits.indices.reversed() where edits[index].isInsertion || edits[index].isDeletion {
            let edit = edits[index]
            let floor = index > 0 ? edits[index - 1].end : 0
            let ceiling = index + 1 < edits.count ? edits[index + 1].start : base.count
            let (tokens, run) = edit.isInsertion ? (side, edit.new.indices) : (base, edit.old)
            let up = reach(of: edit, in: side, step: -1, limit: edit.start - floor)
            let down = reach(of: edit, in: side, step: 1, limit: ceiling - edit.end)
            guard up + down > 0 else { continue }

            while let other = others.last, other.start > edit.end + down { others.removeLast() }
            let near = Array(others.reversed().prefix { $0.end >= edit.start - up })
            var best = (score: -1, edit: edit)
            for shift in -up...down {
                let moved = slid(edit, by: shift, in: side)
                let (start, end) = (run.lowerBound + shift, run.upperBound + shift)
                var score = start == 0 || isBreak(tokens[start - 1]) ? 1 : 0
                if end == tokens.count || isBreak(tokens[end - 1]) { score += 1 }
                guard budget.spend(1 + near.count) else { return }
                if near.contains(where: { repeats(moved, $0) }) { score += 4 }
                if score >= best.score { best = (score, moved) }
            }
            edits[index] = best.edit
        }
    }

    /// Whether one edit is a part of the other.
    private func repeats(_ edit: Edit, _ other: Edit) -> Bool {
        if edit.isDeletion { return other.start <= edit.start && edit.end <= other.end }
        guard other.start <= edit.start, edit.start <= other.end, !other.isDeletion else { return false }
        guard budget.spend(edit.new.count + other.new.count) else { return false }
        return edit.new.isSubsequence(of: other.new) || (other.isInsertion && other.new.isSubsequence(of: edit.new))
    }

    /// Rejoins an insertion or deletion that the diff split in two around a common token, such as a blank line.
    private func compacted(_ edits: [Edit], in side: [Token]) -> [Edit] {
        guard edits.count > 1 else { return edits }
        var result: [Edit] = []
        for var edit in edits {
            while let last = result.last, (last.isInsertion && edit.isInsertion) || (last.isDeletion && edit.isDeletion)
            {
                let gap = edit.start - last.end
                let down = reach(of: last, in: side, step: 1, limit: gap)
                guard reach(of: edit, in: side, step: -1, limit: gap - down) == gap - down else { break }
                edit = joined(slid(last, by: down, in: side), slid(edit, by: down - gap, in: side), in: side)
                result.removeLast()
            }
            result.append(edit)
        }
        return result
    }

    private func joinNeighbours(_ edits: inout [Edit], in side: [Token]) {
        guard edits.count > 1 else { return }
        edits = edits.reduce(into: []) { result, edit in
            guard let last = result.last, last.end == edit.start else { return result.append(edit) }
            result[result.count - 1] = joined(last, edit, in: side)
        }
    }

    /// How far an insertion or deletion can slide down (`step` 1) or up (-1), within `limit` unchanged tokens.
    private func reach(of edit: Edit, in side: [Token], step: Int, limit: Int) -> Int {
        let (tokens, run) = edit.isInsertion ? (side, edit.new.indices) : (base, edit.old)
        var (distance, index) = (0, step > 0 ? run.lowerBound : run.lowerBound - 1)
        while distance < limit, tokens[index] == tokens[index + run.count], budget.spend(1) {
            (distance, index) = (distance + 1, index + step)
        }
        return distance
    }

    private func slid(_ edit: Edit, by shift: Int, in side: [Token]) -> Edit {
        Edit(
            old: edit.start + shift..<edit.end + shift,
            new: side[edit.new.startIndex + shift..<edit.new.endIndex + shift])
    }

    private func joined(_ first: Edit, _ second: Edit, in side: [Token]) -> Edit {
        Edit(old: first.start..<second.end, new: side[first.new.startIndex..<second.new.endIndex])
    }
}
