import Foundation
import Notewrap
import NotewrapFolder
import NotewrapTestSupport
import Testing

/// A watcher looks only where the kernel says, and still misses nothing.
struct WatchedPathTests {
    private func expectToArrive(
        from a: Device, at b: Device, after script: String, sourceLocation: SourceLocation = #_sourceLocation
    ) throws {
        try a.shell(script)
        try eventually("the folders agree after: \(script)") {
            try b.sync(sourceLocation: sourceLocation)
            return try b.mirrors(a)
        }
    }

    @Test(.needs("strace", Subprocess.exists("strace"))) func neitherSideLooksAtAnUntouchedNote() throws {
        let (a, b) = try World().pair(["d/untouched.md": "u", "d/n.md": "0"])
        let trace = a.world.scratch["trace"]
        let tracer = ["strace", "-D", "-f", "-e", "trace=statx", "-o", trace]
        let watcher = try Subprocess(tracer + a.commandLine(["sync", "--watch"]))
        try eventually("it watches") { watcher.errors.contains("Watching") }
        try expectToArrive(from: a, at: b, after: "echo 1 > d/n.md; mkdir d/new; echo 2 > d/new/n.md")
        try expectToArrive(from: a, at: b, after: "mv d/new/n.md d/moved.md")
        try b.write("d/n.md", "from b")
        try b.sync()
        try eventually("b's edit arrives") { a.read("d/n.md") == "from b" }
        #expect(watcher.stop() == 0)
        let lines = try #require(a.world.scratch.text("trace")).split(separator: "\n")
        let firstSave = try #require(lines.firstIndex { $0.contains("\"new\"") })
        #expect(lines[..<firstSave].contains { $0.contains("untouched.md") })
        #expect(!lines[firstSave...].contains { $0.contains("untouched.md") })
    }

    @Test func foldersAreFollowedWhereverTheyMove() throws {
        let (a, b) = try World().pair(["one/deep/1.md": "1", "two/2.md": "2", "stays.md": "s"])
        let watcher = try a.watch()
        for script in [
            "mv one uno", "echo more >> uno/deep/1.md",
            "mv uno swap; mv two uno; mv swap two", "echo more >> two/deep/1.md; echo more >> uno/2.md",
            "mkdir -p ../outside/sub; echo 3 > ../outside/sub/3.md; mv ../outside in", "echo more >> in/sub/3.md",
            "mv in ../out", "echo gone >> ../out/sub/3.md; mkdir -p in/sub; echo 4 > in/sub/4.md",
            "rm -r in; echo file > in", "rm in; mkdir in; echo 5 > in/5.md", "echo more >> in/5.md",
        ] {
            try expectToArrive(from: a, at: b, after: script)
        }
        #expect(watcher.stop() == 0)
        #expect(try a.sync()["uploaded"].int == 0)
    }

    @Test func writeThroughOneHardLinkSendsBoth() throws {
        let (a, b) = try World().pair(["d/first.md": "1\n"])
        let watcher = try a.watch()
        try expectToArrive(from: a, at: b, after: "ln d/first.md second.md")
        try expectToArrive(from: a, at: b, after: "echo 2 >> second.md")
        #expect(b.read("d/first.md") == "1\n2\n")
        #expect(watcher.stop() == 0)
    }

    @Test func editMoveAndDeletionThatAnOverflowDroppedAreFound() throws {
        let (a, b) = try World().pair(["d/edited.md": "e", "d/deleted.md": "d", "old/moved.md": "m"])
        let watcher = try a.watch()
        kill(watcher.id, SIGSTOP)
        try a.shell(
            """
            python3 -c 'import os
            for name in ("1.swp", "2.swp"): open(name, "w")
            for n in range(int(open("/proc/sys/fs/inotify/max_queued_events").read()) + 9): os.utime(f"{n % 2 + 1}.swp")'
            rm 1.swp 2.swp d/deleted.md; echo more >> d/edited.md; mv old new
            """)
        kill(watcher.id, SIGCONT)
        try expectToArrive(from: a, at: b, after: "true")
        try expectToArrive(from: a, at: b, after: "echo more >> new/moved.md")
        #expect(watcher.stop() == 0)
    }

    @Test(.needsNamespaces) func mountsAreNoticedThoughTheyRaiseNoEvent() throws {
        let (a, b) = try World().pair(numberedNotes(40))
        let output = try a.withOwnMounts(
            """
            arrives() { for _ in $(seq 600); do other sync; [ -e "../b/$1" ] && return; sleep 0.1; done; false; }
            mkdir sub ../disk; mount -t tmpfs disk ../disk; echo 1 > ../disk/1.md
            "$PROGRAM" sync --watch 2> ../watched > /dev/null & trap "kill $!" EXIT
            arrives sub; mount --bind ../disk sub; echo > poke.md; arrives sub/1.md
            echo 2 > sub/2.md; arrives sub/2.md
            umount -l sub; echo > more.md; arrives more.md; ls ../b/sub
            until grep -q 'sub is missing' ../watched; do [ $SECONDS -lt 200 ]; sleep 0.1; done
            """, other: b)
        #expect(output == ["1.md", "2.md"], "\(a.said)")
    }

    @Test(.timeLimit(.minutes(10))) func timerFindsAChangeThatRaisedNoEvent() async throws {
        let (a, b) = try World().pair(["n.md": "1\n"])
        try a.shell("ln n.md ../outside.md; sleep 0.1; notewrap sync")
        var rounds = 0
        let events = try await a.vault().watchFolder(
            allowingDeletions: false, allowingUnignored: false, scanInterval: .milliseconds(200))
        for try await case .synced(let report) in events {
            if report.uploaded > 0 { break }
            rounds += 1
            if rounds == 1 { try a.shell("echo 2 >> ../outside.md") }
        }
        try b.sync()
        #expect(b.read("n.md") == "1\n2\n")
    }
}
