/// The habits of one writer and editor, by which a model becomes a file.
struct NoteStyle {
    enum Script: CaseIterable { case latin, cyrillic, greek, arabic, han }

    let isOrg: Bool
    let script: Script
    let hasEverydayWords: Bool
    /// Whether blank lines part the items of a list's top level.
    var isLoose: Bool
    private let isNumbered: Bool
    private let bullet: String
    private let indent: String
    private let isAiry: Bool
    private let alignsTables: Bool
    private let hasInlineLists: Bool
    private let ending: String
    private let hasMark: Bool
    private let hasFinalNewline: Bool

    init(_ random: inout SeededRandom) {
        isOrg = random.below(4) == 0
        script = random.below(2) == 0 ? .latin : random.pick(Script.allCases)
        hasEverydayWords = script == .latin && random.below(2) == 0
        isLoose = random.below(10) == 0
        isNumbered = random.below(6) == 0
        bullet = random.pick(isOrg ? ["-", "+"] : ["-", "-", "*"])
        indent = random.pick(isNumbered ? ["    ", "\t"] : ["  ", "    ", "\t"])
        isAiry = random.below(2) == 0
        alignsTables = random.below(2) == 0
        hasInlineLists = random.below(2) == 0
        ending = random.below(4) == 0 ? "\r\n" : "\n"
        hasMark = random.below(10) == 0
        hasFinalNewline = random.below(6) > 0
    }

    var name: String { isOrg ? "note.org" : "note.md" }

    func text(of note: NoteModel) -> String {
        let text = lines(of: NoteModel.root, in: note).joined(separator: ending)
        return (hasMark ? "\u{FEFF}" : "") + text + (hasFinalNewline ? ending : "")
    }

    /// A part's own words, after its tick box or task keyword.
    func words(of part: NoteModel.Part) -> String {
        let words = (0..<NoteModel.wordPlaces).compactMap { part.slots[.word($0)] }
        return (part.slots[.tick].map { $0 + " " } ?? "") + words.joined(separator: script == .han ? "" : " ")
    }

    /// The header's cells, and then each row's.
    func cells(of table: Int, in note: NoteModel) -> [[String]] {
        let columns = note.children(of: table, .column)
        return [columns.map { words(of: note[$0]) }]
            + note.children(of: table, .row).map { row in columns.map { note[row].slots[.cell(column: $0)] ?? "" } }
    }

    private func lines(of id: Int, in note: NoteModel) -> [String] {
        let part = note[id]
        let key = part.slots[.key] ?? ""
        let value = part.slots[.value] ?? part.slots[.stamp] ?? ""
        var inner: [String] { note.shown(under: id).flatMap { lines(of: $0, in: note) } }
        switch part.kind {
        case .note: return blocks(under: id, in: note)
        case .section:
            let marks = String(repeating: isOrg ? "*" : "#", count: note.depth(of: id) + (isOrg ? 0 : 1))
            return [marks + " " + words(of: part)] + blocks(under: id, in: note)
        case .frontMatter: return ["---"] + inner + ["---"]
        case .field where !value.isEmpty: return ["\(key): \(value)"]
        case .field where hasInlineLists || inner.isEmpty: return ["\(key): [\(inner.joined(separator: ", "))]"]
        case .field: return ["\(key):"] + inner.map { "  - " + $0 }
        case .value: return [value]
        case .planning: return ["SCHEDULED: <\(value)>"]
        case .drawer: return [":PROPERTIES:"] + inner + [":END:"]
        case .property: return [isOrg ? ":\(key): \(value)" : "\(key):: \(value)"]
        case .list where isLoose: return Array(part.children.map { lines(of: $0, in: note) }.joined(separator: [""]))
        case .paragraph, .list: return inner
        case .item:
            let number = note.children(of: part.parent, .item).prefix { $0 != id }.count + 1
            return ["\(isNumbered ? "\(number)." : bullet) \(words(of: part))"] + inner.map { indent + $0 }
        case .code: return isOrg ? ["#+begin_src sh"] + inner + ["#+end_src"] : ["```sh"] + inner + ["```"]
        case .table: return table(cells(of: id, in: note))
        case .line, .continuation, .column, .row: return [words(of: part)]
        }
    }

    private func blocks(under id: Int, in note: NoteModel) -> [String] {
        var result: [String] = []
        var isFirst = true
        for child in note.shown(under: id) {
            let kind = note[child].kind
            if kind.rank >= 2 {
                let isTight = isFirst ? id == NoteModel.root || !isAiry : kind == .section && !isAiry
                if !isTight { result.append("") }
                isFirst = false
            }
            result += lines(of: child, in: note)
        }
        return result
    }

    private func table(_ rows: [[String]]) -> [String] {
        let widths = rows[0].indices.map { column in alignsTables ? rows.map { $0[column].count }.max() ?? 0 : 0 }
        let lines = rows.map { row in
            let cells = zip(row, widths).map { $0 + String(repeating: " ", count: max(0, $1 - $0.count)) }
            return "| " + cells.joined(separator: " | ") + " |"
        }
        let rule = widths.map { String(repeating: "-", count: max(3, $0 + 2)) }.joined(separator: isOrg ? "+" : "|")
        return [lines[0], "|" + rule + "|"] + lines.dropFirst()
    }
}
