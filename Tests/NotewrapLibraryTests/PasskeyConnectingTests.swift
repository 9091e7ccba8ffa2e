import Foundation
import Notewrap
import NotewrapSecurityKey
import NotewrapTestSupport
import NotewrapTesting
import Testing

/// A local vault gets an account with a passkey: the real libfido2, against the software key.
@Suite(.needsSoftwareKey, .serialized, .timeLimit(.minutes(10))) struct PasskeyConnectingTests {
    let relay: TestRelay
    let vault: Vault
    let key: SoftwareKey

    init() async throws {
        relay = try TestRelay()
        vault = try await relay.makeLocalVault()
        try await vault.put("one\n", at: "a.md")
        key = try SoftwareKey()
    }

    @Test func aPasskeyMakesTheAccountAndJoinsAnotherLocalVaultToIt() async throws {
        let code = try await vault.createAccount(relay: relay.url, account: "ada", credential: passkey(on: key))
        try await vault.sync()
        #expect(try await vault.credentials().map(\.kind) == [.passkey, .recoveryCode])
        _ = try await vault.testCredential(.recoveryCode(code))

        let other = try await relay.makeLocalVault()
        try await other.put("two\n", at: "b.md")
        try await other.joinAccount(relay: relay.url, account: "ada", credential: passkey(on: key))
        try await vault.sync()
        #expect(try await other.texts() == ["a.md": "one\n", "b.md": "two\n"])
        #expect(try await vault.texts() == other.texts())
        #expect(key.credentialCount == 1)
    }

    @Test(arguments: [false, true]) func anOutageAfterAnyRequestIsMendedWithTheSamePasskey(joins: Bool) async throws {
        let wire = try Wire(before: relay)
        for step in 0... {
            let (account, key) = ("step-\(step)", try SoftwareKey())
            let credential = passkey(on: key)
            if joins {
                let founder = try await relay.makeLocalVault()
                _ = try await founder.createAccount(relay: relay.url, account: account, credential: credential)
            }
            let vault = try await relay.makeLocalVault()
            try await vault.put("one\n", at: "a.md")
            func connect() async throws -> Any {
                try await joins
                    ? vault.joinAccount(relay: wire.url, account: account, credential: credential)
                    : vault.createAccount(relay: wire.url, account: account, credential: credential)
            }
            wire.plan = .goDown(afterPassing: step)
            let code = try await failureCode(of: connect)
            wire.plan = .pass
            guard code != nil else {
                #expect(step >= 2)
                break
            }
            #expect(code == .relayUnreachable)
            _ = try await connect()
            try await vault.sync()
            #expect(key.credentialCount == 1, "step \(step)")
            #expect(try await vault.credentials().map(\.kind) == [.passkey, .recoveryCode], "step \(step)")
            #expect(try await vault.devices().count == (joins ? 2 : 1), "step \(step)")
            let other = try await relay.makeLocalVault()
            try await other.joinAccount(relay: relay.url, account: account, credential: credential)
            #expect(try await other.texts() == ["a.md": "one\n"])
        }
    }

    @Test func aDismissedPromptLeavesALocalVaultThatCanTryAgain() async throws {
        let error = await #expect(throws: PasskeyError.self) {
            try await vault.createAccount(relay: relay.url, account: "ada", credential: passkey(on: key, pin: nil))
        }
        #expect(error?.category == .cancelled)
        #expect(try await !vault.status().isConnected)
        _ = try await vault.createAccount(relay: relay.url, account: "ada", credential: passkey(on: key))
        #expect(try await vault.sync().uploaded == 1)
    }

    @Test func anotherAccountsPasskeyIsRefusedAndTheRightOneOnTheSameKeyIsFound() async throws {
        let (spare, credential) = (try SoftwareKey(), passkey(on: key))
        for (account, key) in [("ada", key), ("bob", key), ("eve", spare)] {
            let founder = try await relay.makeLocalVault()
            _ = try await founder.createAccount(relay: relay.url, account: account, credential: passkey(on: key))
        }
        let code = try await failureCode {
            try await vault.joinAccount(relay: relay.url, account: "ada", credential: passkey(on: spare))
        }
        #expect(code == .credentialRefused)
        #expect(try await !vault.status().isConnected)
        #expect(try await vault.joinAccount(relay: relay.url, account: "ada", credential: credential).uploaded == 1)
    }

    private func passkey(on key: SoftwareKey, pin: String? = SoftwareKey.defaultPIN) -> Credential {
        let authenticator = SecurityKeyAuthenticator(devicePath: key.path, pin: { _ in pin })
        return .passkey(
            PasskeyManager(profile: .notewrapSecurityKey, relyingPartyName: "Test", authenticator: authenticator))
    }
}
