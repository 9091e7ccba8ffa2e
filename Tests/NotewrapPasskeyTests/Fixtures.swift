import Foundation
import NotewrapCrypto
import NotewrapKeys
import Synchronization
import Testing

let sampleKey: Data = Data(100..<132)

/// Far beyond any test's needs, so that a busy machine fails none.
let patience: Duration = .seconds(600)

func user(_ name: String = "ada") throws -> PasskeyUser {
    try PasskeyUser(id: Data(SystemRandom().bytes(16)), name: name)
}

/// A record of a passkey that no authenticator holds.
func strayRecord(profile: PasskeyProfile, idSize: Int = 48) throws -> PasskeyRecord {
    let random = SystemRandom()
    return try PasskeyRecord.wrap(
        SecretBytes(sampleKey), profile: profile, credentialID: Data(random.bytes(idSize)),
        prf: SecretBytes(random.bytes(32)), random: random)
}

func failure<Value>(
    sourceLocation: SourceLocation = #_sourceLocation, of body: () async throws -> Value
) async throws -> PasskeyError {
    try await #require(throws: PasskeyError.self, sourceLocation: sourceLocation) { _ = try await body() }
}

/// Keeps blocking work off Swift's small thread pool, which the ceremony under test needs.
func onOwnThread<Value: Sendable>(_ body: @escaping @Sendable () throws -> Value) async throws -> Value {
    // The thread lets go of `body` before it answers, or the run could end before what `body` holds is cleaned up.
    let pending = Mutex<(@Sendable () throws -> Value)?>(body)
    return try await withCheckedThrowingContinuation { continuation in
        Thread.detachNewThread {
            let result = pending.withLock { $0.take().map { Result(catching: $0) } }
            if let result { continuation.resume(with: result) }
        }
    }
}

func until(_ what: String, sourceLocation: SourceLocation = #_sourceLocation, _ condition: () -> Bool) async throws {
    let deadline = ContinuousClock.now + patience
    while !condition() {
        try #require(.now < deadline, "gave up waiting until \(what)", sourceLocation: sourceLocation)
        try await Task.sleep(for: .milliseconds(5))
    }
}

/// Collects what callbacks are given.
final class Recorder<Value: Sendable>: Sendable {
    private let storage: Mutex<[Value]> = Mutex([])

    var values: [Value] { storage.withLock { $0 } }

    func add(_ value: Value) { storage.withLock { $0.append(value) } }
}

/// Passkeys in memory. The newest of those allowed answers first.
actor FakeAuthenticator: PasskeyAuthenticator {
    private(set) var prompts: [[Data]] = []
    private var passkeys: [PasskeyEvaluation] = []
    private var interference: @Sendable () async throws -> Void = {}

    /// Runs `action` in every later ceremony, before the answer.
    func interfere(_ action: @escaping @Sendable () async throws -> Void) { interference = action }

    func capability(for profile: PasskeyProfile) -> PasskeyCapability { .supported }

    func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
        prompts.append(request.excludedCredentialIDs)
        try await interference()
        let random = SystemRandom()
        let passkey = try PasskeyEvaluation(
            credentialID: Data(random.bytes(16)), output: PRFOutput(Data(random.bytes(32))), userName: request.user.name
        )
        passkeys.insert(passkey, at: 0)
        return passkey
    }

    /// Ignores the allow list, which the manager must enforce itself.
    func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation] {
        prompts.append(request.allowedCredentialIDs)
        try await interference()
        return passkeys
    }
}
