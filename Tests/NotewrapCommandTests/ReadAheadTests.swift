import NotewrapTestSupport
import Testing

/// A sync asks for the log while it scans the folder.
struct ReadAheadTests {
    @Test func syncTakesOneRequestAndAnEditOneMore() throws {
        let world = try World()
        let a = try world.create(files: ["a.md": "one\n"])
        let (b, proxy) = (world.device("b"), try Impostor("transcribe", "\(world.relay.port)", world.scratch["wire"]))
        try b.json(b.enrolment("join", relay: proxy.url) + world.byRecoveryCode)
        func routesOfSync() throws -> [String] {
            try world.scratch.write("wire", "")
            try b.sync()
            let wire = String(decoding: world.scratch.bytes("wire") ?? [], as: UTF8.self)
            return wire.matches(of: #/v1/([a-z/]+) \d{3} \d+ \d+\n/#.matchingSemantics(.unicodeScalar)).map {
                "\($0.1)"
            }
        }
        #expect(try routesOfSync() == ["log/read"])
        try a.put("a.md", "two\n")
        try a.sync()
        try b.write("b.md", "mine\n")
        #expect(try routesOfSync() == ["log/read", "log/append"])
        #expect(b.read("a.md") == "two\n")
    }

    @Test func scanThatFailsDoesNotWaitForTheRelay() throws {
        let world = try World()
        let a = try world.create(files: Dictionary(uniqueKeysWithValues: (0..<100).map { ("\($0).md", "\($0)") }))
        try a.shell("rm *.md")
        try world.relay.whileStopped {
            let silent = try Impostor("silent", "\(world.relay.port)")
            #expect(try a.run("sync").errors.contains("--allow-deletes"))
            withExtendedLifetime(silent) {}
        }
        try a.json("sync", "--allow-deletes")
        #expect(try world.join("b").files.isEmpty)
    }
}
