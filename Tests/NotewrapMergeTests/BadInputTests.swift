import Foundation
import NotewrapMerge
import Testing

/// Edits files by pieces of their syntax, so that many come out broken and the rest come out odd.
@Suite struct BadInputTests {
    private static let rounds: UInt64 =
        ProcessInfo.processInfo.environment["NOTEWRAP_MERGE_PAIRS"].flatMap { UInt64($0) } ?? 4000

    private func versions(of base: [String], alphabet: [String], seed: UInt64) -> [String] {
        var random = SeededRandom(state: seed)
        let start = random.below(2) == 0 ? base : random.mutate(base, alphabet: alphabet)
        return [start, random.mutate(start, alphabet: alphabet), random.mutate(start, alphabet: alphabet)].map {
            $0.joined()
        }
    }

    @Test func validFrontMatterMergesToValidFrontMatter() {
        let base = ["a: 1", "tags:", "  - x", "  - y", "m:", "  k: v", "l: [p, q]", "z: end"].map { $0 + "\n" }
        let alphabet = [
            "b: 2", "c:", "d: |", "e: >-", "  text", "    deep", "  - w", "- v", "  - n: 1", "    o: 2", "  j: u",
            "# note",
            "  # note", "", "l: [p, r]", "l: []", "l: [", "  r,", "]", "f: {g: 1}", "'b': 3", "h: \"open", "shut\"",
            "i: &r 1", "n: *r", "? q", "tags: x", "tags: [x] # c", "  -", "  - 'it''s'", "  - x, y", "\t", "l:",
            " s: 1",
        ].map { $0 + "\n" }
        var merges = 0
        for seed in 0..<Self.rounds {
            let texts = versions(of: base, alphabet: alphabet, seed: seed)
            let pages = texts.map { "---\n\($0)---\ntext\n" }
            guard let merged = merge(pages[0], pages[1], pages[2]).text, YAML(texts[1]) != nil, YAML(texts[2]) != nil
            else { continue }
            merges += 1
            let content = merged.dropFirst("---\n".count).dropLast("---\ntext\n".count)
            #expect(YAML(String(content)) != nil, "seed \(seed): \(texts) gave \(content.debugDescription)")
        }
        #expect(merges > Self.rounds / 50)
    }

    @Test func jsonMergesToValidJSONOrNotAtAll() {
        let base = [
            "{", "\"a\":1,", "\"b\": {", "\"c\":2,", "\"d\":3},", "\"e\":[", "{\"id\":1},", "{\"id\":2}],", "\"z\":0",
            "}",
        ]
        let alphabet = [
            "\"f\":4,", "\"a\":5,", "\"g\":{},", "{\"id\":3},", "\n  ", " ", "", ",", "}", "[", "\"", "\\", "\"h\":01,",
        ]
        func isValid(_ text: String) -> Bool { (try? JSONSerialization.jsonObject(with: Data(text.utf8))) != nil }
        var merges = 0
        for seed in 0..<Self.rounds {
            let texts = versions(of: base, alphabet: alphabet, seed: seed)
            guard let merged = merge(texts[0], texts[1], texts[2], name: "a.json").text, texts[1...].allSatisfy(isValid)
            else { continue }
            merges += 1
            #expect(isValid(merged), "seed \(seed): \(texts)")
        }
        #expect(merges > 0)
    }

    @Test(arguments: ["a.md", "a.org"])
    func brokenOutlineLosesNoNewWord(name: String) {
        let base = [
            "# a\n", "- b\n", "  - c\n", "\n", "| d | e |\n", "|---|---|\n", "| f | g |\n", "\n", "* h\n", "i j\n",
        ]
        let alphabet = [
            "```\n", "#+begin_src\n", "#+end_src\n", ":LOG:\n", ":END:\n", "|", "| k |\n", "|-\n", "- ", "1. ", "\t",
            "  ", "> ",
            "\n", "\r\n", "---\n", "===\n", "## ", "** ", "[ ] ", "l:: m\n", "n:\n", "SCHEDULED: ", "$$\n", "<!--\n",
            "o",
        ]
        for seed in 0..<Self.rounds {
            var random = SeededRandom(state: seed)
            let start = random.mutate(base, alphabet: alphabet)
            let sides = ["X", "Y"].map {
                random.mutate(start, alphabet: alphabet + [$0, $0 + "\n", "- \($0)\n"]).joined()
            }
            let created = TextMerge.mergeCreated(
                earlier: Array(sides[0].utf8), later: Array(sides[1].utf8), name: Array(name.utf8))
            for merged in [merge(start.joined(), sides[0], sides[1], name: name).bytes, created].compactMap({ $0 }) {
                for (side, mark) in zip(sides, "XY".utf8) {
                    #expect(
                        merged.count { $0 == mark } == side.utf8.count { $0 == mark },
                        "seed \(seed): \([start.joined()] + sides)")
                }
            }
        }
    }
}
