import Foundation
import Notewrap
import NotewrapProtocol
import NotewrapTestSupport
import Testing

/// The first certificate is for 127.0.0.1, and the renewed one for localhost too.
@Suite(.needs("openssl", Subprocess.exists("openssl"))) struct RenewalTests {
    private static let both = "IP:127.0.0.1,DNS:localhost"

    private let storage: Storage
    private let authority: Authority
    private let relay: Serving
    private let ada: Owner

    init() throws {
        storage = try Storage(.sqlite)
        authority = try Authority(in: storage.scratch)
        let plain = try Serving(storage)
        ada = try Owner(at: plain.endpoint)
        plain.process.stop()
        relay = try Serving(storage, authority.issue("live", for: "IP:127.0.0.1"))
    }

    @discardableResult
    private func logIn(at host: String) throws -> RelayClient {
        let address = try RelayAddress(
            url: "https://\(host):\(relay.endpoint.port)", extraAuthorities: storage.scratch.bytes("ca.pem") ?? [])
        let client = try RelayClient(address: address, account: ada.name)
        try client.logIn(as: ada.laptop)
        return client
    }

    private func install(_ ending: String) throws {
        try #require(rename(storage.scratch["next." + ending], storage.scratch["live." + ending]) == 0)
    }

    private func waitForLog(_ event: String, count: Int = 1) throws {
        try eventually("the log has \(event)") { relay.process.errors.ranges(of: event).count >= count }
    }

    @Test func renewedCertificateIsServedAndOpenConnectionsGoOn() throws {
        let open = try logIn(at: "127.0.0.1")
        #expect(throws: VaultError.self) { try logIn(at: "localhost") }
        for round in 1...3 {
            try authority.issue("next", for: Self.both)
            try ["pem", "key"].forEach(install)
            try waitForLog("tls_reloaded", count: round)
            try logIn(at: "localhost")
            if round > 1 { #expect(try open.usage().held > 0) }
        }
        #expect(relay.process.stop() == 0)
    }

    @Test func halfARenewalLeavesTheOldCertificateServing() throws {
        try authority.issue("next", for: Self.both)
        try install("pem")
        try waitForLog("tls_not_reloaded")
        try logIn(at: "127.0.0.1")
        try FileManager.default.removeItem(atPath: storage.scratch["live.key"])
        try waitForLog("tls_not_reloaded", count: 2)
        try logIn(at: "127.0.0.1")
        try install("key")
        try waitForLog("tls_reloaded")
        try logIn(at: "localhost")
    }
}
