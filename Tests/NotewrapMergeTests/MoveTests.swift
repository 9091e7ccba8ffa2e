import Testing

@Suite struct MoveTests {
    @Test(arguments: [
        Example(
            "a sentence is added", "# A⏎It is one.⏎# B", "# A⏎# B⏎It is one.", "# A⏎It is one.⏎Two.⏎# B",
            gives: "# A⏎# B⏎It is one.⏎Two."),
        Example(
            "a line is deleted", "# A⏎a⏎b⏎# B⏎# C⏎# D", "# A⏎# B⏎# C⏎# D⏎a⏎b", "# A⏎a⏎# B⏎# C⏎# D",
            gives: "# A⏎# B⏎# C⏎# D⏎a"),
        Example(
            "a new task does not follow one that is done", "# To do⏎Pay the tax.⏎# Done", "# To do⏎# Done⏎Pay the tax.",
            "# To do⏎Pay the tax.⏎Buy eggs.⏎# Done", gives: nil),
        Example("moved to two places", "a⏎⏎- x⏎- y⏎# H", "- x⏎- y⏎⏎a⏎# H", "- x⏎- y⏎# H⏎a⏎b⏎c⏎d", gives: nil),
        Example("both move it, and one reorders it", "# A⏎a⏎b", "a⏎b⏎c⏎# A", "b⏎a⏎# A", gives: "b⏎a⏎c⏎# A"),
        Example(
            "a task without a bullet is not filed", "# Todo⏎tax⏎# Done", "# Todo⏎# Done⏎tax", "# Todo⏎tax⏎eggs⏎# Done",
            gives: nil),
        Example("a line is rewritten, and deleted", "# A⏎a⏎b x⏎c⏎# B", "# A⏎# B⏎a⏎y z⏎c", "# A⏎a⏎c⏎# B", gives: nil),
    ])
    func paragraphIsMovedWithItsChanges(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "a tick for another month", "- [ ] pay rent for January", "- [ ] pay rent for February",
            "- [x] pay rent for January", gives: nil),
        Example(
            "a tick for another person", "* TODO call Ann about it", "* TODO call Bob about it",
            "* DONE call Ann about it", gives: nil, name: "a.org"),
        Example(
            "a tick and a corrected word", "- [ ] send the reprot now", "- [ ] send the report now",
            "- [x] send the reprot now", gives: "- [x] send the report now"),
        Example(
            "a tick and more words", "- [ ] pay rent", "- [ ] pay rent today", "- [x] pay rent",
            gives: "- [x] pay rent today"),
        Example(
            "a child for a lookalike elsewhere", "- review tickets for Ann⏎  - a⏎- b", "- b⏎  - review eggs for Ann",
            "- review tickets for Ann⏎  - a⏎  - c⏎- b", gives: nil),
        Example(
            "moved and reworded in common words, and deleted", "- book it⏎  - book the car⏎- the car",
            "- book it⏎- the car",
            "- book it⏎- book the car asap⏎- the car", gives: nil),
        Example("a property for another task", "- buy the milk", "- buy the tickets for Ann", "…  id:: 1", gives: nil),
        Example(
            "two endings after a day", "we meet on Friday", "we meet on Friday at 10:30", "we meet on Friday if dry",
            gives: nil),
        Example(
            "two endings, one in the last word's place", "Bob booked the hotel today",
            "Bob booked the hotel today (maybe)",
            "Bob booked the hotel online if possible", gives: nil),
        Example("more words for an old title", "# Next week⏎a", "# Our agenda⏎a", "# Next week if dry⏎a", gives: nil),
        Example(
            "one of two equal lines of code", "```⏎f()⏎f()⏎g()⏎h()⏎```", "```⏎f()⏎g()⏎h()⏎```",
            "```⏎f() # one⏎f()⏎h()⏎```", gives: nil),
        Example(
            "a line that is moved beside its twin", "- a⏎  - x⏎- b⏎- x", "- a⏎- b⏎- x⏎- x", "…  - y", gives: nil),
        Example("two texts that overlap", "a", "…b⏎c", "…c⏎d", gives: nil),
        Example("deleted, and kept from a section", "# A⏎# B⏎x⏎⏎y", "# A⏎y", "# A⏎# B⏎x", gives: nil),
        Example(
            "deleted, and kept from a subsection", "# A⏎## B⏎x⏎### C⏎y⏎## D", "# A⏎y⏎## D", "# A⏎## D", gives: nil),
        Example(
            "one addition that looks like a move", "- call back", "- call back soon⏎# H⏎- call back",
            "…# H⏎- call back", gives: nil),
        Example("one of two equal lines", "- a⏎  - x⏎  - x", "- a⏎  - x⏎- b", "…    - y", gives: nil),
        Example(
            "words of an Indian script", "- कमल नगर", "- कमल नगर⏎- कलम गरम", "- कमल नगर नमक",
            gives: "- कमल नगर नमक⏎- कलम गरम"),
        Example(
            "a deleted line of code", "```⏎a = f(x)⏎b = g(y)⏎```", "```⏎a = f(x) # one⏎```",
            "```⏎a = f(x)⏎b = g(y) # two⏎```", gives: nil),
    ])
    func editGoesToNoOtherLine(example: Example) { example.check() }

    @Test(arguments: [
        Example("code", "t⏎```⏎a⏎b⏎```", "t", "t⏎```⏎a⏎```", gives: "t"),
        Example("a table", "t⏎⏎|a|⏎|-|⏎|1|⏎|2|", "t", "t⏎⏎|a|⏎|-|⏎|1|", gives: "t"),
        Example(
            "a list of tags", "---⏎a: 1⏎tags: [x, y]⏎---", "---⏎a: 1⏎---", "---⏎a: 1⏎tags: [x]⏎---",
            gives: "---⏎a: 1⏎---"),
        Example("an item's text, as it gets a child", "- a⏎  old", "- a", "…  - b", gives: "- a⏎  - b"),
    ])
    func deletionsAddUp(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "an item that left shows which one moved", "- a⏎- b⏎- c⏎# H", "- b⏎- c⏎- a⏎# H", "- a⏎- n⏎- b⏎# H⏎- c",
            gives: "- n⏎- b⏎- a⏎# H⏎- c"),
        Example(
            "one paragraph moved, or two with as many lines", "a⏎b⏎⏎c⏎⏎d", "c⏎⏎d⏎⏎a⏎b", "a⏎b⏎⏎n⏎⏎c⏎⏎d", gives: nil),
        Example(
            "both move a paragraph, and one reorders what it passed", "a⏎b⏎⏎- x⏎- y⏎⏎c", "- y⏎- x⏎⏎c⏎⏎a⏎b⏎⏎n",
            "- x⏎- y⏎⏎c⏎⏎a⏎b", gives: nil),
        Example(
            "an item is moved below one that both added", "# H⏎- a⏎- b", "- n⏎⏎```⏎x⏎```⏎# H⏎- a⏎- b",
            "- n⏎- a⏎# H⏎- b", gives: "- n⏎- a⏎⏎```⏎x⏎```⏎# H⏎- b"),
        Example(
            "new text is not joined to moved text", "# A⏎# B⏎x⏎# C⏎a⏎b", "# A⏎a⏎b⏎# B⏎x⏎# C", "# A⏎n⏎# B⏎x⏎# C⏎a⏎b",
            gives: nil),
    ])
    func additionKeepsItsPlaceAmongMoves(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "an item", "- a⏎  - read mail at work⏎- b⏎- read at home", "- a⏎- b⏎- read at home",
            "- a⏎- b⏎- read at home⏎- read the new budget at noon", gives: nil),
        Example(
            "a row", "|a|b|c|⏎|-|-|-|⏎|car|x|y|⏎|1|2|3|⏎|4|5|6|", "|a|b|c|⏎|-|-|-|⏎|1|2|3|⏎|4|5|6|",
            "|a|b|c|⏎|-|-|-|⏎|1|2|3|⏎|4|5|6|⏎|car|no|go|", gives: nil),
        Example("a sentence", "Ann is here now.⏎⏎b⏎⏎c", "b⏎⏎c", "b⏎⏎c⏎⏎Ann went home.", gives: nil),
        Example("code", "```⏎f()⏎g()⏎h()⏎```⏎⏎b⏎⏎c", "b⏎⏎c", "b⏎⏎c⏎⏎```⏎h()⏎```", gives: nil),
        Example(
            "a paragraph with none of its words is new", "Ann is here.⏎⏎b⏎⏎c", "b⏎⏎c", "b⏎⏎c⏎⏎Bob went home.",
            gives: "b⏎⏎c⏎⏎Bob went home."),
    ])
    func deletedLineDoesNotSurviveMovedAndRewritten(example: Example) { example.check() }

    @Test func textDoesNotSplitAListThatGoesOnFromAMovedItem() {
        let sides = ["- b\n\nu\n\nt\n# H\n- a\n", "- b\n- c\n\nt\n# H\n- a\n"]
        let base = "t\n# H\n- a\n- b\n"
        #expect(merge(base, sides[0], sides[1]).text == nil)
        #expect(merge(base, sides[1], sides[0]).text == "- b\n- c\n\nu\n\nt\n# H\n- a\n")
    }

    @Test func itemsThatBothSidesOutdentInDifferentOrdersConflict() {
        Example("", "- a⏎  - b⏎  - c", "- a⏎- c⏎- b", "- a⏎- b⏎- c", gives: nil).check()
    }

    @Test func nothingComesBetweenAMovedItemAndThoseWrittenAfterIt() {
        let base = note(["- one", "- two", "- three", "  owner:: Ann"])
        let indented = note(["- one", "  - two", "- [ ] other"])
        let moved = note(["- two", "- three", "  owner:: Ann", "- one", "- milk", "- eggs"])
        #expect(merge(base, indented, moved).text == nil)
        #expect(merge(base, moved, indented).text == note(["- one", "  - two", "- milk", "- eggs", "- [ ] other"]))
    }
}
