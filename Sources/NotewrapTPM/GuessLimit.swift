/// A TPM's defence against guessing, which all of its users share.
package struct GuessLimit: Sendable {
    package let triesLeft: Int
    /// How long the chip must be on to forgive one wrong try. With zero, it counts none.
    package let recoverySeconds: Int
    let hasLockoutPassword: Bool

    /// Without a lockout password, whoever has the chip can reset its count after every guess.
    package var holdsAgainstThief: Bool { hasLockoutPassword && recoverySeconds > 0 }
}
