import Testing

@Suite struct ReorderingTests {
    @Test(arguments: [
        Example(
            "the list passes a paragraph that is deleted", "p⏎q⏎r⏎⏎1. a⏎2. b", "1. a⏎2. b⏎⏎p⏎q⏎r", "1. b⏎2. a",
            gives: nil),
        Example(
            "both take the paragraph to one heading", "# A⏎# B⏎one⏎two", "# A⏎- x⏎⏎one⏎two⏎three⏎# B",
            "# A⏎two⏎one⏎# B", gives: nil),
    ])
    func swapIsNeverLost(example: Example) { example.check() }

    @Test func newBlockDoesNotFollowAParagraphThatMayHavePassedAReplacedItem() {
        let base = "- [ ] call back\n\n|k|\n|-|\n|v|\n\ntext\n"
        let moved = "text\n\n- [ ] water plants\n\n|k|\n|-|\n|v|\n"
        #expect(merge(base, base + "more\nlines\n\n```\ncode\n```\n", moved) == .conflict(.sameWords))
    }

    @Test func additionConflictsIfNewItemsPartTheTwoThatSwapped() {
        Example("", "- a⏎- b⏎- c", "- a⏎- c⏎⏎- x⏎- y⏎- b", "…- d", gives: nil).check()
    }

    @Test(arguments: [
        Example(
            "one side also starts the paragraph anew", "one⏎two", "zero⏎one⏎two⏎we met at noon",
            "…so⏎we met at noon", gives: "zero⏎one⏎two⏎so⏎we met at noon"),
        Example(
            "it is in two places", "one⏎two", "one⏎we met at noon⏎two", "zero⏎one⏎two⏎so⏎we met at noon", gives: nil),
    ])
    func sentenceThatBothAddIsNeverThereTwice(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "an item is saved from a list that both delete", "- a⏎⏎- b⏎- c⏎# H", "- a⏎# H", "- a⏎- c⏎# H", gives: nil),
        Example(
            "an item goes to two lists of one section", "- a⏎  - b⏎⏎1. c", "- a⏎- b⏎⏎1. c", "- a⏎⏎1. c⏎2. b",
            gives: nil),
        Example(
            "both change one of two equal lines of code", "```⏎}⏎x⏎}⏎```", "```⏎} # a⏎}⏎```",
            "```⏎} # b⏎x⏎}⏎```", gives: nil),
        Example(
            "both replace an item alike, and one moves it", "- send it before lunch⏎- b",
            "- order tea before lunch⏎- b", "- b⏎- order tea before lunch", gives: nil),
        Example(
            "two new lists share a short item", "# H", "# H⏎- buy eggs⏎- a⏎- b", "# H⏎- c⏎- d⏎- buy eggs⏎- e",
            gives: nil),
    ])
    func lineThatMayBeAnotherConflicts(example: Example) { example.check() }

    @Test func newTableStaysUnderAHeadingThatIsRepeatedAbove() {
        let (head, list) = ("* H⏎SCHEDULED: <2026-01-12>⏎⏎", "⏎⏎- a⏎- b⏎* I⏎- b")
        let edited = head + "|k|⏎⏎text⏎more" + list
        Example("", head + "text" + list, "* H⏎⏎\(head)text" + list, edited, gives: "* H⏎⏎" + edited, name: "a.org")
            .check()
    }

    @Test func tagsKeepTheirSwapWhateverIsAddedAmongThem() {
        let tags = ["a, b", "a, b, c", "b, x, a"].map { "---\ntags: [\($0)]\n---\n" }
        #expect(merge(tags[0], tags[1], tags[2]).text == "---\ntags: [b, x, a, c]\n---\n")
    }

    @Test func movedParagraphStaysApartFromOneThatIsReordered() {
        Example(
            "", "# A⏎p⏎q⏎# B⏎one⏎two⏎three", "# A⏎p⏎q⏎# B⏎two⏎three⏎one", "# A⏎# B⏎p⏎q⏎⏎one⏎two⏎three",
            gives: "# A⏎# B⏎p⏎q⏎⏎two⏎three⏎one"
        ).check()
    }

    @Test(arguments: [
        Example(
            "each side takes one above the heading", "* H⏎- a⏎⏎- b", "- a⏎* H⏎- b", "- b⏎* H⏎- a",
            gives: "- a⏎⏎- b⏎* H", name: "a.org"),
        Example(
            "each side takes one to another heading", "# A⏎# B⏎- a⏎⏎- b", "# A⏎- b⏎# B⏎- a", "# A⏎- a⏎# B⏎- b",
            gives: "# A⏎- b⏎⏎- a⏎# B"),
    ])
    func itemsThatMeetAgainAreSpacedAsTheyWere(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "a quotation passes the second of two lists", "- a⏎- b⏎⏎- c⏎- d⏎⏎> p⏎> q⏎> r",
            "- a⏎- b⏎⏎> p⏎> q⏎> r⏎⏎- c⏎- d", "- a⏎- b⏎⏎- c⏎- d⏎- e⏎⏎> p⏎> q⏎> r", gives: nil),
        Example(
            "text goes above two items that change places", "- a⏎⏎- b⏎⏎- c", "- a⏎⏎text⏎⏎- b⏎⏎- c", "- a⏎⏎- c⏎⏎- b",
            gives: nil),
    ])
    func itemNeverLandsInTheListAbove(example: Example) { example.check() }
}
