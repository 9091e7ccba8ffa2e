import FoundationEssentials
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The side of a pairing that shows the link. It holds none of the vault's locks while it waits, or while the user is asked.
struct PairingHost: Sendable {
    private static let expired: VaultError = .pairing(
        "The link has run out, or this device has made a newer one. No device was added.")

    private let vault: Vault
    private let signer: MemberKeys
    private let isReadOnly: Bool
    private let client: RelayClient
    private let keys: PairingKeys
    private let offer: PairingOffer
    private let deadline: ContinuousClock.Instant

    /// - Parameter signer: A credential of the keyring at the log's head.
    /// - Parameter address: What the link gives in place of this device's address for the relay.
    init(vault: Vault, signer: MemberKeys, isReadOnly: Bool, address: URL?) async throws {
        self.vault = vault
        self.signer = signer
        self.isReadOnly = isReadOnly
        client = try await vault.online { try $0.link.newClient() }
        offer = try await vault.read { try Self.offer(from: $0, at: address) }
        keys = try await explained { [offer] in try PairingKeys(offer.link.value) }
        deadline = .now + .seconds(Mailbox.openSeconds)
    }

    private static func offer(from store: Store, at address: URL?) throws -> PairingOffer {
        let own: RelayAddress = store.contact.address
        let chain: Chain = store.log.chain
        let details: PairingDetails = PairingDetails(
            account: store.identity.account, vault: chain.vault, head: chain.head, random: store.environment.random)
        let link: Link<PairingDetails> = Link(
            url: try RelayAddress(url: address?.absoluteString ?? own.url, allowsHTTP: true, pin: own.pin).url,
            pin: own.pin, expires: max(Int(store.environment.clock.now / 1000), 0) + Mailbox.openSeconds,
            details: details)
        let passwords: [VerifyingKey] = try store.rosters.everyMember().filter { $0.kind == .password }.map(\.key)
        return PairingOffer(
            link: try PairingLink(link), vaultHasPassword: passwords.contains { chain.keyring[$0] != nil },
            vaultHasFormerPassword: passwords.contains { chain.keyring[$0] == nil })
    }

    /// Nil if `confirm` says no. However it ends, the mailbox is closed.
    func run(show: (PairingOffer) async throws -> Void, confirm: (PairingRequest) async throws -> Bool) async throws
        -> MemberInfo?
    {
        do {
            _ = try await Worker().run { try take(.open, $0) }
            try await show(offer)
            let newcomer: Newcomer = try await awaitAnswer()
            let isWanted: Bool = try await confirm(PairingRequest(newcomer, keys: keys))
            let added: MemberInfo? = isWanted ? try await enrol(newcomer) : nil
            await close()
            return added
        } catch {
            await close()
            throw error
        }
    }

    private func awaitAnswer() async throws -> Newcomer {
        let mailbox: Mailbox = try await Worker().run { cancellation in
            try MailboxPoll(cancellation: cancellation).ask(while: [.empty], until: deadline) {
                try take(.read, cancellation)
            }
        }
        try Self.require(.answered, of: mailbox)
        guard let newcomer = keys.open(mailbox.sealed) else {
            throw VaultError.pairing(
                "The relay's mailbox held something that is no sound answer to this link. No device was added.")
        }
        try await vault.read { try Self.requireNewID(of: newcomer, in: $0) }
        return newcomer
    }

    /// Commands and history tell members apart by their IDs.
    private static func requireNewID(of newcomer: Newcomer, in store: Store) throws {
        guard try !newcomer.key.sharesID(withAnyOf: store.rosters.everyMember().map(\.key)) else {
            throw VaultError.pairing(
                "The device that answered has the ID of a past or present member. No device was added.")
        }
    }

    private func enrol(_ newcomer: Newcomer) async throws -> MemberInfo {
        // Accepted only once no sync is in the way, since the new device then waits but little longer.
        try await vault.online { jobs in
            let cancellation: Cancellation = jobs.store.errand.cancellation
            let poll: MailboxPoll = MailboxPoll(cancellation: cancellation)
            try Self.require(.accepted, of: poll.insisting { try take(.accept, cancellation) })
            try jobs.membership.change(by: signer) { roster in
                // Another device may have added a member meanwhile.
                try Self.requireNewID(of: newcomer, in: jobs.store)
                try roster.add(newcomer, time: jobs.store.environment.clock.now, isReadOnly: isReadOnly)
            }
            try jobs.store.log.learnKeys()
            return try jobs.store.rosters.latest()[newcomer.key].map(MemberInfo.init) ?? info(of: newcomer)
        }
    }

    /// If this fails, the mailbox expires by itself.
    private func close() async { _ = await Task { try? await Worker().run { try take(.close, $0) } }.value }

    private func take(_ step: MailboxRequest.Step, _ cancellation: Cancellation) throws -> Mailbox {
        try client.cancelled(by: cancellation).offerPairing(MailboxRequest(mailbox: keys.mailbox, step: step))
    }

    private func info(of newcomer: Newcomer) -> MemberInfo {
        var info: MemberInfo = MemberInfo(
            id: newcomer.key.memberID, kind: .device, label: newcomer.name, addedBy: signer.key.memberID, added: Date())
        info.isReadOnly = isReadOnly
        return info
    }

    private static func require(_ state: Mailbox.State, of mailbox: Mailbox) throws {
        guard mailbox.state != state else { return }
        throw mailbox.state == .contested ? VaultError.contestedPairing : expired
    }
}
