import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// The relay's rules, apart from HTTP and threads: a message goes in, and a message or a `Refusal` comes out.
package struct Relay: Sendable {
    package struct Configuration: Sendable {
        package var openSignUp: Bool
        /// If set, logins must have been signed for this address.
        package var publicURL: String?
        /// Set if the relay speaks TLS itself.
        package var certificate: CurrentCertificate?
        package var isBehindProxy: Bool = false
        /// The bytes that an account may hold, unless it has a quota of its own.
        package var quota: Int = 10 << 30

        package init(openSignUp: Bool = false, publicURL: String? = nil) {
            (self.openSignUp, self.publicURL) = (openSignUp, publicURL)
        }
    }

    package struct Answer: Sendable {
        package var body: Bytes
        /// The account whose log grew.
        package var changed: AccountName?
        /// Set if there is no news, and the client would rather wait for some.
        package var wait: (account: AccountName, seconds: Int)?
        /// A fault of the storage that the operator should hear of, although the request was answered.
        package var trouble: BlobStoreError?
        package var usage: Usage?
    }

    let store: any RelayStore
    package let blobs: BlobKeeper
    let configuration: Configuration
    let tickets: Tickets
    let salts: Tickets
    let random: any RandomSource
    private let clock: any WallClock

    /// - Parameter blobs: Without it, new blobs stay in the database, and those outside it cannot be read.
    package init(
        store: any RelayStore, blobs: BlobKeeper? = nil, configuration: Configuration = Configuration(),
        clock: any WallClock = SystemClock(), random: any RandomSource = SystemRandom()
    ) throws {
        self.blobs = blobs ?? BlobKeeper(store: store)
        (self.store, self.configuration, self.clock, self.random) = (store, configuration, clock, random)
        var (ticketKey, saltKey) = try store.write(durable: true) {
            (try $0.key(.tickets, candidate: random.bytes(32)), try $0.key(.salts, candidate: random.bytes(32)))
        }
        (tickets, salts) = (Tickets(key: SecretBytes(wiping: &ticketKey)), Tickets(key: SecretBytes(wiping: &saltKey)))
    }

    /// Seconds since 1970.
    var now: Int { milliseconds / 1000 }

    var milliseconds: Int { max(Int(clock.now), 0) }

    /// - Parameter address: Who is calling, for the limits on strangers. Without it they do not apply.
    package func answer(_ route: Route, token: Bytes?, body: Bytes, from address: Bytes? = nil) throws -> Answer {
        func message<Message: BinaryCodable>() throws -> Message {
            do {
                return try Message(decoding: body)
            } catch let error as FormatError where error.isNewer {
                throw Refusal(.upgradeRequired, "The relay's operator must upgrade it: \(error).")
            } catch let error as FormatError {
                throw Refusal(.malformed, "The request is malformed: \(error).")
            }
        }
        switch route {
        case .health:
            _ = try store.read { try $0.hasAccounts() }
            return Answer(body: Bytes("ok\n".utf8))
        case .signUp: return Answer(body: try signUp(message(), from: address).encoded)
        case .challenge: return Answer(body: try challenge(for: message()).encoded)
        case .login: return Answer(body: try login(message(), from: address).encoded)
        case .readLog: return try readLog(session(token), message())
        case .append: return try append(session(token), message())
        case .refill: return try append(session(token), message(), isRefill: true)
        case .missingBlobs: return Answer(body: try missingBlobs(session(token), message()).encoded)
        case .uploadBlobs: return Answer(body: try uploadBlobs(session(token), message()).encoded)
        case .downloadBlobs: return try downloadBlobs(session(token), message())
        case .appendDeletion: return try appendDeletion(session(token), message())
        case .usage: return Answer(body: try usage(session(token), message()).encoded)
        case .deleteAccount: return try deleteAccount(session(token), message())
        case .offerPairing: return Answer(body: try offerPairing(session(token), message()).encoded)
        case .answerPairing: return Answer(body: try answerPairing(message(), from: address).encoded)
        }
    }
}
