import NotewrapSupport

/// Where a relay is, and how far it is trusted.
package struct RelayAddress: Equatable, Sendable, BinaryCodable {
    /// With no trailing slash.
    package let url: String
    package let allowsHTTP: Bool
    /// PEM certificates that are trusted beside the system's. Empty for none.
    package let extraAuthorities: Bytes

    /// The transport checks every address before its first connection.
    package init(unchecked url: String, allowsHTTP: Bool, extraAuthorities: Bytes) {
        self.url = url
        self.allowsHTTP = allowsHTTP
        self.extraAuthorities = extraAuthorities
    }

    package init(from reader: inout ByteReader) throws {
        self.init(
            unchecked: try reader.text(max: 2048), allowsHTTP: try reader.flag(), extraAuthorities: try reader.bytes())
    }

    package func write(to writer: inout ByteWriter) {
        writer.text(url)
        writer.flag(allowsHTTP)
        writer.bytes(extraAuthorities)
    }
}
