import Glibc
import NotewrapSupport

/// A range of IP addresses, or a single one. IPv4 is held in its IPv6-mapped form, so each has one spelling.
package struct Network: Hashable, Sendable {
    private static let mapped: Bytes = Bytes(repeating: 0, count: 10) + [0xff, 0xff]

    /// 16 bytes, zero after the prefix.
    package let bytes: Bytes
    private let prefix: Int

    private init(_ address: Bytes, prefix: Int) {
        self.prefix = prefix
        bytes = address.enumerated().map { $1 & ~(0xff >> min(max(prefix - $0 * 8, 0), 8)) }
    }

    /// Reads `192.0.2.1`, `10.0.0.0/8` or `fd00::/8`.
    package init?(_ text: String) {
        let parts = text.split(separator: "/", omittingEmptySubsequences: false).map(String.init)
        guard (1...2).contains(parts.count) else { return nil }
        let isSix = parts[0].contains(":")
        var address = Bytes(repeating: 0, count: isSix ? 16 : 4)
        let width = address.count * 8
        guard inet_pton(isSix ? AF_INET6 : AF_INET, parts[0], &address) == 1,
            let length = parts.count == 2 ? Int(parts[1]) : width, (0...width).contains(length)
        else { return nil }
        self.init(isSix ? address : Self.mapped + address, prefix: length + 128 - width)
    }

    init?(_ address: UnsafePointer<sockaddr>?) {
        guard let address else { return nil }
        func field(at offset: Int, count: Int) -> Bytes {
            Bytes(UnsafeRawBufferPointer(start: UnsafeRawPointer(address) + offset, count: count))
        }
        switch Int32(address.pointee.sa_family) {
        case AF_INET: self.init(Self.mapped + field(at: 4, count: 4), prefix: 128)
        case AF_INET6: self.init(field(at: 8, count: 16), prefix: 128)
        default: return nil
        }
    }

    package func contains(_ other: Network) -> Bool {
        other.prefix >= prefix && Network(other.bytes, prefix: prefix) == self
    }

    /// What limits count as one caller: an IPv4 address, or the /64 that an IPv6 subscriber is given whole.
    package var subscriber: Network { bytes.starts(with: Self.mapped) ? self : Network(bytes, prefix: min(prefix, 64)) }
}
