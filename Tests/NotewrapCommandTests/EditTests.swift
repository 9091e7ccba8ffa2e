import Foundation
import NotewrapTestSupport
import Testing

struct EditTests {
    let world: World
    var a: Device

    init() throws {
        world = try World()
        a = world.device("a")
        try FileManager.default.createDirectory(atPath: world.scratch["run"], withIntermediateDirectories: false)
        a.environment = ["XDG_RUNTIME_DIR": world.scratch["run"], "VISUAL": "", "EDITOR": ""]
        try a.json(a.enrolment("init", hasFolder: false) + world.byPassword)
        try a.put("lists/shop.md", "milk\nbread\ntea\n")
    }

    private var leftovers: [String] { FileManager.default.subpaths(atPath: world.scratch["run"]) ?? [] }

    private func text(_ path: String = "lists/shop.md") throws -> String { try a.run("cat", path).checked().text }

    /// The device, with this script as its editor. `notewrap` in it is that device's.
    private func editing(_ script: String) throws -> Device {
        var device = a
        let prelude = "set -e; notewrap() { '\(Subprocess.product("notewrap"))' --home '\(a.home)' \"$@\"; }\n"
        device.environment["EDITOR"] = "sh " + (try world.scratch.write("editor", prelude + script))
        return device
    }

    @Test func draftIsPrivateAndIsRemovedWithTheEditorsOwnFiles() throws {
        let script = """
            echo "$1" $(stat -c %a "${1%/*}" "$1"); mkdir "$1.d"; cp "$1" "$1.d/swap"; echo oats >> "$1"
            """
        let result = try editing(script).run("--json", "edit", "lists/shop.md").checked()
        #expect(result.errors.hasPrefix(world.scratch["run/"]) && result.errors.hasSuffix("/shop.md 700 600\n"))
        #expect(try result.json["changed"].bool == true && text() == "milk\nbread\ntea\noats\n")
        #expect(leftovers.isEmpty)
    }

    @Test func newNoteIsMadeOnlyIfSomethingIsWritten() throws {
        #expect(try editing("true").json("edit", "new.md")["changed"].bool == false)
        #expect(try editing("rm \"$1\"").json("edit", "lists/shop.md")["changed"].bool == false)
        #expect(try a.json("ls").items.count == 1)
        let name = "-it's $(new) \u{1b}.md"
        try editing("echo new > \"$1\"").json("edit", "--", name)
        #expect(try a.run("cat", "--", name).text == "new\n" && leftovers.isEmpty)
    }

    @Test func editThatArrivesMeanwhileIsMerged() throws {
        try a.sync()
        let b = try world.join("b", with: world.byPassword)
        try b.write("lists/shop.md", "oat milk\nbread\ntea\n")
        try b.json("mv", "lists", "kitchen")
        try b.sync()
        let result = try editing("notewrap sync; echo oats >> \"$1\"").json("edit", "lists/shop.md")
        #expect(result["path"].string == "kitchen/shop.md")
        #expect(try text("kitchen/shop.md") == "oat milk\nbread\ntea\noats\n")
    }

    @Test func largeNoteThatWasNeverSentStillMerges() throws {
        let middle = (0..<20_000).map { "line \($0)\n" }.joined()
        try a.put("long.md", middle)
        try editing("{ echo first; cat \"$1\"; } | notewrap put long.md; notewrap sync; echo last >> \"$1\"")
            .json("edit", "long.md")
        #expect(try text("long.md") == "first\n" + middle + "last\n")
    }

    @Test func clashingEditGoesToAConflictCopy() throws {
        let script = "sed s/milk/cream/ \"$1\" | notewrap put lists/shop.md; sed -i s/milk/butter/ \"$1\""
        let copy = try #require(editing(script).json("edit", "lists/shop.md")["path"].string)
        #expect(try text() == "cream\nbread\ntea\n" && text(copy) == "butter\nbread\ntea\n")
    }

