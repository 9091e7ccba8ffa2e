import Foundation
import NotewrapTestSupport
import Testing

/// A file that another program is using is left alone until it is free.
struct FileInUseTests {
    private static let hasSQLite = Subprocess.exists("sqlite3")

    @Test(arguments: ["sed -i '1i from b' d/log.md", "mv d/log.md d/new.md", "mv d e", "rm d/log.md"])
    func linesAppendedThroughAnOpenFileSurvive(change: String) throws {
        let (a, b) = try World().pair(["d/log.md": "start\n", "n.md": "n"])
        let writer = try a.background(
            "exec 3>> d/log.md; echo early >&3; echo open; until [ -e ../go ]; do sleep 0.01; done; echo late >&3")
        try syncEach(a, b)
        #expect(b.read("d/log.md") == "start\nearly\n")
        try b.shell(change)
        try b.sync()
        #expect(try a.sync()["waiting"].items.map { $0["path"].string } == ["d/log.md"])
        #expect(try a.risks.contains("d/log.md waits"))
        try a.shell("touch ../go")
        try writer.wait().checked()
        try syncEach(a, b)
        #expect(try b.mirrors(a) && a.files.count == 2)
        #expect(a.files.values.contains((change.hasPrefix("sed") ? "from b\n" : "") + "start\nearly\nlate\n"))
    }

