import NotewrapProtocol
import NotewrapRelay
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

/// The real relay, on a database in memory and a clock that stands still.
struct SampleRelay {
    private struct StoppedClock: WallClock {
        let now: Int64 = 1_800_000_000_000

        func sleep(milliseconds: Int) {}
    }

    static let url: String = "https://relay.invalid/notes"

    let store: SQLiteRelayStore
    let relay: Relay
    private let database: Database

    init() throws {
        database = try Database(path: ":memory:", create: true)
        store = try SQLiteRelayStore(database: database)
        var configuration = Relay.Configuration(publicURL: Self.url)
        // Small enough for one input to fill.
        configuration.quota = 9000
        relay = try Relay(store: store, configuration: configuration, clock: StoppedClock(), random: RepeatableRandom())
    }

    /// Undoes all that `body` stored, so that every input meets the same relay.
    func rehearse<Value>(_ body: () throws -> Value) throws -> Value { try database.rehearse(body) }

    /// Nil for a refusal, which is the only way in which a request may fail.
    @discardableResult
    func call(_ route: Route, _ body: Bytes, token: Bytes? = nil) throws -> Bytes? {
        do {
            let answer = try relay.answer(route, token: token, body: body, from: [127, 0, 0, 1]).body
            try require(answer.count <= Limits.message, "an answer fits in a message")
            return answer
        } catch let refusal as Refusal {
            try require(refusal.status < 500, "no request makes the relay fail")
            return nil
        }
    }

    func signUpRequest(for vault: SampleVault) throws -> SignUpRequest {
        SignUpRequest(
            account: vault.account, invite: try relay.invite(), genesis: vault.genesis, keyring: vault.firstKeyring,
            slots: vault.slots, uploader: vault.laptop.key)
    }

    func loginRequest(to vault: SampleVault, as member: Int) throws -> LoginRequest {
        let (keys, challenge) = (vault.members[member], try call(.challenge, vault.account.encoded))
        var request = LoginRequest(
            account: vault.account, member: keys.key, nonce: try Challenge(decoding: challenge ?? []).nonce,
            url: Self.url, signature: [])
        request.signature = try keys.signing.sign(request.signedMessage)
        return request
    }

    /// Signs the vault up, and gives its password's token.
    func enrol(_ vault: SampleVault) throws -> Bytes {
        try call(.signUp, signUpRequest(for: vault).encoded)
        return try LoginReply(decoding: call(.login, loginRequest(to: vault, as: 0).encoded) ?? []).token
    }
}
