/// Merges the order of a list whose members are known by number: lines under one parent, rows, columns or keys.
struct OrderMerge {
    /// A member that a side added or moved.
    private struct Placed {
        let id: Int
        /// Orders members that landed among things which are now gone. It is twice the base position.
        var slot: Int
    }

    /// The longest list that both sides may reorder, since every pair of its members is checked.
    private static let mostReordered: Int = 2000

    /// What a block weighs, and a member besides, when the fewest blocks are taken to have moved.
    private static let blockWeight: Int64 = 1 << 24
    private static let memberWeight: Int64 = 1 << 6

    private let lists: Versions<[Int]>
    private let basePositions: [Int: Int]
    private let budget: Budget

    /// - Parameter lists: No list has a number twice.
    init(_ lists: Versions<[Int]>, budget: Budget) {
        self.lists = lists
        self.budget = budget
        basePositions = Self.positions(in: lists.base)
    }

    static func positions(in list: [Int]) -> [Int: Int] {
        var positions: [Int: Int] = [:]
        for (index, id) in list.enumerated() { positions[id] = index }
        return positions
    }

    /// The merged order, and whether both sides put something at one place. Nil if the sides' orders contradict.
    /// - Parameters:
    ///   - keeps: Whether a member belongs in the result.
    ///   - isOrdered: If not, any reading of a reordering will do.
    ///   - block: The paragraph or list that a member of the base is in. A reordering can be read in several ways, such
    ///     as moving the fewest members or the fewest blocks, and the result is nil unless all readings give it.
    ///   - goesFirst: Whether a member of the later side's must come before one of the earlier side's; nil if either
    ///     order will do.
    func run(
        keeps: (Int) -> Bool, isOrdered: Bool = true, block: (Int) -> Int = { $0 },
        goesFirst: (_ later: Int, _ earlier: Int) -> Bool? = { _, _ in nil }
    ) -> (order: [Int], hasMet: Bool)? {
        let members = Sides { Set(lists[$0]) }
        let common = Sides { side in lists[side].filter { basePositions[$0] != nil && members[side.other].contains($0) }
        }
        if common.earlier == common.later {
            return arrange(around: Sides { Set(common[$0]) }, common: common, keeps: keeps, goesFirst: goesFirst)
        }
        // What the other side took away still shows which members this side moved.
        let kept = Sides { lists[$0].filter { basePositions[$0] != nil } }
        let byMember = Sides { stayers(among: kept[$0]) }
        let rivals = [
            Sides { stayers(among: kept[$0], block: block) },
            Sides { stayers(among: kept[$0], block: block, favouring: besideReplacements(in: $0)) },
            Sides { byMember[$0].symmetricDifference(partedSwaps(among: kept[$0], in: $0)) },
        ]
        func result(of reading: Sides<Set<Int>>) -> (order: [Int], hasMet: Bool)? {
            let stayers = Sides { reading[$0].intersection(common[$0]) }
            return arrange(around: stayers, common: common, keeps: keeps, goesFirst: goesFirst)
        }
        let merged = result(of: byMember)
        let isAgreed = rivals.allSatisfy { rival in
            (rival.earlier == byMember.earlier && rival.later == byMember.later)
                || result(of: rival)?.order == merged?.order
        }
        return isAgreed || !isOrdered ? merged : nil
    }

    /// The members that had a neighbour which is gone, and have a new one in its place. The two may be one that stayed.
    private func besideReplacements(in side: Side) -> Set<Int> {
        let list = lists[side]
        let members = Set(list)
        return Set(
            list.indices.filter { index in
                guard let position = basePositions[list[index]] else { return false }
                return [-1, 1].contains { step in
                    list.indices.contains(index + step) && lists.base.indices.contains(position + step)
                        && basePositions[list[index + step]] == nil && !members.contains(lists.base[position + step])
                }
            }.map { list[$0] })
    }

    /// The neighbours that changed places and now have new members between them. Either may have gone further.
    private func partedSwaps(among ids: [Int], in side: Side) -> [Int] {
        let positions = Self.positions(in: lists[side])
        return Ascent(ids.compactMap { basePositions[$0] }).swaps
            .filter { positions[ids[$0]].map { $0 + 1 } != positions[ids[$0 + 1]] }
            .flatMap { [ids[$0], ids[$0 + 1]] }
    }

