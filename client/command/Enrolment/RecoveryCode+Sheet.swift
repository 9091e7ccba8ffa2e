import Notewrap
import NotewrapKeys

extension RecoveryCode {
    /// The same for the code that a shared vault has in place of a password.
    var ownerSheet: [String] {
        [
            "Owner's code:  \(text)", "",
            "It takes the place of a password: you need it to add and remove devices. Keep it",
            "in your password manager, and give it to nobody. It is not shown again.", "",
        ]
    }

    /// What the user is to write down.
    func sheet(relay: String, key: RelayKey?, account: String) -> [String] {
        ["Recovery code: \(text)"] + Keepsakes.place(relay: relay, key: key, account: account) + [
            "",
            "Write these down, and keep them away from this computer. They bring back every",
            "note if all else is lost, for anyone who has them. The code is not shown again.",
        ]
    }
}
