import NotewrapProtocol
import NotewrapSupport

/// A header that gets each request past a proxy in front of the relay. Its value is never stored or printed.
///
/// ```swift
/// connection.proxyAuthorization = try ProxyAuthorization { request in
///     try await "Bearer " + session.accessToken(forcingRefresh: request == .fresh)
/// }
/// ```
public struct ProxyAuthorization: Sendable, CustomStringConvertible, CustomReflectable {
    /// Which value is wanted.
    @nonexhaustive public enum Request: Sendable {
        /// The one that the app has. This is asked before most requests, so answer from a cache.
        case current
        /// A new one, because the proxy has refused the last. The request is then sent once more.
        case fresh
    }

    /// Returns the header's whole value, or nil if the user must sign in first. It has 60 seconds, and must not wait for
    /// this vault's sync. If it throws anything but a ``VaultError``, the relay counts as unreachable.
    public typealias Source = @Sendable (Request) async throws -> String?

    private static let valueLimit: Int = 8000
    /// HTTP or the relay gives these a meaning of their own.
    private static let reserved: [String] = [
        "connection", "content-encoding", "content-length", "content-type", "expect", "host", "keep-alive", "te",
        "trailer", "transfer-encoding", "upgrade", Route.tokenHeader.lowercased(),
    ]

    /// The header's name.
    public let header: String
    let source: Source

    /// For a value that expires.
    ///
    /// - Throws: ``VaultError/Code/invalidInput`` if `header` is no header's name, or one that HTTP itself needs.
    public init(header: String = "Authorization", value: @escaping Source) throws {
        guard (1...64).contains(header.utf8.count),
            header.utf8.allSatisfy({ $0.isASCIILetterOrDigit || "-_".utf8.contains($0) }),
            !Self.reserved.contains(header.lowercased())
        else {
            throw VaultError(
                .invalidInput,
                "A proxy's header has a name of 1 to 64 letters, digits, '-' and '_', and not one that HTTP itself "
                    + "needs, such as Host.")
        }
        self.header = header
        source = value
    }

    /// For a fixed value, such as `Basic …`: 1 to 8,000 characters of printable ASCII.
    public init(header: String = "Authorization", value: String) throws {
        try Self.check(value)
        try self.init(header: header) { _ in value }
    }

    public var description: String { "\(header): <secret>" }
    public var customMirror: Mirror { Mirror(self, children: ["header": header]) }

    /// A line break would start another header, and libcurl leaves out a header that is blank.
    static func check(_ value: String) throws {
        guard value.utf8.count <= valueLimit, value.utf8.contains(where: { $0 != .space }),
            value.utf8.allSatisfy({ (UInt8.space...UInt8(ascii: "~")).contains($0) })
        else {
            throw VaultError(
                .invalidInput,
                "The value for the proxy's header has 1 to \(valueLimit) characters of printable ASCII, and no line "
                    + "break. It was not sent.")
        }
    }
}

extension Vault {
    /// Sends this header to the vault's present relay from now on, in place of any earlier one. Call it after each
    /// ``open(directory:keyProvider:)``, since the header is never stored. A watch tries again at once.
    public func setProxyAuthorization(_ authorization: ProxyAuthorization?) async throws {
        engine.network.proxies.set(authorization, for: try await read { $0.contact.address })
        directory.signalChange()
    }
}
