import Notewrap
import NotewrapProtocol
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// A login that a device signed for one relay, and that arrives at another.
@Suite(.needs("openssl", Subprocess.exists("openssl"))) struct PassedOnLoginTests {
    private let storage: Storage
    private let authority: Authority
    private let otherKey = KeyPin("sha256:" + String(repeating: "0", count: 64))

    init() throws {
        storage = try Storage(.sqlite)
        authority = try Authority(in: storage.scratch)
    }

    private func ownKey() throws -> KeyPin? { KeyPin(String(try storage.run("tls", "fingerprint").text.dropLast())) }

    /// Gives the test of whether a member's login, signed for some address and key, gets into this relay. Only the
    /// signature names that address: the request goes to the relay on loopback.
    private func door(of options: [String]) throws -> (_ url: String, _ pin: KeyPin?) throws -> Bool {
        let plain = try Serving(storage)
        let ada = try Owner(at: plain.endpoint)
        plain.process.stop()
        let relay = try Serving(storage, options)
        let real = try RelayAddress(
            url: "https://127.0.0.1:\(relay.endpoint.port)", extraAuthorities: storage.scratch.bytes("ca.pem") ?? [],
            pin: ownKey())
        return { url, pin in
            defer { withExtendedLifetime(relay) {} }
            let client = try RelayClient(
                address: RelayAddress(unchecked: url, allowsHTTP: true, extraAuthorities: [], pin: pin),
                account: ada.name, network: Network { _ in try Network.system.connect(real) })
            do {
                try client.logIn(as: ada.password)
                return true
            } catch let refusal as Refusal where refusal.code == .wrongURL {
                return false
            }
        }
    }

    @Test func relayWithItsOwnKeyTakesLoginsForThatKeyAtAnyAddress() throws {
        let admits = try door(of: ["--tls", "auto"])
        #expect(try admits("https://moved.invalid", ownKey()))
        #expect(try !admits("https://other.invalid", nil))
        #expect(try !admits("https://127.0.0.1", otherKey))
        #expect(try !admits("http://127.0.0.1", nil))
    }

    @Test func publicAddressDoesNotLockOutADeviceThatHasTheKey() throws {
        let admits = try door(of: ["--tls", "auto", "--public-url", "https://lapsed.invalid"])
        #expect(try admits("https://127.0.0.1:1", ownKey()))
        #expect(try !admits("https://lapsed.invalid", otherKey))
    }

    @Test func relayWithACertificateTakesLoginsForEachOfItsNamesAndNoOther() throws {
        let hosts = "DNS:relay.invalid,DNS:*.notes.invalid,IP:127.0.0.1,IP:::1"
        let admits = try door(of: authority.issue("relay", for: hosts))
        for host in ["relay.invalid", "RELAY.invalid.:8484/notes", "a.notes.invalid", "127.0.0.1:1", "[::1]:8484"] {
            #expect(try admits("https://" + host, nil), "\(host)")
        }
        for host in ["other.invalid", "other.invalid/relay.invalid", "relay.invalid.other.invalid", ".invalid", "[::1"]
        {
            #expect(try !admits("https://" + host, nil), "\(host)")
        }
        #expect(try !admits("http://relay.invalid", nil))
        #expect(try !admits("https://relay.invalid", otherKey))
    }

    @Test func relayBehindAProxyDoesNotGoByItsOwnCertificate() throws {
        let admits = try door(of: authority.issue("relay", for: "IP:127.0.0.1") + ["--trusted-proxies", "127.0.0.1"])
        #expect(try admits("https://proxy.invalid", nil))
        #expect(try admits("https://proxy.invalid", otherKey))
    }

    @Test func publicAddressMayBeSpelledInAnyWayThatLeadsThere() throws {
        let proxied = ["--trusted-proxies", "127.0.0.1", "--public-url", "https://Proxy.invalid:443/notes"]
        let admits = try door(of: ["--tls", "auto"] + proxied)
        for host in ["proxy.invalid", "PROXY.invalid.", "proxy.invalid.:443"] {
            #expect(try admits("https://\(host)/notes", nil), "\(host)")
        }
        for rest in [
            "s://proxy.invalid:80/notes", "s://proxy.invalid/Notes", "s://proxy.invalid", "://proxy.invalid:443/notes",
        ] {
            #expect(try !admits("http" + rest, nil), "\(rest)")
        }
        #expect(Addressee("http://[FD00::1]:80").isAt("http://[fd00::1]"))
        #expect(!Addressee("http://[fd00::1]:81").isAt("http://[fd00::1]"))
    }

    @Test func relayBehindAProxyGoesByItsPublicAddress() throws {
        let proxied = ["--trusted-proxies", "127.0.0.1", "--public-url", "https://proxy.invalid"]
        let admits = try door(of: authority.issue("relay", for: "IP:127.0.0.1") + proxied)
        #expect(try admits("https://proxy.invalid", otherKey))
        #expect(try !admits("https://other.invalid", nil))
    }
}
