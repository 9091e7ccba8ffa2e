import Foundation
import NotewrapTestSupport
import Testing

/// Finding what was deleted or changed, and when.
struct TrashTests {
    @Test func aNoteDeletedElsewhereIsListedReadSearchedAndBroughtBack() throws {
        let (a, b) = try World().pair(["lists/soup.md": "leeks\nsaffron\n", "kept.md": "saffron\n"])
        try b.shell("rm lists/soup.md; notewrap sync")
        try a.sync()
        let item = try #require(a.json("trash").items.first)
        let deletion = try #require(a.json("history").items.first)
        let revision = try #require(item["revision"].int)
        #expect(item["path"].string == "lists/soup.md")
        #expect(revision == deletion["revision"].int)
        #expect(["device", "deviceName", "time"].allSatisfy { item[$0].string == deletion[$0].string })
        #expect(try a.run("show", "\(revision)").text.hasSuffix("+++ /dev/null\n@@ -1,2 +0,0 @@\n-leeks\n-saffron\n"))
        #expect(try a.run("search", "SAFFRON", "--deleted").text == "lists/soup.md:2:saffron\n")
        #expect(try a.json("trash", "other").items.isEmpty)
        let hint = try a.fails(["cat", "lists/soup.md", "--revision", "\(revision)"], 2, "not_found")
        #expect(hint.contains("last there in revision \(revision - 1)"))

        #expect(try a.run("trash").errors.contains("notewrap restore NOTE"))
        try a.json("restore", "lists/soup.md")
        #expect(a.read("lists/soup.md") == "leeks\nsaffron\n")
        #expect(try a.json("trash").items.isEmpty)
    }

    @Test func aTextThatWasNeverSentIsInTheTrashToo() throws {
        let a = try World().create(files: ["n.md": "n\n"])
        try a.shell("echo fleeting | notewrap put idea.md; rm idea.md")
        #expect(try a.json("trash", "--since", "1h").items.map { $0["revision"].value is NSNull } == [true])
        try a.sync()
        #expect(try a.run("search", "fleet", "--deleted").text == "idea.md:1:fleeting\n")
    }

    @Test func anAccidentThatStopsSyncsIsLeftAloneAndItsWayBackIsNamed() throws {
        let a = try World().create(files: Dictionary(uniqueKeysWithValues: (0..<40).map { ("\($0).md", "\($0)") }))
        try a.shell("rm *.md")
        #expect(try a.run("trash").checked().errors.contains("notewrap restore --all"))
        try a.fails(["sync"], 5, "mass_deletion")
    }

    @Test func aDeletedNoteWhoseNameIsTakenComesBackUnderAnother() throws {
        let a = try World().create(files: ["n.md": "first\n", "m.md": "m"])
        try a.shell("rm n.md; notewrap sync; echo unrelated > n.md; notewrap sync")
        #expect(try a.fails(["restore", "n.md"], 2, "invalid_input").contains("--to"))
        try a.fails(["restore", "n.md", "--to", "n.md"], 2, "path_taken")
        try a.fails(["restore", "never.md", "--to", "old.md"], 2, "not_found")
        try a.json("restore", "n.md", "--to", "old.md")
        #expect(a.files == ["n.md": "unrelated\n", "old.md": "first\n", "m.md": "m"])
    }

    @Test func peopleReadAndGiveLocalTimesAndJSONKeepsUTC() throws {
        var a = try World().create(files: ["n.md": "n\n", "m.md": "m\n"])
        try a.shell("rm n.md; notewrap sync")
        a.environment["TZ"] = "EAST-14"
        let universal = try #require(a.json("trash").items.first?["time"].string)
        let moment = try #require(ISO8601DateFormatter().date(from: universal))
        func local(_ shift: Double) -> String {
            String((moment + 14 * 3600 + shift).ISO8601Format().dropLast()).replacing("T", with: " ")
        }
        for command in ["trash", "history"] {
            #expect(try a.run(command).text.contains(local(0)))
            for when in [local(0), String(local(0).prefix(10)), universal, "yesterday", "2d"] {
                #expect(try !a.json(command, "--since", when).items.isEmpty, "\(when)")
            }
            #expect(try a.json(command, "--since", local(1)).items.isEmpty)
        }
        for when in ["2026-02-30", "2026-01-31 24:00", "31/01/2026", "2 days", "", "-1d", "٢٠٢٦-٠١-٣١"] {
            #expect(try a.fails(["history", "--since", when], 2, "usage").contains("such as"))
        }
    }

    @Test func aFoldersDiffHasEachKindOfChangeAndNothingFromOutside() throws {
        let a = try World().create(files: [
            "d/edit.md": "1\n", "d/gone.md": "gone\n", "d/move.md": "moving\n", "out.md": "o\n",
        ])
        let first = "\(try #require(a.json("status")["revision"].int))"
        try a.shell(
            """
            echo 2 > d/edit.md; rm d/gone.md; notewrap sync
            mv d/move.md d/moved.md; printf '\\0' > d/pic.png; notewrap sync; echo p > out.md; notewrap sync
            """)
        func changes(_ words: String...) throws -> [String] {
            try a.json(words)["changes"].items.map { "\($0["kind"].string ?? "") \($0["path"].string ?? "")" }
        }
        #expect(try changes("diff", "d") == ["renamed d/moved.md", "added d/pic.png"])
        #expect(
            try changes("diff", "d/", "--revision", first) == [
                "edited d/edit.md", "deleted d/gone.md", "renamed d/moved.md", "added d/pic.png",
            ])
        #expect(try changes("diff") == ["edited out.md"])
        #expect(
            try changes("diff", "d", "--since", "1h") == ["added d/edit.md", "added d/moved.md", "added d/pic.png"])
        #expect(try a.json("diff", "d")["changes"].items.map { $0["diff"].string } == ["", nil])
        #expect(
            try a.run("diff", "d", "--revision", first).text.hasPrefix(
                "edited d/edit.md\n--- a/d/edit.md\n+++ b/d/edit.md\n@@ -1 +1 @@\n-1\n+2\n"))
        try a.write("d/edit.md", "unsent\n")
        #expect(try changes("diff", "d") == ["edited d/edit.md"])
        try a.fails(["diff", "nowhere"], 2, "not_found")
        try a.fails(["diff", "d", "--since", "1h", "--revision", first], 2, "usage")
    }

    @Test func showNamesItsWriterAndKeepsANotesBytesOffTheTerminal() throws {
        let a = try World().create(files: ["n.md": "\u{1b}]0;title\u{7}\n"])
        let screen = try a.onTerminal(["show", "2"]).finish()
        #expect(screen.hasPrefix("Revision 2, from a, "))
        #expect(screen.contains("+\\x1b]0;title\\x07\n"))
        #expect(try a.run("show", "1").text == "Revision 1 changed no note.\n")
        try a.fails(["show", "99"], 2, "not_found")
        try a.fails(["show", "n.md"], 2, "usage")
    }
}
