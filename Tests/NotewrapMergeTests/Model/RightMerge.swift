/// Merges three models by the identities of their parts, which the merge under test never sees.
struct RightMerge {
    let base: NoteModel
    let sides: [NoteModel]

    /// Every note that honours both sides. There are several if both added at one place, and none if they contradict.
    var notes: [NoteModel] {
        guard let merged = parts() else { return [] }
        var members: [Int: [Int]] = [:]
        for (id, part) in merged.parts where id != NoteModel.root { members[part.parent, default: []].append(id) }
        var note = merged
        for (parent, children) in members { note[parent].children = children.sorted() }
        // Parts that were moved under each other hang from nothing.
        guard note.subtree().count == note.parts.count else { return [] }

        var notes = [note]
        for parent in note.subtree() {
            let orders = orders(under: parent, in: note)
            for index in notes.indices where orders.count == 1 { notes[index][parent].children = orders[0] }
            guard orders.count != 1 else { continue }
            notes = notes.flatMap { note in
                orders.map { order in
                    var note = note
                    note[parent].children = order
                    return note
                }
            }
        }
        return notes + notes.compactMap(joiningOpenings)
    }

    /// If both sides start a section with text, nothing tells two paragraphs from lines that each side added to one.
    private func joiningOpenings(of note: NoteModel) -> NoteModel? {
        var joined = note
        for id in note.subtree() where note[id].kind == .paragraph {
            let parent = note[id].parent
            let opens = sides.contains { side in side.shown(under: parent).first { side[$0].kind.rank > 1 } == id }
            guard opens, let above = joined.shown(under: parent).prefix(while: { $0 != id }).last,
                note[above].kind == .paragraph
            else { continue }
            joined[above].children += note[id].children
            joined[id].children = []
        }
        return joined.parts.allSatisfy { $1.children == note[$0].children } ? nil : joined
    }

    /// The parts that remain, with their parents and contents.
    private func parts() -> NoteModel? {
        var merged = NoteModel()
        for id in Set(sides.flatMap { $0.parts.keys }) {
            let old = base.parts[id]
            let new = sides.compactMap { $0.parts[id] }
            if let old, new.count == 1 {
                // One side deleted it, so the other must have left it alone.
                guard new[0].parent == old.parent, new[0].slots.allSatisfy({ old.slots[$0] == $1 }) else { return nil }
                continue
            }
            guard let parent = change(from: old?.parent, to: new.map { $0.parent }) ?? nil else { return nil }
            var part = NoteModel.Part(kind: new[0].kind, parent: parent, slots: [:])
            for slot in Set(new.flatMap { $0.slots.keys }) {
                let values = new.map { $0.slots[slot] }
                let latest: String?? = slot == .stamp ? values.compactMap { $0 }.max() : .none
                guard let value = slot == .stamp ? latest : change(from: old?.slots[slot], to: values) else {
                    return nil
                }
                part.slots[slot] = value
            }
            merged[id] = part
        }
        let isWhole = merged.parts.values.allSatisfy { part in
            merged.parts[part.parent] != nil
                && part.slots.keys.allSatisfy { slot in
                    if case .cell(let column) = slot { merged.parts[column] != nil } else { true }
                }
        }
        return isWhole ? merged : nil
    }

    private func change<Value: Hashable>(from old: Value?, to new: [Value?]) -> Value?? {
        let changes = Set(new).subtracting([old])
        return changes.count > 1 ? .none : .some(changes.first ?? old)
    }

    private func orders(under parent: Int, in note: NoteModel) -> [[Int]] {
        let members = note.shown(under: parent)
        let lists = sides.map { $0.shown(under: parent) }
        if lists.allSatisfy({ $0 == base.shown(under: parent) }) { return [lists[0].filter(members.contains)] }
        // The order of keys and tags means nothing, so neither side can contradict the other's.
        let isFree = [.frontMatter, .field].contains(note[parent].kind)
        var orders: Set<[Int]> = []
        for first in readings(of: lists[0], under: parent) {
            for second in readings(of: lists[1], under: parent) {
                let placed = [first, second]
                let movesWhatHasLeft = first.union(second).contains { note.parts[$0]?.parent != parent }
                if movesWhatHasLeft, !isFree { continue }
                orders.formUnion(Arrangement(note: note, lists: lists, placed: placed).orders(of: members))
            }
        }
        if orders.isEmpty, isFree {
            return [(lists[0] + lists[1].filter { !lists[0].contains($0) }).filter(members.contains)]
        }
        return orders.sorted { $0.lexicographicallyPrecedes($1) }
    }

    /// Each set that a side can have added or moved to get its list, with the fewest parts or the fewest lines. Of two
    /// neighbours that swapped places, either may be the one that moved.
    private func readings(of list: [Int], under parent: Int) -> [Set<Int>] {
        let old = base.shown(under: parent)
        let kept = list.filter(old.contains)
        let added = Set(list).subtracting(old)
        if kept == old.filter(kept.contains) { return [added] }
        let fitting = kept.reduce([Set<Int>()]) { sets, id in sets + sets.map { $0.union([id]) } }.filter { moved in
            let rest = kept.filter { !moved.contains($0) }
            return rest == old.filter(rest.contains)
        }
        func lines(_ moved: Set<Int>) -> Int {
            moved.reduce(0) { $0 + ([.paragraph, .list].contains(base[$1].kind) ? base[$1].children.count : 1) }
        }
        let fewest = (parts: fitting.map { $0.count }.min(), lines: fitting.map(lines).min())
        return fitting.filter { $0.count == fewest.parts || lines($0) == fewest.lines }.map(added.union)
    }
}

/// Finds the orders of some siblings that agree with both sides' lists.
private struct Arrangement {
    let note: NoteModel
    let lists: [[Int]]
    /// What each side added or moved.
    let placed: [Set<Int>]

    func orders(of members: [Int]) -> [[Int]] {
        // A side has no say about what only the other side placed.
        let chains = (0..<2).map { side in
            lists[side].filter { members.contains($0) && (placed[side].contains($0) || !placed[1 - side].contains($0)) }
        }
        return interleavings(chains[0][...], chains[1][...]).filter { order in
            order.count == members.count
                && order.map { note[$0].kind.rank } == order.map { note[$0].kind.rank }.sorted()
                && keepsRunsWhole(order)
        }
    }

    private func interleavings(_ first: ArraySlice<Int>, _ second: ArraySlice<Int>) -> [[Int]] {
        guard let left = first.first, let right = second.first else { return [Array(first + second)] }
        if left == right { return interleavings(first.dropFirst(), second.dropFirst()).map { [left] + $0 } }
        return (second.contains(left) ? [] : interleavings(first.dropFirst(), second).map { [left] + $0 })
            + (first.contains(right) ? [] : interleavings(first, second.dropFirst()).map { [right] + $0 })
    }

    /// Lines that a side wrote one after the other stay so.
    private func keepsRunsWhole(_ order: [Int]) -> Bool {
        (0..<2).allSatisfy { side in
            let own = placed[side].subtracting(placed[1 - side])
            return zip(lists[side], lists[side].dropFirst()).allSatisfy { first, second in
                guard own.contains(first), own.contains(second), let index = order.firstIndex(of: first),
                    note[first].kind == note.parts[second]?.kind, [.line, .item].contains(note[first].kind)
                else { return true }
                return order[(index + 1)...].first == second
            }
        }
    }
}
