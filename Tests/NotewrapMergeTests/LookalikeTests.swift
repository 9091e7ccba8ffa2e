import Testing

@Suite struct LookalikeTests {
    @Test(arguments: [
        Example(
            "two endings", "we agreed on tea today", "we agreed on tea later", "we agreed on tea today asap", gives: nil
        ),
        Example(
            "a corrected last word and an ending", "send him the reprot", "send him the report",
            "send him the reprot now",
            gives: "send him the report now"),
        Example(
            "both add one sentence, and one edits it", "Monday", "Monday⏎We agreed to meet at the old mill.",
            "Monday⏎Then we agreed to meet at the old mill.", gives: nil),
        Example("the same middle", "- order the dentist with Bob", "- read the dentist", "…  - call", gives: nil),
        Example(
            "the same middle of a sentence", "Ann is waiting for tea", "Bob is waiting for bread",
            "Ann is waiting for tea, she said", gives: nil),
        Example("only the same ending", "- send the bill by post", "- order the book by post", "…  - a", gives: nil),
        Example("only the same month", "- dentist 12 Oct 2026", "- flight 10 Oct 2026", "…  id:: 1", gives: nil),
        Example("only a verb and an article", "- check the report", "- check the car", "…  - page 2", gives: nil),
        Example(
            "the same words at both ends", "- email mom again", "- email the bank again", "…  - a",
            gives: "- email the bank again⏎  - a"),
        Example(
            "two lines go on from one", "- send it", "- send it now⏎- send it if dry", "…  - x", gives: nil),
        Example(
            "two words in another list", "- [x] fix rent⏎  late⏎# W", "# W⏎- [ ] fix rent for Ann",
            "- [x] fix rent⏎  id:: 1⏎  late⏎# W", gives: nil),
        Example(
            "two subjects that start alike", "Nobody will look at it", "The client will look at it",
            "The team will look at it if dry", gives: nil),
        Example(
            "a line goes on, beside one like it", "- clean the bike today",
            "- clean the bike today please⏎- clean the car today", "…  - oil", gives: nil),
        Example("a new title below new text", "# A⏎## B", "# A⏎x", "# A⏎y⏎## C", gives: nil),
        Example("text below a new property", "- a⏎  b c", "- a", "- a⏎  id:: 1⏎  d e", gives: nil),
    ])
    func editDoesNotGoToALookalike(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "a tick makes two tasks equal", "- [ ] ask⏎- [x] ask", "- [x] ask⏎- [x] ask⏎  id:: 1", "- [ ] ask",
            gives: nil),
        Example("a heading gets a namesake", "# A⏎# B", "# A⏎x⏎# B⏎# A", "# A⏎y⏎# B", gives: nil),
        Example("a heading's old title is used again", "# A b⏎x", "# A b c⏎x⏎# A b", "# A b⏎x⏎⏎- y", gives: nil),
        Example("one of two headings is changed", "# A⏎# A", "# A b⏎# C⏎# A", "# A⏎x⏎# A", gives: nil),
        Example("a line of code is doubled", "```⏎end⏎f()⏎```", "```⏎end⏎end⏎```", "```⏎end⏎g()⏎f()⏎```", gives: nil),
        Example(
            "a row becomes like the next", "|a|b|⏎|-|-|⏎|tea|2|⏎|tea|3|", "|a|b|⏎|-|-|⏎|tea|3|⏎|tea|3|",
            "|a|b|c|⏎|-|-|-|⏎|tea|2|x|⏎|tea|3|y|", gives: nil),
    ])
    func equalLinesAreNotMistakenForEachOther(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "the old words in other columns", "|a|b|c|⏎|-|-|-|⏎|x|y|z|", "|a|b|c|⏎|-|-|-|⏎|y|z|x|",
            "|a|b|c|d|⏎|-|-|-|-|⏎|x|y|z|1|", gives: nil),
        Example(
            "a new row has the deleted column's value", "|a|b|c|⏎|-|-|-|⏎|k|l|m|⏎|x|y|z|",
            "|a|b|c|⏎|-|-|-|⏎|k|l|m|⏎|p|y|q|",
            "|a|c|⏎|-|-|⏎|k|m|⏎|x|z|", gives: nil),
        Example(
            "a new column shares one cell", "|k|a|b|⏎|-|-|-|⏎|p|1|x|⏎|q||y|", "|k|b|c|⏎|-|-|-|⏎|p|x|1|⏎|q|y|2|",
            "|k|a|b|⏎|-|-|-|⏎|p|1|x|⏎|q|3|y|", gives: nil),
        Example(
            "a block that is moved and thinned out on both sides", "|a|⏎|-|⏎⏎```⏎p⏎p⏎n⏎p⏎c⏎```",
            "```⏎p⏎p⏎p⏎c⏎```⏎⏎|a|⏎|-|", "```⏎p⏎p⏎n⏎c⏎```⏎⏎|a|⏎|-|", gives: nil),
        Example("a block of blank lines", "t⏎```⏎⏎⏎```", "t", "t⏎```⏎⏎f()⏎```", gives: nil),
    ])
    func replacedPartIsNotTheOldOne(example: Example) { example.check() }

    @Test(arguments: [
        Example("one of two swapped items is deleted", "- a⏎- b⏎- c", "- b⏎- a⏎- c", "- a⏎- c", gives: "- a⏎- c"),
        Example("or goes elsewhere", "- a⏎- b⏎# H", "- b⏎- a⏎# H", "- b⏎# H⏎- a", gives: "- b⏎# H⏎- a"),
        Example(
            "a swapped row is deleted", "|k|⏎|-|⏎|a|⏎|b|", "|k|⏎|-|⏎|b|⏎|a|", "|k|⏎|-|⏎|b|", gives: "|k|⏎|-|⏎|b|"),
        Example(
            "to either side of one addition", "# H⏎- a⏎- b⏎- c", "- a⏎- n⏎# H⏎- b⏎- c", "- n⏎- a⏎# H⏎- b⏎- c",
            gives: nil),
        Example("a swapped item is replaced", "- a⏎⏎```⏎x⏎```", "```⏎x⏎```⏎⏎- a", "- [ ] b⏎⏎```⏎x⏎```", gives: nil),
        Example("an item changes groups", "- a⏎⏎- b⏎- c", "- a⏎- b⏎⏎- c", "- a", gives: nil),
        Example("a deleted list is replaced by tasks", "t⏎⏎- a b", "t", "t⏎⏎- [ ] c d", gives: "t⏎⏎- [ ] c d"),
        Example(
            "a numbered item is indented as the list is counted anew", "1. a⏎2. b⏎3. c", "1. b⏎2. c",
            "1. a⏎2. b⏎   - c", gives: "1. b⏎   - c"),
        Example(
            "a child leaves as its item gets text", "- a⏎  - b", "- a⏎- b", "- a⏎  more⏎  - b", gives: "- a⏎  more⏎- b"),
        Example(
            "a paragraph beside a list is moved", "# A⏎one two⏎⏎- x⏎# B", "# A⏎- x⏎# B⏎one two",
            "# A⏎one two⏎three⏎⏎- x⏎# B", gives: "# A⏎- x⏎# B⏎one two⏎three"),
        Example(
            "a moved paragraph has a line rewritten", "# A⏎a b⏎c d⏎# B⏎# C⏎# D", "# A⏎# B⏎# C⏎# D⏎a b⏎c d",
            "# A⏎a b⏎e f⏎# B⏎# C⏎# D", gives: "# A⏎# B⏎# C⏎# D⏎a b⏎e f"),
        Example(
            "a heading is moved under one that is raised", "* a⏎** b⏎* c⏎* d", "* a⏎** b⏎*** d⏎* c", "* a⏎* b⏎* c⏎* d",
            gives: "* a⏎* b⏎** d⏎* c", name: "a.org"),
        Example(
            "a heading leaves one that is lowered", "* a⏎* b⏎** c⏎* d", "* a⏎** b⏎*** c⏎* d", "* a⏎* b⏎* d⏎** c",
            gives: "* a⏎** b⏎* d⏎** c", name: "a.org"),
    ])
    func moveMeetsAnotherEdit(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "tasks after a loose list", "- a⏎⏎- b", "…⏎- [ ] x", "…⏎- c", gives: "…⏎- c⏎⏎- [ ] x"),
        Example("a moved item", "- a⏎⏎- b⏎⏎- c", "…⏎- x", "- b⏎⏎- c⏎⏎- a", gives: "- b⏎⏎- c⏎⏎- a⏎⏎- x"),
        Example(
            "an item of a loose list is indented", "- a⏎⏎- b", "- a⏎  id:: 1⏎⏎- b", "- a⏎  - b",
            gives: "- a⏎  id:: 1⏎  - b"),
        Example("and goes below new text", "- a⏎⏎- b", "- a⏎  more⏎⏎- b", "- a⏎  - b", gives: "- a⏎  more⏎  - b"),
        Example("a new parent", "- a", "…⏎- x⏎- y", "- p⏎  - a", gives: "- p⏎  - a⏎⏎- x⏎- y"),
        Example("text above the first heading", "# N", "a⏎# N", "b⏎# N", gives: "a⏎⏎b⏎# N"),
        Example(
            "an item's text on both sides of the old", "- a⏎  b", "- a⏎  c⏎  b⏎  d⏎  - x", "…  - y",
            gives: "- a⏎  c⏎  b⏎  d⏎  - x⏎  - y"),
    ])
    func newBlockStaysApart(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "a line is added to a lookalike in another paragraph", "first line⏎old red door",
            "first line⏎⏎new text⏎paint one red garden door", "…more", gives: nil),
        Example(
            "two old words in a long new item", "- ask Ann red door⏎- b⏎- c", "- b⏎- c⏎- ask Ann red door",
            "- door paint red shop list six seven⏎- b⏎- c", gives: nil),
        Example(
            "a loose likeness among new items", "- check the report [[Project X]]",
            "- a⏎- book the slides [[Project X]]", "- check the report [[Project X]] soon", gives: nil),
        Example(
            "two new lines are as like the old one", "Ann forgot about our big invoice today",
            "Ann finished our big invoice today⏎Bob forgot about our big dentist today",
            "first⏎Ann forgot about our big invoice today", gives: nil),
        Example(
            "one word is moved and goes on", "# A⏎x⏎# B⏎done⏎# C⏎done it", "# A⏎x⏎# B⏎# C⏎done it",
            "# A⏎done (maybe)⏎x⏎# B⏎# C⏎done it", gives: nil),
        Example(
            "text goes to an equal heading", "# S⏎⏎# S⏎⏎some old text", "# S⏎⏎some old text⏎⏎# S",
            "# S⏎⏎some old text⏎x⏎y⏎⏎# S", gives: nil),
        Example(
            "or to one of another level", "## T⏎### L⏎some old text⏎### N⏎## L", "some old text⏎## T⏎### L⏎### N⏎## L",
            "## T⏎### L⏎### N⏎## L⏎some old text", gives: nil),
        Example("one of two equal lines goes", "a b⏎a b⏎c", "a b⏎c", "a b⏎x⏎a b⏎c", gives: nil),
        Example(
            "one of two equal headings is renamed", "# Q⏎⏎some old text⏎⏎# Q", "# Q now⏎⏎# Q⏎⏎some old text",
            "# Q⏎⏎some old text⏎⏎## Sub⏎⏎# Q", gives: nil),
        Example(
            "a line of code is repeated nearby", "```⏎a⏎f(x)⏎```", "```⏎a⏎f(x)⏎b⏎f(x)⏎```", "```⏎a⏎f(x) # c⏎```",
            gives: nil),
        Example(
            "rows are equal without a column", "|k|v|⏎|-|-|⏎|a|3|⏎|b|x|⏎|c|2|⏎|d|x|", "|v|⏎|-|⏎|x|⏎|2|⏎|x|⏎|3|",
            "|k|v|⏎|-|-|⏎|a|3|⏎|b|x|⏎|c|2|", gives: nil),
    ])
    func lookalikeIsNotTakenForTheOldLine(example: Example) { example.check() }

    @Test(arguments: [
        Example("the last item goes into a new list", "- a⏎- b", "- a⏎⏎- x⏎- b", "…- c", gives: nil),
        Example(
            "the list below gets another first item", "- a⏎⏎- b⏎- c", "- a⏎⏎- c⏎- b", "- a⏎- x⏎⏎- b⏎- c",
            gives: "- a⏎- x⏎⏎- c⏎- b"),
        Example("an item is kept of a deleted list", "- a⏎⏎- b⏎- c", "- a", "- a⏎- b", gives: nil),
        Example(
            "an item goes to the next list, and under another", "- a⏎- b⏎⏎- c", "- a⏎⏎- b⏎- c", "- a⏎⏎- c⏎  - b",
            gives: nil),
        Example("an item is added to an old list and a new one", "- a", "…- b", "…⏎- x⏎- b⏎- y", gives: nil),
        Example("or is moved to them", "- a⏎  - b", "- a⏎- b", "- a⏎⏎- x⏎- b", gives: nil),
        Example(
            "two new lists share a short item", "# N", "…⏎- a⏎- done⏎- b⏎- c", "…⏎- x⏎- y⏎- done⏎- z", gives: nil),
    ])
    func itemStaysInItsList(example: Example) { example.check() }

    @Test func nothingComesBetweenAMovedItemAndAReplacedOne() {
        let base = "- a\n  - b\n- c d\n"
        let sides = ["- a\n- b\n- e f\n", "- a\n  - b\n- n\n- c d\n"]
        #expect(merge(base, sides[0], sides[1]).text == nil)
        #expect(merge(base, sides[1], sides[0]).text == "- a\n- n\n- b\n- e f\n")
    }
}
