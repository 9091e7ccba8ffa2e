/// Numbers the items of a merged list anew if both sides counted theirs one by one.
struct Numbering {
    let members: [OutlineMerge.Member]
    let outlines: Versions<Outline>

    func numbers(children: [[Int]]) -> [Bytes] {
        var numbers = members.map { $0.number }
        let miscounted = Sides { Self.miscounted(in: outlines[$0]) }
        let starts = outlines.map { Self.starts(in: $0) }
        for siblings in children {
            for list in siblings.split(whereSeparator: { numbers[$0].isEmpty }) {
                let isCounted = list.allSatisfy { item in
                    Side.allCases.allSatisfy { side in
                        members[item].positions[side].map { !miscounted[side].contains($0) } ?? true
                    }
                }
                let start = list.compactMap { starts.at(members[$0].positions).map { $0 ?? nil }.preferred() }.min()
                guard isCounted, let start else { continue }
                let counted = list.enumerated().map { (item: $1, number: Array("\(start + Int64($0))".utf8)[...]) }
                // A wider number would leave what is under the item too shallow to belong to it.
                if counted.contains(where: { $0.number.count > numbers[$0.item].count && !children[$0.item].isEmpty }) {
                    continue
                }
                for (item, number) in counted { numbers[item] = number }
            }
        }
        return numbers
    }

    /// For each numbered item, the number that its list starts with.
    private static func starts(in outline: Outline) -> [Int64?] {
        var starts = [Int64?](repeating: nil, count: outline.nodes.count)
        for siblings in outline.children {
            for list in siblings.split(whereSeparator: { outline[$0].number.isEmpty }) {
                for item in list { starts[item] = outline[list[list.startIndex]].number.decimal }
            }
        }
        return starts
    }

    /// The items that are padded with zeros, or do not follow on from the one before.
    private static func miscounted(in outline: Outline) -> Set<Int> {
        var items: Set<Int> = []
        for siblings in outline.children {
            var last: Int64?
            for node in siblings {
                let digits = outline[node].number
                let isPadded = digits.count > 1 && digits.starts(with: "0")
                if let number = digits.decimal, isPadded || number != last.map({ $0 + 1 }) ?? number {
                    items.insert(node)
                }
                last = digits.decimal
            }
        }
        return items
    }
}
