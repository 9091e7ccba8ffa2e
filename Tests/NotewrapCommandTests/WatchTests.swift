import Foundation
import NotewrapTestSupport
import Testing

struct WatchTests {
    @Test func changesFlowBothWaysAndSIGTERMEndsCleanly() throws {
        let (a, b) = try World().pair(["n.md": "1"])
        let watchers = try [a, b].map { try $0.watch() }
        try a.shell("mkdir -p new/deep; echo a > new/deep/a.md")
        try eventually("a's file arrives") { b.read("new/deep/a.md") == "a\n" }
        try b.write("new/deep/a.md", "b")
        try a.put("put.md", "from a second process")
        try eventually("both arrive") { a.read("new/deep/a.md") == "b" && b.read("put.md") != nil }
        for watcher in watchers {
            #expect(watcher.stop() == 0)
            #expect(try watcher.wait().json["conflicts"].int == 0)
        }
        try a.json("verify")
    }

    @Test(.needs("vim", Subprocess.exists("vim"))) func vimAndRapidSavesArriveWholeWithNoConflict() throws {
        let (a, b) = try World().pair(["vim.md": "0\n", "fast.md": ""])
        let watchers = try [a, b].map { try $0.watch() }
        try a.shell(
            """
            for n in $(seq 8); do vim -Nesu NONE -i NONE -c 'set writebackup backupskip= backupcopy=no' -c "normal Go$n" -c wq vim.md; sleep 0.05; done &
            for n in $(seq 40); do seq $n > fast.md; sleep 0.02; done; wait
            """)
        try eventually("all arrives") { try b.mirrors(a) }
        for watcher in watchers { watcher.stop() }
        try b.sync()
        #expect(
            b.files.keys.sorted() == ["fast.md", "vim.md"] && b.read("vim.md") == (0...8).map { "\($0)\n" }.joined())
        #expect(try b.json("history", "vim.md").items.allSatisfy { $0["changes"].items[0]["kind"].string != "deleted" })
    }

    @Test func savesThatNeverPauseDoNotStarveTheSync() throws {
        let (a, b) = try World().pair()
        let watchers = try [a, b].map { try $0.watch() }
        let writer = try Subprocess([
            "bash", "-c", "for n in $(seq 20000); do echo $n >> \"$0/log.md\"; sleep 0.005; done", a.folder,
        ])
        try eventually("something arrives") { b.read("log.md") != nil }
        #expect(writer.isRunning)
        withExtendedLifetime(watchers) {}
    }

    @Test func relayRestartIsRiddenOut() throws {
        let world = try World()
        let (a, b) = try world.pair()
        let watchers = try [a, b].map { try $0.watch() }
        world.relay.stop(SIGKILL)
        try a.write("meanwhile.md", "m")
        try eventually("the failure is reported") { watchers[0].errors.contains("Trying again") }
        try world.relay.start()
        try eventually("it arrives") { b.read("meanwhile.md") == "m" }
        #expect(watchers.allSatisfy { $0.isRunning })
    }

    @Test func suspendAndAQueueOverflowLoseNothing() throws {
        let (a, b) = try World().pair(["n.md": "n"])
        let watcher = try a.watch()
        kill(watcher.id, SIGSTOP)
        try a.shell(
            """
            python3 -c 'import os
            for name in ("1.swp", "2.swp"): open(name, "w")
            for n in range(int(open("/proc/sys/fs/inotify/max_queued_events").read()) + 9): os.utime(f"{n % 2 + 1}.swp")'
            mkdir late; echo 1 > late/1.md
            """)
        kill(watcher.id, SIGCONT)
        try eventually("the rescan finds it") { try b.sync()["downloaded"].int == 1 }
        try a.write("late/2.md", "2")
        try eventually("the new folder is watched") { try b.sync()["downloaded"].int == 1 }
        #expect(watcher.stop() == 0)
    }

    @Test(.needsNamespaces) func pollingTakesOverWhenWatchesRunOut() throws {
        let (a, b) = try World().pair(["1/n.md": "", "2/n.md": "", "3/n.md": ""])
        let limited = [
            "unshare", "-Ur", "sh", "-c", "echo 2 > /proc/sys/user/max_inotify_watches && exec \"$@\"", "sh",
        ]
        let watcher = try Subprocess(limited + a.commandLine(["sync", "--watch"]))
        try eventually("it warns") { watcher.errors.contains("max_user_watches") }
        try a.write("3/n.md", "polled")
        try eventually("it arrives") { try b.sync()["downloaded"].int == 1 }
        #expect(watcher.stop() == 0)
    }

    @Test func revocationEndsTheWatch() throws {
        let world = try World()
        let (a, b) = try world.pair()
        let watcher = try b.watch()
        try a.shell("notewrap sync")
        try a.json(["device", "revoke", a.json("device", "list").id(where: "name", is: "b")] + world.byRecoveryCode)
        #expect(try watcher.wait().status == 3)
    }
}
