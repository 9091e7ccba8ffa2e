import NotewrapProtocol
import NotewrapRelay
import NotewrapTestSupport
import Testing

@Suite struct LogTests {
    let served: Served
    let ada: Owner

    init() throws {
        served = try Served()
        ada = try Owner(at: served.endpoint)
    }

    @Test func longPollBringsTheNextEntry() throws {
        let (poll, entry) = (try ada.poll(), try ada.change())
        try eventually("the device waits") { served.server.longPolls == 1 }
        try ada.append(entry).checked()
        #expect((try poll.reply().value() as LogPage).entries == [entry])
    }

    @Test func membersOldestLongPollMakesWay() throws {
        let polls = try (0..<9).map { _ in try ada.poll() }
        try eventually("one is answered") { polls.count(where: \.hasNews) == 1 && served.server.longPolls == 8 }
    }

    @Test func quietLongPollEndsEmpty() throws {
        #expect((try ada.poll(seconds: 1).reply().value() as LogPage).entries.isEmpty)
    }

    @Test func revocationEndsTheRevokedDevicesLongPoll() throws {
        let poll = try ada.poll(token: ada.token(of: ada.phone))
        try ada.append(ada.keyring([ada.laptop])).checked()
        #expect(poll.reply().code == "bad_token")
    }

    @Test func busyDeviceCannotStarveItsRevocation() throws {
        let overtaken = try ada.keyring([ada.laptop])
        try ada.append(ada.change(by: ada.phone)).checked()
        #expect(try ada.append(overtaken).code == "head_moved")
        #expect(try ada.append(ada.change(by: ada.phone)).code == "head_moved")
        try ada.append(ada.keyring([ada.laptop])).checked()
        try ada.append(ada.change()).checked()
    }

    @Test func replayedKeyringEntryEarnsNoSecondHold() throws {
        let overtaken = try ada.keyring([ada.laptop])
        try ada.append(ada.change()).checked()
        #expect(try ada.append(overtaken).code == "head_moved")
        served.clock.advance(seconds: Hold.seconds)
        #expect(try ada.append(overtaken).code == "head_moved")
        try ada.append(ada.change()).checked()
    }

    @Test func forgedOrSupersededKeyringEntryEarnsNoHold() throws {
        let landed = try ada.keyring([ada.laptop, ada.phone])
        try ada.append(landed).checked()
        var forged = try ada.keyring([ada.phone])
        forged.header.signature[0] ^= 1
        let byDevice = try Entry(.keyring, after: ada.chain, writeID: .zero, signer: ada.phone)
        try ada.append(ada.change()).checked()
        for entry in [landed, forged, byDevice] {
            #expect(try ada.append(entry).code == "head_moved")
            try ada.append(ada.change()).checked()
        }
    }
}
