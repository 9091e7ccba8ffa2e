import Foundation
import NotewrapTestSupport
import Testing

/// In `n.md` and `o.md`, A has kept the name and B's text is in a copy. Only the first line clashes.
struct ResolveTests {
    private static let question = "(q)uit: "
    private static let (note, copy) = (
        "Meet at dawn.\n\n- old maps\n- tea\n", "Meet at dusk.\n\n- maps\n- tea\n- rope\n"
    )
    private static let finished = "Meet at dusk.\n\n- old maps\n- tea\n- rope\n"
    /// Takes the copy's side of the clash.
    private static let settling = #"sed -i '/^<<<<<<</,/^=======/d; /^>>>>>>>/d' "$1""#

    private let world: World
    private let a: Device
    private let b: Device

    init() throws {
        world = try World()
        let base = "Meet at noon.\n\n- maps\n- tea\n"
        (a, b) = try world.pair(["n.md": base, "o.md": base])
        for (device, text) in [(a, Self.note), (b, Self.copy)] {
            for path in ["n.md", "o.md"] { try device.write(path, text) }
            try device.sync()
        }
        try a.sync()
        try FileManager.default.createDirectory(atPath: world.scratch["run"], withIntermediateDirectories: false)
    }

    private var leftovers: [String] { FileManager.default.subpaths(atPath: world.scratch["run"]) ?? [] }

    private func texts(startingWith letter: String = "n") -> [String] {
        a.files.filter { $0.key.hasPrefix(letter) }.values.sorted()
    }

    private func editing(_ script: String) throws -> Device {
        var device = a
        let prelude = "set -e; cd '\(a.folder)'\n"
        device.environment = [
            "XDG_RUNTIME_DIR": world.scratch["run"],
            "VISUAL": "sh " + (try world.scratch.write("editor", prelude + script)),
        ]
        return device
    }

    @Test func theDifferenceGoesFromTheNoteToItsCopy() throws {
        let hunk = "@@ -1,4 +1,5 @@\n-Meet at dawn.\n+Meet at dusk.\n \n-- old maps\n+- maps\n - tea\n+- rope\n"
        #expect(try a.json("conflicts", "--diff").items.map { $0["diff"].string?.hasSuffix(hunk) } == [true, true])
        let text = try a.run("conflicts", "o.md", "--diff").text
        #expect(text.hasPrefix("o.md: the copy was written on b, "))
        #expect(text.hasSuffix(hunk))
    }

    @Test func keepingBothFindsAFreeNameAndSettlesItEverywhere() throws {
        try a.write("n (b).md", "in the way\n")
        #expect(
            try a.json("resolve", "n.md", "--keep", "both")["copies"].items.map { $0["path"].string } == ["n (b 2).md"])
        try a.shell("notewrap resolve o\\ * --keep both; notewrap sync")
        try b.sync()
        #expect(
            b.files == [
                "n.md": Self.note, "n (b).md": "in the way\n", "n (b 2).md": Self.copy, "o.md": Self.note,
                "o (b).md": Self.copy,
            ])
        #expect(try b.json("conflicts").items.isEmpty)
    }

    @Test func theEditorGetsAllButTheClashMerged() throws {
        try editing(#"cp "$1" ../seen; "# + Self.settling).json("resolve", "n.md", "--edit")
        #expect(
            world.scratch.text("seen")
                == "<<<<<<< note\nMeet at dawn.\n=======\nMeet at dusk.\n>>>>>>> copy, from b\n\n- old maps\n- tea\n- rope\n"
        )
        #expect(texts() == [Self.finished])
        #expect(leftovers.isEmpty)
        try a.sync()
        try b.sync()
        #expect(try b.mirrors(a))
    }

    @Test(arguments: ["true", "exit 1", #": > "$1""#, #"rm "$1""#, "kill -9 $$"])
    func anAbandonedEditorChangesNothing(_ script: String) throws {
        try editing(script).fails(["resolve", "n.md", "--edit"], 1, "unsettled")
        #expect(texts() == [Self.note, Self.copy])
        #expect(leftovers.isEmpty)
    }

    @Test(arguments: [#"sed -i '1d' "$1""#, settling + "; false"])
    func unfinishedWorkChangesNothingAndIsKept(_ script: String) throws {
        let result = try editing(#"echo typed >> "$1"; "# + script).run("--json", "resolve", "n.md", "--edit")
        #expect(result.status == 1)
        #expect(texts() == [Self.note, Self.copy])
        #expect(try String(contentsOfFile: #require(result.json["draft"].string), encoding: .utf8).hasSuffix("typed\n"))
    }

    @Test func aFileThatIsSavedWhileTheEditorRunsIsMergedIn() throws {
        try editing("printf '\\nIt may rain.\\n' >> n.md; " + Self.settling).json("resolve", "n.md", "--edit")
        #expect(texts() == [Self.finished + "\nIt may rain.\n"])
    }

    @Test func aPrivateCopysWordsStayPrivateAndAnUnsentNoteStaysInHistory() throws {
        try a.shell("chmod 600 n\\ *; echo '- unsent' >> n.md")
        try editing(#"echo settled > "$1""#).json("resolve", "n.md", "--edit")
        #expect(try a.shell("stat -c %a n.md") == "600\n")
        try a.sync()
        let revision = "\(try #require(a.json("status")["revision"].int))"
        #expect(try a.run("cat", "n.md", "--revision", revision, "--parent", "1").text == Self.note + "- unsent\n")
    }

    @Test func theWalkShowsEachConflictAndForgivesASlip() throws {
        let secondTime = "if [ -e ../opened ]; then \(Self.settling); fi; touch ../opened"
        let terminal = try editing(secondTime).onTerminal(["resolve"])
        try terminal.expect("+Meet at dusk.")
        try terminal.answer(Self.question, "")
        try terminal.answer(Self.question, "e")
        try terminal.answer("Line 1 still marks a clash. Edit again? [Y/n] ", "")
        try terminal.expect("Conflict 2 of 2")
        try terminal.answer(Self.question, "skip")
        #expect(try terminal.finish().contains("1 conflict is left."))
        #expect(texts() == [Self.finished])
        #expect(texts(startingWith: "o") == [Self.note, Self.copy])
    }

    @Test func theWalkDropsNoTextThatItHasNotShown() throws {
        let terminal = try a.onTerminal(["resolve", "n.md"])
        try terminal.expect(Self.question)
        try a.write("n.md", "Meet never.\n")
        terminal.type("c\n")
        try terminal.expect("has changed meanwhile")
        try terminal.expect("-Meet never.")
        try terminal.answer(Self.question, "n")
        try terminal.finish()
        #expect(texts() == ["Meet never.\n"])
    }

    @Test func whatCannotBeDoneIsRefusedWithTheWayOn() throws {
        for words in [[], ["n.md"], ["--edit"], ["n.md", "--keep", "all"], ["n.md", "--keep", "note", "--edit"]] {
            try editing("true").fails(["resolve"] + words, 2, "usage")
        }
        try editing("true").fails(["resolve", "none.md", "--edit"], 2, "not_found")
        try a.write("n.md", bytes: [0, 1])
        #expect(try editing("true").fails(["resolve", "n.md", "--edit"], 2, "usage").contains("--keep"))
        #expect(try a.json("conflicts", "n.md", "--diff").items.map { $0["diff"].value is NSNull } == [true])
    }
}
