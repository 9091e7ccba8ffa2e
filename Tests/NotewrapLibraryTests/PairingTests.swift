import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapTesting
import Synchronization
import Testing

/// A vault whose devices all reach their relay through a wire that a test can bend.
final class PairingTests: Sendable {
    private let relay: TestRelay
    private let wire: Wire
    private let owner: Vault
    private let shown = Mutex<PairingLink?>(nil)

    init() async throws {
        relay = try TestRelay()
        wire = try Wire(before: relay)
        owner = try await Vault.create(
            relay: wire.url, account: "ada", credential: relay.credential, directory: relay.makeDirectory(),
            keyProvider: InMemoryKeyProvider(), deviceName: "laptop"
        ).vault
        try await owner.put("oats\n", at: "list.md")
        try await owner.sync()
    }

    private var link: PairingLink { get throws { try #require(shown.withLock { $0 }) } }

    /// A new device, on its way in. It returns once the device has answered the link, or has given up.
    private func answer(_ link: PairingLink, as name: String = "phone") async throws -> Guest {
        let (directory, provider) = try (relay.makeDirectory().appending(path: "state"), InMemoryKeyProvider())
        let (requests, waiting) = AsyncStream<PairingRequest>.makeStream()
        let task = Task {
            defer { waiting.finish() }
            return try await Vault.join(link: link, directory: directory, keyProvider: provider, deviceName: name) {
                waiting.yield($0)
            }
        }
        return Guest(task: task, request: await requests.first { _ in true }, directory: directory, provider: provider)
    }

    private struct Guest {
        let task: Task<Vault, any Error>
        let request: PairingRequest?
        let directory: URL
        let provider: InMemoryKeyProvider

        var id: String? { request?.deviceID }

        func expectRefused(_ code: VaultError.Code = .pairingFailed, at place: SourceLocation = #_sourceLocation)
            async throws
        {
            #expect(try await failureCode { try await task.value } == code, sourceLocation: place)
            #expect(!FileManager.default.fileExists(atPath: directory.path), sourceLocation: place)
            #expect(try await !provider.hasKeys(), sourceLocation: place)
        }
    }

    /// Shows a link, which one guest answers at once.
    private func offer(
        readOnly: Bool = false, confirm: @Sendable (PairingRequest) async throws -> Bool = { _ in true }
    ) async throws -> (outcome: Result<MemberInfo?, any Error>, guest: Guest) {
        let guest = Mutex<Guest?>(nil)
        var outcome: Result<MemberInfo?, any Error>
        do {
            outcome = .success(
                try await owner.addDevice(
                    readOnly: readOnly, using: relay.credential,
                    show: { offer in
                        shown.withLock { $0 = offer.link }
                        let answered = try await answer(PairingLink(link: offer.link.text))
                        guest.withLock { $0 = answered }
                    }, confirm: confirm))
        } catch {
            outcome = .failure(error)
        }
        return (outcome, try #require(guest.withLock { $0 }))
    }

    private func expectNobodyEnrolled(at place: SourceLocation = #_sourceLocation) async throws {
        wire.plan = .pass
        try await owner.sync()
        #expect(try await owner.devices().map(\.label) == ["laptop"], sourceLocation: place)
    }

    private func client(of device: Vault) async throws -> RelayClient {
        try await device.read {
            try RelayClient(address: $0.contact.address, account: $0.identity.account, signer: $0.log.device.signing)
        }
    }

    private func bendMailbox(_ bend: @escaping @Sendable (inout Mailbox) throws -> Void) {
        wire.plan = .rewrite { route, body in
            guard route == .offerPairing else { return body }
            var mailbox = try Mailbox(decoding: body)
            if mailbox.state == .answered { try bend(&mailbox) }
            return mailbox.encoded
        }
    }

    @Test func bothSidesShowOneCodeAndTheLinkServesOnce() async throws {
        let asked = Mutex<PairingRequest?>(nil)
        let (outcome, guest) = try await offer { request in
            asked.withLock { $0 = request }
            // Nothing is locked while the user is asked, and the log may move on.
            try await self.owner.put("later\n", at: "later.md")
            try await self.owner.rotateContentKey(using: self.relay.credential)
            try await self.owner.sync()
            return request.deviceName == "phone"
        }
        #expect(asked.withLock { $0 } == guest.request)
        let phone = try await guest.task.value
        #expect(try outcome.get()?.id == guest.id)
        #expect(try await phone.deviceID == guest.id)
        #expect(try await phone.texts() == ["list.md": "oats\n", "later.md": "later\n"])
        try await phone.put("from the phone\n", at: "phone.md")
        try await phone.sync()
        #expect(try await owner.sync().downloaded == 1)
        try await answer(link, as: "late").expectRefused()
        #expect(try !"\(link)".contains(link.text.suffix(20)))
    }

    @Test func codeHas80BitsAndCoversTheLinkTheKeysAndTheName() throws {
        let account = try AccountName(checking: "ada")
        let links = try (0..<2).map { _ in
            let details = PairingDetails(
                account: account, vault: .zero, head: Position(sequence: 1, hash: .zero), random: SystemRandom())
            return try PairingKeys(Link(url: "https://relay.invalid", pin: nil, expires: 0, details: details))
        }
        let devices = try (0..<2).map { _ in
            let keys = try MemberKeys(.device, secret: SecretBytes(SystemRandom().bytes(32)), account: account)
            return try Newcomer(keys, name: "phone", vault: .zero)
        }
        var answers = [Newcomer](repeating: devices[0], count: 4)
        answers[1].key = devices[1].key
        answers[2].recipient = devices[1].recipient
        answers[3].name = "phone "
        let codes = links.flatMap { link in answers.map { link.code(for: $0) } }
        #expect(Set(codes).count == 8)
        #expect(codes.allSatisfy { $0.wholeMatch(of: /[0-9A-Z]{4}(?:-[0-9A-Z]{4}){3}/) != nil })
    }

    /// The two were found by a search of some seconds.
    @Test func differentKeysCanShareAnID() throws {
        let keys = ["659319af1075", "8373040a092d", "000000000000"].compactMap {
            Bytes(hex: $0 + String(repeating: "0", count: 52)).flatMap(VerifyingKey.init(bytes:))
        }
        #expect(keys[0].sharesID(withAnyOf: [keys[2], keys[1]]))
        #expect(!keys[0].sharesID(withAnyOf: [keys[2]]))
    }

    @Test func answerWithAFormerMembersIDEnrolsNobodyAndNobodyIsAsked() async throws {
        let former = try await relay.makeDevice(of: owner, deviceName: "old").read { $0.log.device }
        try await owner.revokeDevice(id: "old", using: relay.credential)
        bendMailbox { mailbox in
            let link = try Link<PairingDetails>(self.link.text)
            let newcomer = try Newcomer(former, name: "phone", vault: link.details.vault)
            mailbox.sealed = try PairingKeys(link).seal(newcomer, random: SystemRandom()).sealed
        }
        let (outcome, guest) = try await offer { _ in
            Issue.record("the user was asked")
            return true
        }
        #expect(#expect(throws: VaultError.self) { try outcome.get() }?.message.contains("past or present") == true)
        try await guest.expectRefused()
        try await expectNobodyEnrolled()
    }

    @Test(arguments: [true, false]) func deviceWhoseRepliesAreLostUntilTheEndJoinsIfItWasAdded(isAdded: Bool)
        async throws
    {
        wire.plan = .rewrite { route, body in
            guard route == .answerPairing, try Mailbox(decoding: body).state != .gone else { return body }
            throw CancellationError()
        }
        let joining = Mutex<Task<Guest, any Error>?>(nil)
        try await owner.addDevice(
            using: relay.credential,
            show: { offer in
                let task = Task { try await self.answer(offer.link) }
                joining.withLock { $0 = task }
            }, confirm: { _ in isAdded })
        let guest = try await #require(joining.withLock { $0 }).value
        guard isAdded else { return try await guest.expectRefused() }
        #expect(try await guest.task.value.texts().count == 1)
    }

    @Test func deviceThatIsRefusedLeavesNothingBehind() async throws {
        let (outcome, guest) = try await offer { _ in false }
        #expect(try outcome.get() == nil)
        try await guest.expectRefused()
        try await expectNobodyEnrolled()
    }

    @Test func secondAnswerWhileTheUserIsAskedEnrolsNeither() async throws {
        let (outcome, guest) = try await offer { _ in
            try await self.answer(self.link, as: "onlooker").expectRefused()
            return true
        }
        #expect(try await failureCode { try outcome.get() } == .pairingFailed)
        try await guest.expectRefused()
        try await expectNobodyEnrolled()
    }

    @Test func linkThatRunsOutWhileTheUserIsAskedEnrolsNobody() async throws {
        let (outcome, guest) = try await offer { _ in
            self.wire.plan = .rewrite { route, body in route == .offerPairing ? Mailbox(.gone).encoded : body }
            return true
        }
        #expect(try await failureCode { try outcome.get() } == .pairingFailed)
        try await guest.expectRefused()
        try await expectNobodyEnrolled()
    }

    @Test func alteredLinkFindsNoMailboxAndSpoilsNone() async throws {
        let guest = Mutex<Guest?>(nil)
        try await owner.addDevice(
            using: relay.credential,
            show: { offer in
                let real = try Link<PairingDetails>(offer.link.text)
                var links = [Link(url: real.url, pin: nil, expires: real.expires + 600, details: real.details)]
                // The account, the vault, the fingerprint's two parts and the secret.
                for place in [1, 4, 36, 37, 53] {
                    var bytes = real.details.encoded
                    bytes[place] ^= 2
                    links.append(
                        Link(url: real.url, pin: nil, expires: real.expires, details: try .init(decoding: bytes)))
                }
                for link in links { try await answer(PairingLink(link: link.text)).expectRefused() }
                let answered = try await answer(offer.link)
                guest.withLock { $0 = answered }
            }, confirm: { _ in true })
        #expect(try await #require(guest.withLock { $0 }).task.value.texts().count == 1)
    }

    @Test(arguments: ["flipped", "cut", "another link's", "no proof", "a member's"])
    func relayThatSwapsTheAnswerEnrolsNobodyAndNobodyIsAsked(swap: String) async throws {
        let (laptop, chain) = try await owner.read { ($0.log.device, $0.log.chain) }
        bendMailbox { mailbox in
            var link = try Link<PairingDetails>(self.link.text)
            let account = link.details.account
            let stranger = try MemberKeys(.device, secret: SecretBytes(SystemRandom().bytes(32)), account: account)
            var newcomer = try Newcomer(swap == "a member's" ? laptop : stranger, name: "phone", vault: chain.vault)
            switch swap {
            case "flipped":
                mailbox.sealed[100] ^= 1
                return
            case "cut": return mailbox.sealed.removeLast(440)
            case "no proof": newcomer.recipient = try laptop.agreementKey().publicKey
            case "another link's":
                let details = PairingDetails(
                    account: account, vault: chain.vault, head: chain.head, random: SystemRandom())
                link = Link(url: link.url, pin: nil, expires: link.expires, details: details)
            default: break
            }
            mailbox.sealed = try PairingKeys(link).seal(newcomer, random: SystemRandom()).sealed
        }
        let (outcome, guest) = try await offer { _ in
            Issue.record("the user was asked")
            return true
        }
        #expect(try await failureCode { try outcome.get() } == .pairingFailed)
        try await guest.expectRefused()
        try await expectNobodyEnrolled()
    }

    /// Each history lists the new device and is properly signed, but is not the one that the link names.
    @Test(arguments: [true, false]) func newDeviceChecksTheLogAgainstTheLink(isOtherVault: Bool) async throws {
        let (client, chain) = try await (self.client(of: owner), owner.read { $0.log.chain })
        let details = PairingDetails(
            account: client.account, vault: isOtherVault ? .zero : chain.vault,
            head: isOtherVault ? chain.head : Position(sequence: chain.head.sequence, hash: .zero),
            random: SystemRandom())
        let link = Link(url: wire.url.absoluteString, pin: nil, expires: 0, details: details)
        let keys = try PairingKeys(link)
        _ = try client.offerPairing(MailboxRequest(mailbox: keys.mailbox, step: .open))
        let guest = try await answer(PairingLink(link: link.text))
        let mailbox = try client.offerPairing(MailboxRequest(mailbox: keys.mailbox, step: .accept))
        let newcomer = try #require(keys.open(mailbox.sealed))
        let signer = try await relay.credential.enrol(
            account: client.account, passwords: chain.keyring.passwords, passkeys: [])
        try await owner.online { jobs in
            try jobs.membership.change(by: signer) { try $0.add(newcomer, time: 0, isReadOnly: false) }
        }
        try await guest.expectRefused(isOtherVault ? .relayDamaged : .relayForked)
    }

    @Test func outageWhileTheUserIsAskedIsWaitedOut() async throws {
        let (outcome, guest) = try await offer { _ in
            self.wire.plan = .down
            Task {
                try await Task.sleep(for: .milliseconds(1500))
                self.wire.plan = .pass
            }
            return true
        }
        #expect(try outcome.get()?.id == guest.id)
        #expect(try await guest.task.value.texts().count == 1)
    }

    @Test func wrongCredentialGetsNoLink() async throws {
        let code = try await failureCode {
            try await owner.addDevice(
                using: .recoveryCode(RecoveryCode()), show: { _ in Issue.record("a link was shown") },
                confirm: { _ in true })
        }
        #expect(code == .credentialRefused)
    }

    /// The entry is refused by the relay; and, if the relay hands it on all the same, by the owner's device.
    private func expectRefusedEverywhere(_ entry: Entry, slots: [Bytes], from device: Vault, saying reason: String)
        async throws
    {
        let client = try await self.client(of: device)
        #expect(throws: Refusal.self) { try client.append(AppendRequest(entries: [entry], slots: slots, blobs: [])) }
        let before = try await owner.status().fingerprint
        wire.plan = .rewrite { route, body in
            guard route == .readLog else { return body }
            var page = try LogPage(decoding: body)
            page.entries.append(entry)
            page.head = Position(sequence: entry.header.sequence, hash: entry.header.hash)
            return page.encoded
        }
        let error = await #expect(throws: VaultError.self) { try await self.owner.sync() }
        #expect(error?.message.contains(reason) == true, "\(String(describing: error))")
        wire.plan = .pass
        try await owner.sync()
        #expect(try await owner.status().fingerprint == before)
    }

    @Test func pairedDeviceCannotChangeTheMembersWithAllThatItWasEverSent() async throws {
        let traffic = Mutex<Set<Bytes>>([])
        wire.plan = .rewrite { _, body in
            traffic.withLock { _ = $0.insert(body) }
            return body
        }
        let partner = try await offer().guest.task.value
        let (state, device, chain, roster) = try await partner.read {
            ($0.deviceState.encoded, $0.log.device, $0.log.chain, try $0.rosters.latest())
        }
        let link = try Link<PairingDetails>(link.text)
        let credentials = Set(chain.keyring.members.filter(\.isCredential).map(\.key))
        let sources = traffic.withLock { $0 } + [link.body, state, roster.seats.flatMap(\.details.encoded)]
        var signers: Set<VerifyingKey> = []
        for bytes in sources where bytes.count >= 32 {
            for start in 0...bytes.count - 32 {
                let secret = SecretBytes(bytes[start..<start + 32])
                signers.insert(try MemberKeys(.recoveryCode, secret: secret, account: link.details.account).key)
                signers.insert(try SigningKey(seed: SecretKey(secret)).publicKey)
            }
        }
        #expect(signers.contains(device.key))
        #expect(signers.isDisjoint(with: credentials))

        let accomplice = try MemberKeys(
            .recoveryCode, secret: SecretBytes(SystemRandom().bytes(32)), account: link.details.account)
        var (larger, smaller) = (roster, roster)
        try larger.add(accomplice, label: "accomplice", time: 0)
        smaller.seats.removeAll { $0.details.label == "laptop" }
        smaller.rotate(random: SystemRandom())
        for (next, signer) in [(larger, device), (larger, accomplice), (smaller, device)] {
            let (entry, slots) = try next.sign(after: chain, by: signer, present: [], held: [], random: SystemRandom())
            try await expectRefusedEverywhere(
                entry, slots: slots, from: partner, saying: "is not written by a credential")
        }
    }

    @Test func readOnlyDeviceCannotWriteEvenWithTheRelaysHelp() async throws {
        let reader = try await offer(readOnly: true).guest.task.value
        #expect(try await reader.texts() == ["list.md": "oats\n"])
        #expect(try await failureCode { try await reader.put("mine", at: "list.md") } == .readOnly)
        let (device, chain) = try await reader.read { ($0.log.device, $0.log.chain) }
        for kind in [Header.Kind.change, .checkpoint] {
            let entry = try Entry(kind, after: chain, writeID: .zero, body: [1], signer: device.signing)
            try await expectRefusedEverywhere(entry, slots: [], from: reader, saying: "by a read-only device")
        }
    }

    @Test func renamedDeviceUsesItsNameInHistoryAndConflictCopies() async throws {
        let phone = try await relay.makeDevice(of: owner, deviceName: "phone")
        let renamed = try await owner.renameDevice(id: "PHONE", to: "tablet", using: relay.credential)
        try await owner.renameDevice(id: "laptop", to: "desk", using: relay.credential)
        #expect(try await renamed.id == phone.deviceID)
        try await phone.sync()
        for (first, second, name) in [(owner, phone, "tablet"), (phone, owner, "desk")] {
            try await first.put("one\n", at: "list.md")
            try await second.put("\(name) differs\n", at: "list.md")
            for device in [first, second, first] { try await device.sync() }
            #expect(try await first.texts().keys.contains { $0.contains("conflict") && $0.contains(name) })
            try await first.put("oats\n", at: "list.md")
            for device in [first, second] { try await device.sync() }
        }
        #expect(try await Set(owner.history(deviceID: "tablet").map(\.deviceName)) == ["tablet"])
    }

    @Test func nameCannotStealAnotherDevicesID() async throws {
        let id = try await relay.makeDevice(of: owner, deviceName: "phone").deviceID
        #expect(try await owner.findDevice(id.prefix(4).uppercased()).id == id)
        #expect(try await failureCode { try await owner.findDevice(String(id.prefix(3))) } == .notFound)
        for name in [id, String(id.prefix(6)), "Phone"] { _ = try await relay.makeDevice(of: owner, deviceName: name) }
        #expect(try await owner.findDevice(id).id == id)
        for query in [String(id.prefix(6)), "phone"] {
            let code = try await failureCode { try await owner.revokeDevice(id: query, using: relay.credential) }
            #expect(code == .invalidInput)
        }
        let own = try await failureCode { try await owner.revokeDevice(id: "laptop", using: relay.credential) }
        #expect(own == .invalidInput)
    }
}
