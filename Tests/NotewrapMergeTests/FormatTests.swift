import NotewrapMerge
import Testing

@Suite struct FormatTests {
    @Test func lineEndingsAreKept() {
        #expect(merge("a b\r\nc\r\n", "A b\r\nc\r\n", "a B\r\nc\r\n") == .text("A B\r\nc\r\n", .words))
        #expect(merge("a\r\nb\nc\r\n", "A\r\nb\nc\r\n", "a\r\nb\nC\r\n") == .text("A\r\nb\nC\r\n", .lines))
    }

    @Test func convertingLineEndingsMergesWithAnEdit() {
        #expect(merge("a\nb\n", "a\r\nb\r\n", "a\nB\nc\n") == .text("a\r\nB\r\nc\r\n", .lines))
        #expect(merge("a\r\nb\r\n", "A\r\nb\r\n", "a\nb\n") == .text("A\nb\n", .lines))
        #expect(merge("a\r\nb\n", "a\nb\n", "A\r\nb\n") == .text("A\nb\n", .lines))
    }

    @Test func sameLineWithAnotherEndingCountsOnce() {
        #expect(merge("a\r\n", "a\r\nb\r\nc\r\n", "a\r\nb\n").text == "a\r\nb\r\nc\r\n")
    }

    @Test func byteOrderMarkStaysInFront() {
        #expect(merge("\u{FEFF}a\n", "\u{FEFF}x\na\n", "\u{FEFF}y\na\n") == .text("\u{FEFF}x\ny\na\n", .sameSpot))
        #expect(merge("a\n", "x\na\n", "\u{FEFF}a\n") == .text("\u{FEFF}x\na\n", .lines))
        #expect(merge("\u{FEFF}a\n", "a\n", "\u{FEFF}A\n") == .text("A\n", .lines))
    }

    @Test func missingFinalNewlineGluesNoLines() {
        #expect(merge("a", "a\nb", "a\nc") == .text("a\nb\nc", .sameSpot))
        #expect(merge("a", "a\nb", "a\nc\n") == .text("a\nb\nc\n", .sameSpot))
        #expect(merge("a", "a\r\nb", "a\r\nc") == .text("a\r\nb\r\nc", .sameSpot))
        #expect(merge("", "b", "c") == .text("b\nc", .sameSpot))
    }

    @Test(arguments: [[0xE9], [0], [0xED, 0xA0, 0x80], [0xC0, 0xAF], [0xE4, 0xB8]] as [[UInt8]])
    func otherEncodingsAreNotMerged(bytes: [UInt8]) {
        let base = Array("a\nb\n".utf8)
        let outcome = TextMerge.merge(base: base, earlier: Array("A\nb\n".utf8), later: base + bytes, name: [])
        #expect(outcome == .conflict(.notText))
    }

    @Test(arguments: ["a.json", "b/A.CANVAS", "a.svg", "a.xml", "a.excalidraw", "a.excalidraw.md", "a.ipynb"])
    func structuredFilesAreNotMerged(name: String) {
        #expect(merge("a\nb\n", "A\nb\n", "a\nB\n", name: name) == .conflict(.structured))
    }

    @Test(arguments: ["json", "a.json.md", "a.svg/b.txt", ""])
    func lookalikeNamesAreMerged(name: String) {
        #expect(merge("[a]\n[b]\n", "[A]\n[b]\n", "[a]\n[B]\n", name: name).text == "[A]\n[B]\n")
    }

    @Test(arguments: ["{\n\"k\": [\n", "<?xml version=\"1.0\"?>\n", "---\nexcalidraw-plugin: parsed\n---\n"])
    func structuredContentIsRecognisedUnderAnyName(head: String) {
        #expect(merge(head + "1\n2\n]}", head + "3\n2\n]}", head + "1\n4\n]}") == .conflict(.structured))
    }

    @Test func frontMatterKeyIsNeverRepeated() {
        func page(_ lines: String, fence: String = "---") -> String { "\(fence)\n\(lines)\n\(fence)\nbody\n" }
        let conflict = TextMerge.Outcome.conflict(.frontMatterKey)
        #expect(merge(page("a: 1"), page("a: 1\nb: 2"), page("a: 1\nb: 3")) == conflict)
        #expect(merge(page("a: 1"), page("b: 2\na: 1"), page("a: 1\n\"b\": 3")) == conflict)
        #expect(merge(page("a:\n  x: 1"), page("a:\n  x: 1\n  y: 2"), page("a:\n  x: 1\n  y: 3")) == conflict)
        let toml = ["a = 1", "a = 1\nb = 2", "a = 1\nb = 3"].map { page($0, fence: "+++") }
        #expect(merge(toml[0], toml[1], toml[2]) == conflict)
    }

    @Test func newFrontMatterIsNeverDisplaced() {
        #expect(merge("body\n", "title\nbody\n", "---\nb: 2\n---\nbody\n").text == "---\nb: 2\n---\ntitle\nbody\n")
    }

    @Test func distinctKeysAndListItemsAreBothKept() {
        func page(_ lines: String) -> String { "---\nlinks:\n  - to: a\n\(lines)---\n" }
        #expect(merge(page(""), page("b: 2\n"), page("c: 3\n")).text == page("b: 2\nc: 3\n"))
        #expect(merge(page(""), page("  - to: b\n"), page("  - to: c\n")).text == page("  - to: b\n  - to: c\n"))
        #expect(merge(page(""), page("") + "k: 1\n", page("") + "k: 2\n").text == page("") + "k: 1\nk: 2\n")
    }
}
