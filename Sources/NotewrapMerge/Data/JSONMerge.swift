/// Merges JSON by key, and arrays of objects by their `id`. Any other value is taken whole from one side.
struct JSONMerge {
    let budget: Budget

    /// Nil for a conflict, and for anything but JSON.
    func run(_ texts: Versions<Bytes>) -> [UInt8]? {
        var parser = JSONParser(budget: budget)
        guard let values = texts.mapAll({ parser.parse($0) }), let text = merge(values.map { $0 }),
            let result = parser.parse(text)
        else { return nil }
        guard looseEnds(in: result).isSubset(of: looseEnds(in: values.earlier).union(looseEnds(in: values.later)))
        else {
            return nil
        }
        let before = texts.map { $0[..<$0.trimmed.startIndex] }.merged
        let after = texts.map { $0[$0.trimmed.endIndex...] }.merged
        return Array(before) + text + after
    }

    private func merge(_ values: Versions<JSONValue?>) -> Bytes? {
        if let text = values.map({ $0?.text }).agreed { return text }
        guard let earlier = values.earlier, let later = values.later else { return nil }
        let whole = values.map { $0?.meaning }.agreed.map { $0 == earlier.meaning ? earlier.text : later.text }
        guard earlier.kind == later.kind, earlier.kind != .scalar, values.base?.kind ?? earlier.kind == earlier.kind,
            earlier.meaning != later.meaning
        else { return whole }
        return merge(containers: values, kind: earlier.kind) ?? whole
    }

    private func merge(containers: Versions<JSONValue?>, kind: JSONValue.Kind) -> Bytes? {
        let lists = containers.map { $0?.members ?? [] }
        guard let keys = lists.mapAll({ Self.keys(of: $0, kind: kind) }) else { return nil }
        let positions = ListMerge(keys: keys, budget: budget)?
            .run(isOrdered: kind == .array) { lists[$0][$2].value.meaning == lists.base[$1].value.meaning }
        guard let positions else { return nil }

        let firstLead = lists.map { $0.first?.lead }.preferred() ?? []
        let usualLead =
            lists.map { $0.dropFirst().first?.lead }.preferred()
            ?? (firstLead.isEmpty && lists.contains { Self.isSpaced($0.first) } ? [.space] : firstLead)
        var text: Bytes = [kind == .object ? .openBrace : .openBracket]
        for (index, position) in positions.enumerated() {
            let members = lists.at(position)
            // Two new objects with one id are rivals, not halves of one object.
            let isNew = kind == .array && position.base == nil
            if isNew, members.map({ $0?.value.meaning }).agreed == nil { return nil }
            guard let value = merge(members.map { $0?.value }) else { return nil }
            // A new member is laid out as the old ones now are, if the other side formatted the file anew.
            let isOutdated =
                position.base == nil
                && Side.allCases.contains { position[$0.other] == nil && lists[$0].first?.lead != firstLead }
            let ownLead = isOutdated ? nil : lists.at(position.map { $0 == 0 ? nil : $0 }).map { $0?.lead }.preferred()
            text += index == 0 ? firstLead : [.comma] + (ownLead ?? usualLead)
            text += members.map { $0?.key }.preferred() ?? []
            text += (isOutdated ? lists.map { $0.first } : members).map { $0?.colon }.preferred() ?? []
            text += value
        }
        if !positions.isEmpty { text += lists.map { $0.last?.trail }.preferred() ?? [] }
        return text + [kind == .object ? .closeBrace : .closeBracket]
    }

    private static func isSpaced(_ member: JSONValue.Member?) -> Bool {
        (member?.key.isEmpty == true ? member?.value.members.first : member)?.colon.last == .space
    }

    /// Nil if an array has a member without an `id`.
    private static func keys(of members: [JSONValue.Member], kind: JSONValue.Kind) -> [Bytes]? {
        let keys = members.compactMap { (kind == .object ? $0.key : $0.value["id"]?.text).flatMap(JSONString.units) }
        return keys.count == members.count ? keys : nil
    }

    /// The nodes that a canvas's edges name, and that it does not have.
    private func looseEnds(in canvas: JSONValue) -> Set<Token> {
        let edges = canvas["edges"]?.members ?? []
        let ends = edges.flatMap { edge in
            ["fromNode", "toNode", "source", "target"].compactMap { edge.value[$0]?.meaning }
        }
        return Set(ends).subtracting((canvas["nodes"]?.members ?? []).compactMap { $0.value["id"]?.meaning })
    }
}
