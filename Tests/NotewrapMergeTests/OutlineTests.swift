import Testing

@Suite struct OutlineTests {
    @Test(arguments: [
        Example(
            "a task stays under its heading", "## Todo⏎- [ ] milk", "…## Done⏎- [x] taxes", "…- [ ] eggs",
            gives: "…- [ ] eggs⏎## Done⏎- [x] taxes"),
        Example(
            "a child stays under its item", "- Trip⏎  - flights", "…- House", "…  - hotel", gives: "…  - hotel⏎- House"),
        Example(
            "a child moves with its item", "- Trip⏎- House⏎- Car", "- House⏎- Car⏎- Trip",
            "- Trip⏎  - hotel⏎- House⏎- Car",
            gives: "- House⏎- Car⏎- Trip⏎  - hotel"),
        Example("an ID stays with its block", "- one", "…- new", "…  id:: aaa", gives: "…  id:: aaa⏎- new"),
        Example("a block has one ID", "- one", "…  id:: bbb", "…  id:: aaa", gives: nil),
        Example(
            "a task is moved and ticked", "## Todo⏎- [ ] tax⏎- [ ] car⏎## Later",
            "## Todo⏎- [ ] car⏎## Later⏎- [ ] tax",
            "## Todo⏎- [x] tax⏎- [ ] car⏎## Later", gives: "## Todo⏎- [ ] car⏎## Later⏎- [x] tax"),
        Example(
            "an item's text comes before its children", "- a", "…  one⏎  - b", "…  two", gives: "…  one⏎  two⏎  - b"),
        Example("text and a child under tabs", "- a⏎\t- b", "…\t\t- c", "…\t  more", gives: "…\t  more⏎\t\t- c"),
        Example("a list is numbered anew", "1. a", "…2. b", "…2. c", gives: "…2. b⏎3. c"),
        Example("a quotation stays whole", "> one", "…⏎text", "…> two", gives: "…> two⏎⏎text"),
        Example("an underlined heading", "top", "…⏎Two⏎---⏎more", "…⏎extra", gives: "…⏎extra⏎⏎Two⏎---⏎more"),
        Example(
            "moved in its list, and to another", "- a⏎- b⏎- c⏎# H", "- b⏎- c⏎- a⏎# H", "- b⏎- c⏎# H⏎- a", gives: nil),
        Example("a child of a deleted item", "- a⏎- b", "- b", "- a⏎  - c⏎- b", gives: nil),
        Example("two new parents", "- a⏎  - b⏎  - c⏎# H", "- a⏎# H⏎- c", "- a⏎  - b⏎    - c⏎# H", gives: nil),
        Example("a tick on what may be another task", "- [ ] buy milk", "- [ ] buy eggs", "- [x] buy milk", gives: nil),
        Example("Todo is not renamed to Done", "## Todo⏎- [ ] tax", "## Done⏎- [x] tax", "…- [ ] eggs", gives: nil),
        Example(
            "a heading is renamed", "## Todo⏎- [ ] tax", "## Next⏎- [ ] tax", "…- [ ] eggs",
            gives: "## Next⏎- [ ] tax⏎- [ ] eggs"),
    ])
    func lineStaysWithItsParent(example: Example) { example.check() }

