import NotewrapCrypto
import NotewrapTestSupport
import Testing

/// What an owner sees of the quota, and deleting the account.
struct AccountTests {
    private func accounts(in world: World) throws -> [Parsed] {
        let list = [Subprocess.product("notewrap-relay"), "account", "list", "--json", "--data", world.relay.data]
        return try Subprocess.run(list).checked().json.items
    }

    private func warnsOfQuota(_ device: Device) throws -> Bool {
        try device.json("status")["advice"].items.contains { $0["problem"].string?.contains("quota") == true }
    }

    @Test func statusShowsOfflineWhatTheRelayCountedAtTheLastSync() throws {
        let world = try World(relayOptions: ["--open-signup", "--quota", "1MB"])
        let (a, b) = try world.pair(["n.md": "hello"])
        try a.write("photo.jpg", bytes: SystemRandom().bytes(300_000))
        for device in [a, b] { try device.sync() }
        let used = try #require(try accounts(in: world).first?["used"].int)
        #expect(used > 300_000)
        world.relay.stop()
        for device in [a, b] {
            #expect(try device.json("status")["used"].int == used)
            #expect(try device.json("status")["quota"].int == 1_000_000)
        }
        #expect(try a.run("status").text.contains("kB of 1 MB"))
    }

    @Test func adviceComesBeforeTheAccountIsFullAndGoesWithAPrune() throws {
        let world = try World(relayOptions: ["--open-signup", "--quota", "1MB"])
        let a = try world.create()
        for name in ["1.jpg", "2.jpg", "3.jpg"] {
            #expect(try !warnsOfQuota(a))
            try a.write(name, bytes: SystemRandom().bytes(280_000))
            try a.sync()
        }
        #expect(try warnsOfQuota(a))
        #expect(try a.json("status")["safe"].bool == true)
        try a.json("rm", "1.jpg", "2.jpg")
        try a.sync()
        try a.json(["prune", "--keep", "0", "--yes"] + world.byRecoveryCode)
        #expect(try !warnsOfQuota(a))
    }

    @Test func deletionNeedsConsentAndACredential() throws {
        let world = try World()
        let a = try world.create()
        try a.fails(["account", "delete"] + world.byRecoveryCode, 2, "usage")
        try a.fails(["account", "delete", "--yes"], 2, "usage")
        let wrong = try world.scratch.write("wrong", "not the otter at all")
        try a.fails(["account", "delete", "--yes", "--password-file", wrong], 3, "credential_refused")
        let terminal = try a.onTerminal(["account", "delete"] + world.byRecoveryCode)
        try terminal.answer("name: ", "y")
        try terminal.finish(status: 1)
        #expect(try accounts(in: world).count == 1)
    }

    @Test func deletedAccountIsGoneFromTheRelayAndStaysOnTheDevices() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "hello"])
        let terminal = try a.onTerminal(["account", "delete"] + world.byRecoveryCode)
        try terminal.answer("name: ", "Ada")
        try terminal.finish()
        #expect(try a.json("status")["safe"].bool == false)
        for device in [a, b] {
            #expect(try device.fails(["sync"], 4, "relay_forgot").contains("logout --force"))
            let risks = try device.json("status")["risks"].items
            #expect(risks.map { $0["remedy"].string?.contains("logout --force") } == [true])
            #expect(device.files == ["n.md": "hello"])
        }
        #expect(try accounts(in: world).isEmpty)
        try a.json("logout", "--force")
        #expect(a.files == ["n.md": "hello"])
        try b.json("repair")
        #expect(try world.join("c").files == ["n.md": "hello"])
    }
}
