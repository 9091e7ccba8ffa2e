import Foundation
import NotewrapTestSupport
import Testing

/// What a watcher tells the desktop, its log and `status`.
struct NotificationTests {
    private func watch(_ device: Device, with environment: [String: String], _ options: [String] = []) throws
        -> Subprocess
    {
        var watching: Device = device
        watching.environment = environment
        let watcher: Subprocess = try watching.start(["sync", "--watch"] + options)
        try eventually("it watches") { !watcher.errors.isEmpty }
        return watcher
    }

    private func join(_ world: World, as name: String) throws {
        let enrolment: [String] = ["join", "--relay", world.relay.url, "--account", "ada", "--key-store", "file"]
        try world.device(UUID().uuidString).json(enrolment + ["--device-name", name] + world.byRecoveryCode)
    }

    @Test(.needsDesktop, arguments: [true, false]) func nameOfANewDeviceStaysText(readsMarkup: Bool) throws {
        let (world, desktop) = (try World(), try PrivateDesktop())
        try desktop.startServer(readsMarkup: readsMarkup)
        let watcher = try watch(world.create(), with: desktop.environment)
        try join(world, as: "<\u{301}b>x</b> &amp;\n\u{1b}%s")
        let shown = try desktop.notification(1)
        let text = readsMarkup ? "&lt;\u{301}b&gt;x&lt;/b&gt; &amp;amp;" : "<\u{301}b>x</b> &amp;"
        #expect(shown.summary == "A device was added")
        #expect(shown.body.contains("'\(text)\\n\\x1b%s'"), "\(shown.body)")
        #expect(shown.body.contains("notewrap device revoke"))
        #expect(watcher.stop() == 0)
        #expect(desktop.notifications.count == 1)
    }

    @Test(.needsDesktop) func conflictStopAndOutageAreEachToldOnce() throws {
        let (world, desktop) = (try World(), try PrivateDesktop())
        try desktop.startServer()
        let (a, b) = try world.pair(["n.md": "Monday\n"])
        try a.sync()
        try b.write("n.md", "Tuesday\n")
        try b.sync()
        try a.write("n.md", "Friday\n")
        let watcher = try watch(a, with: desktop.environment, ["--notify-after", "1s"])
        #expect(try desktop.notification(1).body.contains("n (conflict"))

        try a.shell("mv ../a ../away; echo new > new.md")
        #expect(try desktop.notification(2).body.contains("notewrap folder set"))
        try FileManager.default.moveItem(atPath: world.scratch["away"], toPath: a.folder)
        try eventually("it syncs again") { try b.sync()["downloaded"].int != nil && b.read("new.md") != nil }

        world.relay.stop()
        #expect(try desktop.notification(3).body.contains("cannot be reached"))
        for _ in 1...2 {
            let failedAt = try a.json("status")["lastError"]["time"].string
            try eventually("it fails again") { try a.json("status")["lastError"]["time"].string != failedAt }
        }
        #expect(watcher.stop() == 0)
        let expected = ["A note has a conflict", "Syncing needs you", "Notes are not syncing"]
        #expect(desktop.notifications.map(\.summary) == expected)
    }

    @Test(.needsDesktop) func errorThatEndsTheWatcherStillReachesTheDesktop() throws {
        let (world, desktop) = (try World(), try PrivateDesktop())
        try desktop.startServer()
        let (a, b) = try world.pair()
        let watcher = try watch(b, with: desktop.runtimeEnvironment)
        try a.sync()
        try a.json(["device", "revoke", a.json("device", "list").id(where: "name", is: "b")] + world.byRecoveryCode)
        #expect(try watcher.wait().status == 3)
        #expect(desktop.notifications.last?.body.contains("has been removed") == true)
    }

    @Test(.needsDesktop) func alertWaitsForADesktopThatStartsLater() throws {
        let (world, desktop) = (try World(), try PrivateDesktop())
        let (a, _) = try world.pair()
        let watcher = try watch(a, with: desktop.environment)
        try eventually("it has synced") { watcher.errors.contains("Watching") }
        try desktop.startServer()
        #expect(try desktop.notification(1).body.contains("'b'"))
        #expect(watcher.stop() == 0)
    }

    @Test(.needsDesktop, arguments: ["no bus", "no library", "not wanted"])
    func watcherWithNoDesktopGoesOnAndSaysNothingOfIt(lack: String) throws {
        let (world, desktop) = (try World(), try PrivateDesktop())
        try desktop.startServer()
        try world.scratch.write("hidden/libgio-2.0.so.0", "not a library")
        var environment = desktop.environment
        if lack == "no bus" { environment["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=" + world.scratch["nothing"] }
        if lack == "no library" { environment["LD_LIBRARY_PATH"] = world.scratch["hidden"] }
        let (a, b) = try world.pair()
        let watcher = try watch(a, with: environment, lack == "not wanted" ? ["--no-notify"] : [])
        try b.put("n.md", "n")
        try b.sync()
        try eventually("the note arrives") { a.read("n.md") == "n" }
        #expect(watcher.stop() == 0)
        #expect(!watcher.errors.contains(/error|warning/))
        #expect(desktop.notifications.isEmpty)
    }

    @Test func everyLineOfAWatcherStartsWithTheLocalTime() throws {
        let (a, _) = try World().pair()
        let watcher = try watch(a, with: ["TZ": "EAST-13"])
        try eventually("it has synced") { watcher.errors.contains("Watching") }
        let lines = watcher.errors.split(separator: "\n")
        #expect(lines.contains { $0.contains("notice:") })
        for line in lines {
            let shown = try Date(line.prefix(19).replacing(" ", with: "T") + "Z", strategy: .iso8601)
            #expect((shown.timeIntervalSinceNow / 3600).rounded() == 13, "\(line)")
        }
    }

    @Test func statusKnowsOfAWatcherUntilTheLastIsKilled() throws {
        let a = try World().create()
        #expect(try a.json("status")["watching"].bool == false)
        for watcher in [try a.watch(), try a.watch()] {
            #expect(try a.json("status")["watching"].bool == true)
            watcher.stop(SIGKILL)
        }
        #expect(try a.json("status")["watching"].bool == false)
    }

    @Test func checkExitsWithOneUnlessAllIsSafe() throws {
        let a = try World().create()
        #expect(try a.run("status", "--check").status == 0)
        try a.write("n.md", "unsent")
        let result = try a.run("status", "--check", "--json")
        #expect(result.status == 1)
        #expect(try result.json["safe"].bool == false)
        #expect(try a.run("status").status == 0)
        try a.sync()
        #expect(try a.run("status", "--check").status == 0)
    }
}
