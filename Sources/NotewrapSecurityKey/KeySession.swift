import CFido2
import FoundationEssentials
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport

/// One ceremony with one key. It keeps the PIN to the end, so that the user types it once.
struct KeySession: Sendable {
    private static let pinSize: ClosedRange<Int> = 4...63
    /// The ways in which keys say that built-in verification failed or is locked.
    private static let builtInFailures: Set<Int32> = [
        FIDO_ERR_UV_INVALID, FIDO_ERR_UV_BLOCKED, FIDO_ERR_PIN_REQUIRED, FIDO_ERR_PIN_AUTH_INVALID,
        FIDO_ERR_OPERATION_DENIED,
    ]

    let key: SecurityKey
    let profile: PasskeyProfile
    let timeout: Duration
    let askForPIN: SecurityKeyAuthenticator.PINProvider
    let notice: @Sendable (SecurityKeyAuthenticator.Notice) -> Void
    var pin: SecretBytes?

    mutating func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
        let excluded = try await likeliestBatch(of: request.excludedCredentialIDs)
        let protected = key.features.hasCredentialProtection
        let id = try await verified(.touchKey) {
            try $0.makeCredential(request, excluding: excluded, protected: protected)
        }
        guard let answer = try await evaluate(id, prompt: .touchKeyAgain) else { throw PasskeyError.noOutput }
        return answer
    }

    mutating func list(allowing ids: [Data]) async throws -> PasskeyListing {
        let allowed = try await likeliestBatch(of: ids)
        // An empty list would let any passkey answer.
        guard ids.isEmpty || !allowed.isEmpty else { throw FidoStatus(code: FIDO_ERR_NO_CREDENTIALS).explained }
        let entries = try await verified(.touchKey) { try $0.evaluate(allowing: allowed) }
        guard entries.contains(where: { $0.answer != nil || !$0.isSure }) else { throw PasskeyError.noOutput }
        return PasskeyListing(entries: entries) { [self] id in
            var session = self
            return try await session.evaluate(id, prompt: .touchKeyForAnotherPasskey)
        }
    }

    /// An assertion would not do: a key leaves the name out of it when it has only one passkey for the relying party.
    mutating func userNames() async throws -> [String] {
        key.features.hasCredentialManagement ? try await verified(nil) { try $0.userNames() } : []
    }

    private mutating func evaluate(_ id: Data, prompt: SecurityKeyAuthenticator.Notice) async throws
        -> PasskeyEvaluation?
    {
        let entry = try await verified(prompt) { try $0.evaluate(allowing: [id]) }.first
        return entry?.credentialID == id ? entry?.answer : nil
    }

    /// The part of a list that has one of the key's credentials, or else its last part. Takes no touch.
    private mutating func likeliestBatch(of ids: [Data]) async throws -> [Data] {
        let batches = key.features.batches(of: ids)
        for batch in batches.dropLast() {
            if try await verified(nil, { try $0.holdsAny(of: batch) }) { return batch }
        }
        return batches.last ?? []
    }

    /// Sends a request with built-in verification if the key has that, and otherwise, or if that fails, with the PIN.
    private mutating func verified<Value: Sendable>(
        _ prompt: SecurityKeyAuthenticator.Notice?, _ body: @escaping @Sendable (KeyRequests) throws -> Value
    ) async throws -> Value {
        do {
            if pin == nil, key.features.hasBuiltInVerification {
                notice(prompt.flatMap { $0 == .touchKey ? nil : $0 } ?? .verifyOnKey)
                do {
                    return try await send(.builtIn, body)
                } catch let status as FidoStatus where Self.builtInFailures.contains(status.code) {
                    try Task.checkCancellation()
                    guard key.features.hasPIN else { throw PasskeyError.userNotRecognised }
                    notice(.fallingBackToPIN)
                }
            }
            let pin = try await knownPIN()
            if let prompt { notice(prompt) }
            return try await send(.pin(pin), body)
        } catch let status as FidoStatus {
            guard status.code == FIDO_ERR_PIN_INVALID else { throw status.explained }
            let remark = pin?.withBytes { Bytes($0.dropLast()).text.strayBlankRemark(calling: "PIN") }
            throw PasskeyError.wrongPIN(triesLeft: try? await pinTriesLeft(), remark: remark)
        }
    }

    private func send<Value: Sendable>(
        _ verification: Verification, _ body: @escaping @Sendable (KeyRequests) throws -> Value
    ) async throws -> Value {
        try await key.device.call(userTimeout: timeout) { [profile] device in
            try body(KeyRequests(device: device, profile: profile, verification: verification))
        }
    }

    private mutating func knownPIN() async throws -> SecretBytes {
        if let pin { return pin }
        let triesLeft = try await pinTriesLeft()
        guard triesLeft > 0 else { throw FidoStatus(code: FIDO_ERR_PIN_BLOCKED) }
        guard let text = try await askForPIN(triesLeft) else { throw PasskeyError.cancelled }
        // What cannot be a PIN must not cost a try.
        guard Self.pinSize.contains(text.utf8.count), !text.utf8.contains(0) else { throw PasskeyError.impossiblePIN }
        let typed = SecretBytes(count: text.utf8.count + 1) { $0.copyBytes(from: text.utf8) }
        pin = typed
        return typed
    }

    private func pinTriesLeft() async throws -> Int {
        try await key.device.call { device in
            var count: Int32 = 0
            try check(libfido2.fido_dev_get_retry_count(device, &count))
            return Int(count)
        }
    }
}