    @Test(arguments: [
        Example(
            "planning lines", "* old", "…* TODO a⏎SCHEDULED: <2026-01-10>", "…* TODO b⏎SCHEDULED: <2026-01-10>",
            gives: "…* TODO a⏎SCHEDULED: <2026-01-10>⏎* TODO b⏎SCHEDULED: <2026-01-10>", name: "a.org"),
        Example(
            "drawers", "* old", "…* a⏎:PROPERTIES:⏎:ID: 1⏎:END:", "…* b⏎:PROPERTIES:⏎:ID: 2⏎:END:",
            gives: "…* a⏎:PROPERTIES:⏎:ID: 1⏎:END:⏎* b⏎:PROPERTIES:⏎:ID: 2⏎:END:", name: "a.org"),
        Example(
            "two schedules", "* a", "…SCHEDULED: <2026-01-10>", "…SCHEDULED: <2026-01-11>", gives: nil, name: "a.org"),
        Example("contacts", "# N", "…Ann⏎phone:⏎111", "…Bob⏎phone:⏎222", gives: "…Ann⏎phone:⏎111⏎Bob⏎phone:⏎222"),
        Example(
            "plain text", "N", "…Ann⏎phone:⏎111", "…Bob⏎phone:⏎222", gives: "…Ann⏎phone:⏎111⏎Bob⏎phone:⏎222",
            name: "a.txt"),
        Example("a word of the other's entry", "# N", "…Ann⏎done", "…done", gives: nil),
        Example("a paragraph's first lines are deleted", "a⏎⏎b⏎c⏎d", "a⏎⏎b⏎d", "a⏎⏎c⏎d", gives: "a⏎⏎d"),
        Example("two opening paragraphs", "# N⏎- a", "# N⏎one⏎⏎- a", "# N⏎two⏎⏎- a", gives: "# N⏎one⏎⏎two⏎⏎- a"),
        Example("code", "```⏎a⏎```", "…text⏎```⏎b⏎```", "```⏎a⏎# c⏎```", gives: "```⏎a⏎# c⏎```⏎text⏎```⏎b⏎```"),
        Example("one footnote with two texts", "a⏎⏎b", "a[^1]⏎⏎b⏎⏎[^1]: x", "a⏎⏎b[^1]⏎⏎[^1]: y", gives: nil),
    ])
    func entryStaysWhole(example: Example) { example.check() }

    private static let table: String = "| a | b |⏎|---|---|⏎| tea | 2 |"
    private static let wider: String = "| a | c | b |⏎|---|---|---|⏎| tea | x | 2 |"

    @Test(arguments: [
        Example("a new column and a new row", table, wider, "…| jam | 4 |", gives: wider + "⏎| jam |  | 4 |"),
        Example(
            "a new column and a changed cell", table, wider, "| a | b |⏎|---|---|⏎| tea | 3 |",
            gives: "| a | c | b |⏎|---|---|---|⏎| tea | x | 3 |"),
        Example(
            "exchanged columns", table, "| b | a |⏎|---|---|⏎| 2 | tea |", "…| jam | 4 |",
            gives: "| b | a |⏎|---|---|⏎| 2 | tea |⏎| 4 | jam |"),
        Example("a row for a deleted column", table, "| a |⏎|---|⏎| tea |", "…| jam | 4 |", gives: nil),
        Example("a row with a cell too many", table, wider, "…| jam | 4 | 5 |", gives: nil),
        Example("ragged rows", table, "…| jam |", "…| oil | 4 | 5 |", gives: "…| jam |⏎| oil | 4 | 5 |"),
    ])
    func cellStaysInItsColumn(example: Example) { example.check() }

    @Test(arguments: [
        ["due: 10 Jan 2026", "due: 31 Jan 2026", "due: 10 Feb 2026"],
        ["meet on 2026-01-10 at 10:00", "meet on 2026-01-11 at 10:00", "meet on 2026-01-10 at 11:00"],
        ["we meet on Jan 10th, 2026", "we meet on Jan 31st, 2026", "we meet on Feb 10th, 2026"],
        ["termin to 10 stycznia 2026", "termin to 29 stycznia 2026", "termin to 10 stycznia 2027"],
        ["会议在2026年1月10日", "会议在2026年1月31日", "会议在2026年2月10日"],
        ["موعد ١٠-٠١-٢٠٢٦ هنا", "موعد ٣١-٠١-٢٠٢٦ هنا", "موعد ١٠-٠٢-٢٠٢٦ هنا"],
    ])
    func dateIsNeverSpliced(texts: [String]) { Example("", texts[0], texts[1], texts[2], gives: nil).check() }

    @Test func wordIsNotWrittenTwiceBetweenTwoSpaces() {
        Example("", "Buy  today", "Buy milk today", "Buy milk and eggs  today", gives: nil).check()
    }
}
