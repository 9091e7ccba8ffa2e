import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// What every kind of store must do, seen through the relay's routes.
@Suite struct StoreContractTests {
    @Test(arguments: Storage.Kind.available) func whatIsStoredComesBackAndWhatIsRefusedLeavesNothing(
        on kind: Storage.Kind
    ) throws {
        let served = try Served(on: kind)
        let (ada, large, stray) = (
            try Owner("ada+notes@example.org", at: served.endpoint), noise(Limits.blob), noise(9)
        )
        try ada.upload(large).checked()
        let entries = try (0..<40).map { _ in
            let entry = try ada.change(naming: [large])
            try ada.append(entry).checked()
            return entry
        }
        let used = try served.used()
        #expect(try ada.append(ada.change(naming: [stray, noise(9)]), blobs: [stray]).code == "missing_blobs")
        #expect(try ada.download(stray) == [] && served.used() == used)
        #expect(try ada.download(large) == large)
        let page = try ada.log()
        #expect(
            page.entries.first == ada.genesis && Array(page.entries.dropFirst(2)) == entries && page.slots == ada.slots)

        let login = try ada.loginRequest(as: ada.phone)
        let stolen: LoginReply = try ada.relay.call(.login, login).value()
        #expect(try ada.relay.call(.login, login).code == "bad_challenge")
        try ada.append(ada.keyring([ada.laptop])).checked()
        #expect(try ada.append(ada.change(), token: stolen.token).code == "bad_token")
    }

    @Test(arguments: Storage.Kind.available) func racesHaveOneWinner(on kind: Storage.Kind) throws {
        let served = try Served(on: kind, openSignUp: false)
        let invite = try served.relay.invite()
        let rivals = try (0..<10).map { try Owner(unregistered: "user\($0)", at: served.endpoint) }
        let signUps = try rivals.map { try $0.relay.start(.signUp, $0.signUpRequest(invite: invite)) }.map {
            $0.reply().status
        }
        #expect(signUps.sorted() == [200] + Array(repeating: 403, count: 9))

        let ada = rivals[try #require(signUps.firstIndex(of: 200))]
        ada.token = try ada.token(of: ada.laptop)
        let requests = try (0..<20).map { _ in try ada.request(for: .append) }
        let appends = try requests.map { try ada.relay.start(.append, $0, token: ada.token) }.map { $0.reply().status }
        #expect(appends.sorted() == [200] + Array(repeating: 409, count: 19))
        #expect(try ada.log().entries.count == 3)
    }

    @Test(arguments: Storage.Kind.available) func fullQuotaStopsChangesAndNothingElse(on kind: Storage.Kind) throws {
        let served = try Served(on: kind)
        let writers = try Writers(8, at: served.endpoint)
        let (ada, blob) = (writers.owners[3], noise(5000))
        try ada.append(ada.change(naming: [blob]), blobs: [blob]).checked()
        #expect(try served.relay.setQuota(5000, of: ada.name))
        #expect(try writers.round() == [200, 200, 200, 403, 200, 200, 200, 200])
        try writers.catchUp()
        #expect(try ada.upload(noise(1)).body.text.contains("quota of 5000 bytes"))
        #expect(try ada.append(ada.change()).code == "quota_full")
        try ada.upload(blob).checked()
        #expect(try ada.download(blob) == blob)
        try ada.append(ada.keyring([ada.laptop])).checked()
        #expect(try served.relay.setQuota(nil, of: ada.name))
        try ada.append(ada.change()).checked()
    }

    @Test(arguments: Storage.Kind.available) func onlyUnnamedBlobsExpireAndDeletionLeavesNothing(on kind: Storage.Kind)
        throws
    {
        let served = try Served(on: kind)
        let (ada, named, strays) = (try Owner(at: served.endpoint), noise(900), (0..<40).map { _ in noise(900) })
        try ada.append(ada.change(naming: [named]), blobs: [named]).checked()
        let used = try served.used()
        try ada.relay.call(.uploadBlobs, BlobBatch(blobs: strays).encoded, token: ada.token).checked()
        served.clock.advance(seconds: Relay.unnamedBlobDays * 86_400)
        #expect(try served.relay.sweep() == 0)
        served.clock.advance(seconds: 1)
        #expect(try served.relay.sweep() == 40 && served.used() == used)
        ada.token = try ada.token(of: ada.laptop)
        #expect(try ada.download(named) == named && ada.download(strays[0]) == [])

        #expect(try served.relay.deleteAccount(ada.name))
        let heir = try Owner(at: served.endpoint)
        #expect(try ada.upload(named).code == "bad_token")
        #expect(try heir.download(named) == [])
        try served.relay.sweep()
        #expect(try heir.log().entries.count == 2)
        #expect(try served.storage.number("SELECT count(*) FROM blob_data") == 0)
    }

    @Test(.needsPostgres, arguments: Storage.Kind.allCases) func pruneFreesBodiesAndBlobs(on kind: Storage.Kind) throws
    {
        let served = try Served(on: kind)
        let (ada, dead, live) = (try Owner(at: served.endpoint), noise(5000), noise(5000))
        try ada.append(ada.change(naming: [dead]), blobs: [dead]).checked()
        try ada.append(ada.change(naming: [live]), blobs: [live]).checked()
        try ada.append(ada.change()).checked()
        try ada.append(Entry(.checkpoint, after: ada.chain, writeID: .zero, body: noise(1024), signer: ada.laptop))
            .checked()
        let (list, before) = (Digest(of: live).bytes, try served.used())
        let prune = try Entry(
            .prune, after: ada.chain, writeID: .zero, body: Prune(cut: 3, keepLists: [Digest(of: list)]).encoded,
            blobs: [Digest(of: list)], signer: ada.password)
        try ada.append(prune, blobs: [list]).checked()

        #expect(try ada.download(dead) == [] && ada.download(live) == live)
        #expect(try ada.log().entries.map { $0.body != nil } == [true, true, false, false, true, true, true])
        #expect(try served.used() == before + prune.size + list.count - dead.count - 2 * 1024)
    }
}