    @Test func openFileMakesOneConflictCopyHoweverOftenItChanges() throws {
        let (a, b) = try World().pair(["x.bin": "\0"])
        let writer = try a.background("exec 3>> x.bin; echo open; sleep 600")
        try b.shell("echo b >> x.bin; notewrap sync")
        try a.shell("for n in 1 2 3; do echo $n >> x.bin; notewrap sync; done")
        writer.stop()
        try syncEach(a, b)
        #expect(
            try b.files.values.sorted() == ["\u{0}1\n2\n3\n", "\0b\n"] && b.mirrors(a) && b.read("x.bin") == "\0b\n")
    }

    @Test func watcherReplacesAFileOnceItIsClosed() throws {
        let (a, b) = try World().pair(["log.md": "start\n"])
        let writer = try a.background("exec 3>> log.md; echo open; sleep 600")
        try b.write("log.md", "from b\n")
        try b.sync()
        let watcher = try a.watch()
        #expect(watcher.errors.contains("log.md waits") && a.read("log.md") == "start\n")
        writer.stop()
        try eventually("it is replaced") { a.read("log.md") == "from b\n" }
    }

    @Test(.needs("sqlite3", hasSQLite), arguments: [false, true]) func openDatabaseStaysSound(bothWrite: Bool) throws {
        let (a, b) = try World().pair()
        try a.shell("sqlite3 x.db 'pragma journal_mode=wal; create table t(v); insert into t values(1)'")
        try syncEach(a, b)
        let app = try a.background(
            """
            rows() { for n in $(seq $1); do echo "insert into t values($n);"; done; }
            { rows 49; echo '.shell echo open'; until [ -e ../go ]; do sleep 0.01; done; rows 50; } | sqlite3 x.db
            """)
        #expect(try a.sync()["waiting"].items.count == 1)
        try b.sync()
        #expect(Array(b.files.keys) == ["x.db"])
        try b.shell("sqlite3 x.db '\(bothWrite ? "insert into t values(0)" : "select * from t")'")
        try syncEach(b, a)
        try a.shell("touch ../go")
        try app.wait().checked()
        try syncEach(a, b)
        for device in [a, b] {
            let rows = try device.shell(
                "for f in *; do sqlite3 \"$f\" 'pragma integrity_check; select count(*) from t'; done")
            #expect(rows == (bothWrite ? "ok\n100\nok\n2\n" : "ok\n100\n") || rows == "ok\n2\nok\n100\n")
        }
    }

    @Test(.needs("sqlite3", hasSQLite)) func databaseInATransactionIsNotSent() throws {
        let (a, b) = try World().pair(["work": "a note", "work-journal": "another"])
        try a.shell("sqlite3 x.db 'create table t(v)'")
        try syncEach(a, b)
        let app = try a.background(
            """
            { echo 'pragma cache_size=1; begin; insert into t select randomblob(4000) from generate_series(1, 200);'
              echo '.shell echo open'; sleep 600; } | sqlite3 x.db
            """)
        app.stop(SIGKILL)
        try syncEach(a, b)
        #expect(b.files.keys.sorted() == ["work", "work-journal", "x.db"])
        #expect(
            try b.shell("sqlite3 x.db 'pragma integrity_check; select count(*) from t'; stat -c %s x.db")
                == "ok\n0\n8192\n")
    }

    @Test(.needs("sqlite3", hasSQLite)) func noteNamedLikeAJournalArrivesAsItsDatabaseGoes() throws {
        let (a, b) = try World().pair(["n.md": "n"])
        try a.shell("sqlite3 work 'create table t(v)'")
        try syncEach(a, b)
        try a.shell("rm work; printf diary > work-journal")
        try syncEach(a, b)
        #expect(b.files == ["n.md": "n", "work-journal": "diary"])
    }

    @Test func saveFromAnEditorThatNeverSawTheChangeIsMerged() throws {
        let (a, b) = try World().pair(["n.md": "one\ntwo\n"])
        for line in ["from b", "and again"] {
            try b.shell("echo \(line) >> n.md")
            try syncEach(b, a)
        }
        try a.shell("printf 'zero\\none\\ntwo\\n' > n.md")
        try syncEach(a, b)
        #expect(b.read("n.md") == "zero\none\ntwo\nfrom b\nand again\n")
        // It has been read now, so leaving its lines out is meant.
        try a.shell("cat n.md; printf 'zero\\none\\ntwo\\n' > n.md")
        try syncEach(a, b)
        #expect(b.read("n.md") == "zero\none\ntwo\n")
    }

    @Test(arguments: [false, true]) func watcherKnowsWhetherAnEditorThatRenamesHadRead(hasRead: Bool) throws {
        let (a, b) = try World().pair(["n.md": "one\ntwo\n"])
        let watcher = try a.watch()
        try b.shell("echo from b >> n.md; notewrap sync")
        try eventually("it arrives") { try a.shell("stat -c %s n.md") == "15\n" }
        try a.shell((hasRead ? "cat n.md; " : "") + "printf 'zero\\none\\ntwo\\n' > ../saved; mv ../saved n.md")
        try eventually("the save arrives") {
            try b.sync()["downloaded"].int != nil && b.read("n.md")?.hasPrefix("zero") == true
        }
        #expect(b.read("n.md") == "zero\none\ntwo\n" + (hasRead ? "" : "from b\n"))
        watcher.stop()
    }

    @Test func watcherSendsADownloadOnceItHasSettled() throws {
        let (a, b) = try World().pair()
        let watchers = try [a.watch(), b.watch()]
        let download = try a.background(
            """
            exec 3> film.bin; head -c 2000000 /dev/urandom >&3; echo open
            until [ -e ../go ]; do head -c 30000 /dev/urandom >&3; sleep 0.05; done
            """)
        for number in 1...3 {
            try a.write("n.md", "\(number)")
            try eventually("the note arrives meanwhile") { b.read("n.md") == "\(number)" }
        }
        try a.shell("touch ../go")
        try download.wait().checked()
        try eventually("the file arrives") { b.bytes("film.bin")?.count == a.bytes("film.bin")?.count }
        #expect(try b.json("history", "film.bin").items.count == 1)
        withExtendedLifetime(watchers) {}
    }

    @Test(.needs("clang", Subprocess.exists("clang"))) func refusedLeaseIsNotTakenForAWriter() throws {
        var (a, b) = try World().pair(numberedNotes(3))
        try a.shell(
            "clang -shared -fPIC -o ../shim.so '\(#filePath.replacing(/[^\/]*\/[^\/]*$/, with: ""))Support/refuse_leases.c'"
        )
        b.environment = ["LD_PRELOAD": a.world.scratch["shim.so"], "LEASE_LOG": a.world.scratch["leases"]]
        let writer = try b.background("exec 3>> n3.md; echo open; sleep 600")
        try a.shell("for f in *.md; do echo more >> $f; done; notewrap sync")
        #expect(try b.sync()["waiting"].items.map { $0["path"].string } == ["n3.md"])
        #expect(b.read("n1.md") == a.read("n1.md") && (1..<30).contains(a.world.scratch.bytes("leases")?.count ?? 0))
        writer.stop()
    }
}
