import Testing

@Suite struct TemplateTests {
    private static func day(tasks: String = "", notes: String = "") -> String {
        "---⏎tags: [daily]⏎---⏎# 2026-01-10⏎## Tasks\(tasks)⏎## Notes\(notes)"
    }

    @Test(arguments: [
        Example("one is empty", "", "", "rain all day", gives: "rain all day"),
        Example("one is an empty bullet", "", "-", "- rain", gives: "- rain"),
        Example("one is an empty canvas", "", "{}", #"{"nodes":[]}"#, gives: #"{"nodes":[]}"#, name: "a.canvas"),
        Example("one is the bare template", "", day(), day(notes: "⏎rain"), gives: day(notes: "⏎rain")),
        Example(
            "one has the template's empty task", "", day(tasks: "⏎- [ ] "), day(tasks: "⏎- [ ] milk"),
            gives: day(tasks: "⏎- [ ] milk")),
        Example(
            "each writes under a heading", "", day(tasks: "⏎- milk"), day(notes: "⏎rain"),
            gives: day(tasks: "⏎- milk", notes: "⏎rain")),
        Example(
            "both write under one heading", "", day(tasks: "⏎- buy milk"), day(tasks: "⏎- buy eggs"),
            gives: day(tasks: "⏎- buy milk⏎- buy eggs")),
        Example(
            "two copies of a note, each with an edit to one sentence", "", day(notes: "⏎We met at the old mill."),
            day(notes: "⏎We met at the old mill. It rained."), gives: nil),
        Example(
            "two copies of a note, one with an edit to a short line", "",
            "## Plans soon⏎## Notes⏎It rained all day.⏎Sun.",
            "Our ## Plans soon⏎## Notes⏎It rained all day.", gives: nil),
        Example(
            "two copies of a note that share only a heading", "", "## Plans soon⏎## Notes today⏎It rained all day.",
            "Our ## Plans soon⏎## Notes today⏎Sun.", gives: nil),
        Example(
            "two copies of a note, one with a key renamed", "", "---⏎tags: #a⏎title: T⏎---⏎It rained all day.",
            "---⏎old tags: #a⏎title: T⏎---⏎It rained all day.", gives: nil),
        Example("one field with two values", "", day(notes: "⏎mood: good"), day(notes: "⏎mood: bad"), gives: nil),
        Example("unrelated texts", "", "a recipe for soup", "minutes of the meeting", gives: nil),
        Example("only the title is shared", "", "# Ideas⏎a boat", "# Ideas⏎learn Greek", gives: nil),
        Example("different headings", "", "# Soup⏎## Notes⏎## Salt⏎x", "# Trip⏎## Notes⏎## Maps⏎y", gives: nil),
        Example("code", "", "# a⏎## b⏎x = 1", "# a⏎## b⏎y = 2", gives: nil, name: "a.py"),
    ])
    func notesCreatedUnderOneNameMergeIfTheyShareATemplate(example: Example) { example.checkCreated() }
}
