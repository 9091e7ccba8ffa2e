/// Finds the matched nodes that may only stand in for the old one, which has become another or is gone.
struct Standins {
    let old: Outline
    let new: Outline
    let likeness: Likeness
    let matching: Matching

    /// A block is compared with this many new ones.
    private static let mostRivals: Int = 16
    /// A list that was replaced had and has at least this many items besides the one that seems to remain.
    private static let fewestReplaced: Int = 2

    /// The base's nodes. One that still has a child of its own is known by that, unless it is a task that recurs.
    func all() -> [Int] {
        let links = old.nodes.indices.dropFirst().compactMap { origin in
            matching.successors[origin].map { Link(origin: origin, node: $0) }
        }
        let bare = links.filter { link in
            !old[link.origin].kind.isAttribute
                && !new.children[link.node].contains { matching.origins[$0].map { old[$0].parent } == link.origin }
        }
        let suspects = namesakes(among: bare) + outdoneBlocks(among: bare) + soleSurvivors(among: bare)
        return (suspects + links.filter(recurs)).map { $0.origin }
    }

    private struct Link {
        let origin: Int
        let node: Int
    }

    /// The lines whose words another has too, and that were parted from their parent, paragraph or children.
    /// Also the headings that have another level or parent, and a new namesake.
    private func namesakes(among links: [Link]) -> [Link] {
        var counts: [Bytes: Int] = [:]
        for node in old.nodes { counts[node.gist, default: 0] += 1 }
        let added = Set(new.nodes.indices.filter { matching.origins[$0] == nil }.map { new[$0].gist })
        return links.filter { link in
            let line = old[link.origin]
            let isReparented = matching.origins[new[link.node].parent] != line.parent
            if line.kind.isHeading {
                return added.contains(line.gist) && (isReparented || line.kind != new[link.node].kind)
            }
            guard line.kind.isRunningText, line.gist.hasContent else { return false }
            if added.contains(line.gist), isReparented { return true }
            let hasNamesake = counts[line.gist] != 1 || added.contains(line.gist)
            if hasNamesake, matching.hasLeftItsParagraph(link.origin, from: old, into: new) { return true }
            let child = old.children[link.origin].lazy.compactMap { matching.successors[$0] }.first
            return child.map { new[new[$0].parent].gist == line.gist } ?? false
        }
    }

    /// The tables and blocks of code of which a new one has more words.
    private func outdoneBlocks(among links: [Link]) -> [Link] {
        func isBlock(_ node: Int) -> Bool { new[node].kind == .code || new[node].kind == .table }
        let added = new.nodes.indices.filter { matching.origins[$0] == nil && isBlock($0) }.prefix(Self.mostRivals)
        if added.isEmpty { return [] }
        return links.filter { link in
            guard isBlock(link.node), old[link.origin].gist != new[link.node].gist else { return false }
            let common = likeness.score(link.origin, link.node).common
            return added.contains {
                new[$0].kind == new[link.node].kind && likeness.score(link.origin, $0).common > common
            }
        }
    }

    /// The items that have another word, and are all that an old list and a new one have in common.
    private func soleSurvivors(among links: [Link]) -> [Link] {
        let reworded = links.filter { old[$0.origin].kind == .item && old[$0.origin].gist != new[$0.node].gist }
        if reworded.isEmpty { return [] }
        let before = Self.mates(in: old, links: matching.successors)
        let after = Self.mates(in: new, links: matching.origins)
        return reworded.filter { link in
            guard let lost = before[link.origin], let gained = after[link.node] else { return false }
            return gained > 0 && lost + gained >= Self.fewestReplaced
                && likeness.score(link.origin, link.node).replaced > 0
        }
    }

    /// For each node that is the only linked one of its group, how many others the group has.
    private static func mates(in outline: Outline, links: [Int?]) -> [Int?] {
        let heads = Groups(outline).heads
        var sizes = [Int](repeating: 0, count: heads.count)
        var linked = sizes
        for (head, link) in zip(heads, links) {
            sizes[head] += 1
            if link != nil { linked[head] += 1 }
        }
        return heads.map { linked[$0] == 1 ? sizes[$0] - 1 : nil }
    }

    /// Whether a task was ticked and written again beside itself, as apps do with one that repeats.
    private func recurs(_ link: Link) -> Bool {
        let task = old[link.origin]
        guard task.isTask, new[link.node].mark != task.mark else { return false }
        return [link.node - 1, new.nextSibling(of: link.node)].contains { neighbour in
            guard let neighbour, matching.origins[neighbour] == nil, new[neighbour].mark == task.mark,
                new[neighbour].parent == new[link.node].parent
            else { return false }
            let score = likeness.score(link.origin, neighbour)
            return score.isMostlyCommon && score.telling > score.replaced
        }
    }
}
