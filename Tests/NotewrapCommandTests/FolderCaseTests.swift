import Foundation
import NotewrapTestSupport
import Testing

/// What people's folders really hold, and what really happens to them.
struct FolderCaseTests {
    private static let thirty = Dictionary(uniqueKeysWithValues: (1...30).map { ("d/\($0).md", "note \($0)\n") })

    @Test func joiningWithACopyDuplicatesAndDeletesNothing() throws {
        let world = try World()
        let a = try world.create(files: ["same.md": "s", "older.md": "v1", "differs.md": "the cat"])
        try a.shell("echo v2 > older.md; notewrap sync")
        try world.device("b").shell(
            "printf s > same.md; printf v1 > older.md; printf 'the dog' > differs.md; printf o > own.md")
        let b = try world.join("b")
        try a.sync()
        #expect(a.files.values.sorted() == ["o", "s", "the cat", "the dog", "v2\n"])
        #expect(try a.mirrors(b))
    }

    @Test(arguments: ["rm -r \"$PWD\"", "rm -r \"$PWD\"; mkdir \"$PWD\"", "rm .notewrap 1.md"])
    func missingFolderDeletesNothing(_ mishap: String) throws {
        let (a, b) = try World().pair(["1.md": "1", "2.md": "2"])
        try a.shell(mishap)
        #expect(try a.fails(["sync", "--allow-deletes"], 5, "folder_missing").contains("notewrap folder set"))
        try a.json("folder", "set", a.folder)
        for device in [a, b] { try device.sync() }
        #expect(a.files == ["1.md": "1", "2.md": "2"] && b.files == a.files)
    }

    @Test func folderCanBeMovedAndDetached() throws {
        let world = try World()
        let (a, b) = try world.pair(["1.md": "1\n2\n3\n"])
        try b.shell("sed -i s/1/one/ 1.md; notewrap sync")
        try a.shell(
            "sed -i s/3/three/ 1.md; mv \"$PWD\" ../moved; notewrap folder set ../moved; notewrap sync; notewrap folder detach"
        )
        try a.put("later.md", "later")
        #expect(world.device("moved").files == ["1.md": "one\n2\nthree\n"])
        #expect(try a.json("status")["folder"].string == nil && a.json("status")["notes"].int == 2)
    }

    @Test func massDeletionNeedsConsentAndCanBeUndone() throws {
        let (a, b) = try World().pair(Self.thirty)
        try a.shell("mv d e; notewrap sync; mv e d; notewrap sync; rm d/{1..21}.md")
        #expect(try a.fails(["sync"], 5, "mass_deletion").contains("21 of 30"))
        try b.sync()
        #expect(try b.files == Self.thirty && a.json("ls").items.count == 30)
        try a.json("restore", "d/1.md")
        try a.shell("rm d/22.md")
        try a.fails(["sync"], 5, "mass_deletion")
        try a.json("restore", "--all")
        #expect(try a.files == Self.thirty && a.sync()["uploaded"].int == 0)

        let revision = try #require(a.json("status")["revision"].int)
        try a.shell("rm -r d; notewrap sync --allow-deletes")
        try b.sync()
        #expect(b.files.isEmpty)
        try b.shell("notewrap restore --all --revision \(revision); notewrap sync")
        try a.sync()
        #expect(a.files == Self.thirty)
    }

    @Test func deletingTheOnlyNotesNeedsConsentButTwentyDoNot() throws {
        try World().create(files: Self.thirty).shell(
            "rm d/{1..20}.md; notewrap sync; rm d/*; notewrap sync || test $? = 5; ! notewrap sync")
        let a = try World().create(files: ["only.md": "1"])
        try a.json("rm", "only.md")
        #expect(try a.sync()["uploaded"].int == 1)
    }

    @Test func aQuarterOfTheNotesMayGoWithoutConsentButNoMore() throws {
        let a = try World().create(files: Dictionary(uniqueKeysWithValues: (1...100).map { ("\($0).md", "\($0)") }))
        try a.shell("rm {1..26}.md")
        #expect(try a.fails(["sync"], 5, "mass_deletion").contains("26 of 100"))
        try a.json("restore", "26.md")
        #expect(try a.sync()["uploaded"].int == 25)
    }

