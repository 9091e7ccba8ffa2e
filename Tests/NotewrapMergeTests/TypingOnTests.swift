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
}
