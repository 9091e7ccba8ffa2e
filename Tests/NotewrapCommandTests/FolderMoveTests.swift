import Foundation
import NotewrapTestSupport
import Testing

/// A folder moves as a whole, and stays as private as it was.
struct FolderMoveTests {
    @Test(arguments: [false, true]) func whatOneSideAddedFollowsTheFolder(isAdderFirst: Bool) throws {
        let (a, b) = try World().pair(["d/n.md": "n", ".notewrapignore": "d/secret.md\n"])
        try a.shell("mv d e")
        try b.shell("echo pic > d/pic.png; mkdir d/.git; echo git > d/.git/HEAD; echo secret > d/secret.md")
        if isAdderFirst { try b.sync() }
        try syncEach(a, b, b, a)
        #expect(a.files.keys.sorted() == [".notewrapignore", "e/n.md", "e/pic.png"])
        #expect(try b.shell("ls; ls -A e") == "e\n.git\nn.md\npic.png\nsecret.md\n")
        try b.json("sync", "--allow-unignored")
        try a.sync()
        #expect(a.read("e/secret.md") == "secret\n" && a.read("e/.git/HEAD") == nil)
    }

    @Test(arguments: ["mv d e", "notewrap mv d e"]) func ownRenameUncoversNothing(rename: String) throws {
        let (a, b) = try World().pair(["d/n.md": "n", "d/secret.md": "s", ".notewrapignore": "d/secret.md\n"])
        try a.shell(rename)
        try syncEach(a, a, b)
        #expect(b.files.keys.sorted() == [".notewrapignore", "e/n.md"] && a.read("e/secret.md") == "s")
    }

    @Test(arguments: [
        "mv d e; sed -i s/n/m/ e/n.md", "mv d e; mkdir d", "mv d t; mkdir d; mv t d/old", "mv d t; mv o d; mv t o",
        "mv only e",
    ])
    func noWayOfRenamingUncoversAnything(rename: String) throws {
        let (a, b) = try World().pair([
            "d/n.md": "n", "d/keys/k": "secret", "o/keys/k": "public", "only/keys/k": "secret",
            ".notewrapignore": "d/keys/\nonly/keys/\n",
        ])
        try a.shell(rename)
        try syncEach(a, a, b)
        #expect(try !b.files.values.contains("secret") && a.sync()["withheld"].int == 1)
    }

    @Test func noteThatComesBackUnderAnotherFoldersNameIsPrivate() throws {
        let (a, b) = try World().pair(["d/n.md": "n", "other.md": "o"])
        try b.shell("chmod 700 d; notewrap sync")
        try a.shell("rm -r d")
        try syncEach(a, b)
        try a.shell("notewrap restore d; notewrap mv d e")
        try syncEach(a, b)
        #expect(try b.modes("e/n.md") == ["600"])
    }

    @Test(.needs("acl", Subprocess.exists("setfacl"))) func accessListsMaskIsNotTakenForTheGroupsBits() throws {
        let (a, b) = try World().pair(["n.bin": "\0"])
        try b.shell("setfacl --set u::rw,u:1234:rw,g::-,o::- n.bin; echo b >> n.bin")
        try a.shell("echo a >> n.bin")
        try syncEach(a, b)
        #expect(try b.modes("n\\ *") == ["600"] && b.shell("getfacl -cn n.bin").contains("user:1234:rw-\ngroup::---"))
    }

    @Test func deletedFolderDoesNotComeBackEmpty() throws {
        let (a, b) = try World().pair(["d/sub/n.md": "n", "other.md": "o"])
        try b.write("d/sub/.n.md.swp", "swap")
        try a.shell("rm -r d")
        try syncEach(a, b)
        try b.shell("rm d/sub/.n.md.swp")
        try syncEach(b, b, a)
        #expect(try a.shell("ls") == "other.md\n" && b.mirrors(a))
    }

    @Test func moveThatLeavesASymlinkIsARename() throws {
        let (a, b) = try World().pair(["d/n.md": "n", "d/sub/m.md": "m"])
        try a.shell("mv d e; ln -s e d")
        try syncEach(a, b)
        #expect(b.files == ["e/n.md": "n", "e/sub/m.md": "m"])
    }

    @Test func privateNotesStayPrivate() throws {
        let (a, b) = try World().pair(
            [
                "moved.md": "1", "deleted.md": "2", "both.bin": "\0", "d/n.md": "3", "gone/n.md": "4", "p/out.md": "5",
                "p/in.md": "6", "x.md": "7", "y.md": "8",
            ])
        #expect(try b.modes(".") == ["700"])
        try b.shell(
            "chmod 600 moved.md deleted.md both.bin x.md; chmod 700 d gone p; notewrap sync; echo b >> both.bin")
        try a.sync()
        try a.shell("mv moved.md new.md; mv d e; mv p/out.md .; rm -r deleted.md gone; echo a >> both.bin")
        try a.shell("notewrap mv x.md t; notewrap mv y.md x.md; notewrap mv t y.md")
        try syncEach(a, b)
        try a.shell("notewrap restore deleted.md; notewrap restore gone")
        try syncEach(a, b)
        #expect(try b.modes("new.md deleted.md both* out.md y.md") == Array(repeating: "600", count: 6))
        #expect(try b.modes("e gone") == ["700", "700"])
    }

    @Test(.needs("root and attr", getuid() == 0 && Subprocess.exists("setfattr")))
    func replacedFileKeepsItsGroupAndAttributes() throws {
        let (a, b) = try World().pair(["n.md": "n\n"])
        try b.shell("chgrp 50 n.md; chmod 640 n.md; setfattr -n user.tags -v work n.md")
        try a.shell("echo more >> n.md; mv n.md m.md")
        try syncEach(a, b)
        #expect(
            try b.shell("cat m.md; stat -c '%a %g' m.md; getfattr --only-values -n user.tags m.md")
                == "n\nmore\n640 50\nwork")
    }
}
