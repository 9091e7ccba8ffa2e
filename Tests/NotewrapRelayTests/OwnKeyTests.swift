import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// `serve --tls auto`, and the links that `invite` prints.
@Suite struct OwnKeyTests {
    private static let auto = ["--tls", "auto"]

    private func fingerprint(of storage: Storage) throws -> String {
        String(try storage.run("tls", "fingerprint").checked().text.dropLast())
    }

    private func shownKey(_ relay: Serving) throws -> String? {
        try RelayKey.unknown(at: "https://127.0.0.1:\(relay.endpoint.port)", connection: ConnectionOptions())?
            .description
    }

    private func refusal(of storage: Storage) throws -> String {
        let result = try storage.run("serve", "--listen", "127.0.0.1:0", "--tls", "auto")
        #expect(result.status != 0)
        return result.errors
    }

    @Test(.needs("openssl", Subprocess.exists("openssl"))) func keyIsPrivateAndOutlastsARestart() throws {
        let storage = try Storage(.sqlite)
        let first = try Serving(storage, Self.auto)
        let (key, file) = (try fingerprint(of: storage), storage.scratch["data/tls-key.pem"])
        #expect(try shownKey(first) == key)
        #expect(first.process.errors.contains(key))
        #expect(first.process.stop() == 0)
        #expect(try shownKey(Serving(storage, Self.auto)) == key)
        #expect(try FileManager.default.attributesOfItem(atPath: file)[.posixPermissions] as? Int == 0o600)
        let hash = try Subprocess.run(["sh", "-c", "openssl pkey -in \"$0\" -pubout -outform der | sha256sum", file])
        #expect("sha256:" + hash.text.prefix(64) == key)
    }

    @Test func lostOrDamagedKeyIsReplacedOnlyOnRequest() throws {
        let storage = try Storage(.sqlite)
        try Serving(storage, Self.auto).process.stop()
        let (key, file) = (try fingerprint(of: storage), storage.scratch["data/tls-key.pem"])
        try storage.scratch.write("data/tls-key.pem", "half a key")
        #expect(try refusal(of: storage).contains("left untouched"))
        #expect(storage.scratch.text("data/tls-key.pem") == "half a key")
        try FileManager.default.removeItem(atPath: file)
        #expect(try refusal(of: storage).contains("is missing"))
        #expect(try storage.run("tls", "forget").status == 2)
        #expect(!storage.scratch.exists("data/tls-key.pem"))
        try storage.run("tls", "forget", "--yes").checked()
        let renewed = try #require(try shownKey(Serving(storage, Self.auto)))
        #expect(renewed != key)
        #expect(try fingerprint(of: storage) == renewed)
    }

    @Test func keyIsBackedUpApartAndServesARestoredRelay() throws {
        let (old, new) = (try Storage(.sqlite), try Storage(.sqlite))
        try Serving(old, Self.auto).process.stop()
        let (backup, copy) = (old.scratch["relay.backup"], old.scratch["copy.pem"])
        #expect(try old.run("backup", backup).checked().errors.contains("tls backup"))
        #expect(old.scratch.bytes("relay.backup")?.firstRange(of: "PRIVATE KEY".utf8) == nil)
        try old.run("tls", "backup", copy).checked()
        #expect(try old.run("tls", "backup", copy).status == 2)
        #expect(try new.run("restore", backup).checked().errors.contains("tls-key.pem"))
        #expect(try fingerprint(of: new) == fingerprint(of: old))
        #expect(try refusal(of: new).contains("is missing"))
        #expect(!new.scratch.exists("data/tls-key.pem"))
        try FileManager.default.copyItem(atPath: copy, toPath: new.scratch["data/tls-key.pem"])
        #expect(try shownKey(Serving(new, Self.auto)) == fingerprint(of: old))
    }

