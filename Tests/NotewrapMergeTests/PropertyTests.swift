import NotewrapMerge
import Testing

@Suite struct PropertyTests {
    /// A note, and edits to it that each belong to the earlier side, the later side or both.
    private struct Scenario {
        var base: [String] = []
        var earlier: [String] = []
        var later: [String] = []
        var all: [String] = []

        init(seed: UInt64, owners: [(earlier: Bool, later: Bool)]) {
            var random = SeededRandom(state: seed)
            for index in 0...random.below(8) {
                let line = "- item a\(index) b\(index) c\(index)"
                let edited = random.pick([
                    [line], [line], [line], [], [line, "- new n\(index)"], [line, "  - child t\(index)"],
                    [line + " d\(index)"], ["- item A\(index) b\(index) c\(index)"],
                ])
                let owner = random.pick(owners)
                base.append(line)
                all += edited
                earlier += owner.earlier ? edited : [line]
                later += owner.later ? edited : [line]
            }
        }

        var outcome: TextMerge.Outcome { merge(note(["top"] + base), note(["top"] + earlier), note(["top"] + later)) }

        /// Sorted, since an addition can go on either side of a neighbouring edit.
        func isComplete(_ text: String) -> Bool {
            text.split(separator: "\n").map(String.init).sorted() == (["top"] + all).filter { !$0.isEmpty }.sorted()
        }
    }

    @Test func editsOfDifferentLinesAlwaysMerge() {
        for seed: UInt64 in 0..<1000 {
            let scenario = Scenario(seed: seed, owners: [(true, false), (false, true)])
            #expect(scenario.outcome.text.map(scenario.isComplete) == true, "seed \(seed)")
        }
    }

    @Test func editsThatBothSidesHoldAppearOnce() {
        var merges = 0
        for seed: UInt64 in 0..<1500 {
            let scenario = Scenario(seed: seed, owners: [(true, false), (false, true), (true, true)])
            guard let text = scenario.outcome.text else { continue }
            merges += 1
            #expect(scenario.isComplete(text), "seed \(seed)")
        }
        #expect(merges > 1400)
    }

    @Test(arguments: ["- ", ""])
    func appendedLinesAppearExactlyOnceInAnyOrder(bullet: String) {
        for seed: UInt64 in 0..<1000 {
            var random = SeededRandom(state: seed)
            let pool = (0..<6).map { "\(bullet)device \($0 % 3) line \($0)" }
            let (first, second) = (
                pool.shuffled(using: &random).prefix(random.below(6)),
                pool.shuffled(using: &random).prefix(random.below(6))
            )
            let text = merge("top\n", note(["top"] + first), note(["top"] + second)).text
            // Lines of text that both runs have may belong to two entries.
            if text == nil, bullet.isEmpty, !Set(first).isDisjoint(with: second) { continue }
            let lines = text?.split(separator: "\n").map(String.init)
            #expect(lines?.sorted() == Set(["top"] + first + second).sorted(), "seed \(seed)")
        }
    }

    @Test func editsOfDifferentWordsMergeWhileHalfOfTheLineRemains() {
        for seed: UInt64 in 0..<500 {
            var random = SeededRandom(state: seed)
            let owners = (0..<6).map { _ in random.below(4) }
            func line(_ edited: Set<Int>) -> String {
                owners.enumerated().map { (edited.contains($1) ? "new" : "old") + String($0) }.joined(separator: " ")
            }
            let text = merge(line([]), line([0, 2]), line([1, 2])).text
            let isRewritten = [0, 1].contains { side in owners.count { $0 == side || $0 == 2 } > 3 }
            #expect(text == line([0, 1, 2]) || (text == nil && isRewritten), "seed \(seed)")
        }
    }

    @Test func awkwardTextMergesToTextWithEveryNewWord() {
        let alphabet = [
            "a", "b ", " ", "\n", "\n", "\n", "\r\n", "\r", "---\n", "k: ", "```\n", "# ", ".", "1", "漢", "ก",
            "\u{301}",
            "\u{200D}", "🇫", "\u{FEFF}",
        ]
        for seed: UInt64 in 0..<4000 {
            var random = SeededRandom(state: seed)
            let base = (0..<random.below(16)).map { _ in random.pick(alphabet) }
            let earlier = random.mutate(base, alphabet: alphabet + ["X", "X\n"]).joined()
            let later = random.mutate(base, alphabet: alphabet + ["Y", "Y\n"]).joined()
            guard case .merged(let bytes, let method) = merge(base.joined(), earlier, later) else { continue }
            #expect(String(validating: bytes, as: UTF8.self) != nil, "seed \(seed)")
            #expect(method == .trivial || !bytes.isEmpty, "seed \(seed)")
            for (side, mark) in [(earlier, UInt8(ascii: "X")), (later, UInt8(ascii: "Y"))] {
                #expect(bytes.count { $0 == mark } == side.utf8.count { $0 == mark }, "seed \(seed)")
            }
        }
    }
}
