import Foundation
import NotewrapTestSupport
import Testing

struct NetworkTests {
    @Test(arguments: [("silent", "too slow"), ("portal", "not a Notewrap relay"), ("endless", "over the limit")])
    func somethingElseAtTheAddressExitsSix(mode: String, cause: String) throws {
        let world = try World()
        let (a, b) = try world.pair()
        for device in [a, b] { try device.write(device.name + ".md", "kept") }
        let watcher = try world.relay.whileStopped {
            let impostor = try Impostor(mode, "\(world.relay.port)")
            let (sync, watcher) = (try a.start(["sync"]), try b.start(["sync", "--watch"]))
            let c = world.device("c")
            #expect(try c.fails(c.enrolment("join") + world.byPassword, 6, "unreachable").contains(cause))
            #expect(try sync.wait().status == 6)
            try eventually("the watch reports it") { watcher.errors.contains("Trying again") }
            withExtendedLifetime(impostor) {}
            return watcher
        }
        try a.sync()
        try eventually("the watch recovers") { b.read("a.md") == "kept" }
        try eventually("its own edit is sent") { try a.sync()["downloaded"].int == 1 || a.read("b.md") == "kept" }
        #expect(watcher.stop() == 0)
    }

    @Test func plainHTTPNeedsConsentWhichIsRemembered() throws {
        let world = try World()
        // This is loopback too, in a name that the client does not take for it.
        let (a, url) = (world.device("a"), "http://relay.localhost:\(world.relay.port)")
        let enrolment = a.enrolment("init", relay: url) + world.byPassword
        try a.fails(enrolment, 2, "insecure_relay")
        try a.json(enrolment + ["--allow-http"])
        try a.write("n.md", "n")
        #expect(try a.sync()["uploaded"].int == 1)
    }

    /// The account's name is wrong too, and is checked next, so no connection is made whatever the guard says.
    @Test(arguments: [
        ("0127.0.0.1", false), ("127.0.0.08", false), ("127.0.0.+1", false), ("127.0.0.1.", false),
        ("127.0.0.1.example.org", false), ("localhost.example.org", false), ("127.0.0.1", true), ("0177.0.0.1", true),
        ("127.1", true), ("LOCALHOST:80", true), ("[::1]:80", true),
    ])
    func plainHTTPIsAllowedOnlyWhereLibcurlSeesLoopback(host: String, isLoopback: Bool) throws {
        let scratch = try Scratch()
        let result = try Subprocess.run([
            Subprocess.product("notewrap"), "--json", "--home", scratch["home"], "init", "--relay", "http://" + host,
            "--account", "not a name", "--key-store", "file",
        ])
        let code = try result.json["error"]["code"].string
        #expect(isLoopback ? code == "usage" : code == "insecure_relay" || code == "invalid_input", "\(result.errors)")
    }

    @Test func statusShowsTheLastSuccessWhileTheRelayIsAway() throws {
        let world = try World()
        let a = try world.create()
        let last = try #require(a.json("status")["lastSync"].string)
        world.relay.stop()
        try a.write("offline.md", "kept")
        try a.fails(["sync"], 6, "unreachable")
        #expect(try a.json("status")["lastSync"].string == last && a.json("status")["pending"].int == 1)
    }

    @Test(.needs("nginx and openssl", Subprocess.exists("nginx") && Subprocess.exists("openssl")))
    func attachmentSyncsThroughStockNginxOverVerifiedTLS() throws {
        let world = try World()
        let (scratch, port) = (world.scratch, try Impostor("silent").port)
        try Subprocess.run([
            "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
            "/CN=localhost",
            "-addext", "subjectAltName=DNS:localhost", "-keyout", scratch["key.pem"], "-out", scratch["cert.pem"],
        ]).checked()
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path \(scratch[$0]);" }
            .joined()
        let configuration = """
            daemon off; master_process off; pid \(scratch["nginx.pid"]); error_log stderr; events {}
            http { access_log off; \(temporary)
              server { listen 127.0.0.1:\(port) ssl; ssl_certificate \(scratch["cert.pem"]); ssl_certificate_key \(scratch["key.pem"]);
                location /notes/ { proxy_pass \(world.relay.url)/; } } }
            """
        let nginx = try Subprocess(["nginx", "-e", "stderr", "-c", scratch.write("nginx.conf", configuration)])
        try eventually("nginx listens") { scratch.exists("nginx.pid") }

        let (a, b, url) = (world.device("a"), world.device("b"), "https://localhost:\(port)/notes/")
        let trusted = world.byPassword + ["--ca-file", scratch["cert.pem"]]
        #expect(
            try a.fails(a.enrolment("init", relay: url) + world.byPassword, 6, "unreachable").contains("certificate"))
        #expect(
            try a.fails(a.enrolment("init", relay: "https://127.0.0.1:\(port)/notes") + trusted, 6, "unreachable")
                .contains("certificate"))
        try a.json(a.enrolment("init", relay: url) + trusted)
        try a.shell("head -c 50000000 /dev/urandom > film.bin; notewrap sync")
        try b.json(b.enrolment("join", relay: url) + trusted)
        #expect(try b.mirrors(a))
        nginx.stop()
    }
}
