import NotewrapTestSupport
import Testing

/// A connection that fails for a known cause comes with the remedy for that cause, and for no other.
@Suite(.needs("openssl", Subprocess.exists("openssl")))
struct ConnectionAdviceTests {
    private let world: World
    private let certificate: String
    /// Speaks TLS, with a certificate of its own for 127.0.0.1.
    private let secure: RelayProcess

    init() throws {
        world = try World()
        certificate = world.scratch["relay.pem"]
        let key = world.scratch["relay.key"]
        try Subprocess.run([
            "openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", "/CN=relay", "-addext",
            "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key,
        ]).checked()
        secure = try RelayProcess(
            data: world.scratch["secure"], options: ["--open-signup", "--tls-cert", certificate, "--tls-key", key])
    }

    private func refusal(at address: String, _ options: [String] = []) throws -> String {
        let device = world.device("a")
        return try device.fails(device.enrolment("init", relay: address) + world.byPassword + options, 6, "unreachable")
    }

    @Test func unknownCertificateIsRefusedUntilItIsGiven() throws {
        let address = "https://127.0.0.1:\(secure.port)"
        #expect(try refusal(at: address).contains("--ca-file FILE"))
        let device = world.device("a")
        try device.json(device.enrolment("init", relay: address) + world.byPassword + ["--ca-file", certificate])
    }

    @Test func certificateForAnotherHostIsNotOfferedForTrust() throws {
        let message = try refusal(at: "https://localhost:\(secure.port)", ["--ca-file", certificate])
        #expect(message.contains("certificate"))
        #expect(!message.contains("--ca-file"))
    }

    @Test func tlsToAPlainRelaySuggestsHTTP() throws {
        #expect(try refusal(at: "https://127.0.0.1:\(world.relay.port)").contains("may speak plain HTTP"))
    }

    @Test func plainHTTPToASecureRelaySuggestsTLS() throws {
        #expect(try refusal(at: "http://127.0.0.1:\(secure.port)").contains("turned TLS on"))
    }
}
