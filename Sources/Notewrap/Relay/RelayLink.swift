import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A device's conversation with its relay: who is logged in, the token, and the race to append.
package final class RelayLink {
    /// How often a write may lose the race to append before the relay counts as busy.
    private static let raceLimit: Int = 60

    private let contact: RelayContact
    private let account: AccountName
    private let device: MemberKeys
    private let errand: Errand
    private let environment: Environment
    let network: Network
    /// It is the device's own, except while a credential lets the device in.
    private var connection: RelayClient?
    /// A relay that a repair is trying, and that the device does not use yet.
    private var trial: RelayAddress?

    init(_ store: Store, network: Network, connection: RelayClient?) {
        contact = store.contact
        account = store.identity.account
        device = store.log.device
        errand = store.errand
        environment = store.environment
        self.network = network
        self.connection = connection
    }

    private var address: RelayAddress { trial ?? contact.address }

    package func client() throws -> RelayClient {
        let client = try connection.flatMap { $0.address == address ? $0 : nil } ?? newClient()
        client.cancellation = errand.cancellation
        connection = client
        return client
    }

    /// A connection of its own, for another thread.
    func newClient() throws -> RelayClient {
        try RelayClient(
            address: address, account: account, signer: device.signing,
            token: address == contact.address ? contact.token : [], network: network)
    }

    /// Runs `body`, which may try another relay or log in with a credential, and ends both afterwards.
    func borrowing<Value>(trying other: RelayAddress? = nil, _ body: () throws -> Value) throws -> Value {
        trial = other
        defer {
            keepWhatWasLearnt()
            connection = nil
            trial = nil
        }
        return try body()
    }

    /// Makes the relay that is being tried the device's own.
    func keepAddress() throws { if address != contact.address { try contact.keep(address, token: []) } }

    /// Spares the next process a login, and lets it say offline how full the account is. Nothing depends on either.
    func keepWhatWasLearnt() {
        guard let connection, connection.address == contact.address else { return }
        if let usage = connection.takeUsage() { try? contact.keep(usage) }
        guard connection.speaks(for: device.key) else { return }
        try? contact.keep(connection.address, token: connection.isFormerMember ? [] : connection.token)
    }

    /// Repeats `attempt` until it returns true, for as long as other writers keep moving the log's head.
    func racing(_ attempt: () throws -> Bool) throws {
        var resends = 0
        for round in 0..<Self.raceLimit {
            do {
                if try attempt() { return }
            } catch let refusal as Refusal where [.headMoved, .missingBlobs, .badToken].contains(refusal.code) {
                // A crash of the relay may have lost blobs, and the log will show why a token stopped working.
                // Neither goes on happening.
                if refusal.code != .headMoved { resends += 1 }
                guard resends <= 2 else { throw refusal }
                let pause = Int(environment.random.bytes(1)[0]) * min(round * round, 64) / 64
                environment.clock.sleep(milliseconds: pause)
            }
        }
        throw VaultError(
            .relayBusy, "Other devices got their changes in first \(Self.raceLimit) times in a row. Try again.")
    }
}
