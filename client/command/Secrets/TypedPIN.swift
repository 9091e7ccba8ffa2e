import Synchronization

/// Hands a PIN that a key has just accepted on to the next ceremony, so that the user types it once.
final class TypedPIN: Sendable {
    private let state: Mutex<(pin: String?, isAccepted: Bool)> = Mutex((nil, false))

    /// The accepted PIN, once; otherwise what `ask` gives.
    func take(orAsk ask: () throws -> String) throws -> String {
        let accepted: String? = state.withLock { state in
            defer { state = (nil, false) }
            return state.isAccepted ? state.pin : nil
        }
        if let accepted { return accepted }
        let typed: String = try ask()
        state.withLock { $0.pin = typed }
        return typed
    }

    /// Call it when the key has taken the PIN that was last asked for.
    func noteAccepted() { state.withLock { $0.isAccepted = true } }
}
