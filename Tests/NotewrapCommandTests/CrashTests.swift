import Foundation
import NotewrapTestSupport
import Testing

/// Real processes, real SIGKILLs and a really full disk.
struct CrashTests {
    @Test func twoHundredLinesSurviveRandomKills() throws {
        let world = try World()
        let (a, b) = try world.pair(["0.md": "start\n", "1.md": "start\n"])
        let devices = [a, b, try world.join("c")]
        // Kills are spread over the time that a sync takes here, and a little more.
        let span = try ContinuousClock().measure { try a.shell("echo x > other.md; notewrap sync") } * 2
        var (line, kills) = (0, 0)
        while line < 200 {
            let running = try devices.map { device in
                for _ in 0..<Int.random(in: 1...2) where line < 200 {
                    line += 1
                    try device.shell("echo 'line \(line)' >> \(Int.random(in: 0...1)).md")
                }
                return try device.start(["sync"])
            }
            usleep(UInt32(Double.random(in: 0...1) * (span / .microseconds(1))))
            for process in running where process.isRunning && Bool.random() {
                process.stop(SIGKILL)
                kills += 1
            }
            if Int.random(in: 0..<4) == 0 {
                world.relay.stop(SIGKILL)
                try world.relay.start()
            }
            for process in running {
                #expect([0, 6, 128 + SIGKILL].contains(try process.wait().status), "\(process.errors)")
            }
        }
        for device in devices + devices { try device.sync() }
        let lines = a.files.values.flatMap { $0.split(separator: "\n") }.filter { $0.hasPrefix("line") }
        #expect(lines.sorted() == (1...200).map { "line \($0)" }.sorted(), "in \(a.files.keys)")
        #expect(try kills > 0 && devices.allSatisfy(a.mirrors))
        try a.json("verify")
    }

    @Test func killedTransfersLeaveWholeFilesAndResume() throws {
        let (a, b) = try World().pair(["film.bin": "old"])
        try a.shell("head -c 12000000 /dev/urandom > film.bin; for n in $(seq 50); do echo $n > $n.md; done")
        let new = a.bytes("film.bin")
        for device in [a, b] {
            for pause in stride(from: 20_000, to: 60_000_000, by: 35_000) {
                let process = try device.start(["sync"])
                usleep(UInt32(pause))
                let status = process.stop(SIGKILL)
                #expect([Array("old".utf8), new].contains(device.bytes("film.bin")))
                if status == 0 { break }
            }
        }
        #expect(try b.mirrors(a))
    }

    @Test func killedInitJoinAndRotationAreFinishedByRunningThemAgain() throws {
        let world = try World()
        let (a, b) = (world.device("a"), world.device("b"))
        for number in 1...50 { try a.write("\(number).md", "\(number)") }
        /// Kills it a little later each time, until it ends by itself.
        func killRepeatedly(_ device: Device, _ arguments: [String]) throws {
            var pause = 5_000.0
            while true {
                let process = try device.start(["--json"] + arguments)
                usleep(UInt32(pause))
                pause *= Double.random(in: 1.1...1.4)
                guard process.stop(SIGKILL) != 128 + SIGKILL else { continue }
                let result = try process.wait()
                // A run that was killed late has done some or all of its work, and the error names the next step.
                switch try result.json["error"]["code"].string {
                case "account_exists": try device.json(device.enrolment("join") + world.byPassword)
                case "occupied":
                    if try device.run(["sync"]).status == 5 { try device.json("folder", "set", device.folder) }
                default: #expect(result.status == 0, "\(result.errors)")
                }
                try device.sync()
                return
            }
        }
        try killRepeatedly(a, a.enrolment("init") + world.byPassword)
        try killRepeatedly(b, b.enrolment("join") + world.byPassword)
        try killRepeatedly(a, ["key", "rotate"] + world.byPassword)
        try b.write("after.md", "under the new key")
        for device in [b, a] { try device.sync() }
        #expect(a.files.count == 51)
        for device in [b, try world.join("c", with: world.byPassword)] { #expect(try device.mirrors(a)) }
        try a.json("verify")
    }

    @Test(.needsNamespaces, arguments: [("$FOLDER", "cat"), ("$FOLDER", "base64"), ("$NOTEWRAP_HOME", "base64")])
    func fullDiskTruncatesNothing(_ place: String, encoder: String) throws {
        let (a, b) = try World().pair(["film.bin": "old", "n.md": "1\n"])
        try a.shell("head -c 3000000 /dev/urandom | \(encoder) > film.bin; echo 2 > n.md; notewrap sync")
        let output = try b.shell(
            """
            export FOLDER=$PWD; cd ..; cp -a "\(place)" copy
            unshare -Urm bash -euc 'mount -t tmpfs -o size=2m small "\(place)"; cp -a copy/. "\(place)"
                "$PROGRAM" sync || echo "exit $?"; cat "$FOLDER/film.bin"; echo
                mount -o remount,size=50m "\(place)"; "$PROGRAM" sync > /dev/null; diff -r -x .notewrap a b && echo same'
            """)
        #expect(output == "exit 1\nold\nsame\n")
        #expect(try a.sync()["downloaded"].int == 0)
    }

    @Test func fileSizeLimitIsAnErrorAndNotACrash() throws {
        let (a, b) = try World().pair(["n.md": "n"])
        #expect(
            try a.shell("head -c 3000000 /dev/urandom | base64 > long.txt; (ulimit -f 1000; notewrap sync) || echo $?")
                == "1\n")
        try a.shell("head -c 3000000 /dev/urandom > film.bin; notewrap sync")
        #expect(try b.shell("(ulimit -f 1000; notewrap sync) || echo $?") == "1\n")
        try b.sync()
        #expect(try b.mirrors(a))
    }
}
