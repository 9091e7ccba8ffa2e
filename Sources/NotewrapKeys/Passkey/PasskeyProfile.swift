import FoundationEssentials
import NotewrapSupport

/// The constants that turn a passkey into a key. Changing any of them orphans every record made before.
///
/// Build a profile into the app. Never take one from a server, or from the record that is to be opened.
public struct PasskeyProfile: Sendable, Hashable {
    /// Of the derivation. It is always 1.
    public let version: Int
    /// The domain that the passkeys belong to.
    public let relyingPartyID: String
    /// The PRF input, as a web page would pass it.
    public let prfSalt: Data
    /// Given to HKDF, which turns the PRF output into the wrapping key.
    public let hkdfInfo: Data

    /// The only version is 1. The ID has 1 to 253 ASCII characters; the salt and the info have 1 to 1,024 bytes.
    public init(version: Int = 1, relyingPartyID: String, prfSalt: Data, hkdfInfo: Data) throws {
        guard version == 1 else {
            throw PasskeyError(.invalidInput, "Passkey profile version \(version) is unknown; only version 1 works.")
        }
        try PasskeyError.checkSize(relyingPartyID.utf8.count, of: "A relying party ID", within: 1...253)
        guard relyingPartyID.utf8.allSatisfy({ (0x21...0x7e).contains($0) }) else {
            throw PasskeyError(.invalidInput, "A relying party ID must be a domain name in ASCII, such as example.com.")
        }
        try PasskeyError.checkSize(prfSalt.count, of: "A PRF salt", within: 1...1024)
        try PasskeyError.checkSize(hkdfInfo.count, of: "The HKDF info", within: 1...1024)
        self.version = version
        self.relyingPartyID = relyingPartyID
        self.prfSalt = prfSalt
        self.hkdfInfo = hkdfInfo
    }

    /// The `notewrap` command's profile for security keys. No web page can claim its relying party.
    public static let notewrapSecurityKey: PasskeyProfile = PasskeyProfile(notewrapAt: "notewrap.invalid")

    /// The `notewrap` command's profile for the browser. Any page on localhost can claim its relying party, if the
    /// user approves.
    public static let notewrapBrowser: PasskeyProfile = PasskeyProfile(notewrapAt: "localhost")

    /// The profile of Notewrap's web client on that site, and of the command's `--passkey-site`.
    public static func notewrap(at site: PasskeySite) -> PasskeyProfile {
        PasskeyProfile(notewrapAt: site.relyingPartyID)
    }

    private init(notewrapAt relyingPartyID: String) {
        version = 1
        self.relyingPartyID = relyingPartyID
        prfSalt = Data("notewrap-prf-v1".utf8)
        hkdfInfo = Data("notewrap-kek-v1".utf8)
    }
}

extension PasskeyProfile {
    init(json: JSON) throws {
        try json.requireExactly(["version", "relyingPartyId", "prfSalt", "hkdfInfo"])
        try self.init(
            version: json.required("version", \.number), relyingPartyID: json.required("relyingPartyId", \.string),
            prfSalt: Data(json.required("prfSalt", \.base64URLBytes)),
            hkdfInfo: Data(json.required("hkdfInfo", \.base64URLBytes)))
    }

    var json: JSON {
        [
            "version": .number(version), "relyingPartyId": .string(relyingPartyID),
            "prfSalt": .string(Bytes(prfSalt).base64URL), "hkdfInfo": .string(Bytes(hkdfInfo).base64URL),
        ]
    }
}
