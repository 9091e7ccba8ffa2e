import Foundation
import NotewrapMerge
import Testing

@Suite struct ModelTests {
    private static let environment: [String: String] = ProcessInfo.processInfo.environment
    private static let first: UInt64 = environment["NOTEWRAP_MERGE_SEED"].flatMap { UInt64($0) } ?? 0
    private static let count: UInt64 = environment["NOTEWRAP_MERGE_PAIRS"].flatMap { UInt64($0) } ?? 2000

    @Test func mergeIsWhatBothWritersMeantOrAConflict() {
        var right = 0
        var needless = 0
        var contradictions = 0
        var wrong = 0
        var edits: Set<NoteEdit> = []
        for seed in Self.first..<Self.first + Self.count {
            let pair = EditedPair(seed: seed)
            edits.formUnion(pair.edits.joined())
            let texts = ([pair.base] + pair.sides).map(pair.style.text)
            let notes = pair.rightMerges
            guard let merged = merge(texts[0], texts[1], texts[2], name: pair.style.name).text else {
                if notes.isEmpty { contradictions += 1 } else { needless += 1 }
                continue
            }
            let plain = Self.unpadded(merged, isOrg: pair.style.isOrg)
            guard
                let note = notes.first(where: {
                    Self.unpadded(pair.style.text(of: $0), isOrg: pair.style.isOrg) == plain
                })
            else {
                wrong += 1
                let shown = texts + [merged, notes.first.map(pair.style.text) ?? "CONFLICT"]
                Issue.record("Seed \(seed), \(pair.edits):\n\(shown.joined(separator: "\n=======\n"))")
                continue
            }
            right += 1
            if !pair.style.isOrg { checkWithParsers(merged, is: note, pair.style, seed: seed) }
        }
        print("Model merges: \(right) right, \(wrong) wrong; conflicts: \(needless) needless, \(contradictions) true")
        #expect(100 * right >= 95 * (right + needless))
        #expect(edits.count == NoteEdit.allCases.count)
    }

    /// The text, without the blank lines around a heading or the padding that lines a table up.
    private static func unpadded(_ text: String, isOrg: Bool) -> [UInt8] {
        let lines = text.utf8.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
        let marks = (isOrg ? ["*", ":END:", "SCHEDULED"] : ["##"]).flatMap { [$0.utf8, ("\u{FEFF}" + $0).utf8] }
        let kept = lines.indices.filter { index in
            !lines[index].allSatisfy { $0 == UInt8(ascii: "\r") } || index == 0 || index == lines.count - 1
                || !marks.contains { lines[index - 1].starts(with: $0) || lines[index + 1].starts(with: $0) }
        }
        var result: [UInt8] = []
        var isRow = false
        for byte in kept.map({ lines[$0] }).joined(separator: "\n".utf8) {
            if byte == UInt8(ascii: "\n") { isRow = false }
            if byte == UInt8(ascii: "|") { isRow = true }
            if !isRow || byte != result.last || !" -".utf8.contains(byte) { result.append(byte) }
        }
        return result
    }

    private func checkWithParsers(_ text: String, is note: NoteModel, _ style: NoteStyle, seed: UInt64) {
        var lines = text.drop { $0 == "\u{FEFF}" }.split(omittingEmptySubsequences: false) { $0.isNewline }[...]
        if let frontMatter = note.children(of: NoteModel.root, .frontMatter).first, !note[frontMatter].children.isEmpty
        {
            let block = lines.dropFirst().prefix { $0 != "---" }
            lines = lines.dropFirst(block.count + 2)
            #expect(YAML(block.joined(separator: "\n")) == yaml(of: frontMatter, in: note), "seed \(seed)")
        }
        let reading = MarkdownReading(lines.joined(separator: "\n"))
        #expect(reading.facts == facts(of: NoteModel.root, in: note, style, under: []), "seed \(seed)")
    }

    private func yaml(of id: Int, in note: NoteModel) -> YAML {
        let part = note[id]
        if let value = part.slots[.value] ?? part.slots[.stamp] { return .scalar(value.filter { $0 != "\"" }) }
        let values = part.children.map { yaml(of: $0, in: note) }
        guard part.kind == .frontMatter else { return .list(values) }
        return .map(Dictionary(uniqueKeysWithValues: zip(part.children.map { note[$0].slots[.key] ?? "" }, values)))
    }

    /// What `MarkdownReading` should find.
    private func facts(of id: Int, in note: NoteModel, _ style: NoteStyle, under path: [String]) -> [[String]] {
        let part = note[id]
        let own = style.words(of: part)
        let lines = part.children.map { note[$0] }.filter { $0.kind != .item }.map { line in
            line.kind == .property ? "\(line.slots[.key] ?? ""):: \(line.slots[.value] ?? "")" : style.words(of: line)
        }
        func inner(_ path: [String]) -> [[String]] {
            part.children.flatMap { facts(of: $0, in: note, style, under: path) }
        }
        switch part.kind {
        case .note, .list: return inner(path)
        case .section: return [path + [own, "heading"]] + inner(path + [own])
        case .item: return [path + ["item", own] + lines] + inner(path + [own])
        case .paragraph: return lines.isEmpty ? [] : [path + ["paragraph"] + lines]
        case .code: return [path + ["code_block"] + lines]
        case .table: return style.cells(of: id, in: note).map { path + ["row"] + $0 }
        default: return []
        }
    }
}
