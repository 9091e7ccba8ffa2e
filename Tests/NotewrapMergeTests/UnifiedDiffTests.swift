import NotewrapMerge
import Testing

@Suite struct UnifiedDiffTests {
    private func diff(_ old: String, _ new: String) -> [String]? {
        UnifiedDiff.lines(from: Array(old.utf8), to: Array(new.utf8))?.map { String(decoding: $0, as: UTF8.self) }
    }

    @Test func hunkHasThreeLinesOfContext() {
        #expect(
            diff("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "1\n2\n3\n4\nx\n6\n7\n8\n9\n")
                == ["@@ -2,7 +2,7 @@", " 2", " 3", " 4", "-5", "+x", " 6", " 7", " 8"])
    }

    @Test(arguments: [(6, 1), (7, 2)])
    func hunksJoinWhenTheirContextTouches(gap: Int, hunks: Int) {
        let middle = note((0..<gap).map(String.init))
        #expect(diff("a\n\(middle)b\n", "A\n\(middle)B\n")?.count { $0.hasPrefix("@@") } == hunks)
    }

    @Test func missingFinalNewlineIsMarked() {
        #expect(diff("a", "a\n") == ["@@ -1 +1 @@", "-a", "\\ No newline at end of file", "+a"])
    }

    @Test func emptyFileCountsFromZero() {
        #expect(diff("", "a\nb\n") == ["@@ -0,0 +1,2 @@", "+a", "+b"])
        #expect(diff("a\n", "") == ["@@ -1 +0,0 @@", "-a"])
    }

    @Test func equalTextsHaveNoHunks() { #expect(diff("a\n", "a\n") == []) }

    @Test func binaryFileHasNoDiff() { #expect(UnifiedDiff.lines(from: [0x61], to: [0xFF]) == nil) }

    @Test func diffIsCorrectAndShortest() throws {
        for seed: UInt64 in 0..<2000 {
            var random = SeededRandom(state: seed)
            let alphabet = Array(["a", "b", "c", "d"].prefix(2 + random.below(3)))
            let old = (0..<random.below(20)).map { _ in random.pick(alphabet) }
            let new = (0..<random.below(20)).map { _ in random.pick(alphabet) }
            let lines = try #require(diff(note(old), note(new)))
            #expect(try patch(old, with: lines) == new, "seed \(seed)")
            let changes = lines.count { $0.hasPrefix("+") || $0.hasPrefix("-") }
            #expect(changes == new.difference(from: old).count, "seed \(seed)")
        }
    }

    private func patch(_ old: [String], with lines: [String]) throws -> [String] {
        var (result, position): ([String], Int) = ([], 0)
        for line in lines {
            if line.hasPrefix("@@") {
                let start = max(0, try #require(Int(line.dropFirst(4).prefix(while: \.isNumber))) - 1)
                result += old[position..<start]
                position = start
                continue
            }
            let text = String(line.dropFirst())
            if line.first != "-" { result.append(text) }
            if line.first != "+" {
                try #require(old[position] == text)
                position += 1
            }
        }
        return result + old[position...]
    }
}
