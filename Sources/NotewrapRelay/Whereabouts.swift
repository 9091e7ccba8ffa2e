import NotewrapProtocol
import NotewrapSupport

/// How devices reach the relay, as it last served. Invitations are made from this.
package struct Whereabouts: Sendable, BinaryCodable {
    package let publicURL: String?
    /// Where it listened. The host may be a wildcard.
    package let host: String
    package let port: Int
    package let hasTLS: Bool
    /// Set if it listened with a key for which no authority vouches.
    package let pin: KeyPin?
    package let isBehindProxy: Bool

    package init(publicURL: String?, host: String, port: Int, hasTLS: Bool, pin: KeyPin?, isBehindProxy: Bool) {
        self.publicURL = publicURL
        self.host = host
        self.port = port
        self.hasTLS = hasTLS
        self.pin = pin
        self.isBehindProxy = isBehindProxy
    }

    package init(from reader: inout ByteReader) throws {
        let url: Bytes? = try reader.optional()
        self.init(
            publicURL: url?.text, host: try reader.bytes().text, port: try reader.number(max: 65_535),
            hasTLS: try reader.flag(), pin: try reader.optional(), isBehindProxy: try reader.flag())
    }

    package func write(to writer: inout ByteWriter) {
        writer.optional(publicURL.map { Bytes($0.utf8) })
        writer.text(host)
        writer.number(port)
        writer.flag(hasTLS)
        writer.optional(pin)
        writer.flag(isBehindProxy)
    }
}

/// What a relay remembers of how it serves. A backup has only its key's fingerprint.
package struct ServingRecord: Sendable {
    private let store: any RelayStore

    package init(_ store: any RelayStore) { self.store = store }

    package func whereabouts() throws -> Whereabouts? { try store.read { try $0.setting(.whereabouts) } }

    package func keep(_ whereabouts: Whereabouts) throws {
        try store.write(durable: true) { try $0.set(.whereabouts, to: whereabouts) }
    }

    /// The key of `--tls auto`, which devices have pinned.
    package func ownKey() throws -> KeyPin? { try store.read { try $0.setting(.ownKey) } }

    /// Returns the relay's key, which is `candidate` only if it had none.
    package func adopt(_ candidate: KeyPin) throws -> KeyPin {
        try store.write(durable: true) { try $0.setting(.ownKey, candidate: candidate) }
    }

    package func forgetOwnKey() throws {
        try store.write(durable: true) { transaction in
            try transaction.removeSetting(.ownKey)
            try transaction.removeSetting(.whereabouts)
        }
    }
}
