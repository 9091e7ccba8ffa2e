/// Merges front matter by key, and its lists by item. Any other value is taken whole from one side.
struct FieldMerge {
    let syntax: FrontMatter.Syntax
    let budget: Budget

    /// Maps within maps are merged to this depth.
    private static let deepest: Int = 16

    /// Nil for a conflict.
    func run(_ texts: Versions<Bytes>) -> [UInt8]? {
        if syntax == .yaml, texts.contains(where: Field.hasReferences) { return nil }
        return merge(map: texts, depth: 0)
    }

    private func merge(map texts: Versions<Bytes>, depth: Int) -> [UInt8]? {
        guard depth <= Self.deepest, budget.spend(texts.all.reduce(0) { $0 + $1.count }),
            let fields = texts.mapAll({ Field.all(in: $0, syntax: syntax) })
        else { return nil }
        let members = ListMerge(keys: fields.map { $0.map { $0.key } }, budget: budget)?
            .run(isOrdered: false) { addsNothing(fields[$0][$2], to: fields.base[$1]) }
        guard let members else { return nil }
        var text: [UInt8] = []
        for member in members {
            let versions = fields.at(member)
            guard let field = merge(field: versions, depth: depth) else { return nil }
            text += field
            text += versions.map { $0?.gap }.preferred() ?? []
        }
        // Keys of different indentation, say, do not read back as they were written.
        return Field.all(in: text[...], syntax: syntax)?.count == members.count ? text : nil
    }

    /// Whether a field is as it was, or has only lost items of its list.
    private func addsNothing(_ field: Field, to old: Field) -> Bool {
        if field.text == old.text { return true }
        guard let list = ValueList(field), let oldList = ValueList(old), oldList.style != nil else { return false }
        return list.items.count < oldList.items.count && Set(list.items).isSubset(of: oldList.items)
    }

    private func merge(field: Versions<Field?>, depth: Int) -> Bytes? {
        if let text = field.map({ $0?.text }).agreed { return text }
        guard let earlier = field.earlier, let later = field.later, !earlier.inline.isEmpty else { return nil }
        let sides = Sides { $0 == .earlier ? earlier : later }
        if earlier.nested.isEmpty, later.nested.isEmpty {
            let values = Sides { sides[$0].inline }
            if let side = Stamp.winner(key: earlier.key, values: values, isNew: field.base == nil) {
                return sides[side].text
            }
            // A key that one side left empty, as a template has it, takes the other side's value.
            if field.base == nil, let side = Side.allCases.first(where: { values[$0.other].isBlank }) {
                return sides[side].text
            }
        }
        let empty = Field(key: earlier.key, head: earlier.head, inline: earlier.inline.lineEnding, nested: [], gap: [])
        let fields = Versions(base: field.base ?? empty, earlier: earlier, later: later)
        guard earlier.head.indentation == later.head.indentation else { return nil }
        if let lists = fields.mapAll({ ValueList($0) }) { return merge(list: lists, of: earlier) }
        guard syntax == .yaml, !fields.contains(where: { !$0.inline.isBlank }),
            let nested = merge(map: fields.map { $0.nested }, depth: depth + 1)
        else { return nil }
        return earlier.head + earlier.inline + nested
    }

    private func merge(list lists: Versions<ValueList>, of field: Field) -> Bytes? {
        // Two plain values are not a list, and neither is a value that a side changed without making it one.
        let isListed = Side.allCases.allSatisfy { side in
            lists[side].style != nil || (lists[side].items.isEmpty && lists.base.style != nil)
        }
        let keys = lists.map { $0.items.map { Field.unquoted($0.trimmed) } }
        guard isListed, !keys.contains(where: isPositional), !replacesOneItemTwice(keys),
            let members = ListMerge(keys: keys, budget: budget)?.run(isOrdered: false, isUntouched: { _, _, _ in true })
        else { return nil }
        let written = lists.map { $0.items.isEmpty ? nil : $0.style }
        guard let style = written.preferred() ?? lists.map({ $0.style }).preferred() else { return nil }
        let items = members.compactMap { lists.map { $0.items }.at($0).preferred() }
        // The further lines of an item are indented for the style that they were written in.
        if items.contains(where: { $0.contains(.lineFeed) }), written.contains(where: { $0 != nil && $0 != style }) {
            return nil
        }
        return ValueList.write(items, style: style, after: field.head, ending: field.inline.lineEnding)
    }

    /// Whether a list is one value, as the coordinates `[52.5, 13.4]` are.
    private func isPositional(_ items: [Bytes]) -> Bool {
        items.count > 1
            && items.allSatisfy { $0.contains(.period) && $0.allSatisfy { $0.isDigit || $0.isOne(of: ".-") } }
    }

    /// Whether each side wrote something of its own in one item's place, or one reworded an item that the other removed.
    private func replacesOneItemTwice(_ keys: Versions<[Bytes]>) -> Bool {
        let known = keys.map { Set($0) }
        let matches = Sides { Matcher.match(items: keys.base, keys[$0], budget: budget) }
        let replaced = Sides { side in
            Set(
                zip(keys[side], matches[side].origins).compactMap { key, origin in
                    known.base.contains(key) || known[side.other].contains(key) ? nil : origin
                })
        }
        return Side.allCases.contains { side in
            replaced[side].contains { origin in
                let item = keys.base[origin]
                let isReworded = !matches[side].doubtful.contains(origin) || item.contains { $0.isSpace }
                return !known[side.other].contains(item) && (isReworded || replaced[side.other].contains(origin))
            }
        }
    }
}
