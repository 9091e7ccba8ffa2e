import NotewrapMerge
import Testing

@Suite struct CostTests {
    private let lines = (0..<20_000).map { "line \($0)" }

    @Test func twentyThousandChangedLinesFitTheBudget() {
        let changed = lines.map { $0 + " changed" }
        let outcome = merge(note(lines + ["", "end"]), note(changed + ["", "end"]), note(lines + ["", "END"]))
        #expect(outcome == .text(note(changed + ["", "END"]), .lines))
    }

    @Test func largeMoveFitsTheBudget() {
        let moved = Array(lines[8000...] + lines[..<8000])
        let outcome = merge(note(lines + ["", "end"]), note(moved + ["", "end"]), note(lines + ["", "END"]))
        #expect(outcome == .text(note(moved + ["", "END"]), .lines))
    }

    @Test func costlyComparisonConflicts() {
        let (a, b) = (String(repeating: "a\n", count: 5000), String(repeating: "b\n", count: 5000))
        #expect(merge(a + b, b + a, a + b + "c\n") == .conflict(.tooCostly))
    }

    @Test func tooManyLinesConflict() {
        let long = String(repeating: "\n", count: TextMerge.lineLimit + 1)
        #expect(merge("a\n", "a\n" + long, "b\n") == .conflict(.tooCostly))
    }

    @Test func deepNestingNeedsNoDeepStack() {
        let list = note((0..<1500).map { String(repeating: "\t", count: $0) + "- item \($0)" })
        #expect(merge(list, "top\n" + list, list + "- end\n").text == "top\n" + list + "- end\n")
        let json = ["1", "2", "3"].map {
            String(repeating: "[", count: 50_000) + $0 + String(repeating: "]", count: 50_000)
        }
        #expect(merge(json[0], json[1], json[2], name: "a.json") == .conflict(.structured))
    }

    @Test func oversizedFileConflicts() {
        let large = [UInt8](repeating: 0x61, count: TextMerge.sizeLimit + 1)
        #expect(TextMerge.merge(base: [0x61], earlier: large, later: [0x62], name: []) == .conflict(.tooCostly))
    }
}
