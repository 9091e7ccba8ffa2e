import Foundation
import NotewrapKeys
import Testing

@Suite struct ManagerTests {
    private let authenticator = FakeAuthenticator()

    private func manager(_ profile: PasskeyProfile = .notewrapBrowser, timeout: Duration = patience) -> PasskeyManager {
        PasskeyManager(profile: profile, relyingPartyName: "Test", authenticator: authenticator, timeout: timeout)
    }

    @Test func onePromptCoversAllRecordsAndThePasskeyThatAnswersSelectsOne() async throws {
        let record = try await manager().createAndWrapKey(user: user(), key: sampleKey)
        let (stray, foreign) = (
            try strayRecord(profile: .notewrapBrowser), try strayRecord(profile: .notewrapSecurityKey)
        )
        let recovered = try await manager().recoverKey(wrappedKeys: [foreign, stray, record, stray])
        #expect(recovered.key == sampleKey && recovered.record == record)
        #expect(await authenticator.prompts == [[], [stray.credentialID, record.credentialID]])
    }

    @Test func stepsWorkOnTheirOwnAndEveryWrapHasAFreshIV() async throws {
        let manager = manager()
        let record = try await manager.createAndWrapKey(user: user(), key: sampleKey)
        let evaluation = try await manager.evaluateCredential(credentialIDs: [record.credentialID])
        let again = try manager.wrapKey(sampleKey, with: evaluation)
        #expect(again != record)
        #expect(try manager.unwrapKey(PasskeyRecord(decoding: again.encoded), with: evaluation) == sampleKey)
        let refused = try await failure { try self.manager(.notewrapSecurityKey).unwrapKey(record, with: evaluation) }
        #expect(refused.category == .invalidInput)
    }

    @Test func exclusionCoversEveryProfileOfTheRelyingParty() async throws {
        let sibling = try PasskeyProfile(relyingPartyID: "localhost", prfSalt: Data([1]), hkdfInfo: Data([2]))
        let existing = try [sibling, .notewrapBrowser, .notewrapSecurityKey].map { try strayRecord(profile: $0) }
        _ = try await manager().createAndWrapKey(user: user(), key: sampleKey, excluding: existing)
        #expect(await authenticator.prompts == [existing.prefix(2).map(\.credentialID)])
    }

    @Test func discoveryPutsTheNamedUsersPasskeysFirst() async throws {
        for name in ["Ada", "bob", "eve"] { _ = try await manager().createCredential(user: user(name), excluding: []) }
        let found = try await manager().discoverCredentials(userName: "ada", allowing: [])
        #expect(found.map(\.userName) == ["Ada", "eve", "bob"])
    }

    @Test func answerFromAnUnlistedPasskeyIsRefused() async throws {
        _ = try await manager().createAndWrapKey(user: user(), key: sampleKey)
        let error = try await failure {
            try await manager().recoverKey(wrappedKeys: [strayRecord(profile: .notewrapBrowser)])
        }
        #expect(error.category == .operationFailed && error.refusal == .noMatchingPasskey)
    }

    @Test func invalidInputFailsBeforeAnyPrompt() async throws {
        let attempts: [() async throws -> Any] = [
            { try PasskeyUser(id: Data(), name: "ada") },
            { try PasskeyUser(id: Data(count: 65), name: "ada") },
            { try user("") },
            { try user("a\0b") },
            { try PRFOutput(Data(count: 31)) },
            { try await manager().createAndWrapKey(user: user(), key: Data(count: 31)) },
            { try await manager().recoverKey(wrappedKeys: []) },
            { try await manager().recoverKey(wrappedKeys: [strayRecord(profile: .notewrapSecurityKey)]) },
            { try await manager().evaluateCredential(credentialIDs: [Data()]) },
            { try await manager().evaluateCredential(credentialIDs: (0...256).map { Data("\($0)".utf8) }) },
            { try await manager(timeout: .zero).evaluateCredential(credentialIDs: []) },
            { try await manager(timeout: .seconds(Int.max)).evaluateCredential(credentialIDs: []) },
        ]
        for attempt in attempts { #expect(try await failure(of: attempt).category == .invalidInput) }
        #expect(await authenticator.prompts.isEmpty)
        _ = try PasskeyUser(id: Data(count: 64), name: "ada")
    }

    @Test func unansweredCeremonyTimesOut() async throws {
        await authenticator.interfere { try await Task.sleep(for: patience) }
        let hasty = manager(timeout: .milliseconds(1))
        #expect(try await failure { try await hasty.evaluateCredential(credentialIDs: []) }.category == .timeout)
    }

    @Test func secondCeremonyIsRefusedUntilTheFirstIsCancelled() async throws {
        let (manager, entered) = (manager(), Recorder<Bool>())
        await authenticator.interfere {
            entered.add(true)
            try await Task.sleep(for: patience)
        }
        let first = Task { try await manager.createAndWrapKey(user: user(), key: sampleKey) }
        try await until("the ceremony starts") { !entered.values.isEmpty }
        for _ in 0..<2 {
            let error = try await failure { try await manager.evaluateCredential(credentialIDs: []) }
            #expect(error.category == .operationInProgress)
        }
        first.cancel()
        #expect(try await failure { try await first.value }.category == .cancelled)
        await authenticator.interfere {}
        _ = try await manager.createAndWrapKey(user: user(), key: sampleKey)
    }

    @Test func cancelledTaskStartsNoCeremony() async throws {
        let task = Task {
            withUnsafeCurrentTask { $0?.cancel() }
            return try await manager().createAndWrapKey(user: user(), key: sampleKey)
        }
        #expect(try await failure { try await task.value }.category == .cancelled)
        #expect(await authenticator.prompts.isEmpty)
    }

    @Test func foreignErrorIsCategorisedAndNotQuoted() async throws {
        struct Leaky: Error { let secret = "hunter2" }
        await authenticator.interfere { throw Leaky() }
        let error = try await failure { try await manager().evaluateCredential(credentialIDs: []) }
        #expect(error.category == .operationFailed && error.refusal == nil)
        #expect(error.underlyingError is Leaky && !error.message.contains("hunter2"))
    }
}
