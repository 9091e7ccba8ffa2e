import NotewrapProtocol
import NotewrapSupport

/// Where a relay is, and how far it is trusted.
package struct RelayAddress: Equatable, Sendable, BinaryCodable {
    private static let allowsHTTPBit: UInt8 = 1
    private static let hasPinBit: UInt8 = 2

    /// With no trailing slash.
    package let url: String
    package let allowsHTTP: Bool
    /// PEM certificates that are trusted beside the system's. Empty for none.
    package let extraAuthorities: Bytes
    /// The one key that the relay may show. With it, no authority counts.
    package let pin: KeyPin?

    /// The transport checks every address before its first connection.
    package init(unchecked url: String, allowsHTTP: Bool, extraAuthorities: Bytes, pin: KeyPin? = nil) {
        self.url = url
        self.allowsHTTP = allowsHTTP
        self.extraAuthorities = extraAuthorities
        self.pin = pin
    }

    package var addressee: Addressee { Addressee(url: url, pin: pin) }

    package init(from reader: inout ByteReader) throws {
        let url: String = try reader.text(max: Limits.url)
        let bits: UInt8 = try reader.byte()
        guard bits <= Self.allowsHTTPBit | Self.hasPinBit else { throw FormatError("an address has unknown bits") }
        self.init(
            unchecked: url, allowsHTTP: bits & Self.allowsHTTPBit != 0, extraAuthorities: try reader.bytes(),
            pin: bits & Self.hasPinBit == 0 ? nil : try KeyPin(from: &reader))
    }

    package func write(to writer: inout ByteWriter) {
        writer.text(url)
        writer.byte((allowsHTTP ? Self.allowsHTTPBit : 0) | (pin == nil ? 0 : Self.hasPinBit))
        writer.bytes(extraAuthorities)
        if let pin { writer.value(pin) }
    }
}
