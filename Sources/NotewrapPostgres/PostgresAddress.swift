import CPostgres
import Glibc

/// Never holds a password, or the values that were bound to a statement.
package struct PostgresError: Error, CustomStringConvertible {
    package let description: String

    init(_ description: String) { self.description = description }
}

/// A `postgres://` URL that libpq accepts.
package struct PostgresAddress: Sendable {
    let url: String
    package let hasPassword: Bool
    /// Whether the server must prove its name because nothing says otherwise. libpq by itself would believe anyone.
    package let isVerifiedByDefault: Bool

    /// Nil if it is not one. libpq's own complaint is dropped, since it quotes the URL, password and all.
    package init?(_ url: String) {
        guard url.hasPrefix("postgres://") || url.hasPrefix("postgresql://"), let options = PQconninfoParse(url, nil)
        else { return nil }
        defer { PQconninfoFree(options) }
        var given: [String: String] = [:]
        for option in sequence(first: options, next: { $0 + 1 }) {
            guard let keyword = option.pointee.keyword else { break }
            given[String(cString: keyword)] = option.pointee.val.map { String(cString: $0) }
        }
        // An unescaped @ or / in a password moves part of it into a field that error messages show.
        guard given["host"]?.dropFirst().contains("@") != true, given["dbname"]?.contains("@") != true,
            given["port", default: ""].allSatisfy({ $0.isNumber || $0 == "," })
        else { return nil }
        self.url = url
        hasPassword = given["password"] != nil || given["sslpassword"] != nil
        func setting(_ keyword: String) -> String? {
            let value: String? = given[keyword] ?? getenv("PG" + keyword.uppercased()).map { String(cString: $0) }
            return value == "" ? nil : value
        }
        let hosts: [Substring] = [setting("host"), setting("hostaddr")].flatMap { $0?.split(separator: ",") ?? [] }
        // A service's file may name any host.
        let mayBeElsewhere: Bool = setting("service") != nil || !hosts.allSatisfy(Self.isOnThisMachine)
        isVerifiedByDefault = mayBeElsewhere && setting("sslmode") == nil
    }

    private static func isOnThisMachine(_ host: Substring) -> Bool {
        var address: in_addr = in_addr()
        let isLoopback: Bool = inet_pton(AF_INET, String(host), &address) == 1 && address.s_addr.bigEndian >> 24 == 127
        let isSocket: Bool = host.hasPrefix("/") || host.hasPrefix("@")
        return isLoopback || isSocket || host == "localhost" || host == "::1"
    }
}