    @Test func ignoringAndUnignoringDeleteNothing() throws {
        let (a, b) = try World().pair(["private/1.md": "1\n", "private/2.md": "2\n", "n.md": "n"])
        try a.shell(
            "echo private/ > .notewrapignore; echo new > private/3.md; notewrap sync; rm private/2.md; notewrap sync")
        try b.sync()
        #expect(b.files.keys.sorted() == [".notewrapignore", "n.md", "private/1.md", "private/2.md"])
        try b.write("private/1.md", "1\nedited\n")
        #expect(try b.sync()["uploaded"].int == 0)
        try a.shell(": > .notewrapignore; notewrap sync")
        #expect(try b.sync()["withheld"].int == 1)
        try b.json("sync", "--allow-unignored")
        try a.sync()
        #expect(
            a.files.filter { $0.key.hasPrefix("private") } == [
                "private/1.md": "1\nedited\n", "private/2.md": "2\n", "private/3.md": "new\n",
            ])
        #expect(try a.mirrors(b))
    }

    @Test func unusableIgnoreFileFromTheVaultStopsNobody() throws {
        let (a, b) = try World().pair(["n.md": "n"])
        try a.put(".notewrapignore", "\0")
        try a.sync()
        #expect(try b.run("sync").checked().errors.contains("is not written here") && b.files == ["n.md": "n"])
    }

    @Test(arguments: ["2050-01-01", "1970-01-01", "1960-06-01"]) func fileDatesDecideNothing(date: String) throws {
        let (a, b) = try World().pair(["n.md": "1\n"])
        try a.shell("echo 2 > n.md; touch -d \(date) n.md; notewrap sync")
        #expect(try b.shell("notewrap sync > /dev/null; cat n.md; date -r n.md +%F") == "2\n\(date)\n")
        try b.shell("echo 3 > n.md; notewrap sync")
        try a.sync()
        #expect(a.files == ["n.md": "3\n"])
    }

    @Test func rewriteWithTheSameSizeAndTimeIsSeen() throws {
        let (a, b) = try World().pair(["n.md": "aaa"])
        for (writer, reader, text) in [(a, b, "bbb"), (b, a, "ccc"), (b, a, "ddd")] {
            try writer.shell("touch -r n.md ../stamp; printf \(text) > n.md; touch -r ../stamp n.md; notewrap sync")
            try reader.sync()
            #expect(reader.files == ["n.md": text])
        }
    }

    @Test func deletedNoteStaysDeletedUnlessItWasEdited() throws {
        let (a, b) = try World().pair(["untouched.md": "u", "edited.md": "e", "keep.md": "k"])
        try a.shell("rm untouched.md edited.md; notewrap sync")
        try b.write("edited.md", "edited")
        for device in [b, a] { try device.sync() }
        #expect(a.files == ["edited.md": "edited", "keep.md": "k"] && b.files == a.files)
    }

    @Test func editorsSavesKeepOneNoteAndTheirLitterStaysOut() throws {
        let (a, b) = try World().pair(["n.md": "1\n"])
        try a.shell(
            """
            echo 2 > n.tmp; mv n.tmp n.md; notewrap sync
            echo 3 > n.tmp; rm n.md; mv n.tmp n.md; notewrap sync
            mkdir -p .git .trash .obsidian/plugins/p
            touch .n.md.swp n.md~ '#n.md#' 4913 '.~lock.n.odt#' .git/HEAD .trash/x .obsidian/{workspace.json,app.json,plugins/p/main.js} .hidden
            ln -s user@host.1 .#n.md; notewrap sync
            """)
        try b.sync()
        #expect(b.files.keys.sorted() == [".hidden", ".obsidian/app.json", "n.md"])
        #expect(
            try b.json("history", "n.md").items.map { $0["changes"].items[0]["kind"].string } == [
                "edited", "edited", "added",
            ])
        try a.shell("echo '!.obsidian/plugins' > .notewrapignore; notewrap sync")
        try b.json("sync", "--allow-unignored")
        #expect(b.read(".obsidian/plugins/p/main.js") == "")
    }

    @Test func namesThatDifferOnlyInCaseOrCompositionAllSurvive() throws {
        let (a, b) = try World().pair(["Notes/1.md": "1"])
        try a.shell(
            #"mv Notes notes; echo a > a.md; echo A > A.md; echo c > $'\xc3\xa9.md'; echo d > $'e\xcc\x81.md'; notewrap sync"#
        )
        try b.sync()
        #expect(try b.mirrors(a) && b.json("status")["notes"].int == 5)
    }

    @Test func awkwardNamesSyncConflictAndPrintEscaped() throws {
        let (a, b) = try World().pair()
        let names = #"for name in "$(printf 'é%.0s' {1..126}).md" $'new\nline' $'\e[2J' -dash $'\xff\xfe'; do"#
        try a.shell("\(names) echo a > \"./$name\"; done; notewrap sync")
        try b.shell("\(names) echo b > \"./$name\"; done")
        #expect(try b.sync()["conflicts"].int == 5)
        try a.sync()
        #expect(try a.mirrors(b))
        let listing = try a.run("ls").checked()
        #expect(
            listing.text.split(separator: "\n").count == 10 && !listing.output.contains(0x1b)
                && listing.text.contains(#"\xff\xfe"#))
        #expect(try a.shell(#"notewrap cat -- -dash; notewrap cat $'\xff\xfe'"#) == "a\na\n")
        #expect(try a.json("ls").items.contains { $0["pathHex"].string == "fffe" })
    }

    @Test func fileAndFolderOfOneNameBothSurvive() throws {
        let (a, b) = try World().pair()
        try a.shell("echo file > x; mkdir y; echo inner > y/1; notewrap sync")
        try b.shell("echo other > y; mkdir x; echo inside > x/1; notewrap sync")
        try a.sync()
        #expect(a.files.values.sorted() == ["file\n", "inner\n", "inside\n", "other\n"] && a.read("x") == "file\n")
        #expect(try a.mirrors(b))
    }

    @Test func symlinksAndSpecialFilesAreNeverFollowedOrDeleted() throws {
        let world = try World()
        let (a, b) = try world.pair(["was.md": "w", "keep.md": "k"])
        try world.scratch.write("outside/secret", "secret")
        try a.shell(
            """
            ln -s nowhere dangling; ln -s loop loop; ln -s ../outside out; mkfifo fifo; rm was.md; ln -s ../outside/secret was.md
            python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'
            """)
        #expect(try a.sync()["warnings"].items.count == 6)
        try b.shell(
            "notewrap sync; mkdir out; echo planted > out/secret; echo file > dangling; echo edit > was.md; notewrap sync"
        )
        try a.fails(["sync"], 1, "incomplete")
        #expect(world.scratch.text("outside/secret") == "secret" && b.files.count == 4)
        try a.shell("test -L dangling -a -L loop -a -L out -a -L was.md -a -p fifo -a -S socket")
    }

    @Test func unreadableFilesAreReportedAndAreNoDeletions() throws {
        var (a, b) = try World().pair(["locked.md": "l", "shut/1.md": "1", "open.md": "o"])
        a.obeysPermissions = true
        try a.shell("echo edit > locked.md; chmod 0 locked.md shut; echo edit > open.md")
        let message = try a.fails(["sync"], 1, "incomplete")
        #expect(message.contains("locked.md") && message.contains("shut"))
        try b.sync()
        #expect(b.files == ["locked.md": "l", "shut/1.md": "1", "open.md": "edit\n"])
        try a.shell("chmod 700 locked.md shut")
        for device in [a, b] { try device.sync() }
        #expect(try a.mirrors(b))
    }

    @Test func pathTooDeepIsReportedAndTheRestSyncs() throws {
        let (a, b) = try World().pair()
        try a.write(String(repeating: "d/", count: 128) + "deep.md", "deep")
        try a.write("fine.md", "fine")
        #expect(try a.fails(["sync"], 1, "incomplete").contains("128 folders deep"))
        #expect(try b.sync()["warnings"].items.isEmpty && b.files == ["fine.md": "fine"])
    }

    @Test func bytesArriveUnchangedAndMergesKeepLineEndings() throws {
        let (a, b) = try World().pair(["dos.md": "1\r\n2\r\n3\r\n"])
        try a.shell(
            #"""
            : > empty; mkdir -p hollow/inner; printf '\xef\xbb\xbfbom' > bom; printf '\xff\xfea\0' > utf16; printf 'caf\xe9' > latin1
            printf 'a\0b' > nul; printf 'one\r\n2\r\n3\r\n' > dos.md; notewrap sync
            """#)
        try b.write("dos.md", "1\r\n2\r\n3\r\nfour")
        for device in [b, a] { try device.sync() }
        #expect(try a.mirrors(b) && a.read("dos.md") == "one\r\n2\r\n3\r\nfour")
        try b.shell("test -d hollow/inner; rm -r hollow; notewrap sync")
        try a.shell("notewrap sync; ! test -e hollow")
    }

    @Test func putMergesWithAnUnsyncedEditOfTheFile() throws {
        let a = try World().create(files: ["n.md": "1\n2\n3\n"])
        try a.write("n.md", "one\n2\n3\n")
        try a.put("n.md", "1\n2\nthree\n")
        #expect(a.files == ["n.md": "one\n2\nthree\n"])
    }
}
