import Notewrap
import NotewrapKeys

/// What the user is to keep, so that a credential can bring the notes back.
enum Keepsakes {
    /// Follows the recovery code of a vault that starts with a passkey.
    static let besidePasskey: String = "Keep all but the code with your passkey too."

    private static let printing: String = "For a page to print: notewrap credential sheet sheet.html"

    static func forPasskey(
        relay: String, key: RelayKey?, account: String, isInBrowser: Bool, site: PasskeySite?, console: Console
    )
        -> [String]
    {
        let way: String = isInBrowser ? "--browser-passkey" : "--passkey"
        let option: String = site.map { "\(way) --passkey-site \($0.origin)" } ?? way
        return ["Keep these with the passkey. A new device needs them to find your notes:", ""]
            + place(relay: relay, key: key, account: account) + [
                "", console.namingVault(in: printing),
                console.namingVault(in: "To test the passkey: notewrap credential test \(option)"),
                "To recover with it:  notewrap join \(option)",
            ]
    }

    static func place(relay: String, key: RelayKey?, account: String) -> [String] {
        ["Relay:         \(relay)"] + (key.map { ["Relay's key:   \($0)"] } ?? []) + ["Account:       \(account)"]
    }
}
