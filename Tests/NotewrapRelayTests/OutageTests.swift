import Glibc
import NotewrapPostgres
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// A database that is lost, frozen or locked.
@Suite struct OutageTests {
    @Test(arguments: ["relay.db", "relay.db-wal"]) func lostFileAcknowledgesNothingUntilItIsBack(name: String) throws {
        let storage = try Storage(.sqlite)
        let relay = try Serving(storage)
        let (ada, path) = (try Owner(at: relay.endpoint), storage.scratch["data/" + name])
        try #require(rename(path, path + ".away") == 0)
        #expect(try ada.append(ada.change()).status == 503)
        #expect(try ada.relay.call(.health).status == 503)
        #expect(relay.process.errors.contains("\(name) was deleted, moved or replaced"))
        try #require(rename(path + ".away", path) == 0)
        try ada.append(ada.change()).checked()
        #expect(try ada.log().entries.count == 3)
    }

    @Test(.needsPostgres) func frozenPostgresIsGivenUpOn() throws {
        let cluster = try Cluster()
        let store = try PostgresRelayStore(#require(PostgresAddress(cluster.url)), patience: .seconds(3))
        let relay = try Relay(store: store)
        let listed = try cluster.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'notewrap-relay'")
        let backend = try #require(pid_t(listed.dropLast()))
        let failure = #expect(throws: PostgresError.self) {
            try store.write(durable: true) { _ in kill(backend, SIGSTOP) }
        }
        kill(backend, SIGCONT)
        #expect(failure?.description.contains("no answer within the limit") == true)
        #expect(try !relay.invite().isEmpty)
    }

    @Test(.needsPostgres) func backlogBehindALockedDatabaseIsShed() throws {
        let served = try Served(on: .postgres) { $0.queueSeconds = 1 }
        let cluster = try #require(served.storage.cluster)
        let lock = try cluster.holding("LOCK accounts")
        let wires = try (0..<12).map { _ in try served.endpoint.start(.health) }
        try eventually("the readers have waited past the limit") {
            try cluster.sql("SELECT count(*) FROM pg_locks WHERE waitstart < now() - interval '2 s'") == "4\n"
        }
        try lock.release()
        let replies = wires.map { $0.reply() }
        #expect(replies.map(\.status).sorted() == Array(repeating: 200, count: 4) + Array(repeating: 503, count: 8))
        #expect(replies.contains { $0.body.text.contains("limit of 1 s") })
    }

    @Test(.needsPostgres) func sweepDoesNotWaitForABucketInUse() throws {
        let served = try Served(on: .postgres)
        let cluster = try #require(served.storage.cluster)
        _ = try Owner(at: served.endpoint)
        served.clock.advance(seconds: 86_400)
        let lock = try cluster.holding("SELECT FROM rates LIMIT 1 FOR UPDATE")
        try served.relay.sweep()
        #expect(try cluster.sql("SELECT count(*), (SELECT count(*) FROM used_challenges) FROM rates") == "1|0\n")
        try lock.release()
    }
}
