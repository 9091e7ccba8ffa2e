import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The new device's side of a pairing, up to its first login.
struct PairingGuest {
    private static let patience: Duration = .seconds(900)
    private static let spent: VaultError = .pairing("The link has been used, has expired or was altered.")
    private static let refused: VaultError = .pairing(
        "The other device did not add this one: it was refused, or the link ran out.")

    let client: RelayClient
    let link: Link<PairingDetails>
    let random: any RandomSource

    /// Answers the link, waits to be enrolled, and logs the client in.
    ///
    /// - Parameter waiting: Gets the device's request once the relay has the answer.
    func enter(as device: MemberKeys, named name: String, waiting: (PairingRequest) -> Void) throws {
        let newcomer: Newcomer = try Newcomer(device, name: name, vault: link.details.vault)
        let keys: PairingKeys = try PairingKeys(link)
        let answer: MailboxAnswer = try keys.seal(newcomer, random: random)
        var tries: Int = 0
        let first: Mailbox = try poll.insisting {
            tries += 1
            return try client.answerPairing(answer)
        }
        guard first.state != .contested else { throw VaultError.contestedPairing }
        guard first.state != .gone else {
            guard tries > 1 else { throw Self.spent }
            // A request whose reply was lost may have got this device enrolled, and the mailbox closed.
            return try logIn(as: device, orThrow: Self.spent)
        }
        waiting(PairingRequest(newcomer, keys: keys))
        let last: Mailbox = try poll.ask(while: [.answered, .accepted], until: .now + Self.patience) {
            try client.answerPairing(answer)
        }
        guard last.state != .contested else { throw VaultError.contestedPairing }
        try logIn(as: device, orThrow: Self.refused)
    }

    private var poll: MailboxPoll { MailboxPoll(cancellation: client.cancellation) }

    private func logIn(as device: MemberKeys, orThrow failure: VaultError) throws {
        do {
            try poll.insisting { try client.logIn(as: device.signing) }
        } catch let refusal as Refusal where refusal.code == .loginRefused {
            throw failure
        }
    }
}

extension VaultError {
    static let contestedPairing: VaultError = .pairing(
        "Two devices answered the link, so neither was added. If one was not yours, someone else has seen the link.")

    static func pairing(_ problem: String) -> VaultError { VaultError(.pairingFailed, problem) }
}
