import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// A fresh copy of what one release stored. `Tests/FixtureMaker` says what is in it.
struct Fixture {
    static let folder = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "../Fixtures").path
    /// Once released, each stays for ever, unchanged.
    static let releases = ["1", "2"]

    let world: World

    /// - Parameter vault: A folder in it that has a vault of its own, to take in place of the whole.
    init(_ release: String, vault: String? = nil) throws {
        world = try World()
        try world.relay.whileStopped { [world] in
            try FileManager.default.removeItem(atPath: world.relay.data)
            let part: [String] = vault.map { ["--strip-components=2", "./" + $0] } ?? []
            try Subprocess.run(
                ["tar", "-xpf", "\(Self.folder)/\(release).tar.xz", "--no-same-owner", "-C", world.scratch.path] + part
            ).checked()
        }
    }

    subscript(name: String) -> String { world.scratch[name] }

    func bytes(_ name: String) throws -> [UInt8] { try #require(world.scratch.bytes(name)) }

    /// Whether the two directories have the same names, bytes and executable bits.
    func expectSame(_ actual: String, _ expected: String, sourceLocation: SourceLocation = #_sourceLocation) throws {
        try Subprocess.run(["diff", "-r", "-x", ".notewrap", self[actual], self[expected]]).checked(
            sourceLocation: sourceLocation)
        #expect(access(self[actual + "/script"], X_OK) == 0, sourceLocation: sourceLocation)
    }

    /// Tells a stored device where its folder is now. Unlike `folder set`, this keeps what it knows of the files.
    func deviceWithItsFolder(_ name: String) async throws -> Device {
        let device = world.device(name)
        let (home, folder) = (URL(filePath: device.home), Array(device.folder.utf8))
        try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }.write {
            $0.attachment.attach(folder)
        }
        return device
    }

    /// The stored device goes on with this relay, and a new one gets all of it.
    func expectServed(by relay: RelayProcess) throws {
        let (old, new) = (world.device("a"), world.device("new"))
        try new.json(new.enrolment("join", relay: relay.url) + world.byPassword)
        try expectSame("new", "synced")
        try old.json("folder", "set", old.folder)
        let repaired = try old.json("repair", "--relay", relay.url)
        #expect(repaired["repair"].string == "alreadyInStep" && repaired["uploaded"].int == 1)
        try new.sync()
        try expectSame("new", "a")
        for device in [old, new] { try device.json("verify") }
        let store = [relay.data.hasPrefix("postgres://") ? "--database" : "--data", relay.data]
        let accounts = try Subprocess.run([Subprocess.product("notewrap-relay"), "account", "list", "--json"] + store)
        #expect(try accounts.json.items.map { $0["quota"].int } == [3 << 30])
    }
}

extension World {
    /// Sends these very bytes to the relay, and gives its answer whatever the status.
    func post(_ body: [UInt8], to route: String, authorization: String = "") throws -> [UInt8] {
        let headers = ["-H", "Content-Type: application/vnd.notewrap", "-H", "Authorization: " + authorization]
        return try Subprocess.run(
            ["curl", "-sS", "--noproxy", "*", "--data-binary", "@-", relay.url + route] + headers, input: body
        ).checked().output
    }
}
