import Glibc
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct OperatorTests {
    let storage: Storage

    init() throws { storage = try Storage(.sqlite) }

    @Test func accountsAreListedLimitedAndDeletedWhileServing() throws {
        #expect(try storage.run("account", "list").errors.contains("no relay.db"))
        let relay = try Serving(storage, ["--quota", "100kB"])
        let ada = try Owner(at: relay.endpoint)
        #expect(try ada.upload(noise(100_000)).code == "quota_full")
        try storage.run("account", "quota", "ADA", "1MiB").checked()
        try ada.upload(noise(100_000)).checked()
        let row = try #require(storage.run("account", "list", "--json").json.items.first)
        #expect(row["name"].string == "ada" && row["quota"].int == 1 << 20 && row["used"].int ?? 0 > 100_000)
        for (name, size) in [("bea", "1"), ("ada", "lots"), ("ada", "99999999999TiB"), ("' OR 1=1", "1")] {
            #expect(try storage.run("account", "quota", name, size).status == 2)
        }
        #expect(try storage.run("account", "delete", "ada").errors.contains("--yes"))
        try storage.run("account", "delete", "ada", "--yes").checked()
        #expect(try ada.logIn(as: ada.laptop).code == "login_refused")
        #expect(try storage.run("account", "list", "--json").json.items.isEmpty)
    }

    @Test(
        arguments: [
            (0, "0 bytes"), (9999, "9999 bytes"), (10_000, "10 kB"), (999_949, "999.9 kB"), (999_950, "1 MB"),
            (1_234_567_890, "1.2 GB"), (10 << 30, "10 GiB"), (16 << 20, "16 MiB"), (5000 << 20, "5.2 GB"),
            (.max, "9.2 EB"),
        ] as [(Int, String)])
    func sizesAreForPeople(bytes: Int, text: String) { #expect(bytes.asSize == text) }

    @Test func fullAccountShowsInTheLogTheMetricsAndTheList() throws {
        let relay = try Serving(storage, ["--metrics-listen", "127.0.0.1:0"])
        let ada = try Owner(at: relay.endpoint)
        try ada.attach(size: 900_000)
        #expect(try storage.run("account", "quota", "ada", "1.5 MB").text == "The quota of ada is 1.5 MB.\n")
        #expect(try relay.monitor.metrics().contains("quota_refusals_total 0\n"))
        for _ in 0..<5 { #expect(try ada.upload(noise(900_000)).body.text.contains("quota of 1.5 MB")) }
        #expect(try relay.monitor.metrics().contains("quota_refusals_total 5\n"))
        #expect((1...2).contains(relay.process.errors.ranges(of: "quota_refused").count))
        #expect(!relay.process.errors.contains("ada"))
        #expect(try storage.run("account", "list").text.contains(/\t90\d(\.\d)? kB\t1\.5 MB\n/))
    }

    @Test(arguments: Storage.Kind.available) func inviteServesAsOftenAsItSays(on kind: Storage.Kind) throws {
        let served = try Served(on: kind, openSignUp: false)
        served.clock.sleep(milliseconds: time(nil) * 1000 - Int(served.clock.now))
        let invite = try served.storage.run("invite", "--uses", "3").checked().text
        let rivals = try (0..<8).map { try Owner(unregistered: "user\($0)", at: served.endpoint) }
        let wires = try rivals.map { try $0.relay.start(.signUp, $0.signUpRequest(invite: invite)) }
        #expect(wires.map { $0.reply().status }.sorted() == [200, 200, 200, 403, 403, 403, 403, 403])
        for uses in ["0", "many", "1000001"] { #expect(try served.storage.run("invite", "--uses", uses).status == 2) }
    }

    @Test func stopAnswersLongPollsAndFinishesRequestsAndLogsNoSecret() throws {
        let relay = try Serving(storage, ["--metrics-listen", "127.0.0.1:0", "--log-requests"])
        let ada = try Owner(at: relay.endpoint)
        let check = ["healthcheck", "--listen", "0.0.0.0:\(ada.relay.port)"]
        try Subprocess.run([Subprocess.product("notewrap-relay")] + check).checked()
        #expect(try Wire(port: ada.relay.port).send(Bytes("GET /metrics HTTP/1.0\r\n\r\n".utf8)).reply().status == 404)

        let body = try ada.request(for: .append)
        let head = Wire.head(.append, token: ada.token, length: body.count, extra: "Expect: 100-continue\r\n")
        let (slow, poll) = (try Wire(port: ada.relay.port).send(head), try ada.poll())
        #expect(slow.reply().status == 100)
        try eventually("the device waits") { try relay.monitor.metrics().contains("long_polls 1\n") }
        #expect(try relay.monitor.metrics().contains("requests_total{route=\"/v1/signup\",status=\"200\"} 1\n"))
        kill(relay.process.id, SIGTERM)
        try poll.reply().checked()
        #expect(try Subprocess.run([Subprocess.product("notewrap-relay")] + check).status == 1)
        try slow.send(body).reply().checked()

        let log = try relay.process.wait().checked().errors
        for line in log.split(separator: "\n") { #expect(try Parsed(Bytes(line.utf8))["event"].string != nil) }
        #expect(log.contains("/v1/log/append") && !log.contains(ada.token.base64URL) && !log.contains("ada"))
    }

    @Test(arguments: [SIGTERM, SIGINT]) func signalRightAfterTheStartIsNotLost(signal: Int32) throws {
        for _ in 0..<10 {
            let relay = try Serving(storage)
            kill(relay.process.id, signal)
            #expect(try relay.process.wait().checked().errors.contains("stopped"))
        }
    }

    @Test func signalThatTheLauncherLeftBlockedStopsIt() throws {
        let relay = try Serving(storage, through: ["env", "--block-signal=TERM"])
        kill(relay.process.id, SIGTERM)
        #expect(try relay.process.wait().checked().errors.contains("stopped"))
    }

    @Test(.needs("prlimit", Subprocess.exists("prlimit"))) func fullDiskAcknowledgesNothingAndRecovers() throws {
        let relay = try Serving(storage, through: ["prlimit", "--fsize=1500000:unlimited"])
        let writers = try Writers(4, at: relay.endpoint)
        #expect(try Set((0..<20).flatMap { _ in try writers.round() }).subtracting([200]) == [503])
        #expect(relay.process.errors.contains("storage_failed"))
        try Subprocess.run(["prlimit", "--pid", "\(relay.process.id)", "--fsize=unlimited"]).checked()
        try writers.catchUp()
        #expect(try Set(writers.round()) == [200])
    }

    @Test(.needs("openssl", Subprocess.exists("openssl"))) func devicesSyncOverTheRelaysOwnTLS() throws {
        let (certificate, key) = (storage.scratch["cert.pem"], storage.scratch["key.pem"])
        let request = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=relay -addext subjectAltName=IP:127.0.0.1"
        try Subprocess.run(request.split(separator: " ").map(String.init) + ["-out", certificate, "-keyout", key])
            .checked()
        let mixedUp = try storage.run("serve", "--listen", "127.0.0.1:0", "--tls-cert", key, "--tls-key", key)
        #expect(mixedUp.errors.contains("must be PEM"))
        let relay = try Serving(storage, ["--tls-cert", certificate, "--tls-key", key])
        try syncTwoDevices(through: "https://127.0.0.1:\(relay.endpoint.port)", ["--ca-file", certificate])
    }

    @Test(.needsNginx) func devicesSyncThroughNginxUnderAPrefix() throws {
        let relay = try Serving(storage, ["--trusted-proxies", "127.0.0.1"])
        let nginx = try Nginx([relay.endpoint])
        try syncTwoDevices(through: "http://127.0.0.1:\(nginx.endpoint.port)/notes", [])
        withExtendedLifetime((relay, nginx)) {}
    }

    @Test func publicURLsPathMayBePassedOn() throws {
        let relay = try Serving(storage, ["--public-url", "https://example.org/notes/"])
        try Endpoint(port: relay.endpoint.port, prefix: "/notes").call(.health).checked()
        try relay.endpoint.call(.health).checked()
    }

    @Test func databasePasswordIsKeptOutOfArgumentsAndErrors() throws {
        let program = Subprocess.product("notewrap-relay")
        let url = "postgres://ada:hunter2@/x?host=\(storage.scratch.path)"
        #expect(try Subprocess.run([program, "invite", "--database", url]).errors.contains("PGPASSFILE"))
        for address in [url, "postgres://ada:hunter2%zz@/x", "postgres://ada:x/hunter2@localhost/x"] {
            let result = try Subprocess.run([program, "invite"], environment: ["NOTEWRAP_RELAY_DATABASE": address])
            #expect(result.status != 0 && !result.errors.contains("hunter2"))
        }
    }

    private func syncTwoDevices(through url: String, _ options: [String]) throws {
        let world = try World()
        let (a, b, content) = (world.device("a"), world.device("b"), noise(3_000_000))
        try a.write("photo.jpg", bytes: content)
        try a.json(a.enrolment("init", relay: url) + world.byPassword + options)
        try b.json(b.enrolment("join", relay: url) + world.byPassword + options)
        #expect(b.bytes("photo.jpg") == content)
    }
}
