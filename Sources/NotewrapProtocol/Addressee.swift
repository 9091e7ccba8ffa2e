import NotewrapSupport

/// The relay that a device believes it is talking to. A login signs this, so that no relay can pass it on to another.
package struct Addressee: Equatable, Sendable {
    /// The longest address, and a pin.
    package static let textLimit: Int = Limits.url + 72

    package let url: String
    /// The key that the device has seen the relay hold, if it has one pinned.
    package let pin: KeyPin?

    package init(url: String, pin: KeyPin?) {
        self.url = url
        self.pin = pin
    }

    /// No device takes an address with a `#`, so no relay can have one sign another's pin.
    package init(_ text: String) {
        let parts: [String] = Bytes(text.utf8).split(separator: UInt8(ascii: "#"), omittingEmptySubsequences: false)
            .map { Bytes($0).text }
        pin = parts.count == 2 ? KeyPin(parts[1]) : nil
        url = pin == nil ? text : parts[0]
    }

    package var text: String { url + (pin.map { "#\($0)" } ?? "") }

    package var isHTTPS: Bool { url.utf8.starts(with: "https://".utf8) }

    /// In small letters, with no brackets, zone or final dot. Nil unless a plain host and port follow the scheme.
    package var host: String? {
        guard isHTTPS || url.utf8.starts(with: "http://".utf8) else { return nil }
        let authority: Bytes = Bytes(url.utf8.dropFirst(isHTTPS ? 8 : 7).prefix { $0 != .slash })
        let isIPv6: Bool = authority.first == UInt8(ascii: "[")
        var name: Bytes = Bytes(authority.dropFirst(isIPv6 ? 1 : 0).prefix { $0 != UInt8(ascii: isIPv6 ? "]" : ":") })
        let nameEnd: Int = name.count + (isIPv6 ? 2 : 0)
        guard nameEnd <= authority.count, Self.isPortOrNothing(authority[nameEnd...]) else { return nil }
        if isIPv6 { name = Bytes(name.prefix { $0 != UInt8(ascii: "%") }) }
        if name.last == .dot { name.removeLast() }
        guard !name.isEmpty, name.allSatisfy({ $0.isASCIILetterOrDigit || ".-_:".utf8.contains($0) }) else {
            return nil
        }
        return name.text.lowercased()
    }

    /// Whether `other` is this address, but for the host's case, its final dot, and a port that goes without saying.
    package func isAt(_ other: String) -> Bool { normalURL == Addressee(url: other, pin: nil).normalURL }

    private var normalURL: Bytes {
        guard let host else { return Bytes(url.utf8) }
        let rest: Bytes = Bytes(url.utf8.dropFirst(isHTTPS ? 8 : 7))
        let authority: Bytes = Bytes(rest.prefix { $0 != .slash })
        let hostEnd: Int = authority.firstIndex(of: UInt8(ascii: "]")) ?? 0
        let digits: String = Bytes(authority[hostEnd...].drop { $0 != UInt8(ascii: ":") }.dropFirst()).text
        let port: String = digits.isEmpty ? (isHTTPS ? "443" : "80") : digits
        let name: String = authority.first == UInt8(ascii: "[") ? "[\(host)]" : host
        let origin: String = "\(isHTTPS ? "https" : "http")://\(name):\(port)"
        return Bytes(origin.utf8) + rest.dropFirst(authority.count)
    }

    private static func isPortOrNothing(_ rest: ArraySlice<UInt8>) -> Bool {
        rest.isEmpty || (rest.first == UInt8(ascii: ":") && rest.dropFirst().allSatisfy("0123456789".utf8.contains))
    }
}
