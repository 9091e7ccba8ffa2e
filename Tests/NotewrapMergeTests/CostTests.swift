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

    @Test func oversizedFileConflicts() {
        let large = [UInt8](repeating: 0x61, count: TextMerge.sizeLimit + 1)
        #expect(TextMerge.merge(base: [0x61], earlier: large, later: [0x62], name: []) == .conflict(.tooCostly))
    }
}
