import Testing

@Suite struct ShapeTests {
    @Test(arguments: [
        Example("two sentences under a heading", "# N", "…Ann called.", "…It rains.", gives: "…Ann called.⏎⏎It rains."),
        Example("a quotation and text", "# N", "…> quote", "…rain", gives: "…> quote⏎⏎rain"),
        Example("two callouts", "x", "…⏎> [!note]⏎> a", "…⏎> [!note]⏎> b", gives: "…⏎> [!note]⏎> a⏎⏎> [!note]⏎> b"),
        Example("two paragraphs above the first heading", "# N", "a⏎⏎# N", "b⏎⏎# N", gives: "a⏎⏎b⏎⏎# N"),
        Example("an item and a second list", "- a", "…⏎- x⏎- y", "…- b", gives: "…- b⏎⏎- x⏎- y"),
        Example("the same, above", "- a", "- b⏎- a", "- x⏎⏎- a", gives: "- x⏎⏎- b⏎- a"),
    ])
    func blocksStayApart(example: Example) { example.check() }

    @Test(arguments: [
        Example("another bullet", "- a⏎- b", "* a⏎* b", "…- c", gives: "* a⏎* b⏎* c"),
        Example("numbers", "- a⏎- b", "1. a⏎2. b", "…- c", gives: "1. a⏎2. b⏎3. c"),
        Example("a child of a wider bullet", "- a", "1. a", "…  - b", gives: "1. a⏎   - b"),
        Example("a child of a wider number", "9. a", "9. z⏎10. a", "…   - b", gives: "9. z⏎10. a⏎    - b"),
        Example("a deeper heading", "* a⏎* b", "* a⏎** b", "…** c", gives: "* a⏎** b⏎*** c", name: "a.org"),
        Example("a title alone is raised", "## a⏎### b", "# a⏎### b", "…### c", gives: "# a⏎### b⏎### c"),
        Example(
            "an Org rule", "|a|b|⏎|-+-|⏎|1|2|", "|b|⏎|-|⏎|2|", "|a|b|c|⏎|-+-+-|⏎|1|2|3|", gives: "|b|c|⏎|-+-|⏎|2|3|",
            name: "a.org"),
        Example(
            "JSON that is formatted anew", #"{"a":1,"b":2}"#, #"{⏎ "a": 1,⏎ "b": 2⏎}"#, #"{"a":1,"b":2,"c":3}"#,
            gives: #"{⏎ "a": 1,⏎ "b": 2,⏎ "c": 3⏎}"#, name: "a.json"),
    ])
    func additionTakesTheNewStyle(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "one replaces another", "|k|a|⏎|-|-|⏎|p|1|", "|k|b|⏎|-|-|⏎|p|2|", "|k|a|c|⏎|-|-|-|⏎|p|1|3|",
            gives: "|k|b|c|⏎|-|-|-|⏎|p|2|3|"),
        Example("both replace it", "|k|a|⏎|-|-|⏎|p|1|", "|k|b|⏎|-|-|⏎|p|2|", "|k|c|⏎|-|-|⏎|p|3|", gives: nil),
        Example(
            "the same values in other rows", "|k|a|⏎|-|-|⏎|p|yes|⏎|q|no|", "|k|b|⏎|-|-|⏎|p|no|⏎|q|yes|", "…|r|no|",
            gives: nil),
        Example(
            "an empty one is renamed", "|k|a|⏎|-|-|⏎|p||", "|k|b|⏎|-|-|⏎|p||", "…|q|1|", gives: "|k|b|⏎|-|-|⏎|p||⏎|q|1|"
        ),
    ])
    func columnIsKnownByItsCells(example: Example) { example.check() }

    @Test(arguments: [
        ["meet Ann next Monday", "meet Ann this Monday", "meet Ann next Friday"],
        ["meet at 10 in the morning", "meet at 8 in the morning", "meet at 10 in the evening"],
        ["due the first of March", "due the thirtieth of March", "due the first of February"],
        ["会议在一月十日举行", "会议在一月三十一日举行", "会议在二月十日举行"],
        ["see https://a.com/x/y now", "see https://b.org/x/y now", "see https://a.com/x/z now"],
        ["see [[New Boat Plan]] now", "see [[Old Boat Plan]] now", "see [[New Boat Notes]] now"],
        ["mail ann@a.com now", "mail bob@a.com now", "mail ann@b.org now"],
        ["it is #work/alpha now", "it is #home/alpha now", "it is #work/beta now"],
        ["one two three four", "**one two three** four", "one *two three four*"],
        ["one two three four", "[one two three](x) four", "one [two three four](y)"],
    ])
    func valueIsNeverSpliced(texts: [String]) { Example("", texts[0], texts[1], texts[2], gives: nil).check() }

    @Test(arguments: [#"{"a":1,"\u00e9":3}"#, #"{"a":01}"#, #"{"a":1.e3}"#, #"{"a":"\x"}"#, #"{"a":"\u12"}"#])
    func jsonIsReadStrictly(later: String) {
        Example("", #"{"a":1}"#, #"{"a":1,"é":2}"#, later, gives: nil, name: "a.json").check()
    }

    @Test(arguments: [
        Example(
            "a slide is added", "one⏎⏎---⏎⏎two", "…⏎---⏎⏎three", "…⏎more on two",
            gives: "one⏎⏎---⏎⏎two⏎⏎more on two⏎⏎---⏎⏎three"),
        Example(
            "a bold title is added", "Plans.", "…⏎**Done**⏎⏎Taxes.", "…⏎Paint the door.",
            gives: "Plans.⏎⏎Paint the door.⏎⏎**Done**⏎⏎Taxes."),
        Example(
            "both add a slide", "one", "…⏎---⏎⏎two", "…⏎---⏎⏎three", gives: "one⏎⏎---⏎⏎two⏎⏎---⏎⏎three"),
        Example(
            "both put an entry on top", "# Log⏎⏎old", "# Log⏎⏎ran⏎⏎---⏎⏎old", "# Log⏎⏎swam⏎⏎---⏎⏎old",
            gives: "# Log⏎⏎ran⏎⏎---⏎⏎swam⏎⏎---⏎⏎old"),
    ])
    func textStaysOnItsSideOfANewRuleOrTitle(example: Example) { example.check() }

    @Test(arguments: [
        Example("lines get bullets", "milk⏎eggs", "- milk⏎- eggs", "milk⏎jam⏎eggs", gives: nil),
        Example("items lose theirs", "- milk⏎- eggs", "milk⏎eggs", "- milk⏎- jam⏎- eggs", gives: nil),
    ])
    func additionAmongLinesThatBecomeSomethingElseConflicts(example: Example) { example.check() }

    @Test func newTextIsNotHiddenByACommentAroundItsNeighbours() {
        let hidden = "Keep.⏎⏎%%⏎One.⏎⏎Two.⏎%%"
        Example("", "Keep.⏎⏎One.⏎⏎Two.", hidden, "Keep.⏎⏎One.⏎⏎New.⏎⏎Two.", gives: hidden + "⏎⏎New.").check()
    }
}
