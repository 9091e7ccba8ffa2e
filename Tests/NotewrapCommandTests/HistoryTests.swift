import Foundation
import NotewrapTestSupport
import Testing

struct HistoryTests {
    @Test func historyFollowsANoteThroughRenamesAndBringsItBack() throws {
        let (a, b) = try World().pair(["n.md": "1\n", "other.md": "o"])
        try a.shell("echo 2 > n.md; notewrap sync; mv n.md m.md; notewrap sync")
        try b.shell("notewrap sync; echo 3 > m.md; notewrap sync")
        let entries = try b.json("history", "m.md").items
        #expect(
            entries.map { $0["deviceName"].string } == ["b", "a", "a", "a"]
                && entries.allSatisfy { $0["time"].string != nil })
        #expect(try b.json("history", "--device", #require(entries[0]["device"].string)).items.count == 1)
        let first = "\(try #require(entries.last?["revision"].int))"
        #expect(try b.run("cat", "m.md", "--revision", first).text == "1\n")
        #expect(try b.run("diff", "m.md").text.hasSuffix("@@\n-2\n+3\n"))
        #expect(try b.run("diff", "m.md", "--revision", first).text.hasSuffix("@@\n-1\n+3\n"))
        try b.fails(["cat", "m.md", "--revision", "999"], 2, "not_found")
        try b.fails(["restore", "m.md"], 2, "invalid_input")

        try b.shell("notewrap restore m.md --revision \(first); notewrap sync; rm m.md; notewrap sync")
        try a.shell("notewrap sync; notewrap restore m.md")
        #expect(a.files == ["m.md": "1\n", "other.md": "o"])
    }

    @Test func restoreKeepsUnsentTextInHistory() throws {
        let a = try World().create(files: ["n.md": "1\n"])
        try a.shell("echo unsent > n.md; echo new > new.md; notewrap restore --all --revision 2; notewrap sync")
        #expect(a.files == ["n.md": "1\n", "new.md": "new\n"])
        #expect(try a.run("cat", "n.md", "--revision", "3", "--parent", "1").text == "unsent\n")
    }

    @Test func goingBackNamesWhatItDeletesAndNeverEmptiesTheVault() throws {
        let a = try World().create(files: ["n.md": "1\n"])
        #expect(try a.fails(["restore", "--all", "--revision", "1"], 2, "invalid_input").contains("has no notes"))
        try a.shell("echo new > new.md; notewrap sync")
        let said = try a.run("restore", "--all", "--revision", "2").checked().errors
        #expect(said.contains("deleted 1 note"))
        try a.shell(String(try #require(said.firstMatch(of: /notewrap restore --all --revision \d+/)).0))
        #expect(a.files == ["n.md": "1\n", "new.md": "new\n"])
    }

    @Test func bothSidesOfAMergeStayInHistory() throws {
        let (a, b) = try World().pair(["n.md": "red fish\n"])
        try a.shell("echo blue fish > n.md; notewrap sync")
        try b.shell("echo red bird > n.md; notewrap sync")
        try a.sync()
        let revisions = try a.json("history", "n.md").items.map { "\($0["revision"].int ?? 0)" }
        #expect(a.read("n.md") == "blue bird\n")
        #expect(try a.run("cat", "n.md", "--revision", revisions[1]).text == "blue fish\n")
        #expect(try a.run("cat", "n.md", "--revision", revisions[0], "--parent", "1").text == "red bird\n")
    }

    @Test func bothNotesFromOneTemplateStayInHistory() throws {
        let (a, b) = try World().pair(["n.md": "n\n"])
        try a.shell("printf '## A\\nmilk\\n## B\\n' > day.md; notewrap sync")
        try b.shell("printf '## A\\n## B\\nrain\\n' > day.md; notewrap sync")
        try a.sync()
        let revisions = try a.json("history", "day.md").items.map { "\($0["revision"].int ?? 0)" }
        #expect(a.read("day.md") == "## A\nmilk\n## B\nrain\n")
        #expect(try a.run("cat", "day.md", "--revision", revisions[0], "--parent", "1").text == "## A\n## B\nrain\n")
    }

    @Test func conflictsAreSettledByChoiceByDeletingOrByRenaming() throws {
        let (a, b) = try World().pair(["1.json": "0", "2.json": "0", "3.json": "0", "4.json": "0"])
        try a.shell("for n in *.json; do echo a > $n; done; notewrap sync")
        try b.shell("for n in *.json; do echo b > $n; done; notewrap sync")
        try a.sync()
        #expect(try a.json("status")["conflicts"].int == 4)
        try a.shell(
            "notewrap resolve 1.json --keep note; notewrap resolve 2\\ * --keep copy; rm 3\\ *; mv 4\\ * 5.json; notewrap sync"
        )
        try b.sync()
        #expect(b.files == ["1.json": "a\n", "2.json": "b\n", "3.json": "a\n", "4.json": "a\n", "5.json": "b\n"])
        #expect(try b.json("conflicts").items.isEmpty && b.json("status")["conflicts"].int == 0)
    }

    @Test func dryRunTellsAndChangesNothing() throws {
        let (a, b) = try World().pair(["1.md": "1", "2.md": "2"])
        try a.shell("echo a > 1.md; notewrap sync")
        try b.write("2.md", "b")
        let before = (try b.json("status")["fingerprint"].string, b.files)
        let preview = try b.json("sync", "--dry-run")
        #expect(
            preview["incoming"].items.map { $0["path"].string } == ["1.md"]
                && preview["outgoing"].items.map { $0["path"].string } == ["2.md"])
        #expect(try (b.json("status")["fingerprint"].string, b.files) == before && a.sync()["downloaded"].int == 0)
        let real = try b.sync()
        #expect(["uploaded", "downloaded"].allSatisfy { real[$0].int == 1 && preview[$0].int == 1 })
    }
}
