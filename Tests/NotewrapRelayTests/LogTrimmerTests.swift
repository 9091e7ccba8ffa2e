import NotewrapSQLite
import NotewrapTestSupport
import Testing

struct LogTrimmerTests {
    @Test func logIsEmptiedWhenWritesPauseAndAtTheEnd() throws {
        let world = try World()
        let a = try world.create()
        func logSize() -> Int { world.scratch.bytes("relay/relay.db-wal")?.count ?? 0 }

        // A backup reads like this. Writes must go on beside it, and the log be emptied after it.
        try Database(path: world.relay.data + "/relay.db", create: false).holdingSnapshot {
            let bea = try Owner("bea", at: Endpoint(port: world.relay.port))
            for _ in 1...20 { try bea.attach(size: 60_000) }
            #expect(logSize() > 1_200_000)
        }
        try eventually("the log is emptied") { logSize() == 0 }

        try a.put("small.md", "text")
        try a.sync()
        try world.relay.whileStopped { #expect(logSize() == 0) }
        #expect(try world.join("b").mirrors(a))
    }
}

extension Database {
    fileprivate func holdingSnapshot(_ body: () throws -> Void) throws {
        try read {
            try #require(try first("SELECT count(*) FROM accounts") { $0.int(0) } == 1)
            try body()
        }
    }
}
