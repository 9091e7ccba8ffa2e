/// Merges the members of a flat list, such as the keys of a map or the rows of a table, and leaves their contents
/// to the caller.
struct ListMerge {
    private let ids: Versions<[Int]>
    private let budget: Budget

    /// Members with one number are the same member.
    init?(ids: Versions<[Int]>, budget: Budget) {
        if ids.contains(where: { Set($0).count < $0.count }) { return nil }
        self.ids = ids
        self.budget = budget
    }

    /// Members with one key are the same member. Nil if a version has a key twice.
    init?(keys: Versions<[Bytes]>, budget: Budget) {
        var lexicon = Lexicon(budget: budget)
        self.init(ids: keys.map { $0.map { lexicon.token(for: $0) } }, budget: budget)
    }

    /// - Parameters:
    ///   - origins: For each of a side's members, its position in the base.
    ///   - keys: New members with one key are the same member.
    init?(origins: Sides<[Int?]>, keys: Versions<[Bytes]>, budget: Budget) {
        var lexicon = Lexicon(budget: budget)
        let ids = Sides { side in
            var repeats: [Token: Int] = [:]
            return keys[side].indices.map { index in
                if let origin = origins[side][index] { return origin }
                let key = lexicon.token(for: keys[side][index])
                repeats[key, default: 0] += 1
                let numbered = Array("\(key) \(repeats[key, default: 0])\0".utf8)
                return keys.base.count + lexicon.token(for: numbered[...])
            }
        }
        self.init(ids: Versions(base: Array(keys.base.indices), earlier: ids.earlier, later: ids.later), budget: budget)
    }

    /// The members that remain, in order. Nil for a conflict.
    /// - Parameters:
    ///   - isOrdered: If not, moves mean nothing, and so contradict nothing.
    ///   - isUntouched: Whether a side left alone a member that the other side deleted.
    func run(isOrdered: Bool, isUntouched: (Side, _ base: Int, _ own: Int) -> Bool) -> [Positions]? {
        let positions = ids.map { OrderMerge.positions(in: $0) }
        for side in Side.allCases {
            let kept = ids[side].indices.compactMap { own in positions.base[ids[side][own]].map { (base: $0, own: own) }
            }
            let isDeleted = kept.map { positions[side.other][ids[side][$0.own]] == nil }
            // What seems deleted may have been rewritten, and then its place matters.
            let mayBeRewritten = ids[side.other].contains { positions.base[$0] == nil }
            let stayers = Ascent(kept.map { $0.base }).stayers { isDeleted[$0] && !mayBeRewritten }
            for (index, (member, hasStayed)) in zip(kept, stayers).enumerated() where isDeleted[index] {
                guard hasStayed || !isOrdered, isUntouched(side, member.base, member.own) else { return nil }
            }
        }
        func keeps(_ id: Int) -> Bool {
            positions.base[id] == nil || (positions.earlier[id] != nil && positions.later[id] != nil)
        }
        var order = OrderMerge(ids, budget: budget).run(keeps: keeps, isOrdered: isOrdered)?.order
        if order == nil, !isOrdered {
            order = (ids.earlier + ids.later.filter { positions.earlier[$0] == nil }).filter(keeps)
        }
        return order?.map { id in positions.map { $0[id] } }
    }
}
