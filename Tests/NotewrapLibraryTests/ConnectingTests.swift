import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapTestSupport
import NotewrapTesting
import Testing

/// A local vault gets an account.
@Suite(.timeLimit(.minutes(10))) struct ConnectingTests {
    let relay: TestRelay
    let vault: Vault

    init() async throws {
        relay = try TestRelay()
        vault = try await relay.makeLocalVault()
    }

    @Test func aNewAccountGetsEveryNoteAndItsRecoveryCodeOpensIt() async throws {
        let large = Data(SystemRandom().bytes(3 << 20))
        try await vault.write(large, to: "large.bin")
        try await vault.put("one\n", at: "a.md")
        let code = try await vault.createAccount(relay: relay.url, account: "Ada", credential: relay.credential)
        #expect(try await vault.status().isConnected)
        #expect(try await vault.status().account == "ada")
        #expect(try await vault.sync().uploaded == 2)
        let other = try await Vault.join(
            relay: relay.url, account: "ada", credential: .recoveryCode(code), directory: relay.makeDirectory(),
            keyProvider: InMemoryKeyProvider())
        #expect(try await other.note(at: "large.bin").content == large)
        #expect(try await other.note(at: "a.md").id == vault.note(at: "a.md").id)
        #expect(try await vault.verify().notes == 2)
    }

    @Test func joiningMergesByTheRulesForNotesCreatedOnTwoDevices() async throws {
        let template = "# Monday\n\n## Tasks\n\n## Notes\n"
        let other = try await relay.makeVault(account: "ada")
        for (device, word) in [(other, "theirs"), (vault, "mine")] {
            try await device.put("same\n", at: "same.md")
            try await device.put(template + "- \(word)\n", at: "day.md")
            try await device.put("\(word)\n", at: "clash.md")
            try await device.put("\(word)\n", at: "\(word).md")
        }
        try await other.sync()
        let report = try await vault.joinAccount(
            relay: relay.url, account: "ada", credential: relay.credential, expecting: other.status().fingerprint)
        try await other.sync()
        let copy = try #require(report.conflicts.first)
        let expected = [
            "same.md": "same\n", "day.md": template + "- theirs\n- mine\n", "clash.md": "theirs\n", "\(copy)": "mine\n",
            "theirs.md": "theirs\n", "mine.md": "mine\n",
        ]
        #expect(try await vault.texts() == expected)
        #expect(try await other.texts() == expected)
    }

    @Test func anAccountThatWasPrunedAndRotatedCanBeJoined() async throws {
        let other = try await relay.makeVault(account: "ada")
        for text in ["1\n", "2\n"] {
            try await other.put(text, at: "theirs.md")
            try await other.sync()
        }
        try await other.rotateContentKey(using: relay.credential)
        try await other.prune(through: 3, using: relay.credential)
        try await vault.put("mine\n", at: "mine.md")
        try await vault.joinAccount(relay: relay.url, account: "ada", credential: relay.credential)
        try await other.sync()
        #expect(try await vault.texts() == ["theirs.md": "2\n", "mine.md": "mine\n"])
        #expect(try await other.texts() == vault.texts())
    }

    @Test(arguments: [false, true]) func aRevisionFromBeforeStillMergesInAnyProcess(joins: Bool) async throws {
        let neighbour = try await relay.reopen(vault)
        let base = try await neighbour.put("1\n2\n3\n", at: "a.md")
        try await vault.put("one\n2\n3\n", at: "a.md", basedOn: base)
        if joins {
            let other = try await relay.makeVault(account: "ada")
            try await other.put("one\n2\n3\n", at: "a.md")
            try await other.sync()
        }
        try await connect(vault, joining: joins, to: relay.url)
        try await neighbour.put("1\n2\nthree\n", at: "a.md", basedOn: base)
        try await neighbour.sync()
        #expect(try await relay.makeDevice(of: neighbour).texts() == ["a.md": "one\n2\nthree\n"])
    }

    @Test func idsCursorsAndSessionsCarryOnAcrossJoining() async throws {
        let other = try await relay.makeVault(account: "ada")
        try await other.put("1\n", at: "same.md")
        try await other.put("theirs\n", at: "theirs.md")
        try await other.sync()
        let own = try await vault.write(Data("mine\n".utf8), to: "mine.md")
        let twin = try await vault.write(Data("1\n".utf8), to: "same.md")
        let session = try await vault.edit(twin.id)
        let cursor = try await vault.cursor()

        try await connect(vault, joining: true, to: relay.url)
        var changed: Set<NotePath> = []
        for try await change in vault.changes(since: cursor, following: false) { changed.insert(change.path) }
        #expect(changed.subtracting(["same.md"]) == ["theirs.md"])
        session.textDidChange("1\n2\n")
        try await session.close()
        for device in [vault, other] { try await device.sync() }
        #expect(try await other.texts() == ["same.md": "1\n2\n", "mine.md": "mine\n", "theirs.md": "theirs\n"])
        #expect(try await other.note(at: "mine.md").id == own.id)
    }

    @Test(arguments: [false, true]) func localWorkGoesOnWhileTheRelayIsSilent(joins: Bool) async throws {
        if joins { _ = try await relay.makeVault(account: "ada") }
        let wire = try Wire(before: relay)
        let neighbour = try await relay.reopen(vault)
        var saves = 0
        try await wire.holding {
            try await connect(vault, joining: joins, to: wire.url)
        } meanwhile: {
            // The request is held until this returns, so work that waited for it would make it fail.
            for device in [vault, neighbour] {
                saves += 1
                try await device.put("text\n", at: "\(saves).md")
            }
            let notes = try await vault.status().notes
            #expect(notes == saves)
        }
        try await vault.sync()
        #expect(saves >= 4)
        #expect(try await relay.makeDevice(of: vault).list().count == saves)
    }

    @Test(arguments: [false, true]) func aWatchWaitsAndThenSyncsBothWays(inAnotherProcess: Bool) async throws {
        try await vault.put("mine\n", at: "mine.md")
        var events = vault.watch().makeAsyncIterator()
        try await Task.sleep(for: .milliseconds(200))
        try await connect(inAnotherProcess ? relay.reopen(vault) : vault, joining: false, to: relay.url)
        guard case .synced(let first) = try await events.next() else { throw VaultError(.failed, "No sync.") }
        #expect(first.uploaded == 1)
        let other = try await relay.makeDevice(of: vault)
        try await other.put("theirs\n", at: "theirs.md")
        try await other.sync()
        while try await vault.list().count < 2 { _ = try await events.next() }
        #expect(try await vault.texts() == ["mine.md": "mine\n", "theirs.md": "theirs\n"])
    }

    @Test func eachRefusalLeavesALocalVaultThatCanTryAgain() async throws {
        _ = try await relay.makeVault(account: "ada")
        try await vault.put("one\n", at: "a.md")
        let (url, right, wrong) = (relay.url, relay.credential, Credential.recoveryCode(RecoveryCode()))
        let elsewhere = "1-" + String(repeating: "0", count: 32)
        let tries: [(VaultError.Code, () async throws -> Any)] = [
            (.accountExists, { try await vault.createAccount(relay: url, account: "ada", credential: right) }),
            (.invalidInput, { try await vault.createAccount(relay: url, account: "a b", credential: right) }),
            (.invalidInput, { try await vault.createAccount(relay: url, account: "bo", credential: .password("a")) }),
            (.credentialRefused, { try await vault.joinAccount(relay: url, account: "ada", credential: wrong) }),
            (.credentialRefused, { try await vault.joinAccount(relay: url, account: "local", credential: right) }),
            (
                .relayForked,
                { try await vault.joinAccount(relay: url, account: "ada", credential: right, expecting: elsewhere) }
            ),
        ]
        for (code, attempt) in tries {
            #expect(try await failureCode(of: attempt) == code)
            #expect(try await !vault.status().isConnected)
        }
        #expect(try await vault.joinAccount(relay: url, account: "ada", credential: right).uploaded == 1)
        #expect(try await failureCode(of: tries[0].1) == .alreadyConnected)
        #expect(try await failureCode(of: tries[4].1) == .alreadyConnected)
    }

    @Test func ofTwoTriesAtOnceOneConnects() async throws {
        let neighbour = try await relay.reopen(vault)
        async let first = failureCode { try await connect(vault, joining: false, to: relay.url) }
        async let second = failureCode { try await connect(neighbour, joining: false, to: relay.url) }
        #expect(try await Set([first, second]) == [nil, .alreadyConnected])
        #expect(try await vault.devices().count == 1)
    }

    @Test(arguments: [false, true]) func anOutageAfterAnyRequestIsMendedByCallingAgain(joins: Bool) async throws {
        let wire = try Wire(before: relay)
        for step in 0... {
            let account = "step-\(step)"
            if joins { _ = try await relay.makeVault(account: account) }
            let vault = try await relay.makeLocalVault()
            try await vault.put("one\n", at: "a.md")
            wire.plan = .goDown(afterPassing: step)
            let code = try await failureCode { try await connect(vault, joining: joins, to: wire.url, as: account) }
            wire.plan = .pass
            guard code != nil else {
                #expect(step >= 2)
                break
            }
            #expect(code == .relayUnreachable)
            try await vault.put("two\n", at: "b.md")
            let recoveryCode = try await connect(vault, joining: joins, to: wire.url, as: account)
            try await vault.sync()
            #expect(try await vault.credentials().count == 2, "step \(step)")
            #expect(try await vault.devices().count == (joins ? 2 : 1), "step \(step)")
            if let recoveryCode { _ = try await vault.testCredential(.recoveryCode(recoveryCode)) }
            #expect(try await relay.makeDevice(of: vault).texts() == ["a.md": "one\n", "b.md": "two\n"])
        }
    }

    @Test func anAccountThatWasCutShortNeedsItsPassword() async throws {
        let wire = try Wire(before: relay)
        func create(_ password: String) async throws -> VaultError.Code? {
            try await failureCode {
                try await vault.createAccount(relay: wire.url, account: "ada", credential: .password(password))
            }
        }
        wire.plan = .goDown(afterPassing: 1)
        #expect(try await create(World.password) == .relayUnreachable)
        wire.plan = .pass
        #expect(try await create("quite another long password") == .accountExists)
        #expect(try await create(World.password) == nil)
    }

    @Test func anAppsSecretAndItsProxysHeaderServeAfterwardsToo() async throws {
        let wire = try Wire(before: relay)
        wire.plan = .demand(header: "x-gate")
        var connection = ConnectionOptions()
        connection.proxyAuthorization = try ProxyAuthorization(header: "X-Gate", value: "open")
        let secret = try Credential.secret(Data(SystemRandom().bytes(32)))
        try await vault.put("one\n", at: "a.md")
        _ = try await vault.createAccount(relay: wire.url, account: "ada", credential: secret, connection: connection)
        #expect(try await vault.sync().uploaded == 1)
        #expect(try await vault.credentials().map(\.label) == ["app secret", "recovery code"])
        let other = try await relay.makeLocalVault()
        try await other.joinAccount(relay: wire.url, account: "ada", credential: secret, connection: connection)
        #expect(try await other.texts() == ["a.md": "one\n"])
    }

    @discardableResult
    private func connect(_ vault: Vault, joining: Bool, to url: URL, as account: String = "ada") async throws
        -> RecoveryCode?
    {
        guard joining else {
            return try await vault.createAccount(relay: url, account: account, credential: relay.credential)
        }
        try await vault.joinAccount(relay: url, account: account, credential: relay.credential)
        return nil
    }
}
