import Foundation
import Notewrap
import NotewrapProtocol
import NotewrapTestSupport
import Testing

/// Systems keep their trusted certificates in a directory, in a bundle, or in both.
struct AuthorityTests {
    @Test(.needs("openssl", Subprocess.exists("openssl")), arguments: ["directory", "bundle.pem", "elsewhere"])
    func relayIsTrustedOnlyIfTheSystemHasItsCertificate(place: String) throws {
        let scratch = try Scratch()
        let script = """
            cd "$0"
            certify() {
              openssl req -x509 -nodes -newkey ed25519 -subj /CN=$1 -addext subjectAltName=IP:127.0.0.1 \
                -out $1.pem -keyout $1.key
            }
            certify relay; certify other; mkdir directory elsewhere
            cp other.pem directory; cp other.pem bundle.pem; cp relay.pem $1; openssl rehash directory
            """
        try Subprocess.run(["sh", "-ec", script, scratch.path, place]).checked()
        let relay = try RelayProcess(
            data: scratch["data"], options: ["--tls-cert", scratch["relay.pem"], "--tls-key", scratch["relay.key"]])
        let transport = CurlTransport(
            address: try RelayAddress(url: "https://127.0.0.1:\(relay.port)"),
            authorities: (scratch["directory"], scratch["bundle.pem"]))

        var answers = 0
        var calls = [Call](repeating: Call(route: .readLog, token: [], body: []) { _ in answers += 1 }, count: 8)
        let outcome = Result { try transport.perform(cancellation: Cancellation()) { calls.popLast() } }
        if place == "elsewhere" {
            let error = #expect(throws: VaultError.self) { try outcome.get() }
            #expect(error?.code == .relayUnreachable)
            #expect(answers == 0 && error?.message.contains("certificate") == true)
        } else {
            try outcome.get()
            #expect(answers == 8)
        }
        relay.stop()
    }
}
