import Testing

@Suite struct FrontMatterTests {
    /// An example of front matter alone.
    private static func keys(_ title: String, _ base: String, _ earlier: String, _ later: String, gives result: String?)
        -> Example
    {
        func page(_ keys: String) -> String { "---⏎\(keys.replacing("…", with: base + "⏎"))⏎---⏎text" }
        return Example(title, page(base), page(earlier), page(later), gives: result.map(page))
    }

    @Test(arguments: [
        keys("an item stays under its key", "tags:⏎  - a", "…done: yes", "…  - b", gives: "…  - b⏎done: yes"),
        keys("an emptied list", "aliases:⏎  - x", "aliases: []", "…  - y", gives: "aliases:⏎  - y"),
        keys("a deleted list", "tags:⏎  - a⏎aliases:⏎  - x", "tags:⏎  - a", "…  - y", gives: nil),
        keys("a list on one line", "tags: [a]", "tags: [a, b]", "tags: [a, c]", gives: "tags: [a, b, c]"),
        keys("an item that both removed", "tags: [a, b]", "tags: [c, b]", "tags: [b]", gives: "tags: [c, b]"),
        keys("an item that both replaced", "tags: [draft]", "tags: [done]", "tags: [review]", gives: nil),
        keys("keys of a map", "a:⏎  x: 1⏎  y: 1", "a:⏎  x: 2⏎  y: 1", "a:⏎  x: 1⏎  y: 2", gives: "a:⏎  x: 2⏎  y: 2"),
        keys("a scalar", "title: a b c", "title: x b c", "title: a b y", gives: nil),
        keys("a block scalar", "a: |⏎  x⏎  y", "a: |⏎  X⏎  y", "a: |⏎  x⏎  Y", gives: nil),
        keys("a due date", "due: 2026-01-10", "due: 2026-01-11", "due: 2026-01-12", gives: nil),
        keys("a reference", "a: &x 1⏎b: 2", "b: 2", "…c: *x", gives: nil),
        keys("an open quotation", "a: 1", "…b: \"x", "…c: 2", gives: nil),
        Example(
            "two new blocks", "text", "---⏎a: 1⏎---⏎text", "---⏎b: 2⏎---⏎text", gives: "---⏎a: 1⏎b: 2⏎---⏎text"),
        Example("no key left", "---⏎a: 1⏎b: 2⏎---⏎text", "---⏎a: 1⏎---⏎text", "---⏎b: 2⏎---⏎text", gives: "text"),
        Example(
            "TOML", "+++⏎t = [\"a\"]⏎+++", "+++⏎t = [\"a\", \"b\"]⏎+++", "+++⏎t = [\"a\"]⏎n = 1⏎+++",
            gives: "+++⏎t = [\"a\", \"b\"]⏎n = 1⏎+++"),
    ])
    func frontMatterMergesByKeyAndItem(example: Example) { example.check() }

    @Test(
        arguments: ["modified", "updated", "date modified"],
        [
            ["2026-01-09T23:00", "2026-01-10T08:00"], ["2026-01-10T10:00:00+02:00", "2026-01-10T09:00:00Z"],
            ["1767999999", "1768000000"], ["Friday, January 9th 2026, 11:00 am", "Friday, January 9th 2026, 1:00 pm"],
        ])
    func laterStampWins(key: String, stamps: [String]) {
        func page(_ stamp: String, _ text: String) -> String { "---⏎\(key): \(stamp)⏎---⏎\(text)" }
        Example(
            "", page("2026-01-01", "one⏎⏎two"), page(stamps[1], "one more⏎⏎two"), page(stamps[0], "one⏎⏎two more"),
            gives: page(stamps[1], "one more⏎⏎two more")
        ).check()
    }

    @Test func stampsThatCannotBeOrderedConflict() {
        Self.keys("", "updated: 01/01/2026", "updated: 01/02/2026", "updated: 02/01/2026", gives: nil).check()
    }
}
