import NotewrapMerge
import Testing

@Suite struct LineTests {
    @Test func loneEditWinsWhateverTheFile() {
        let (old, new, name): ([UInt8], [UInt8], [UInt8]) = ([0xFF, 0], [0xFE], Array("a.json".utf8))
        #expect(TextMerge.merge(base: old, earlier: new, later: old, name: name) == .merged(new, .trivial))
        #expect(TextMerge.merge(base: old, earlier: old, later: new, name: name) == .merged(new, .trivial))
        #expect(TextMerge.merge(base: old, earlier: new, later: new, name: name) == .merged(new, .trivial))
    }

    @Test func editsOfDifferentLinesAreBothKept() {
        #expect(merge("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n") == .text("A\nb\nC\n", .lines))
        #expect(merge("a\nb\n", "A\nb\n", "a\nB\n") == .text("A\nB\n", .lines))
        #expect(merge("a\nb\n", "a\n", "a\nb\nc\n") == .text("a\nc\n", .lines))
    }

    @Test func identicalEditsCountOnce() {
        #expect(merge("a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\nd\n") == .text("A\nb\nC\nd\n", .lines))
        #expect(merge("a\nb\n", "a\nB\n", "a\nB\nc\n").text == "a\nB\nc\n")
        #expect(merge("a\nb\n", "a\nB\nc\n", "a\nB\nd\n").text == "a\nB\nc\nd\n")
    }

    @Test func sidesThatShareALaterTextRepeatNoneOfIt() {
        let rest = "first is here\nsecond is here\n"
        #expect(merge("old one is here\n", "big plan\n" + rest, "plan\n" + rest) == .conflict(.sameWords))
        let (old, new) = ("top\ncall on Monday\n", "top\ncall on Friday\n")
        #expect(merge(old, new + "big plans\n", new + "plans\n") == .conflict(.sameWords))
        #expect(merge(old, old + "buy milk\n", old + "buy eggs\n").text == old + "buy milk\nbuy eggs\n")
    }

    @Test func deletingOneOfTwoEqualLinesCountsOnce() {
        #expect(merge("to do\nx\nx\nq\n", "to do now\nx\nq\n", "to do\nx\nq\n").text == "to do now\nx\nq\n")
    }

    @Test func overlappingDeletionsAddUp() {
        #expect(merge("a\nb\nc\nd\ne\n", "a\nd\ne\n", "a\nb\ne\n") == .text("a\ne\n", .lines))
    }

    @Test func editOfDeletedLineConflicts() {
        for edited in ["buy oat milk", "buy milk now", "now buy milk", "other"] {
            #expect(merge("a\nbuy milk\nc\n", "a\nc\n", "a\n\(edited)\nc\n") == .conflict(.sameWords))
        }
    }

    @Test func moveNeitherUndoesDeletionNorDoublesLine() {
        #expect(merge("x\na\nb\nc\nd\n", "a\nb\nc\nd\nx\n", "a\nb\nc\nd\n") == .conflict(.sameWords))
        #expect(merge("x\na\nb\nc\nd\n", "a\nb\nc\nd\nx\n", "a\nb\nx\nc\nd\n") == .conflict(.sameWords))
    }

    @Test func additionsAtOnePlaceAreBothKeptEarlierFirst() {
        #expect(merge("a\n", "a\nz\n", "a\nb\n") == .text("a\nz\nb\n", .sameSpot))
        #expect(merge("", "z\n", "b\n") == .text("z\nb\n", .sameSpot))
        #expect(merge("a\n", "a\nline 1\n", "a\nline 12\n") == .text("a\nline 1\nline 12\n", .sameSpot))
    }

    @Test func additionsKeepTheirOrderNextToAnEdit() {
        #expect(
            merge("- [ ] milk\n", "- [ ] milk\n- [ ] eggs\n", "- [x] milk\n- [ ] oats\n").text
                == "- [x] milk\n- [ ] eggs\n- [ ] oats\n")
    }

    @Test(arguments: [
        ("1", "12", "12"), ("123", "13", "123"), ("12", "23", "123"), ("23", "12", "123"), ("12", "13", "123"),
        ("13", "23", "123"), ("12", "21", "12"), ("132", "435", "14325"), ("11", "1", "11"),
    ])
    func sharedAdditionsAppearOnce(earlier: String, later: String, expected: String) {
        func list(_ items: String) -> String { note(["top"] + items.map { "- item \($0)" }) }
        #expect(merge(list(""), list(earlier), list(later)) == .text(list(expected), .sameSpot))
    }

    @Test func sharedAdditionNextToAReplacementAppearsOnce() {
        #expect(merge("a\nold\n", "a\nnew\nx\n", "a\nold\nx\ny\n").text == "a\nnew\nx\ny\n")
    }

    @Test func lineThatOneSideAddedTwiceIsNotReducedToOne() {
        #expect(merge("old\n", "b\nx\nold\na\nx\n", "a\nb\n") == .conflict(.sameWords))
        #expect(merge("a\nb\nc\n", "x\nb\nc\nx\nd\n", "d\n") == .conflict(.sameWords))
    }

    @Test func addedBlocksAreNotInterleaved() {
        let (first, second) = ("\n## A\n\n```sh\nls\n```\n", "\n## B\n\n```sh\npwd\n```\n")
        #expect(merge("top\n", "top\n" + first, "top\n" + second).text == "top\n" + first + second)
    }

    @Test func sharedLineIsNotTakenFromItsHeading() {
        #expect(
            merge("top\n", "top\n## Mon\n- gym\n", "top\n## Tue\n- gym\n").text == "top\n## Mon\n- gym\n## Tue\n- gym\n"
        )
    }

    @Test func sameNewLineInTwoPlacesConflicts() {
        #expect(merge("a\nb\nc\n", "a\nnew\nb\nc\n", "a\nb\nc\nnew\n") == .conflict(.sameWords))
    }

    @Test func sameChangeToTwoRecordsIsKeptTwice() {
        #expect(
            merge("a\nopen\nb\nopen\n", "a\ndone\nb\nopen\n", "a\nopen\nb\ndone\n").text == "a\ndone\nb\ndone\n")
    }

    @Test func mergeNeverBlanksANote() {
        #expect(merge("a\nb\n", "a\n", "b\n") == .conflict(.sameWords))
        #expect(merge("a\n\nb\n", "a\n\n", "\nb\n") == .conflict(.sameWords))
        #expect(merge("a\n", "", "a\nb\n") == .conflict(.sameWords))
    }
}
