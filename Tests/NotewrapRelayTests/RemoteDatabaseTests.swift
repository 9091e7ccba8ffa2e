import NotewrapPostgres
import NotewrapTestSupport
import Testing

@Suite struct RemoteDatabaseTests {
    @Test(arguments: [
        ("postgres://db.invalid/x", true), ("postgres://localhost,192.0.2.1/x", true),
        ("postgres://localhost/x?hostaddr=192.0.2.1", true), ("postgres://127.0.0.1.invalid/x", true),
        ("postgres:///x?service=notes", true), ("postgres://db.invalid/x?sslmode=disable", false),
        ("postgres://localhost/x", false), ("postgres://127.0.0.2/x", false), ("postgres://[::1]/x", false),
        ("postgres:///x?host=/run/postgresql", false),
    ])
    func onlyAnotherHostIsVerifiedUnasked(url: String, isVerified: Bool) {
        #expect(PostgresAddress(url)?.isVerifiedByDefault == isVerified)
    }

    /// `hostaddr` keeps the connection on loopback, whatever the host is called.
    @Test(.needsPostgres, .needs("openssl", Subprocess.exists("openssl"))) func anotherHostMustProveItsName() throws {
        let (cluster, scratch, port) = (try Cluster(), try Scratch(), try freePorts(1)[0])
        func invite(at host: String, _ more: String = "") throws -> Subprocess.Result {
            let url = "postgres://relay@\(host):\(port)/postgres?hostaddr=127.0.0.1" + more
            return try Subprocess.run([Subprocess.product("notewrap-relay"), "invite", "--database", url])
        }
        for name in ["own", "other"] {
            let request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=db.invalid".split(separator: " ")
            try Subprocess.run(request.map(String.init) + ["-out", scratch[name], "-keyout", scratch[name + ".key"]])
                .checked()
        }
        let trusting = "&sslrootcert=" + scratch["own"]

        try cluster.listen(on: port, identity: nil)
        #expect(try invite(at: "db.invalid", trusting).errors.contains("sslmode=prefer"))
        try invite(at: "db.invalid", "&sslmode=prefer").checked()
        try invite(at: "localhost").checked()

        try cluster.listen(on: port, identity: (#require(scratch.bytes("own")), #require(scratch.bytes("own.key"))))
        try invite(at: "db.invalid", trusting).checked()
        #expect(try invite(at: "db.invalid").errors.contains("sslrootcert=FILE"))
        #expect(try invite(at: "db.invalid", "&sslrootcert=" + scratch["other"]).status == 1)
        #expect(try invite(at: "impostor.invalid", trusting).status == 1)
    }
}
