import Foundation
import NotewrapTestSupport
import Testing

/// What a device keeps back stays back.
struct KeptBackTests {
    private let rules = ".notewrapignore"

    @Test(arguments: ["creates", "joins", "edits"]) func bothSidesRulesHold(how: String) throws {
        let world = try World()
        let a = try world.create(files: how == "creates" ? [:] : [rules: how == "edits" ? "tmp\n" : "*.log\n"])
        var b = how == "joins" ? world.device("b") : try world.join("b")
        try a.write(rules, "*.log\n")
        try a.sync()
        try b.write(rules, "diary/\n")
        try b.shell("mkdir diary; echo secret > diary/x.md; echo log > b.log")
        if how == "joins" { b = try world.join("b") }
        try syncEach(b, b, a)
        #expect(try !a.notes.contains { $0.contains("diary") || $0.contains("conflict") || $0.hasSuffix(".log") })
        #expect(Set(a.read(rules)?.split(separator: "\n") ?? []) == ["*.log", "diary/"])
        #expect(b.read(rules) == a.read(rules))
    }

    @Test(arguments: [": > .notewrapignore", "rm .notewrapignore", "notewrap restore --all --revision 2"])
    func rulesLoosenedElsewhereWaitForAcceptance(loosening: String) throws {
        let (a, b) = try World().pair(["n.md": "n"])
        try a.write(rules, "diary/\n")
        try syncEach(a, b)
        try b.write("diary/x.md", "secret")
        try b.sync()
        try a.shell(loosening)
        try a.sync()
        try b.write("ordinary.md", "o")
        let result = try b.run("sync", "--json").checked()
        #expect(try result.json["withheld"].int == 1 && result.errors.contains("--allow-unignored"))
        try syncEach(b, a)
        #expect(a.read("ordinary.md") == "o" && a.read("diary/x.md") == nil)
        #expect(try b.json("status")["withheld"].int == 1 && b.risks.contains("diary/x.md"))
        try b.json("sync", "--allow-unignored")
        try a.sync()
        #expect(try a.read("diary/x.md") == "secret" && b.json("status")["safe"].bool == true)
    }

    @Test(arguments: [
        ": > .notewrapignore", "notewrap rm .notewrapignore", "echo '!diary/' | notewrap put .notewrapignore",
    ])
    func rulesLoosenedHereNeedNoFlag(loosening: String) throws {
        let (a, b) = try World().pair([rules: "diary/\n", "diary/x.md": "mine", "n.md": "n"])
        try a.shell(loosening)
        try syncEach(a, b)
        #expect(b.read("diary/x.md") == "mine")
    }

