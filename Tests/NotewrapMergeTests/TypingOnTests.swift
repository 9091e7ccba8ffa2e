import Testing

@Suite struct TypingOnTests {
    @Test(arguments: [
        Example(
            "both short lines grow past recognition", "alpha w⏎beta c", "alpha well then⏎beta c",
            "alpha w⏎beta café au lait", gives: "alpha well then⏎beta café au lait"),
        Example("each line is one letter", "a⏎b", "apple⏎b", "a⏎brown", gives: "apple⏎brown"),
        Example(
            "one starts a paragraph above the other's line", "alpha⏎beta w", "alpha⏎⏎beta w",
            "alpha⏎beta went to the mill at noon", gives: "alpha⏎⏎beta went to the mill at noon"),
        Example("both go on with one line", "a⏎b", "apple⏎b", "apricot⏎b", gives: nil),
    ])
    func typingOnDifferentLinesOfProseMerges(example: Example) { example.check() }

    @Test(arguments: [
        Example("two new items", "- a⏎- b", "- a⏎- t⏎- b", "…- t", gives: "- a⏎- t⏎- b⏎- t"),
        Example(
            "one fills an empty bullet first", "- a⏎- ⏎- b c", "- a⏎- café⏎- the⏎- b c", "- a⏎- ⏎- b c d⏎- the",
            gives: "- a⏎- café⏎- the⏎- b c d⏎- the"),
        Example("an item grows into the other's", "- th⏎- b", "- the⏎- b", "…- the", gives: "- the⏎- b⏎- the"),
        Example(
            "tasks that start as the next one does", "- [ ] a⏎- [ ] milk", "- [ ] a⏎- [ ] m⏎- [ ] milk", "…- [ ] m",
            gives: "- [ ] a⏎- [ ] m⏎- [ ] milk⏎- [ ] m"),
        Example("two words may be one addition", "- a⏎- b", "- a⏎- buy milk⏎- b", "…- buy milk", gives: nil),
        Example("so may two items", "- a⏎- b", "- a⏎- x⏎- y⏎- b", "…- x⏎- y", gives: nil),
        Example("or a finished one", "- a⏎- b", "- a⏎- x⏎- y⏎- b", "…- x", gives: nil),
        Example("both go on with one item", "- a⏎- m", "- a⏎- milk", "- a⏎- mint", gives: nil),
    ])
    func itemsThatAreAlikeWhileTheyAreTypedStayApart(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "the other fills the blank line above", "- a⏎⏎- b the", "- a⏎- x⏎- b the", "- a⏎⏎- b then⏎- the",
            gives: "- a⏎- x⏎- b then⏎- the"),
        Example(
            "the other opens a line above", "- a⏎- b the", "- a⏎⏎- b the", "- a⏎- b then⏎- the",
            gives: "- a⏎⏎- b then⏎- the"),
        Example("the last word was a slip", "a⏎⏎b x", "a⏎more⏎b x", "a⏎⏎b we⏎x", gives: "a⏎more⏎b we⏎x"),
    ])
    func lineThatIsTypedOnIsNotTakenForANewOneWithItsLastWord(example: Example) { example.check() }
}
