import FoundationEssentials
import NotewrapCrypto
import NotewrapProtocol

/// What `notewrap device add` shows: the way into a vault for one new device, which then needs no credential.
///
/// It serves once, for ten minutes, and only with the consent of the device that made it.
public struct PairingLink: Sendable, CustomStringConvertible {
    /// The relay's address. Show it, with ``account``: whoever made the link can read what the new device syncs.
    public let relay: URL
    let value: Link<PairingDetails>

    /// Reads a link, without the network. Case, blanks, line breaks, quotes, angle brackets, a final full stop and a
    /// web client's address before it do not count.
    ///
    /// - Throws: ``VaultError/Code/invalidInput`` if it is cut short, altered or no pairing link.
    public init(link text: String) throws {
        do {
            try self.init(Link<PairingDetails>(text))
        } catch let problem as LinkProblem {
            throw VaultError(problem, expecting: "a pairing link", ofKind: PairingDetails.kind)
        }
    }

    init(_ value: Link<PairingDetails>) throws {
        let address: RelayAddress = try RelayAddress(url: value.url, allowsHTTP: true, pin: value.pin)
        guard let url = URL(string: address.url) else {
            throw VaultError(.invalidInput, "The link's address is not a URL. Make another link.")
        }
        relay = url
        self.value = value
    }

    /// Whether the text is meant as a pairing link, for a field that also takes an invitation or an address.
    public static func isLink(_ text: String) -> Bool { Link<PairingDetails>.namesItsKind(text) }

    /// The account's name.
    public var account: String { value.details.account.text }

    /// Nil if an authority vouches for the relay.
    public var relayKey: RelayKey? { value.pin.map(RelayKey.init(pin:)) }

    /// When it stops working, by the clock of the device that made it.
    public var expires: Date { Date(timeIntervalSince1970: TimeInterval(value.expires)) }

    /// The link itself, to show or to put in a QR code. It is a secret.
    public var text: String { value.text }

    /// The link as an address that opens a web client. The secret is in the fragment, which browsers send to no server.
    ///
    /// - Throws: ``VaultError/Code/invalidInput`` unless that is an HTTPS address, or one on this machine.
    public func text(openingWebClient client: URL) throws -> String {
        try Self.address(ofWebClient: client.absoluteString) + "#" + text
    }

    /// Leaves the secret out.
    public var description: String { "a pairing link for \(account) at \(relay.absoluteString)" }

    package static func address(ofWebClient text: String) throws -> String {
        guard let address = try? RelayAddress(url: text) else {
            throw VaultError(
                .invalidInput, "A web client's address looks like https://notes.example.org, with no query or fragment."
            )
        }
        return address.url + (address.url.hasSuffix(".html") ? "" : "/")
    }

    /// These options, with the relay's key pinned if the link has it.
    package func connection(_ given: ConnectionOptions) throws -> ConnectionOptions {
        var options: ConnectionOptions = given
        options.relayKey = relayKey ?? given.relayKey
        guard options.relayKey == given.relayKey ?? relayKey else {
            throw VaultError(.invalidInput, "The link names another key for the relay than the one that was given.")
        }
        return options
    }

    package var vault: Digest { value.details.vault }
}

/// A pairing link that waits for its new device.
public struct PairingOffer: Sendable {
    /// Show its ``PairingLink/text``.
    public let link: PairingLink
    /// Any device can guess at a password offline, and whoever finds it owns the vault. If this is true, tell the user
    /// before they pair someone else's device.
    public let vaultHasPassword: Bool
    /// Whether a password has been changed or removed. It no longer opens the vault, but any device can still guess at it.
    public let vaultHasFormerPassword: Bool

    /// Makes one up, for a preview or a test.
    public init(link: PairingLink, vaultHasPassword: Bool, vaultHasFormerPassword: Bool = false) {
        self.link = link
        self.vaultHasPassword = vaultHasPassword
        self.vaultHasFormerPassword = vaultHasFormerPassword
    }
}
