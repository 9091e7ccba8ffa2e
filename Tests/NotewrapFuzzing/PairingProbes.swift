import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A pairing link, and what comes through its mailbox.
struct PairingProbes {
    private let link: Link<PairingDetails>
    private let keys: PairingKeys
    private let newcomer: Newcomer
    private let answer: MailboxAnswer

    init() throws {
        let vault: SampleVault = try SampleVault()
        let details: PairingDetails = PairingDetails(
            account: vault.account, vault: vault.chain.vault, head: vault.chain.head, random: vault.random)
        link = Link(url: "https://[::1]:8484", pin: nil, expires: 1_800_000_000, details: details)
        keys = try PairingKeys(link)
        newcomer = try Newcomer(vault.phone, name: "phone", vault: vault.chain.vault)
        answer = try keys.seal(newcomer, random: vault.random)
    }

    var all: [Probe] {
        [
            pastedLink, sealedAnswer, Probe("pairing link's details", canonical: [link.details]),
            Probe("new device", canonical: [newcomer]),
            Probe("mailbox", canonical: [Mailbox(.gone), Mailbox(.answered, sealed: answer.sealed)]),
        ]
    }

    private var pastedLink: Probe {
        let seeds: [String] = [link.text, "https://notes.invalid/#" + link.text]
        return Probe("pairing link", seeds: seeds.map { Bytes($0.utf8) }) { input in
            let read = try unlessRefused(with: LinkProblem.self) { try Link<PairingDetails>(input.text) }
            try require(read == nil || read?.text == link.text, "damage never gives another link")
            return read != nil
        }
    }

    private var sealedAnswer: Probe {
        Probe("sealed answer", seeds: [answer.sealed]) { input in
            let opened: Newcomer? = keys.open(input)
            try require(opened == (input == answer.sealed ? newcomer : nil), "only what was sealed opens")
            return opened != nil
        }
    }
}
