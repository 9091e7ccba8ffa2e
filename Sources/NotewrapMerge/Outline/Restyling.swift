/// Gives what one side added the bullet, or the heading level, that the other side gave the lines around it.
struct Restyling {
    private var members: [OutlineMerge.Member]
    private let outlines: Versions<Outline>
    /// By how many levels each heading was made deeper here.
    private var shifts: [Int: Int] = [:]

    static func applied(to members: [OutlineMerge.Member], from outlines: Versions<Outline>) -> [OutlineMerge.Member] {
        var restyling = Restyling(members: members, outlines: outlines)
        var children = [[Int]](repeating: [], count: members.count)
        for index in members.indices.dropFirst() { children[members[index].parent].append(index) }
        for (parent, siblings) in children.enumerated() where !siblings.isEmpty {
            restyling.passOnShift(of: parent, to: siblings)
            for side in Side.allCases {
                restyling.convertBullets(of: side, among: siblings)
                restyling.restoreLevels(of: side, among: siblings, under: parent)
                restyling.shiftHeadings(of: side, among: siblings, under: parent)
            }
        }
        return restyling.members
    }

    private func node(_ member: Int, in side: Side) -> Outline.Node? {
        members[member].positions[side].map { outlines[side][$0] }
    }

    private func isAdded(_ member: Int, by side: Side) -> Bool { members[member].positions[side.other] == nil }

    /// An item with another bullet would start a list of its own.
    private mutating func convertBullets(of side: Side, among siblings: [Int]) {
        var lists: [Int: [Int]] = [:]
        for member in siblings where members[member].kind == .item {
            if let own = node(member, in: side), own.kind == .item { lists[own.block, default: []].append(member) }
        }
        for list in lists.values {
            let old = list.filter { !isAdded($0, by: side) }
            guard let model = old.first.map({ members[$0] }), let before = node(old[0], in: side)?.text.first,
                let sign = model.text.first, sign != before, old.allSatisfy({ members[$0].text.first == sign }),
                old.contains(where: { members[$0].text.dropFirst() == node($0, in: side)?.text.dropFirst() })
            else { continue }
            for member in list where isAdded(member, by: side) && members[member].text.first == before {
                members[member].number = model.number
                members[member].text = [sign] + members[member].text.dropFirst()
            }
        }
    }

    /// A heading that a side added or moved keeps its depth below its parent, unless the old ones beside it kept their
    /// level.
    private mutating func shiftHeadings(of side: Side, among siblings: [Int], under parent: Int) {
        guard case .heading(let now) = members[parent].kind, case .heading(let before)? = node(parent, in: side)?.kind,
            now != before, now <= Self.deepest
        else { return }
        let headings = siblings.filter { members[$0].kind.isHeading && isUnder(parent, $0, in: side) }
        guard
            !headings.contains(where: {
                isUnder(parent, $0, in: side.other) && members[$0].kind == node($0, in: side)?.kind
            })
        else { return }
        for member in headings where !isUnder(parent, member, in: side.other) {
            guard case .heading(let level) = members[member].kind, level > before,
                members[member].kind == node(member, in: side)?.kind
            else { continue }
            shift(member, by: now - before)
        }
    }

    /// A heading that a side moved here does not follow the level of the parent that it left.
    private mutating func restoreLevels(of side: Side, among siblings: [Int], under parent: Int) {
        let other = outlines[side.other]
        for member in siblings where isUnder(parent, member, in: side) && !isUnder(parent, member, in: side.other) {
            guard case .heading(let now) = members[member].kind, case .heading(let own)? = node(member, in: side)?.kind,
                now != own, let origin = members[member].positions.base, let rival = node(member, in: side.other),
                other[rival.parent].kind != outlines.base[outlines.base[origin].parent].kind
            else { continue }
            shift(member, by: own - now)
        }
    }

    /// The subheadings that both sides have follow a heading whose level was changed here.
    private mutating func passOnShift(of parent: Int, to siblings: [Int]) {
        guard let levels = shifts[parent] else { return }
        for member in siblings where Side.allCases.allSatisfy({ isUnder(parent, member, in: $0) }) {
            shift(member, by: levels)
        }
    }

    private func isUnder(_ parent: Int, _ member: Int, in side: Side) -> Bool {
        node(member, in: side).map { $0.parent == members[parent].positions[side] } ?? false
    }

    private mutating func shift(_ member: Int, by levels: Int) {
        let text = members[member].text
        guard case .heading(let level) = members[member].kind, let mark = text.first, mark.isOne(of: "#*"),
            (1...2 * Self.deepest).contains(level + levels)
        else { return }
        members[member].kind = .heading(level: level + levels)
        members[member].text = Bytes(repeating: mark, count: level + levels) + text.dropFirst(level)
        shifts[member, default: 0] += levels
    }

    /// Org has no deepest level, and every new heading would grow by as many bytes.
    private static let deepest: Int = 32
}
