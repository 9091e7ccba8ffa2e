import Foundation
import NotewrapTestSupport
import Testing

struct SyncTests {
    @Test func notesReachDevicesThatJoinByPasswordAndByCode() throws {
        let world = try World()
        let a = world.device("a")
        try a.shell(
            "mkdir -p d/e; echo one > 1.md; echo two > d/e/2.md; head -c 3000000 /dev/urandom > big; chmod +x 1.md")
        _ = try world.create()
        let (b, c) = (try world.join("b", with: world.byPassword), try world.join("c"))
        #expect(try b.mirrors(a) && c.mirrors(a))
        #expect(try b.shell("test -x 1.md && ! test -x big && stat -c %Y big") == a.shell("stat -c %Y big"))
        #expect(try c.json("status")["notes"].int == 3)
    }

    @Test func editsRenamesAndDeletionsTravelBothWays() throws {
        let (a, b) = try World().pair([
            "1.md": "1\n", "2.md": "2\n", "3.md": "3\n", "4.md": "4\n", "d/5.md": "5\n", "6.md": "6\n",
        ])
        try a.shell("echo edit >> 1.md; mv 2.md two.md; rm 3.md")
        try b.shell("echo edit >> 4.md; mv d e; rm 6.md")
        #expect(try a.sync()["uploaded"].int == 3)
        let second = try b.sync()
        #expect(
            [second["uploaded"].int, second["downloaded"].int, second["merged"].int, second["conflicts"].int] == [
                3, 3, 0, 0,
            ])
        try a.sync()
        #expect(a.files == ["1.md": "1\nedit\n", "two.md": "2\n", "4.md": "4\nedit\n", "e/5.md": "5\n"])
        #expect(try a.mirrors(b))
        #expect(try a.sync()["uploaded"].int == 0 && b.sync()["downloaded"].int == 0)
        #expect(try a.json("status")["fingerprint"].string == b.json("status")["fingerprint"].string)
    }

    @Test func concurrentEditsMergeOrLeaveACopy() throws {
        let (a, b) = try World().pair(["list.md": "one\ntwo\nthree\n", "clash.md": "the cat\n"])
        try a.shell("sed -i s/one/ONE/ list.md; echo the dog > clash.md")
        try b.shell("sed -i s/three/THREE/ list.md; echo the fox > clash.md")
        try a.sync()
        let result = try b.sync()
        #expect(result["merged"].int == 1 && result["conflicts"].int == 1)
        try a.sync()
        let copy = try #require(a.json("conflicts").items.first?["copy"].string)
        #expect(copy.wholeMatch(of: /clash \(conflict b \d{4}-\d\d-\d\d\)\.md/) != nil)
        #expect(a.files == ["list.md": "ONE\ntwo\nTHREE\n", "clash.md": "the dog\n", copy: "the fox\n"])
        #expect(try a.mirrors(b))
    }

    @Test func noteCommandsWorkOfflineAndWithoutAFolder() throws {
        let world = try World()
        let a = try world.create()
        let b = world.device("b")
        try b.json(b.enrolment("join", hasFolder: false) + world.byRecoveryCode)
        try world.relay.whileStopped {
            try b.put("x/1.md", "one")
            try b.put("2.md", "two")
            try b.put("3.md", "three")
            try b.json("mv", "x", "y")
            try b.json("mv", "2.md", "y/")
            try b.json("rm", "3.md")
            #expect(try b.run("ls").text == "y/1.md\ny/2.md\n")
            #expect(try b.run("cat", "y/1.md").text == "one")
            try b.fails(["sync"], 6, "unreachable")
            #expect(try b.json("status")["pending"].int == 2)
        }
        try b.sync()
        try a.sync()
        #expect(a.files == ["y/1.md": "one", "y/2.md": "two"])
    }

    @Test func noteCommandsShowInTheFolderAtOnce() throws {
        let a = try World().create(files: ["keep.md": "k"])
        try a.put("d/1.md", "one")
        try a.write("2.md", "two")
        #expect(try a.json("status")["pending"].int == 2)
        try a.json("mv", "2.md", "3.md")
        #expect(a.files == ["keep.md": "k", "d/1.md": "one", "3.md": "two"])
        try a.fails(["rm", "d"], 2, "usage")
        try a.json("rm", "d", "--recursive")
        #expect(try a.shell("ls") == "3.md\nkeep.md\n")
    }

    @Test func badPathsAreRefusedAndNothingIsOverwritten() throws {
        let a = try World().create(files: ["a.md": "a", "d/b.md": "b"])
        for path in ["../x", "/x", "d//x", ".notewrap", String(repeating: "n", count: 256)] {
            try a.fails(["put", path], 2, "invalid_input")
        }
        for command in [["put", "a.md/x"], ["put", "d"], ["mv", "a.md", "d/b.md"]] {
            try a.fails(command, 2, "path_taken")
        }
        try a.fails(["mv", "d", "d/e"], 2, "invalid_input")
        try a.fails(["cat", "none.md"], 2, "not_found")
        #expect(a.files == ["a.md": "a", "d/b.md": "b"])
    }

    @Test func notesCanSwapNames() throws {
        let (a, b) = try World().pair(["1.md": "one\n", "2.md": "two\n"])
        for (from, to) in [("1.md", "t"), ("2.md", "1.md"), ("t", "2.md")] { try a.json("mv", from, to) }
        try b.write("1.md", "one\nmore\n")
        for device in [b, a, b] { try device.sync() }
        #expect(b.files == ["2.md": "one\nmore\n", "1.md": "two\n"])
    }

    @Test func aFileCanBecomeAFolderAndBack() throws {
        let (a, b) = try World().pair(["x": "file", "y/1": "inside", "keep": "k"])
        try a.shell("rm -r x y; mkdir x; echo in > x/1; echo out > y")
        try a.sync()
        #expect(try b.sync()["conflicts"].int == 0)
        #expect(b.files == ["x/1": "in\n", "y": "out\n", "keep": "k"])
    }

    @Test func replacingAFileKeepsItsPermissions() throws {
        let (a, b) = try World().pair(["private.md": "1\n"])
        try b.shell("chmod 600 private.md")
        try a.write("private.md", "2\n")
        for device in [a, b] { try device.sync() }
        #expect(try b.shell("stat -c %a private.md; cat private.md") == "600\n2\n")
    }

    @Test(.needsTestData) func realNotesArriveByteForByte() throws {
        let world = try World()
        try world.device("a").shell("tar -xf '\(TestData.url("tldr-notes.tar.xz").path)' tldr/pages tldr/pages.zh")
        let (a, b) = try world.pair()
        #expect(try b.json("status")["notes"].int ?? 0 > 7425)
        #expect(try a.mirrors(b))
    }
}
