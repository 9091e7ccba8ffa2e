import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The new device's side of a pairing, up to its first login.
struct PairingGuest {
    private static let patience: Duration = .seconds(900)

    let client: RelayClient
    let link: Link<PairingDetails>
    let random: any RandomSource

    /// Answers the link, waits to be enrolled, and logs the client in.
    ///
    /// - Parameter waiting: Gets the device's ID once the relay has the answer.
    func enter(as device: MemberKeys, named name: String, waiting: (String) -> Void) throws {
        let newcomer: Newcomer = try Newcomer(device, name: name, vault: link.details.vault)
        let answer: MailboxAnswer = try PairingKeys(link).seal(newcomer, random: random)
        let poll: MailboxPoll = MailboxPoll(cancellation: client.cancellation)
        var state: Mailbox.State = try poll.insisting { try client.answerPairing(answer) }.state
        guard state != .gone else { throw VaultError.pairing("The link has been used, has expired or was altered.") }
        if state != .contested {
            waiting(device.key.memberID)
            state = try poll.ask(while: [.answered, .accepted], until: .now + Self.patience) {
                try client.answerPairing(answer)
            }.state
        }
        guard state != .contested else { throw VaultError.contestedPairing }
        do {
            try poll.insisting { try client.logIn(as: device.signing) }
        } catch let refusal as Refusal where refusal.code == .loginRefused {
            throw VaultError.pairing("The other device did not add this one: it was refused, or the link ran out.")
        }
    }
}

extension VaultError {
    static let contestedPairing: VaultError = .pairing(
        "Two devices answered the link, so neither was added. If one was not yours, someone else has seen the link.")

    static func pairing(_ problem: String) -> VaultError { VaultError(.pairingFailed, problem) }
}
