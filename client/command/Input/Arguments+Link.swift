import Notewrap
import NotewrapCommandLine
import NotewrapSupport

extension UsageError {
    /// In place of any error that would repeat the link.
    static let linkInArguments: UsageError = UsageError(
        "A link is a secret, and other users of this machine can read arguments. Paste it when you are asked, "
            + "or put it in a file and give --link-file FILE.")
}

extension Bytes {
    /// Whether an argument is a link, or an option with one after its `=`.
    var holdsLink: Bool { split(separator: UInt8(ascii: "=")).contains { Invitation.isLink(Bytes($0).text) } }
}

extension Arguments {
    /// With the options that the link in `--link-file` stands for. `--relay` may give the link's relay another address.
    ///
    /// - Parameter usesInvite: False if only the way to the relay is needed, which does not expire.
    /// - Parameter mayPair: Whether a pairing link will do too.
    func followingLinkFile(usesInvite: Bool, mayPair: Bool = false) throws -> Arguments {
        for option in [Options.relay, Options.invite] where self[option].map(Invitation.isLink) == true {
            throw UsageError.linkInArguments
        }
        guard let text = try SecretFiles(arguments: self).secret(in: Options.linkFile) else { return self }
        if PairingLink.isLink(text) {
            guard mayPair else { throw UsageError("That is a pairing link. To use it: notewrap join") }
            return try following(PairingLink(link: text))
        }
        guard !has(Options.invite) else { throw UsageError("Give --link-file or --invite, and not both.") }
        let invitation: Invitation = try Invitation(link: text)
        if usesInvite { try invitation.requireUnexpired() }
        do {
            return try following(invitation, to: self[Options.relay] ?? invitation.relay.absoluteString)
        } catch let error as VaultError where error.code == .relayUnreachable && invitation.relayKey != nil {
            var failure: Failure = Failure(error)
            failure.advice = ["If this device knows the relay by another address, add that as --relay URL."]
            throw failure
        }
    }

    /// With the options that the invitation stands for, once its relay has answered at this address.
    func following(_ invitation: Invitation, to address: String) throws -> Arguments {
        try invitation.requireRelay(at: address, connection: ConnectionOptions(self))
        var arguments: Arguments = self
        arguments.set(Options.relay, address)
        arguments.set(Options.invite, invitation.code)
        if let key = invitation.relayKey { arguments.set(Options.relayKey, key.description) }
        return arguments
    }

    /// The invite in an answer, which is a code, or a link for the relay that has been chosen.
    func invite(in answer: String) throws -> String {
        guard Invitation.isLink(answer) else { return answer }
        let invitation: Invitation = try Invitation(link: answer)
        try invitation.requireUnexpired()
        try invitation.requireRelay(at: required(Options.relay), connection: ConnectionOptions(self))
        return invitation.code
    }

    mutating func set(_ option: Option, _ value: String = "") { values[option.name] = Bytes(value.utf8) }
}