    @Test func syncedNegationWritesNoHooks() throws {
        let (a, b) = try World().pair(["n.md": "n"])
        try b.write(".git/config", "token")
        try a.write(rules, "!.git\n")
        try a.write(".git/hooks/pre-commit", "#!/bin/sh")
        try syncEach(a, b, b, a)
        #expect(b.read(".git/hooks/pre-commit") == nil && a.read(".git/config") == nil)
        #expect(try b.sync()["withheld"].int ?? 0 > 0)
        #expect(try a.world.join("c").read(".git/hooks/pre-commit") == nil)
        #expect(
            try a.world.join("d", with: a.world.byRecoveryCode + ["--allow-unignored"]).read(".git/hooks/pre-commit")
                != nil)
        try b.json("sync", "--allow-unignored")
        #expect(b.read(".git/hooks/pre-commit") != nil)
    }

    /// The first release kept no record of the rules.
    @Test(.needs("sqlite3", Subprocess.exists("sqlite3"))) func rulesInForceAtAnUpgradeCountAsAccepted() throws {
        let (a, b) = try World().pair([rules: "!.git\n", ".git/HEAD": "main"])
        try b.shell("sqlite3 '\(b.home)/vault.db' 'DELETE FROM records WHERE kind = 14'")
        #expect(try b.sync()["withheld"].int == 0 && b.mirrors(a))
    }

    @Test func withheldFilesOutlastTheStateDirectory() throws {
        let (a, b) = try World().pair([rules: "diary/\n"])
        try b.write("diary/x.md", "secret")
        try a.write(rules, "")
        try syncEach(b, a, b)
        try FileManager.default.removeItem(atPath: b.home)
        try syncEach(a.world.join("b"), a)
        #expect(a.read("diary/x.md") == nil)
    }

    @Test func ruleOnTheRelayCoversTheSyncThatFetchesIt() throws {
        let (a, b) = try World().pair(["diary/old.md": "old\n"])
        try a.write(rules, "diary/\n")
        try a.sync()
        try b.shell("echo secret > diary/x.md; echo secret >> diary/old.md; notewrap ls")
        try syncEach(b, b, a)
        #expect(try a.notes == [rules, "diary/old.md"] && a.run("cat", "diary/old.md").text == "old\n")
        #expect(b.read("diary/x.md") == "secret\n" && b.read("diary/old.md") == "old\nsecret\n")
    }

    @Test func rulesMatchEitherSpellingAndMustBeUTF8() throws {
        let a = try World().create(files: [rules: "priv\u{e9}/\nne\u{301}e*\n"])
        try a.shell(#"mkdir $'prive\xcc\x81'; echo s > $'prive\xcc\x81/x.md'; echo s > $'n\xc3\xa9e.md'"#)
        try a.sync()
        #expect(try a.notes == [rules])
        try a.write(rules, bytes: Array("priv".utf8) + [0xe9, 0x2f, 0x0a])
        #expect(try a.fails(["sync"], 1, "failed").contains("Latin-1"))
    }

    @Test(arguments: ["*conflict*\n", "*\n!todo.md\n"]) func conflictCopyIsWrittenWhateverTheRules(text: String) throws
    {
        let (a, b) = try World().pair([rules: text, "todo.md": "\0base"])
        try a.write("todo.md", "\0a")
        try b.write("todo.md", "\0b")
        try syncEach(a, b, a)
        for device in [a, b] { #expect(Set(device.files.values) == [text, "\0a", "\0b"]) }
    }

    @Test func notesThatRulesLeaveOutAreCountedAndGuarded() throws {
        let world = try World()
        let a = try world.create(files: numberedNotes(13, in: "files/").merging(["n.md": "n"]) { $1 })
        try a.write(rules, "files/\n")
        #expect(try a.sync()["ignored"].int == 13)
        var b = world.device("b")
        #expect(try b.run(b.enrolment("join") + world.byRecoveryCode).checked().text.contains("13 notes"))
        #expect(try b.json("status")["ignored"].int == 13 && b.sync()["ignored"].int == 13)
        b.environment["VISUAL"] = "sh -c 'echo text > \"$0\"'"
        for command in [["mv", "n.md", "files/n.md"], ["edit", "files/new.md"], ["put", "files/new.md"]] {
            #expect(try b.fails(command, 2, "invalid_input").contains("'files/'"))
        }
        #expect(try b.sync()["uploaded"].int == 0 && b.read("n.md") == "n")
    }

    @Test func clutterStaysOutUnlessItIsANoteAlready() throws {
        let (a, b) = try World().pair()
        try a.put("chapter.part", "one")
        try a.shell(
            """
            mkdir .stversions .Trash-1000
            touch x.crdownload x.part .syncthing.x.tmp .stversions/x .Trash-1000/x .nfs0001 .fuse_hidden01 .DS_Store
            """)
        try syncEach(a, b)
        try b.write("chapter.part", "two")
        try syncEach(b, a)
        #expect(b.files == ["chapter.part": "two"] && a.read("chapter.part") == "two")
    }

    @Test func innerVaultsFolderIsLeftAlone() throws {
        let (a, b) = try World().pair(["n.md": "n"])
        let inner = try World().device("inner")
        try a.write("inner/secret.md", "secret")
        try inner.json(
            inner.enrolment("init", hasFolder: false) + ["--folder", a.folder + "/inner"] + inner.world.byPassword)
        try a.shell("echo arriving > inner/.notewrap-tmp-0123456789ab-00000000; echo mine > .notewrap-tmp-x")
        #expect(try a.run("sync").checked().errors.contains("inner was skipped"))
        try b.sync()
        #expect(b.files == ["n.md": "n"])
        #expect(a.read(".notewrap-tmp-x") != nil && a.read("inner/.notewrap-tmp-0123456789ab-00000000") != nil)
    }

    @Test func commandInAnotherVaultsFolderIsRefused() throws {
        var (first, second) = (try World().create(), try World().create(files: ["sub/n.md": "n"]))
        let data = first.world.scratch["data"]
        try first.shell("mkdir '\(data)'; ln -s '\(first.home)' '\(data)/notewrap'")
        first.environment["XDG_DATA_HOME"] = data
        second.environment = first.environment
        let script =
            "unset NOTEWRAP_HOME; mkdir -p sub; cd sub; echo x | notewrap put x.md 2>&1 || echo status $?; notewrap sync 2>&1 || echo status $?"
        let refusals = try second.shell(script)
        #expect(refusals.ranges(of: "status 2").count == 2 && refusals.contains("--home"))
        #expect(try first.notes.isEmpty)
        #expect(try !first.shell(script).contains("status") && first.notes == ["x.md"])
    }

    @Test func allowListLeavesTheDefaultsInForce() throws {
        let (a, b) = try World().pair([rules: "*\n!*/\n!*.md\n", "d/n.md": "n", "d/x.txt": "x", ".trash/old.md": "o"])
        try b.write(".git/README.md", "git")
        #expect(try b.sync()["withheld"].int == 0 && a.notes == [rules, "d/n.md"] && b.notes == a.notes)
    }

    @Test func watcherOutwaitsASlowSaveOfTheRules() throws {
        let a = try World().create(files: [rules: "*.env\n", "x.env": "secret"])
        let watcher = try a.watch()
        try a.shell("{ sleep 0.5; echo '*.env'; echo '*.key'; } > .notewrapignore; echo n > n.md")
        try eventually("it has synced") { watcher.errors.contains("sent") }
        #expect(try a.notes == [rules, "n.md"])
    }

    @Test func withheldFilesOutlastALogout() throws {
        let (a, b) = try World().pair([rules: "diary/\n"])
        try b.write("diary/x.md", "secret")
        try a.write(rules, "")
        try syncEach(b, a, b)
        try b.json("logout")
        #expect(try a.world.join("b").notes == [rules])
    }
}
