/// Finds the reworded lines that may have been matched with a new line which only looks like them.
struct Lookalikes {
    let old: Outline
    let new: Outline
    let likeness: Likeness
    let matching: Matching

    /// A line is compared with this many of the new lines under its parent.
    private static let mostRivals: Int = 16
    private static let fewestWords: Int = 2
    /// From this many of the old words on, a rival need only have as many as the matched line.
    private static let manyWords: Int = 5
    /// So many words come and go when one is replaced.
    private static let smallChange: Int = 2

    /// The base's lines of which a new sibling has more words than the line that they were matched with, or all
    /// but one that is replaced.
    func rivalled() -> [Int] {
        let added = new.children.map { $0.filter { matching.origins[$0] == nil }.prefix(Self.mostRivals) }
        return reworded.filter { origin, node, score in
            let least = max(Self.fewestWords, min(score.common + 1, max(score.common, Self.manyWords)))
            return added[new[node].parent].contains { rival in
                guard new[rival].kind == new[node].kind else { return false }
                let words = likeness.score(origin, rival)
                let differsInAWord = words.lost == 1 && words.gained == 1 && words.common >= Self.fewestWords
                return (score.lost > 0 && words.common >= least)
                    || (differsInAWord && new[rival].mark == old[origin].mark)
            }
        }.map { $0.origin }
    }

    /// The base's lines that were matched with a much different line of another paragraph.
    func strayed() -> [Int] {
        reworded.filter { origin, node, score in
            guard old[origin].kind == .prose, score.lost > 0, score.lost + score.gained > Self.smallChange else {
                return false
            }
            let hasJoined = matching.origins[new[node].block].map { old[$0].block != old[origin].block } ?? false
            return hasJoined || matching.hasLeftItsParagraph(origin, from: old, into: new)
        }.map { $0.origin }
    }

    /// The matched lines of running text that were changed.
    private var reworded: [(origin: Int, node: Int, score: Likeness.Score)] {
        old.nodes.indices.compactMap { origin in
            guard old[origin].kind.isRunningText, let node = matching.successors[origin],
                old[origin].gist != new[node].gist
            else { return nil }
            return (origin, node, likeness.score(origin, node))
        }
    }
}
