import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// An app that has accounts of its own, in public API alone.
struct OwnAccountTests {
    private let world: World
    private let relay: URL
    private let secret: Credential
    private let other: Credential

    init() throws {
        world = try World()
        relay = try #require(URL(string: world.relay.url))
        secret = try .secret(Data(0..<32))
        other = try .secret(Data(1..<33))
    }

    private func directory(_ name: String) -> URL { URL(filePath: world.scratch[name]) }

    private func create(with credential: Credential, account: String = "ada") async throws -> (Vault, RecoveryCode) {
        try await Vault.create(
            relay: relay, account: account, credential: credential, directory: directory("app"),
            keyProvider: InMemoryKeyProvider())
    }

    private func join(_ name: String, with credential: Credential) async throws -> Vault {
        try await Vault.join(
            relay: relay, account: "ada", credential: credential, directory: directory(name),
            keyProvider: InMemoryKeyProvider())
    }

    private func failure<Value>(_ body: () async throws -> Value) async -> VaultError? {
        await #expect(throws: VaultError.self) { _ = try await body() }
    }

    @Test func secretCreatesJoinsAndIsListedAsItself() async throws {
        let (vault, code) = try await create(with: secret)
        try await vault.write(Data("one".utf8), to: "note.md")
        try await vault.sync()
        let second = try await join("second", with: secret)
        #expect(try await second.note(at: "note.md").content == Data("one".utf8))
        #expect(try await second.credentials().map(\.kind) == [.secret, .recoveryCode])
        let refusal = await failure { try await join("third", with: other) }
        #expect(refusal?.code == .credentialRefused)
        #expect(refusal?.message.contains("app secret") == true)

        let command = try world.join("c", with: ["--recovery-code-file", world.scratch.write("code", code.text)])
        #expect(try command.json("credential", "list").items.map { $0["kind"].string } == ["secret", "recovery-code"])
    }

    @Test func secretIsAddedOutlastsARotationAndIsReplaced() async throws {
        let (vault, code) = try await create(with: secret)
        let added = try await vault.addCredential(other, label: "next", using: secret)
        #expect(added.kind == .secret)
        #expect(await failure { try await vault.addCredential(other, using: secret) }?.code == .invalidInput)
        try await vault.rotateContentKey(using: .recoveryCode(code))
        #expect(try await vault.testCredential(other) == added)
        try await vault.removeCredential(id: vault.testCredential(secret).id, using: other)
        #expect(await failure { try await join("second", with: secret) }?.code == .credentialRefused)
        #expect(try await join("second", with: other).credentials().map(\.kind) == [.recoveryCode, .secret])
    }

    @Test func secretOpensABackup() async throws {
        let (vault, _) = try await create(with: secret)
        try await vault.write(Data("one".utf8), to: "note.md")
        try await vault.backUp(to: directory("backup"))
        let backup = try await Backup.open(directory("backup"))
        #expect(
            await failure { try await backup.extract(to: directory("out"), using: other) }?.code == .credentialRefused)
        #expect(try await backup.extract(to: directory("out"), using: secret).isComplete)
        #expect(world.scratch.text("out/note.md") == "one")
    }

    @Test func secretRepairsAForkAndOneAddedOnTheLostSideStaysASecret() async throws {
        let (first, _) = try await create(with: secret)
        let second = try await join("second", with: secret)
        let restore = try world.relay.backUp()
        try await first.addCredential(other, using: secret)
        try restore()
        try await second.rotateContentKey(using: secret)
        #expect(await failure { try await first.repair() }?.code == .credentialRequired)
        try await first.repair(credential: secret)
        try await first.sync()
        #expect(try await second.testCredential(other).kind == .secret)
    }

    @Test(arguments: [Data(), Data(0..<31), Data(0..<33), Data(count: 32)])
    func secretThatIsNot32RandomBytesIsRefused(bytes: Data) async {
        #expect(await failure { try Credential.secret(bytes) }?.code == .invalidInput)
    }

    @Test(arguments: [
        ("", PasswordProblem.empty), ("tiny", .tooShort(minimum: 12)), ("marble otter\0juggles", .containsNUL),
        (String(repeating: "é", count: 2049), .tooLong(maximumBytes: 4096)), ("lovelace1815lovelace", .predictable),
    ])
    func passwordCheckGivesTheReasonThatCreateGives(password: String, problem: PasswordProblem) async {
        #expect(Vault.problem(withNewPassword: password, account: "LoveLace") == problem)
        let error = await failure { try await create(with: .password(password), account: "LoveLace") }
        #expect(error?.code == .invalidInput)
        #expect(error?.message == problem.description)
    }

    @Test(arguments: [
        ("", AccountNameProblem.empty), (String(repeating: "a", count: 129), .tooLong(maximum: 128)),
        ("ada l", .forbiddenCharacter(" ")), ("rene\u{301}", .forbiddenCharacter("é")),
        ("a\u{1b}[2J", .forbiddenCharacter("\u{1b}")),
    ])
    func nameCheckGivesTheReasonThatCreateAndTheCommandGive(name: String, problem: AccountNameProblem) async throws {
        let found = try #require(Vault.problem(withAccountName: name))
        #expect(found == problem)
        #expect(!found.description.contains("\u{1b}"))
        #expect(await failure { try await create(with: secret, account: name) }?.message == found.description)
        guard !name.isEmpty else { return }
        let arguments = ["init", "--relay", world.relay.url, "--account", name, "--key-store", "file"]
        #expect(try world.device("c").fails(arguments + world.byPassword, 2, "usage").contains(found.description))
    }

    @Test func soundPasswordAndNameHaveNoProblem() {
        #expect(Vault.problem(withNewPassword: World.password, account: "") == nil)
        #expect(Vault.problem(withAccountName: "Ada.L+notes@example.org") == nil)
        #expect(Vault.problem(withAccountName: String(repeating: "a", count: 128)) == nil)
    }
}
