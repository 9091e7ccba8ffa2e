import Foundation
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport
import NotewrapTPM
import NotewrapTPMPINStore
import NotewrapTestSupport
import NotewrapUnlock
import Synchronization
import Testing

@Suite(.serialized, .needsSoftwareTPM) struct TPMPINTests {
    private static let pin: String = "493817"

    private let store: Store
    private let tpm: SoftwareTPM

    init() async throws {
        store = try await Store(.tpmWithPIN)
        tpm = try #require(store.tpm)
        try await offload { [tpm] in try tpm.limitGuesses(tries: 3, recoverySeconds: 600) }
    }

    private func giving(_ pin: String) -> DriverProvider { store.relaunched { $0.secret = pin } }

    private func create() async throws -> StorageKey {
        try await offload(tpm.setLockoutPassword)
        return try await giving(Self.pin).loadOrCreateKey()
    }

    private func asking(_ prompt: @escaping TPMPINKeyProvider.Prompt) throws -> TPMPINKeyProvider {
        try TPMPINKeyProvider(
            directory: URL(filePath: store.recipe.directory), namespace: "default", tcti: tpm.tcti,
            keyring: KernelKeyring(serial: store.recipe.kernelKeyring), pin: prompt)
    }

    @Test func wrongPINsLockTheChipOutUntilItIsReset() async throws {
        let key = try await create()
        let plain = store.relaunched { ($0.kind, $0.namespace) = (.tpm, "plain") }
        let plainKey = try await plain.loadOrCreateKey()
        await expectUnavailable("after 2 more wrong tries") { try await giving("000000").key(id: 1) }
        await expectUnavailable("after 1 more wrong try") { try await giving("000001").key(id: 1) }
        await expectUnavailable("wrong. The TPM is locked out") { try await giving("000002").key(id: 1) }
        await store.expectRefusal(by: giving(Self.pin), saying: "up to 10 min")
        await expectUnavailable("locked out") { try await store.relaunched { $0.namespace = "new" }.loadOrCreateKey() }
        #expect(try await plain.key(id: 1) == plainKey)
        #expect(try await offload(tpm.handleCount) == 0)

        try await offload(tpm.clearLockout)
        #expect(try await giving(Self.pin).key(id: 1) == key)
    }

    @Test func lockoutThatBeginsDuringThePromptIsNamed() async throws {
        _ = try await create()
        let slow = try asking { [store] _ in
            for guess in ["000000", "000001", "000002"] {
                _ = try? await store.relaunched { $0.secret = guess }.key(id: 1)
            }
            return Self.pin
        }
        await expectUnavailable("refuses even the right PIN") { try await slow.key(id: 1) }
    }

    @Test func oneWrongAnswerCostsOneTryHoweverOftenItIsGiven() async throws {
        _ = try await create()
        let requests = Mutex<[TPMPINKeyProvider.Request]>([])
        let stubborn = try asking { request in
            requests.withLock { $0.append(request) }
            return "000000"
        }
        await store.expectRefusal(by: stubborn, saying: "PIN is wrong")
        #expect(try await offload(tpm.wrongTries) == 1)
        #expect(requests.withLock { $0 } == [3, 2, 2].map { .existing(triesLeft: $0) })
    }

    @Test func anotherTPMIsNamedBeforeThePINIsAskedFor() async throws {
        _ = try await create()
        try await offload { [tpm] in try tpm.start(chip: "second") }
        await store.expectRefusal(by: store.relaunched { $0.secret = nil }, saying: "another TPM")
    }

    @Test func shortPINNeedsAChipWhoseLimitAThiefCannotLift() async throws {
        await expectInvalid { try await giving(Self.pin).loadOrCreateKey() }
        try await offload(tpm.setLockoutPassword)
        await expectInvalid { try await giving("49381").loadOrCreateKey() }
        try await offload { [tpm] in try tpm.limitGuesses(tries: 3, recoverySeconds: 0) }
        await expectInvalid { try await giving(Self.pin).loadOrCreateKey() }
        #expect(store.keyFile == nil)
        #expect(try await giving(Store.passphrase).loadOrCreateKey().id == 1)
    }

    @Test func pinIsTheSameHoweverItIsComposed() async throws {
        try await offload(tpm.setLockoutPassword)
        let key = try await giving("caf\u{e9} 42").loadOrCreateKey()
        #expect(try await giving("cafe\u{301} 42").key(id: 1) == key)
    }

    @Test func neitherThePINNorWhatItYieldsCrossesTheBus() async throws {
        let key = try await create()
        #expect(try await giving(Self.pin).key(id: 1) == key)
        let wrapped = try #require(Bytes(base64URL: String(store.keyLines()[1].dropFirst(2)))).dropLast(8)
        let recipe = try UserSecretEntry(decoding: Bytes(wrapped)).recipe
        let info = labelled("tpm-pin", [Bytes(recipe.prefix(16))])
        let authorization = try HKDF.sha256(SecretBytes(Self.pin.utf8), info: info, count: 32)
        let (object, tcti) = (try PINRecipe(decoding: recipe).object, tpm.tcti)
        let secret = try await TPMCaller(TPMAddress(tcti)).run {
            try $0.unseal(object, authorization: SecretKey(authorization))
        }

        let traffic = tpm.traffic
        #expect(traffic.contains(Bytes(recipe[17...50]).hex), "the log shows what is not encrypted")
        #expect(!traffic.contains(Bytes(Self.pin.utf8).hex))
        #expect(!traffic.contains(authorization.withBytes { Bytes($0.prefix(16)).hex }))
        #expect(!traffic.contains(secret.withBytes(\.hex)))
    }
}