    private func arrange(
        around stayers: Sides<Set<Int>>, common: Sides<[Int]>, keeps: (Int) -> Bool, goesFirst: (Int, Int) -> Bool?
    ) -> (order: [Int], hasMet: Bool)? {
        let anchors = common.earlier.filter { stayers.earlier.contains($0) && stayers.later.contains($0) }
        let runs = Sides { side in
            self.runs(of: side, between: anchors) { id in
                keeps(id) && !stayers[side].contains(id)
            }
        }
        var order: [Int] = []
        var hasMet = false
        for gap in 0...anchors.count {
            hasMet = hasMet || (!runs.earlier[gap].isEmpty && !runs.later[gap].isEmpty)
            order += interleave(runs.earlier[gap], runs.later[gap], goesFirst: goesFirst)
            if gap < anchors.count { order.append(anchors[gap]) }
        }
        // What the sides put in different places is there twice.
        guard Set(order).count == order.count, honoursBoth(order, common: common) else { return nil }
        return (order, hasMet)
    }

    private func stayers(among ids: [Int]) -> Set<Int> {
        Set(Ascent(ids.compactMap { basePositions[$0] }).longest.map { ids[$0] })
    }

    private func stayers(among ids: [Int], block: (Int) -> Int, favouring favoured: Set<Int> = []) -> Set<Int> {
        var sizes: [Int: Int64] = [:]
        for id in ids { sizes[block(id), default: 0] += 1 }
        let weights = ids.map { id in
            let bonus = favoured.contains(id) ? Self.blockWeight : 0
            return Self.blockWeight / sizes[block(id), default: 1] + Self.memberWeight + bonus
        }
        return Set(WeightedAscent.heaviest(ids.compactMap { basePositions[$0] }, weights: weights).map { ids[$0] })
    }

    /// What a side placed before each anchor, and after the last.
    private func runs(of side: Side, between anchors: [Int], isPlaced: (Int) -> Bool) -> [[Placed]] {
        var runs: [[Placed]] = [[]]
        var unslotted = 0
        var previous = -1
        func close(at position: Int) {
            let last = runs.count - 1
            for index in unslotted..<runs[last].count { runs[last][index].slot = previous + position }
            unslotted = runs[last].count
            previous = position
        }
        for id in lists[side] {
            if runs.count <= anchors.count, id == anchors[runs.count - 1] {
                close(at: basePositions[id] ?? previous)
                runs.append([])
                unslotted = 0
            } else if isPlaced(id) {
                runs[runs.count - 1].append(Placed(id: id, slot: 0))
            } else if let position = basePositions[id] {
                close(at: position)
            }
        }
        close(at: lists.base.count)
        return runs
    }

    /// What both placed comes once, in the earlier side's order.
    private func interleave(_ first: [Placed], _ second: [Placed], goesFirst: (Int, Int) -> Bool?) -> [Int] {
        if first.isEmpty || second.isEmpty { return (first + second).map { $0.id } }
        let inFirst = Self.positions(in: first.map { $0.id })
        let shared = second.filter { inFirst[$0.id] != nil }
        let meetings = Set(Ascent(shared.compactMap { inFirst[$0.id] }).longest.map { shared[$0].id })
        var earlier = first[...]
        var later = second.filter { inFirst[$0.id] == nil || meetings.contains($0.id) }[...]
        var order: [Int] = []
        while let left = earlier.first, let right = later.first {
            if left.id == right.id {
                later.removeFirst()
                order.append(earlier.removeFirst().id)
            } else if meetings.contains(left.id)
                || (!meetings.contains(right.id) && goesFirst(right.id, left.id) ?? (right.slot < left.slot))
            {
                order.append(later.removeFirst().id)
            } else {
                order.append(earlier.removeFirst().id)
            }
        }
        return order + (earlier + later).map { $0.id }
    }

    /// Whether each pair of members is in the order that the sides ask for.
    private func honoursBoth(_ order: [Int], common: Sides<[Int]>) -> Bool {
        let positions = lists.map { Self.positions(in: $0) }
        let original = lists.base.filter { positions.earlier[$0] != nil && positions.later[$0] != nil }
        if common.earlier == common.later { return true }
        if let side = Side.allCases.first(where: { common[$0.other] == original }) {
            let (placed, shared) = (Set(order), Set(original))
            return order.filter(shared.contains) == common[side].filter(placed.contains)
        }
        guard original.count <= Self.mostReordered, budget.spend(original.count * original.count) else { return false }
        let ranks = order.compactMap { id in positions.mapAll { $0[id] } }
        return ranks.indices.allSatisfy { index in
            let first = ranks[index]
            return ranks[(index + 1)...].allSatisfy { second in
                Versions(
                    base: first.base < second.base, earlier: first.earlier < second.earlier,
                    later: first.later < second.later
                ).merged
            }
        }
    }
}
