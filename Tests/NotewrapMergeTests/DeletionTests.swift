import Testing

@Suite struct DeletionTests {
    @Test(arguments: [
        Example(
            "the section's first paragraph", "top⏎⏎## A⏎⏎kept⏎⏎other⏎⏎## B", "top⏎⏎## A⏎⏎other⏎⏎## B",
            "top⏎⏎kept⏎⏎## B", gives: nil),
        Example(
            "one of two that are kept", "top⏎⏎## A⏎⏎one⏎⏎two⏎⏎other⏎⏎## B", "top⏎⏎## A⏎⏎one⏎⏎other⏎⏎## B",
            "top⏎⏎one⏎⏎two⏎⏎## B", gives: nil),
        Example("its only paragraph", "top⏎⏎## A⏎⏎kept⏎⏎## B", "top⏎⏎## A⏎⏎## B", "top⏎⏎kept⏎⏎## B", gives: nil),
        Example(
            "only the heading was taken out of the text", "top⏎⏎## A⏎⏎one⏎⏎two", "top⏎⏎## A⏎⏎one", "top⏎⏎one⏎⏎two",
            gives: "top⏎⏎one"),
    ])
    func textThatIsKeptOutOfADeletedSectionIsNotDeleted(example: Example) { example.check() }

    @Test(arguments: [
        ["top", "", "- old", "  note", "## A", "## B"], ["top", "", "- old", "  note", "", "```", "x", "```", "## B"],
    ])
    func paragraphDoesNotGoAboveAListWhoseItemsWereReplaced(base: [String]) {
        let added = note(Array(base[..<4]) + ["", "text"] + base[4...])
        let replaced = note(["top", "", "- new", "## B"])
        let right = note(["top", "", "- new", "", "text", "## B"])
        #expect([nil, right].contains(merge(note(base), added, replaced).text))
        #expect([nil, right].contains(merge(note(base), replaced, added).text))
    }
}
