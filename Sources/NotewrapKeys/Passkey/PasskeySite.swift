/// A web site that passkeys belong to, such as a web client's. Take it from the user or build it into the app: whoever
/// serves that site can use those passkeys.
public struct PasskeySite: Sendable, Hashable {
    /// The site's exact host, in lower case.
    public let relyingPartyID: String
    /// The scheme, the host and any port.
    package let origin: String

    /// Takes `HOST`, `HOST:PORT` or the address of the site's top page. The site is reached by HTTPS; but by HTTP if
    /// its host is `localhost` or ends in `.localhost`, and no scheme is given.
    public init(_ text: String) throws {
        let pattern = /(?:(https?):\/\/)?((?:[a-z0-9-]{1,63}\.)*[a-z][a-z0-9-]{0,62})(?::([1-9][0-9]{0,4}))?\/?/
        guard text.utf8.count <= 300, text.utf8.allSatisfy({ $0 < 0x80 }),
            let (_, scheme, host, port) = text.lowercased().wholeMatch(of: pattern)?.output,
            host.utf8.count <= 253, UInt16(port ?? "1") != nil
        else {
            throw PasskeyError(
                .invalidInput,
                "A passkey's site is a domain name in ASCII, such as notes.example.org, with no path. An IP address "
                    + "will not do.")
        }
        let isLocal: Bool = host == "localhost" || host.hasSuffix(".localhost")
        guard isLocal || scheme != "http" else {
            throw PasskeyError(.invalidInput, "Passkeys need HTTPS. Give the site as \(host), or with https://")
        }
        let chosenScheme: Substring = scheme ?? (isLocal ? "http" : "https")
        relyingPartyID = String(host)
        origin = "\(chosenScheme)://\(host)" + (port.map { ":\($0)" } ?? "")
    }
}
