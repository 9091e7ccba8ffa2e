/// Finds the keys in the YAML (`---`) or TOML (`+++`) block that opens a note.
enum FrontMatter {
    struct Key: Hashable {
        /// The enclosing key or table, or nothing at the top level.
        let parent: [UInt8]
        let name: [UInt8]
    }

    /// Whether the merge kept each new key inside the block, and repeated none that the sides do not repeat.
    static func isSound(in merged: [UInt8], mergedFrom texts: Versions<[UInt8]>) -> Bool {
        let (found, inputs) = (keys(in: merged), texts.map(keys))
        if found.isEmpty, inputs.earlier.isEmpty, inputs.later.isEmpty { return true }
        let (result, counts) = (tally(found), inputs.map(tally))
        let repeatsNone = result.allSatisfy { key, count in
            count <= max(1, counts.earlier[key] ?? 0, counts.later[key] ?? 0)
        }
        return repeatsNone && (inputs.earlier + inputs.later).allSatisfy { counts.base[$0] != nil || result[$0] != nil }
    }

    static func keys(in text: [UInt8]) -> [Key] {
        guard text.first == UInt8(ascii: "-") || text.first == UInt8(ascii: "+") else { return [] }
        var start = text.endOfLine(from: 0)
        let fence = text[..<start].trimmed
        let isTOML = fence.elementsEqual("+++".utf8)
        guard isTOML || fence.elementsEqual("---".utf8) else { return [] }

        var keys: [Key] = []
        var scopes: [(indentation: Int, name: [UInt8]?)] = []
        while start < text.count {
            let line = text[start..<text.endOfLine(from: start)]
            start = line.endIndex
            let (content, indentation) = (line.trimmed, line.indentation)
            if indentation == 0, content == fence || content.elementsEqual("...".utf8) { return keys }
            guard let first = content.first, first != UInt8(ascii: "#") else { continue }
            if isTOML, first == UInt8(ascii: "[") {
                scopes = [(-1, content.starts(with: "[[".utf8) ? nil : Array(content.prefix(longestName)))]
                continue
            }
            while let scope = scopes.last, scope.indentation >= indentation { scopes.removeLast() }
            // The items of a list may well repeat each other's keys, so their scope has no name.
            let parent = scopes.isEmpty ? [] : scopes.last?.name
            let name = parent == nil || first == UInt8(ascii: "-") ? nil : name(in: content, isTOML: isTOML)
            if let parent, let name { keys.append(Key(parent: parent, name: name)) }
            if !isTOML { scopes.append((indentation, name.map { Array(($0 + (parent ?? [])).prefix(longestName)) })) }
        }
        return []
    }

    /// Every key holds a copy of its parent's name, which would otherwise take quadratic space.
    private static let longestName = 64

    private static func name(in line: ArraySlice<UInt8>, isTOML: Bool) -> [UInt8]? {
        let end = line.indices.first { index in
            if isTOML { return line[index] == UInt8(ascii: "=") }
            return line[index] == UInt8(ascii: ":") && (index + 1 == line.endIndex || line[index + 1].isSpace)
        }
        return end.map { line[..<$0].trimmed.filter { $0 != UInt8(ascii: "\"") && $0 != UInt8(ascii: "'") } }
    }

    private static func tally(_ keys: [Key]) -> [Key: Int] {
        keys.reduce(into: [:]) { $0[$1, default: 0] += 1 }
    }
}
