import NotewrapCrypto
import NotewrapSupport

/// How a person names a member: by its ID, by the start of that, or by its name. Case does not count.
package struct MemberQuery {
    /// Any shorter, and a mistyped name could be the start of an ID.
    private static let shortestPrefix: Int = 4

    private let text: String

    package init(_ text: String) { self.text = text }

    /// The one member that is meant. A device chooses its own name, so a name never wins over an ID or its start.
    ///
    /// - Parameter noun: What the members are called in an error.
    package func find(among names: [VerifyingKey: String], noun: String) throws -> VerifyingKey {
        let wanted: String = text.lowercased()
        if let exact = names.keys.first(where: { $0.memberID == wanted }) { return exact }
        let found: [VerifyingKey: String] = names.filter { key, name in
            name.lowercased() == wanted || (wanted.count >= Self.shortestPrefix && key.memberID.hasPrefix(wanted))
        }
        guard let first = found.keys.first else {
            throw VaultError(.notFound, "The vault has no \(noun) with the ID or name \(text.printable).")
        }
        guard found.count == 1 else {
            let choices: [String] = found.map { "\($0.memberID) ('\($1.printable)')" }.sorted()
            throw VaultError(
                .invalidInput,
                "More than one \(noun) matches \(text.printable): \(choices.joined(separator: ", ")). Give the whole ID."
            )
        }
        return first
    }
}
