/// Why a text cannot be set as a password. It never holds the text.
@nonexhaustive public enum PasswordProblem: Error, Sendable, Equatable, CustomStringConvertible {
    /// It has no characters.
    case empty
    /// It has fewer than `minimum` characters, where an ideograph or a Hangul syllable counts as two.
    case tooShort(minimum: Int)
    /// It has more than `maximumBytes` in UTF-8.
    case tooLong(maximumBytes: Int)
    /// It has the character U+0000.
    case containsNUL
    /// It is mostly repeats, keyboard runs, common passwords or the account's name.
    case predictable

    /// The cause and what to do about it, in English.
    public var description: String {
        let advice = "The relay can guess at it offline, so choose four or more unrelated words."
        return switch self {
        case .empty: "The password is empty."
        case .tooShort(let minimum): "The password is too weak: it has fewer than \(minimum) characters. \(advice)"
        case .tooLong(let maximum): "A password has at most \(maximum) bytes. Choose a shorter one."
        case .containsNUL: "A password cannot have a NUL character. Leave it out."
        case .predictable:
            "The password is too weak: it is mostly repeats, runs such as 1234 or qwerty, "
                + "the account's name or a common password. \(advice)"
        }
    }
}