    @Test func textIsKeptIfItCannotBeStored() throws {
        let result = try editing("echo oats >> \"$1\"; notewrap logout --force").run("--json", "edit", "lists/shop.md")
        let draft = try #require(result.json["draft"].string)
        #expect(result.status == 2 && result.errors.contains(draft))
        #expect(try String(contentsOfFile: draft, encoding: .utf8) == "milk\nbread\ntea\noats\n")

        try a.json(a.enrolment("join", hasFolder: false) + world.byPassword)
        #expect(try editing("true").run("edit", "other.md").checked().errors.contains("An earlier edit left its text"))
    }

    @Test(arguments: [SIGTERM, SIGHUP, SIGINT, SIGQUIT], [false, true])
    func signalStoresWhatWasSavedAndRemovesTheDraft(_ signal: Int32, _ reachesEditorToo: Bool) throws {
        let process = try editing("ulimit -c 0; echo oats >> \"$1\"; echo saved; exec sleep 600").start([
            "edit", "lists/shop.md",
        ])
        try eventually("the editor has saved") { process.output.contains("saved") }
        kill(reachesEditorToo ? -process.id : process.id, signal)
        #expect(try process.wait().status == 128 + signal)
        #expect(try leftovers.isEmpty && text().hasSuffix("oats\n"))
    }

    @Test func editorThatFailsChangesNothingUnlessTheUserSaysSo() throws {
        let failing = try editing("echo oats >> \"$1\"; exit 3")
        for (answer, status, last) in [("n", Int32(1), "tea\n"), ("", 0, "oats\n")] {
            let terminal = try failing.onTerminal(["edit", "lists/shop.md"])
            try terminal.answer("Save its text anyway? [Y/n] ", answer)
            try terminal.finish(status: status)
            #expect(try text().hasSuffix(last) && leftovers.isEmpty)
        }
        let (before, errors) = (try text(), try failing.fails(["edit", "lists/shop.md"], 1, "editor_failed"))
        #expect(try errors.contains("status 3") && errors.contains("is kept in") && text() == before)
        #expect(leftovers.compactMap { world.scratch.text("run/" + $0) } == [before + "oats\n"])
    }

    @Test func swapFileOfAnEditorThatIsCutShortIsKept() throws {
        let result = try editing("echo typed > \"$1.swp\"; kill -HUP $$").run("edit", "lists/shop.md")
        #expect(
            result.status == 1 && result.errors.contains("is kept in") && leftovers.contains { $0.hasSuffix(".swp") })
    }

    @Test func whatCannotBeEditedIsRefusedBeforeAnyEditorRuns() throws {
        #expect(try a.fails(["edit", "n.md"], 2, "usage").contains("EDITOR"))
        var device = try editing("touch '\(world.scratch["ran"])'")
        for path in ["lists", "lists/shop.md/inner", ""] { try device.fails(["edit", path], 2, "usage") }
        for path in ["../out.md", "/abs.md"] { try device.fails(["edit", path], 2, "invalid_input") }
        device.environment["XDG_RUNTIME_DIR"] = world.scratch["missing"]
        #expect(try device.fails(["edit", "n.md"], 1, "failed").contains("XDG_RUNTIME_DIR"))
        #expect(!world.scratch.exists("ran"))
    }

    @Test(.needs("vim", Subprocess.exists("vim"))) func vimWorksAndKeepsCtrlCToItself() throws {
        let terminal = try a.onTerminal(["edit", "lists/shop.md"], environment: ["VISUAL": "vim -u NONE -i NONE -N"])
        try terminal.expect("bread")
        terminal.type("\u{3}")
        try terminal.expect("to exit Vim")
        terminal.type("Gooats\u{1b}:wq\r")
        #expect(try terminal.finish().contains("Saved lists/shop.md."))
        #expect(try text() == "milk\nbread\ntea\noats\n" && leftovers.isEmpty)
    }

    @Test func nameOfAFileInASubfolderMakesNoStrayNote() throws {
        try a.json("folder", "set", a.folder)
        #expect(
            try editing("true").shell("cd lists; notewrap edit shop.md 2>&1 || true").contains(
                "Did you mean lists/shop.md?"))
    }
}
