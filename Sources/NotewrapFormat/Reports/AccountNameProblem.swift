import NotewrapProtocol
import NotewrapSupport

/// Why a text cannot be an account's name.
@nonexhaustive public enum AccountNameProblem: Error, Sendable, Equatable, CustomStringConvertible {
    /// It has no characters.
    case empty
    /// It has more than `maximum` characters.
    case tooLong(maximum: Int)
    /// The first character that is not one of `A-Z a-z 0-9 . _ - + @`.
    case forbiddenCharacter(Character)

    /// The cause and the rule, in English. It is safe to print.
    public var description: String {
        let cause: String =
            switch self {
            case .empty: "The name is empty."
            case .tooLong: "The name is too long."
            case .forbiddenCharacter(let character): "The name has '\(String(character).prefixOfScalars.printable)'."
            }
        return "\(cause) \(AccountName.rule)."
    }
}

extension AccountName {
    package init(checking name: String) throws(AccountNameProblem) {
        if let forbidden = name.first(where: { !$0.utf8.allSatisfy(Self.allows) }) {
            throw .forbiddenCharacter(forbidden)
        }
        guard let valid = AccountName(name) else { throw name.isEmpty ? .empty : .tooLong(maximum: Self.lengthLimit) }
        self = valid
    }
}

extension String {
    /// One character may have any number of accents.
    fileprivate var prefixOfScalars: String { String(UnicodeScalarView(unicodeScalars.prefix(16))) }
}
