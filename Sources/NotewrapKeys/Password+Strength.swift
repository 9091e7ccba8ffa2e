import NotewrapSupport

extension Password {
    private static let shortest: Int = 12
    private static let runs: [String] = [
        "abcdefghijklmnopqrstuvwxyz", "01234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm", "qwertz", "azerty",
        "1qaz2wsx3edc4rfv", "1q2w3e4r5t6y", "!@#$%^&*()",
    ]
    private static let stockWords: [String] = [
        "password", "passw0rd", "p@ssw0rd", "p@ssword", "passwort", "notewrap", "iloveyou", "letmein", "welcome",
        "changeme", "administrator", "admin", "football", "baseball", "sunshine", "princess", "superman", "trustno1",
        "monkey", "dragon", "master", "secret",
    ]

    /// The one rule for every password that is set. It stops the passwords that a guesser tries first; it cannot
    /// tell that a password is good.
    package static func problem(withNew given: String, account: String) -> PasswordProblem? {
        if let problem = problem(withFormOf: given) { return problem }
        let text = ((try? Password(given))?.secret.withBytes { $0.text } ?? given).lowercased()
        guard text.reduce(0, { $0 + weight(of: $1) }) >= shortest else { return .tooShort(minimum: shortest) }
        return surprise(in: Array(text), stock: stockWords + [account.lowercased()]) >= 9 ? nil : .predictable
    }

    /// An ideograph or a Hangul syllable is drawn from thousands, and so is worth two letters.
    private static func weight(of character: Character) -> Int {
        character.unicodeScalars.contains { (0x3400...0xd7a3).contains($0.value) } ? 2 : 1
    }

    /// Counts characters, where a stock word, a run or a repeat of three or more counts as one.
    private static func surprise(in text: [Character], stock: [String]) -> Int {
        let sequences = runs.flatMap { [Array($0), $0.reversed()] }
        var (position, total) = (0, 0)
        while position < text.count, total < shortest {
            let rest = text[position...]
            func match(_ source: ArraySlice<Character>) -> Int { zip(rest, source).prefix { $0 == $1 }.count }
            var longest = stock.filter { rest.starts(with: $0) }.map(\.count).max() ?? 0
            for start in 0..<position { longest = max(longest, match(text[start...])) }
            for sequence in sequences {
                for start in sequence.indices { longest = max(longest, match(sequence[start...])) }
            }
            total += longest >= 3 ? 1 : weight(of: text[position])
            position += longest >= 3 ? longest : 1
        }
        return total
    }
}
