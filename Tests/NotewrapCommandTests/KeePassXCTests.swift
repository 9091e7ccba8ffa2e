import Foundation
import NotewrapTestSupport
import Testing

@Suite(.needsKeePassXC) struct KeePassXCTests {
    private static let setting: String = "Confirm when passwords are retrieved by clients"

    private let stores: KeyStoreSetting

    init() throws { stores = try KeyStoreSetting() }

    private func device(using service: KeePassXC) -> Device {
        var device = stores.device
        device.environment.merge(service.environment) { $1 }
        return device
    }

    @Test func autoPassesOverAServiceThatTheWatcherCouldNotOpen() throws {
        let service = try KeePassXC(confirmsAccess: true)
        let a = device(using: service)
        let screen = try a.onTerminal(["--json"] + stores.enrolment("init", "auto") + stores.presence("passphrase"))
            .finish()
        #expect(screen.contains(Self.setting))
        #expect(screen.contains("Key store: passphrase"))
        #expect(
            try a.fails(["key", "move-store", "secret-service"] + stores.presence("passphrase"), 3, "locked")
                .contains(Self.setting))
        withExtendedLifetime(service) {}
    }

    @Test func serviceIsUsedUntilItWantsConfirmationAndThenTheSettingIsNamed() throws {
        let service = try KeePassXC(confirmsAccess: false)
        let a = device(using: service)
        try a.json(stores.enrolment("init", "auto"))
        #expect(try a.json("status")["keyStore"].string == "secret-service")
        let keyFile = try #require(try stores.state().keys.first { $0.hasSuffix(".keys") })
        try eventually("the item is saved") { try service.hasSaved(String(keyFile.prefix { $0 != "." })) }
        try service.start(confirmsAccess: true)
        #expect(try a.fails(["sync"], 3, "locked").contains(Self.setting))
        withExtendedLifetime(service) {}
    }

    @Test(arguments: [["key", "rotate-storage"], ["key", "move-store", "file"], ["logout"]])
    func removedKeyDoesNotLingerInTheRecycleBin(command: [String]) throws {
        let service = try KeePassXC(confirmsAccess: false)
        let a = device(using: service)
        try a.json(stores.enrolment("init", "secret-service"))
        let keyFile = try #require(try stores.state().keys.first { $0.hasSuffix(".keys") })
        let title = "Notewrap storage key (\(keyFile.prefix { $0 != "." }))"
        try eventually("the item is saved") { try service.hasSaved(title) }
        let secret = try service.savedSecret(titled: title)
        try #require(try service.savedSecrets().contains(secret))
        try a.json(command)
        try eventually("the secret is nowhere in the database") { try !service.savedSecrets().contains(secret) }
    }
}