    @Test(.needs("PostgreSQL", Cluster.programs != nil)) func replicasShareOneKeyOrDoNotStart() throws {
        let (storage, other) = (try Storage(.postgres), try Storage(.sqlite))
        #expect(try refusal(of: storage).contains("--tls-key FILE"))
        let shared = Self.auto + ["--tls-key", storage.scratch["key.pem"]]
        let replicas = [try Serving(storage, shared), try Serving(storage, shared)]
        #expect(try Set(replicas.map(shownKey)) == [fingerprint(of: storage)])
        #expect(
            try Invitation(link: storage.run("invite", "--link").text).relayKey?.description == shownKey(replicas[0]))
        try Serving(other, Self.auto).process.stop()
        let stray = try storage.run(
            "serve", "--listen", "127.0.0.1:0", "--tls", "auto", "--tls-key", other.scratch["data/tls-key.pem"])
        #expect(stray.status == 1)
        #expect(stray.errors.contains("devices know this relay by"))
    }

    @Test func restoreOutranksAKeyThatTheEmptyRelayHadMade() throws {
        let (old, new) = (try Storage(.sqlite), try Storage(.sqlite))
        for storage in [old, new] { try Serving(storage, Self.auto).process.stop() }
        try old.run("backup", old.scratch["relay.backup"]).checked()
        try new.run("restore", old.scratch["relay.backup"]).checked()
        #expect(try refusal(of: new).contains("devices know this relay by " + fingerprint(of: old)))
    }

    @Test func relayThatHasAKeyWarnsOfPlainHTTP() throws {
        let storage = try Storage(.sqlite)
        func warns(_ options: [String]) throws -> Bool {
            let relay = try Serving(storage, options)
            relay.process.stop()
            return relay.process.errors.contains("tls_off")
        }
        #expect(try [[], Self.auto, []].map(warns) == [false, false, true])
    }

    @Test func ownKeyDoesNotGoWithAPlainPublicAddress() throws {
        let result = try Storage(.sqlite).run(
            "serve", "--listen", "127.0.0.1:0", "--tls", "auto", "--public-url", "http://example.org")
        #expect(result.status == 2)
        #expect(result.errors.contains("starts with https://"))
    }

    @Test func linkPastAProxyHasThePin() throws {
        let storage = try Storage(.sqlite)
        let relay = try Serving(storage, Self.auto + ["--trusted-proxies", "127.0.0.1"])
        #expect(try Invitation(link: storage.run("invite", "--link").text).relayKey?.description == shownKey(relay))
        let proxied = try storage.run("invite", "--link", "--address", "https://example.org")
        #expect(try Invitation(link: proxied.text).relayKey == nil)
    }

    @Test func linkLeadsWhereTheRelayLastServed() throws {
        let storage = try Storage(.sqlite)
        func address() throws -> String {
            try Invitation(link: storage.run("invite", "--link").checked().text).relay.absoluteString
        }
        try storage.run("invite").checked()
        #expect(try storage.run("invite", "--link").errors.contains("start it first"))
        let first = try Serving(storage, Self.auto)
        #expect(try address() == "https://127.0.0.1:\(first.endpoint.port)")
        first.process.stop()
        try Serving(storage, Self.auto + ["--public-url", "https://example.org/notes/"]).process.stop()
        #expect(try address() == "https://example.org/notes")
        let given = try Invitation(link: storage.run("invite", "--link", "--address", "https://[fd00::1]:1/").text)
        #expect(given.relay.absoluteString == "https://[fd00::1]:1")
        #expect(try given.relayKey?.description == fingerprint(of: storage))
        for wrong in ["https://0.0.0.0:8484", "https://[::]:8484", "http://example.org", "example.org", "https://"] {
            #expect(try storage.run("invite", "--link", "--address", wrong).status == 2, "\(wrong)")
        }
    }

    @Test(.needs("openssl", Subprocess.exists("openssl"))) func linkHasNoPinIfDevicesSeeAnAuthoritysWord() throws {
        let storage = try Storage(.sqlite)
        let vouched = try Authority(in: storage.scratch).issue("relay", for: "IP:127.0.0.1")
        for options in [
            vouched, Self.auto + ["--trusted-proxies", "127.0.0.1", "--public-url", "https://example.org"],
        ] {
            try Serving(storage, options).process.stop()
            #expect(try Invitation(link: storage.run("invite", "--link").text).relayKey == nil)
        }
    }
}
