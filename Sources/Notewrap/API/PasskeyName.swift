import FoundationEssentials
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport

/// The name that a vault's passkey is filed under, such as `ada (relay.example.org)`. With it, the passkey alone says
/// where the notes are.
///
/// The relay is the one that the vault had when the passkey was made. Show it to the user before you connect to it.
public struct PasskeyName: Hashable, Sendable {
    private static let secureScheme: String = "https://"
    private static let sizeLimit: Int = 256

    /// In lower case.
    public let account: String
    /// The relay's address. Nil if the authenticator has cut the name short, as a security key does at 64 bytes.
    public let relay: String?

    /// The name for a new passkey.
    public init(account: String, relay: String?) {
        self.account = account
        self.relay = relay
    }

    /// Reads a name that an authenticator has kept. Nil if it is not of this form.
    public init?(_ text: String) {
        guard let opening = text.firstRange(of: " ("), let account = AccountName(String(text[..<opening.lowerBound]))
        else {
            return nil
        }
        self.account = account.text
        // What is left of a cut address could be someone else's host.
        let address: String = String(text[opening.upperBound...].dropLast())
        let isWhole: Bool = text.hasSuffix(")") && !address.isEmpty
        relay = !isWhole ? nil : address.hasPrefix("http://") ? address : Self.secureScheme + address
    }

    /// As an authenticator shows it. One that was read from an authenticator should be escaped before it is shown.
    public var text: String {
        guard let relay else { return account }
        var scalars = "\(account) (\(relay.trimmingPrefix(Self.secureScheme)))".unicodeScalars
        while String(scalars).utf8.count > Self.sizeLimit { scalars.removeLast() }
        return String(scalars)
    }
}

extension PasskeyManager {
    /// The vaults that a security key has passkeys for, each once. It takes the key's PIN, and no touch.
    ///
    /// Empty if the authenticator cannot list its passkeys, as a browser and a key without credential management cannot.
    public func vaultNames() async throws -> [PasskeyName] {
        var seen: Set<PasskeyName> = []
        return try await userNames().compactMap(PasskeyName.init).filter { seen.insert($0).inserted }
    }
}
