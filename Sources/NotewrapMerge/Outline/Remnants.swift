/// Finds what may be left of a line that seems deleted: it may have been moved, and changed too much to be matched.
struct Remnants {
    let old: Outline
    let new: Outline
    let likeness: Likeness
    let matching: Matching
    let budget: Budget

    /// The most pairs of lines that are compared.
    private static let mostComparisons: Int = 1024
    /// Words that no other line has are evidence, if no more than this many are gone for each.
    private static let mostLostBesideARareWord: Int = 4

    /// For each node of the base that has no successor, the side's nodes that it may have become.
    func all() -> [Int: [Int]] {
        let lost = old.nodes.indices.filter { matching.successors[$0] == nil && !old[$0].kind.isAttribute }
        let unsure = new.nodes.indices.filter { node in
            matching.origins[node].map { matching.doubtful.contains($0) && old[$0].gist != new[node].gist } ?? true
        }
        guard !lost.isEmpty, unsure.count <= Self.mostComparisons / lost.count else { return [:] }
        var remnants: [Int: [Int]] = [:]
        for origin in lost { remnants[origin] = unsure.filter { mayComeFrom(origin, $0) } }
        return remnants
    }

    private func mayComeFrom(_ origin: Int, _ node: Int) -> Bool {
        let (before, after) = (old[origin], new[node])
        guard before.kind.isLike(after.kind), budget.spend(before.gist.count + after.gist.count) else { return false }
        if before.kind == .code {
            // A short block may have changed in every line, so any new one in its language may be it.
            if before.text.lines.first == after.text.lines.first { return true }
            return !Set(before.gist.lines.map { $0.trimmed }.filter { !$0.isEmpty })
                .isDisjoint(with: after.gist.lines.map { $0.trimmed })
        }
        let score = likeness.score(origin, node)
        if score.common > 1, score.common >= score.lost { return true }
        guard score.common > 0 else { return false }
        if score.telling > 0, score.lost == 0 || (score.lost == 1 && score.gained == 1) { return true }
        let rare = Set(likeness.rareWords(ofOld: origin)).intersection(likeness.rareWords(ofNew: node)).count
        return rare > 0 && score.lost <= rare * Self.mostLostBesideARareWord
    }
}
