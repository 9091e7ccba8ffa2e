import Glibc
import NotewrapProtocol
import NotewrapTestSupport
import Testing

@Suite(.needsPostgres) struct ReplicaTests {
    let storage: Storage
    let first: Serving
    let second: Serving

    init() throws {
        storage = try Storage(.postgres)
        (first, second) = (try Serving(storage, ["--metrics-listen", "127.0.0.1:0"]), try Serving(storage))
    }

    private func expectNewsToCross(for ada: Owner) throws {
        let (poll, entry) = (try ada.poll(at: first.endpoint), try ada.change())
        try eventually("the device waits") { try first.monitor.metrics().contains("long_polls 1\n") }
        ada.relay = second.endpoint
        try ada.append(entry).checked()
        #expect((try poll.reply().value() as LogPage).entries == [entry])
    }

    @Test(.needsNginx) func replicasBehindNginxActAsOne() throws {
        let nginx = try Nginx([first.endpoint, second.endpoint])
        let ada = try Owner(at: nginx.endpoint)
        let devices = try (0..<20).map { _ in try newKey() }
        try ada.append(ada.keyring([ada.laptop] + devices)).checked()
        var waiting = try devices.map { (key: $0, token: try ada.token(of: $0)) }
        for _ in devices {
            let entries = try waiting.map { try ada.change(by: $0.key) }
            let statuses = try zip(waiting, entries).map { device, entry in
                try ada.relay.start(
                    .append, AppendRequest(entries: [entry], slots: [], blobs: []).encoded, token: device.token)
            }.map { $0.reply().status }
            #expect(statuses.count { $0 != 409 } == 1)
            let winner = try #require(statuses.firstIndex(of: 200))
            try ada.chain.append(entries[winner])
            waiting.remove(at: winner)
        }
        #expect(try ada.log().head == ada.chain.head)

        let login = try ada.loginRequest(as: ada.laptop)
        try first.endpoint.call(.login, login).checked()
        #expect(try second.endpoint.call(.login, login).code == "bad_challenge")
        #expect(try (0..<21).map { _ in try ada.logIn(as: newKey()).status }.last == 429)
        try expectNewsToCross(for: ada)
    }

    @Test(.needsNginx) func crashesUnderLoadLoseNoAcknowledgedWrite() throws {
        let (third, cluster) = (try Serving(storage), try #require(storage.cluster))
        let nginx = try Nginx([first.endpoint, second.endpoint, third.endpoint])
        let writers = try Writers(16, at: nginx.endpoint)
        try writers.round()
        try writers.round { third.process.stop(SIGKILL) }
        try writers.catchUp()
        try writers.round { cluster.crash() }
        #expect(try Set(writers.round()) == [503])
        #expect(try first.endpoint.call(.health).status == 503)
        try cluster.start()
        try writers.catchUp()
        #expect(try Set(writers.round()) == [200])
        try expectNewsToCross(for: writers.owners[0])
    }

    @Test func newerDatabaseIsRefused() throws {
        try storage.cluster?.sql("INSERT INTO notewrap_migrations VALUES ('from the future')")
        let result = try storage.run("serve", "--listen", "127.0.0.1:0")
        #expect(result.status == 2 && result.errors.contains("newer version"))
    }
}
