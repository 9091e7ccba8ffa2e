/// Caps work by counting steps, so that every device gives up on the same inputs, however fast it is.
final class Budget {
    private var remaining: Int

    /// The part that grows with the input pays for the linear passes over a large note.
    init(forBytes count: Int) { remaining = 10_000_000 + 2 * count }

    var isSpent: Bool { remaining < 0 }

    /// Returns whether the work may go on.
    @discardableResult
    func spend(_ steps: Int) -> Bool {
        remaining = max(-1, remaining - steps)
        return remaining >= 0
    }
}
