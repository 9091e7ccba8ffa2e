import Foundation
import NotewrapTestSupport
import Testing

struct NetworkTests {
    @Test(arguments: [("silent", "too slow"), ("portal", "not a Notewrap relay"), ("endless", "over the limit")])
    func somethingElseAtTheAddressExitsSix(mode: String, cause: String) throws {
        let (world, impostor) = (try World(), try Impostor(mode))
        let a = world.device("a")
        #expect(
            try a.fails(a.enrolment("join", relay: impostor.url) + world.byPassword, 6, "unreachable").contains(cause))
        withExtendedLifetime(impostor) {}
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
