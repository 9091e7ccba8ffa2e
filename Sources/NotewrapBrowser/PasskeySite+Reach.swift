import NotewrapKeys

extension PasskeySite {
    /// Whether a page on that host, at any port, could ask for this site's passkeys.
    package func covers(host: String) -> Bool {
        let labels: [Substring] = host.lowercased().split(separator: ".")
        return labels.reversed().starts(with: relyingPartyID.split(separator: ".").reversed())
    }
}
