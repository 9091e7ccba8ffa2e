import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

struct MailboxTests {
    private let id: Digest = SystemRandom().value()

    private func answer(by key: SigningKey? = nil, in mailbox: Digest? = nil) throws -> MailboxAnswer {
        MailboxAnswer(
            mailbox: mailbox ?? id, member: try (key ?? newKey()).publicKey, sealed: noise(Mailbox.sealedSize))
    }

    @discardableResult
    private func take(_ step: MailboxRequest.Step, _ owner: Owner, token: Bytes? = nil) throws -> Mailbox {
        let request = MailboxRequest(mailbox: id, step: step)
        return try owner.relay.call(.offerPairing, request.encoded, token: token ?? owner.token).value()
    }

    @discardableResult
    private func leave(_ answer: MailboxAnswer, at relay: Endpoint) throws -> Mailbox {
        try relay.call(.answerPairing, answer.encoded).value()
    }

    @Test(arguments: Storage.Kind.available) func answerCrossesReplicasAndLeavesNoRow(on kind: Storage.Kind) throws {
        let first = try Served(on: kind)
        let second = try Served(first.storage)
        let (ada, tablet) = (try Owner(at: first.endpoint), try newKey())
        let left = try answer(by: tablet)
        #expect(try take(.open, ada) == Mailbox(.empty))
        #expect(try take(.accept, ada) == Mailbox(.empty))
        for _ in 0..<2 { #expect(try leave(left, at: second.endpoint) == Mailbox(.answered)) }
        #expect(try take(.open, ada) == Mailbox(.answered, sealed: left.sealed))
        #expect(try take(.accept, ada) == Mailbox(.accepted, sealed: left.sealed))
        #expect(try leave(answer(), at: second.endpoint) == Mailbox(.gone))
        #expect(try leave(left, at: second.endpoint) == Mailbox(.accepted))
        try ada.append(ada.keyring([ada.laptop, tablet])).checked()
        #expect(try leave(left, at: second.endpoint) == Mailbox(.enrolled))
        #expect(try take(.close, ada) == Mailbox(.gone))
        #expect(try leave(left, at: second.endpoint) == Mailbox(.gone))
        #expect(try first.storage.number("SELECT count(*) FROM mailboxes") == 0)
    }

    @Test(arguments: Storage.Kind.available) func answersThatRaceSpoilIt(on kind: Storage.Kind) throws {
        let served = try Served(on: kind)
        let ada = try Owner(at: served.endpoint)
        try take(.open, ada)
        let answers = try (0..<8).map { _ in try answer() }
        let states = try answers.map { try ada.relay.start(.answerPairing, $0.encoded) }
            .map { (try $0.reply().value() as Mailbox).state }
        #expect(states.count { $0 == .answered } == 1)
        #expect(try take(.accept, ada) == Mailbox(.contested))
        for left in answers { #expect(try leave(left, at: ada.relay) == Mailbox(.contested)) }
    }

    @Test(arguments: Storage.Kind.available) func itLastsTenMinutesAndIsThenSwept(on kind: Storage.Kind) throws {
        let served = try Served(on: kind)
        let (ada, left) = (try Owner(at: served.endpoint), try answer())
        try take(.open, ada)
        served.clock.advance(seconds: 600)
        #expect(try leave(left, at: ada.relay) == Mailbox(.answered))
        served.clock.advance(seconds: 1)
        #expect(try leave(left, at: ada.relay) == Mailbox(.gone))
        #expect(try take(.accept, ada) == Mailbox(.gone))
        served.clock.advance(seconds: Limits.challengeSeconds)
        try served.relay.sweep()
        #expect(try served.storage.number("SELECT count(*) FROM mailboxes") == 0)
    }

    @Test func onlyItsOpenerReachesIt() throws {
        let served = try Served()
        let (ada, eve) = (try Owner(at: served.endpoint), try Owner("eve", at: served.endpoint))
        try take(.open, ada)
        try leave(answer(), at: ada.relay)
        for token in [eve.token, try ada.token(of: ada.phone)] {
            for step in MailboxRequest.Step.allCases { #expect(try take(step, ada, token: token) == Mailbox(.gone)) }
        }
        #expect(try take(.read, ada).state == .answered)
        #expect(try served.relay.deleteAccount(ada.name))
        #expect(try served.storage.number("SELECT count(*) FROM mailboxes") == 0)
    }

    @Test func memberHasOneAtATimeAndOpensThemAtALimitedRate() throws {
        let served = try Served()
        let ada = try Owner(at: served.endpoint)
        let statuses = try (0...Rate.pairingOffers.burst).map { _ in
            let request = MailboxRequest(mailbox: SystemRandom().value(), step: .open)
            return try ada.relay.call(.offerPairing, request.encoded, token: ada.token).status
        }
        #expect(statuses == Array(repeating: 200, count: Rate.pairingOffers.burst) + [429])
        #expect(try served.storage.number("SELECT count(*) FROM mailboxes") == 1)
    }

    @Test func newAnswersAreLimitedByAddressAndWaitingIsNot() throws {
        let served = try Served()
        let (ada, left) = (try Owner(at: served.endpoint), try answer())
        try take(.open, ada)
        try leave(left, at: ada.relay)
        for _ in 1..<Rate.pairingAnswers.burst { try leave(answer(in: SystemRandom().value()), at: ada.relay) }
        #expect(try ada.relay.call(.answerPairing, answer().encoded).code == "rate_limited")
        #expect(try leave(left, at: ada.relay) == Mailbox(.answered))
    }
}
