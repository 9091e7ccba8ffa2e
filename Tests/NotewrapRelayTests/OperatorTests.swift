import Glibc
import NotewrapProtocol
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
