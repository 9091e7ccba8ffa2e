import FoundationEssentials
import NotewrapProtocol
import NotewrapSystem

/// What `notewrap-relay invite --link` prints: the way to a relay, and an invite for signing up there.
///
/// Give ``relay``, ``code`` and ``connection`` to `Vault.create` or `createAccount`.
public struct Invitation: Sendable, CustomStringConvertible {
    /// The relay's address. Show it, since whoever made the link chose it.
    public let relay: URL
    /// Nil if an authority vouches for the relay.
    public let relayKey: RelayKey?
    /// The invite. It is a secret.
    public let code: String
    /// When the invite stops working. The address and the key stay good for joining.
    public let expires: Date

    /// Reads a link, without the network. Case, blanks, line breaks, quotes, angle brackets and a final full stop
    /// do not count.
    ///
    /// - Throws: ``VaultError/Code/invalidInput`` if it is cut short, altered or no invitation.
    public init(link text: String) throws {
        let link: InviteLink
        do {
            link = try InviteLink(text)
        } catch let problem as LinkProblem {
            throw VaultError(problem, expecting: "an invitation", ofKind: InviteDetails.kind)
        }
        let address: RelayAddress = try RelayAddress(url: link.url, allowsHTTP: true, pin: link.pin)
        guard let url = URL(string: address.url) else {
            throw VaultError(.damaged, expecting: "an invitation", ofKind: InviteDetails.kind)
        }
        relay = url
        relayKey = link.pin.map(RelayKey.init(pin:))
        code = link.details.code
        expires = Date(timeIntervalSince1970: TimeInterval(link.expires))
    }

    /// Whether the text is meant as a link, for a field that also takes an address.
    public static func isLink(_ text: String) -> Bool { InviteLink.isMeant(by: text) }

    /// The default options, with the relay's key pinned if the link has it.
    public var connection: ConnectionOptions {
        var options: ConnectionOptions = ConnectionOptions()
        options.relayKey = relayKey
        options.dropsRelayKey = relayKey == nil
        return options
    }

    /// Leaves the invite out.
    public var description: String { "an invitation to \(relay.absoluteString)" }

    /// Checks that the link has not expired, and that its relay answers. Call it before asking the user for more.
    ///
    /// - Parameter options: Taken in place of ``connection``, with the link's key if it has one.
    public func check(connection options: ConnectionOptions = ConnectionOptions()) async throws {
        try requireUnexpired()
        try await Worker().run { try requireRelay(at: relay.absoluteString, connection: options, cancellation: $0) }
    }

    package func requireUnexpired() throws {
        guard expires < Date() else { return }
        let time: String = localTimestamp(milliseconds: Int64(expires.timeIntervalSince1970) * 1000)
        throw VaultError(
            .inviteRequired,
            "The link expired at \(time), by this device's clock. Ask the relay's operator for a new one.",
            cause: .spentInvite)
    }

    /// Throws unless the link's relay answers at this address. Only its key can show that at another than its own.
    package func requireRelay(
        at address: String, connection given: ConnectionOptions, cancellation: Cancellation = Cancellation()
    ) throws {
        let advice: String = "Ask the relay's operator for a new link."
        var options: ConnectionOptions = given
        options.relayKey = relayKey ?? given.relayKey
        let url: String = try given.address(address).url
        guard options.relayKey == given.relayKey ?? relayKey,
            url == relay.absoluteString || (relayKey != nil && url.hasPrefix("https://"))
        else {
            throw VaultError(.invalidInput, "The link is for another relay, at \(relay.absoluteString). " + advice)
        }
        do {
            try options.requireRelay(at: url, cancellation: cancellation)
        } catch let error as VaultError where error.code == .relayKeyChanged && relayKey != nil {
            throw VaultError(
                .invalidInput,
                "The link is for another relay: the one at \(url) does not have the key that the link names. "
                    + "Nothing was sent to it. " + advice)
        }
    }
}

extension VaultError {
    init(_ problem: LinkProblem, expecting noun: String, ofKind kind: String) {
        switch problem {
        case .notALink:
            self.init(.invalidInput, "That is not a link. Copy \(noun), which starts with notewrap:\(kind):")
        case .damaged:
            self.init(.invalidInput, "The link is cut short, or a character in it is wrong. Copy all of it again.")
        case .otherKind:
            self.init(.invalidInput, "That link is not \(noun), which starts with notewrap:\(kind):")
        case .newer: self.init(.newerFormat, "That link needs a newer Notewrap. Upgrade to use it.")
        }
    }
}
