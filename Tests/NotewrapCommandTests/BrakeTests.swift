import Foundation
import NotewrapTestSupport
import Testing

/// Damage does not spread.
struct BrakeTests {
    @Test func watcherHoldsDeletionsWhileMoreKeepComing() throws {
        let (a, b) = try World().pair(numberedNotes(400))
        let watcher = try a.watch()
        try a.shell("for n in $(seq 300); do rm n$n.md; [ $((n % 10)) = 0 ] && sleep 0.1; done; true")
        try eventually("the brake is on") { watcher.errors.contains("restore --all") }
        watcher.stop()
        try b.json("sync")
        #expect(b.files.count >= 380)
        try a.json("restore", "--all")
        try syncEach(a, b)
        #expect(a.files == numberedNotes(400) && b.files == a.files)
    }

    @Test func watcherSendsAnOrdinaryClearOutOnceItEnds() throws {
        let (a, b) = try World().pair(numberedNotes(200))
        let watchers = try [a.watch(), b.watch()]
        try a.shell("rm n{1..30}.md")
        try eventually("the deletions arrive") { b.files.count == 170 }
        withExtendedLifetime(watchers) {}
    }

    @Test func brakeCountsAcrossProcesses() throws {
        let (a, b) = try World().pair(numberedNotes(100))
        try a.shell("rm n{1..15}.md; notewrap sync; rm n{16..30}.md")
        #expect(try a.fails(["sync"], 5, "mass_deletion").contains("30 of 100"))
        try a.json("restore", "--all")
        try syncEach(a, b)
        #expect(b.files == numberedNotes(100))
    }

    @Test(arguments: [
        ": > $f", "echo > $f", "head -c 20 /dev/zero > $f", "head -c 300 /dev/urandom > $f; mv $f $f.locked",
    ])
    func wipingCountsAsDeleting(damage: String) throws {
        let (a, b) = try World().pair(numberedNotes(61))
        try a.shell("for f in n{1..60}.md; do \(damage); done")
        try a.fails(["sync"], 5, "mass_deletion")
        #expect(try a.json("status")["safe"].bool == false)
        try a.json("restore", "--all")
        try syncEach(a, b)
        #expect(a.files == numberedNotes(61) && b.files == a.files)
    }

    @Test func picturesThatTurnToNoiseCount() throws {
        let a = try World().create()
        try a.shell(#"for n in {1..30}; do printf '\x89PNG\r\n\x1a\n\0%s' $n > $n.png; done; notewrap sync"#)
        try a.shell(#"for n in {1..30}; do printf '\x89PNG\r\n\x1a\n\0smaller%s' $n > $n.png; done; notewrap sync"#)
        try a.shell("for f in *.png; do head -c 300 /dev/urandom > $f; done")
        try a.fails(["sync"], 5, "mass_deletion")
    }

    @Test func notesThatComeAndGoCountOnce() throws {
        let a = try World().create(files: numberedNotes(30).merging(numberedNotes(12, in: "branch/")) { $1 })
        try a.shell(
            "for n in 1 2 3; do mv branch ..; notewrap sync; cp -r ../branch .; rm -r ../branch; notewrap sync; done")
        #expect(try a.notes.count == 42)
    }

    @Test func searchAndReplaceEverywhereSyncs() throws {
        let (a, b) = try World().pair(numberedNotes(61))
        try a.shell("sed -i 's/This is note/Заметка/' *.md; : > n1.md")
        try syncEach(a, b)
        #expect(try b.mirrors(a))
    }

    @Test func unsentTextComesBackAfterADeletion() throws {
        let a = try World().create(files: ["old.md": "sent\n", "other.md": "o"])
        try a.shell("echo unsent >> old.md; echo new > new.md; notewrap rm old.md new.md")
        try a.json("restore", "old.md")
        try a.json("restore", "new.md")
        #expect(a.read("old.md") == "sent\nunsent\n" && a.read("new.md") == "new\n")
    }

    @Test func statusNamesTheWatchersLastError() throws {
        var a = try World().create(files: ["n.md": "n"])
        a.environment["TZ"] = "UTC"
        a.world.relay.stop()
        let watcher = try a.watch()
        let status = try a.json("status")
        #expect(status["safe"].bool == false && status["lastError"]["code"].string == "unreachable")
        let hour = try #require(status["lastError"]["time"].string).prefix(13).replacing("T", with: " ")
        #expect(try a.run("status").text.contains(hour))
        try a.world.relay.start()
        try eventually("it is safe again") { try a.json("status")["safe"].bool == true }
        watcher.stop()
    }

    @Test func fileOverTheLimitIsRefusedUnread() throws {
        let a = try World().create()
        try a.shell("truncate -s 17G ../huge; touch -a -d @1000 ../huge")
        #expect(try a.fails(["put", "huge", a.world.scratch["huge"]], 2, "usage").contains("16 GiB"))
        #expect(try a.shell("stat -c %X ../huge") == "1000\n")
    }
}
