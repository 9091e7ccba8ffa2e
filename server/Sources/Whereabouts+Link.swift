import Glibc
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapSystem

extension Whereabouts {
    init(of configuration: Relay.Configuration, on address: Address) {
        let certificate: Certificate? = configuration.certificate?.value
        self.init(
            publicURL: configuration.publicURL, host: address.host, port: address.port, hasTLS: certificate != nil,
            pin: certificate.flatMap { $0.isSelfSigned ? KeyPin(of: $0) : nil },
            isBehindProxy: configuration.isBehindProxy)
    }

    /// Where an invitation leads: to `given`, else to the public address, else to this host.
    func url(given: String?) throws -> String {
        var url: String = try given ?? publicURL ?? listener()
        while url.hasSuffix("/") { url.removeLast() }
        guard let host = Addressee(url: url, pin: nil).host, !Self.isWildcard(host), url.utf8.count <= Limits.url,
            url.utf8.allSatisfy({ (0x21...0x7e).contains($0) && !"@?#\\".utf8.contains($0) })
        else {
            throw UsageError(
                "No device could reach '\(url.printable)'. Give 'invite --link' an --address such as "
                    + "https://192.168.1.10:8484.")
        }
        guard try shownKey(at: url) == nil || url.hasPrefix("https://") else {
            throw UsageError("This relay speaks TLS, so its address starts with https://.")
        }
        return url
    }

    /// For an invite that has just been made.
    func link(to url: String, invite: String) throws -> String {
        let expires: Int = Int(SystemClock().now / 1000) + Relay.inviteDays * 86_400
        let key: KeyPin? = try shownKey(at: url)
        return InviteLink(url: url, pin: key, expires: expires, details: InviteDetails(code: invite)).text
    }

    /// At a proxy's address, devices see the proxy's certificate.
    private func shownKey(at url: String) throws -> KeyPin? {
        try !isBehindProxy || Addressee(url: url, pin: nil).isAt(listener()) ? pin : nil
    }

    private func listener() throws -> String {
        let own: Address = Address(host: Self.isWildcard(host) ? try Self.hostName() : host, port: port)
        return "\(hasTLS ? "https" : "http")://\(own)"
    }

    private static func isWildcard(_ host: String) -> Bool { host.utf8.allSatisfy("0.:".utf8.contains) }

    private static func hostName() throws -> String {
        var name: [CChar] = [CChar](repeating: 0, count: 256)
        try systemCall("get this host's name") { gethostname(&name, 255) }
        return name.prefix { $0 != 0 }.map { UInt8(truncatingIfNeeded: $0) }.text
    }
}
