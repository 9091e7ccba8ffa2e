import Foundation
import NotewrapTestSupport
import Testing

/// What real keys do that the specification does not ask for.
@Suite(.needsSoftwareKey) struct SecurityKeyQuirkTests {
    private let world: World
    private let key: SoftwareKey
    private let first: Device

    init() throws {
        world = try World()
        key = try SoftwareKey()
        first = try world.create(files: ["n.md": "n"], with: key.asCredential)
    }

    /// Puts newer passkeys in front of the vault's own, as other vaults with these accounts would.
    private func crowd(with accounts: [String], nextSecrets: String) throws {
        for account in accounts {
            let elsewhere = try World()
            try elsewhere.device("a").json(
                ["init", "--relay", elsewhere.relay.url, "--account", account, "--key-store", "file"] + key.asCredential
            )
        }
        try key.plugIn(adding: ["--next-secrets", nextSecrets])
    }

    @Test(arguments: ["wrong", "missing"]) func oldestOfThreePasskeysOnASoloJoins(nextSecrets: String) throws {
        try crowd(with: ["ada", "ada"], nextSecrets: nextSecrets)
        #expect(try world.join("b", with: key.asCredential).files == ["n.md": "n"])
    }

    @Test func soloIsAskedAgainOnlyForTheAccountsOwnPasskeyAndNeverForItsPIN() throws {
        try crowd(with: ["bob", "eve"], nextSecrets: "wrong")
        let terminal = try world.device("b").onTerminal(
            world.device("b").enrolment("join") + ["--passkey-device", key.path])
        try terminal.answer("tries left): ", SoftwareKey.defaultPIN)
        #expect(try terminal.finish().contains("Touch your security key again"))
        #expect(key.touches == 2)
    }

    @Test func soundKeyTakesOneTouchHoweverManyPasskeysItHolds() throws {
        try crowd(with: ["ada", "ada"], nextSecrets: "right")
        _ = try world.join("b", with: key.asCredential)
        #expect(key.touches == 1)
    }

    @Test(arguments: [("right", 1), ("wrong", 3)])
    func oldestPasskeyOpensABackupWithNoNeedlessTouch(nextSecrets: String, touches: Int) throws {
        try first.json("backup", world.scratch["backup"])
        try crowd(with: ["ada", "ada"], nextSecrets: nextSecrets)
        try first.json(["extract", world.scratch["backup"], world.scratch["out"]] + key.asCredential)
        #expect(world.scratch.text("out/n.md") == "n")
        #expect(key.touches == touches)
    }

    @Test func credentialTestAsksOfTheKeyExactlyWhatJoinAsks() throws {
        try crowd(with: ["ada", "bob"], nextSecrets: "wrong")
        try first.json(["credential", "test"] + key.asCredential)
        let asked = key.log
        try key.plugIn(adding: ["--next-secrets", "wrong"])
        _ = try world.join("b", with: key.asCredential)
        #expect(key.log == asked)
    }

    @Test func passkeyThatANewDeviceCouldNotFindFailsItsTest() throws {
        let memory = String(decoding: key.memory, as: UTF8.self)
        try key.restore(Array(memory.replacing(#""discoverable": true"#, with: #""discoverable": false"#).utf8))
        try first.fails(["credential", "test"] + key.asCredential, 3, "credential_refused")
    }

    @Test func missedTouchIsNotCalledACancellation() throws {
        try key.plugIn(adding: ["--touch-denied"])
        let message = try first.fails(["credential", "test"] + key.asCredential, 1, "passkey_timeout")
        #expect(message.contains("not touched in time"))
    }
}
