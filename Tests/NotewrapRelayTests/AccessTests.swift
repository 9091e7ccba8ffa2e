import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import Testing

@Suite struct AccessTests {
    static let guarded = Route.allCases.filter(\.needsToken)

    let served: Served
    let ada: Owner

    init() throws {
        served = try Served()
        ada = try Owner(at: served.endpoint)
    }

    @Test(arguments: guarded) func missingForgedAndExpiredTokensAreRefused(route: Route) throws {
        let request = try ada.request(for: route)
        let challenge: Challenge = try ada.relay.call(.challenge, ada.name.encoded).value()
        for token in [nil, [], noise(100), Bytes(ada.token.dropLast()), challenge.nonce] {
            #expect(try ada.relay.call(route, request, token: token).code == "bad_token")
        }
        try ada.relay.call(route, request, token: ada.token).checked()
        served.clock.advance(seconds: Limits.tokenSeconds + 1)
        #expect(try ada.relay.call(route, request, token: ada.token).code == "bad_token")
    }

    @Test(arguments: guarded) func revokedDevicesTokenIsRefused(route: Route) throws {
        let stolen = try ada.token(of: ada.phone)
        try ada.append(ada.keyring([ada.laptop])).checked()
        #expect(try ada.relay.call(route, ada.request(for: route), token: stolen).code == "bad_token")
        if route != .readLog {
            #expect(
                try ada.relay.call(route, ada.request(for: route), token: ada.token(of: ada.phone)).code == "bad_token")
        }
    }

    @Test(arguments: guarded) func anotherAccountsTokenLearnsAndChangesNothing(route: Route) throws {
        let (eve, blob) = (try Owner("eve", at: served.endpoint), noise(2000))
        let before = try ada.relay.call(route, ada.request(for: route, about: blob), token: eve.token)
        try ada.append(ada.change(naming: [blob]), blobs: [blob]).checked()
        let after = try ada.relay.call(route, ada.request(for: route, about: blob), token: eve.token)
        #expect(after.status == before.status && after.body == before.body)
        #expect(try ada.log().head == ada.chain.head)
        #expect(try eve.log().head == eve.chain.head)
    }

    @Test func onlyACredentialsSignatureForThisVaultDeletesIt() throws {
        for (vault, signer) in [(ada.chain.vault, ada.laptop), (ada.chain.vault, try newKey()), (.zero, ada.password)] {
            let request = try AccountDeletion(of: ada.name, vault: vault, nonce: ada.nonce(), url: "", by: signer)
                .encoded
            #expect(try ada.relay.call(.deleteAccount, request, token: ada.token(of: ada.password)).status == 400)
        }
        let waiting = try ada.poll()
        try ada.relay.call(.deleteAccount, ada.request(for: .deleteAccount), token: ada.token).checked()
        #expect(waiting.reply().code == "bad_token")
        #expect(try !served.relay.hasAccounts())
    }

    @Test func deletionServesOnceAndOnlyAtTheRelayThatAskedForIt() throws {
        let request = try ada.request(for: .deleteAccount)
        try ada.relay.call(.deleteAccount, request, token: ada.token).checked()
        for relay in [served, try Served()] {
            ada.relay = relay.endpoint
            try ada.signUp().checked()
            #expect(
                try ada.relay.call(.deleteAccount, request, token: ada.token(of: ada.laptop)).code == "bad_challenge")
            #expect(try relay.relay.hasAccounts())
        }
    }

    @Test func deletionSignedForAnotherAccountOrLongAgoIsRefused() throws {
        let other = try AccountDeletion(
            of: #require(AccountName("eve")), vault: ada.chain.vault, nonce: ada.nonce(), url: "", by: ada.password)
        #expect(try ada.relay.call(.deleteAccount, other.encoded, token: ada.token).code == "invalid_entry")
        let old = try ada.request(for: .deleteAccount)
        served.clock.advance(seconds: Limits.challengeSeconds + 1)
        #expect(try ada.relay.call(.deleteAccount, old, token: ada.token).code == "bad_challenge")
    }

    @Test func deletionSignedForAnotherAddressIsRefused() throws {
        let url = "https://relay.invalid"
        let relay = try Relay(
            store: served.storage.open(), configuration: .init(publicURL: url), clock: served.clock)
        func delete(at url: String) throws {
            let request = try AccountDeletion(
                of: ada.name, vault: ada.chain.vault, nonce: ada.nonce(), url: url, by: ada.password)
            _ = try relay.answer(.deleteAccount, token: ada.token, body: request.encoded)
        }
        #expect(#expect(throws: Refusal.self) { try delete(at: "https://other.invalid") }?.code == .wrongURL)
        try delete(at: url)
        #expect(try !relay.hasAccounts())
    }

    @Test func entryCannotNameAnotherAccountsBlob() throws {
        let (eve, blob) = (try Owner("eve", at: served.endpoint), noise(2000))
        try ada.upload(blob).checked()
        #expect(try eve.append(eve.change(naming: [blob])).code == "missing_blobs")
    }

    @Test func formerMemberReadsOnlyTheProofOfItsRemoval() throws {
        try ada.append(ada.change()).checked()
        try ada.append(ada.keyring([ada.laptop])).checked()
        try ada.append(ada.change()).checked()
        let page = try ada.log(token: ada.token(of: ada.phone))
        #expect(page.entries.map { $0.body != nil } == [true, true, false, true])
        #expect(page.slots.isEmpty && page.head.sequence == 3)
    }

    @Test func challengeWorksOnceAndExpires() throws {
        let (used, late) = (try ada.loginRequest(as: ada.phone), try ada.loginRequest(as: ada.phone))
        try ada.relay.call(.login, used).checked()
        #expect(try ada.relay.call(.login, used).code == "bad_challenge")
        served.clock.advance(seconds: Limits.challengeSeconds + 1)
        #expect(try ada.relay.call(.login, late).code == "bad_challenge")
    }

    @Test func unknownAccountLooksLikeAKnownOne() throws {
        let nobody = try Owner(unregistered: "nobody", at: served.endpoint)
        func salt(_ name: String) throws -> PasswordParameters {
            (try ada.relay.call(.challenge, Bytes(name.utf8).encoded).value() as Challenge).passwords
        }
        #expect(try salt("ada") == ada.passwords)
        #expect(try salt("nobody") == salt("nobody"))
        #expect(try salt("nobody") != salt("somebody"))
        #expect(try nobody.logIn(as: nobody.password).body == ada.logIn(as: nobody.password).body)
    }

    @Test func inviteWorksOnceAndExpires() throws {
        let closed = try Served(openSignUp: false)
        let (invite, late) = (try closed.relay.invite(), try closed.relay.invite())
        let (bea, cy) = (
            try Owner(unregistered: "bea", at: closed.endpoint), try Owner(unregistered: "cy", at: closed.endpoint)
        )
        #expect(try bea.signUp().code == "invite_required")
        try bea.signUp(invite: invite).checked()
        #expect(try cy.signUp(invite: invite).code == "invite_required")
        closed.clock.advance(seconds: Relay.inviteDays * 86_400 + 1)
        #expect(try cy.signUp(invite: late).code == "invite_required")
    }

    @Test func unlistedUploaderOnlyFillsTheAccountAndOnlyForADay() throws {
        let (bea, uploader, blob) = (try Owner(unregistered: "bea", at: served.endpoint), try newKey(), noise(2000))
        try bea.signUp(uploader: uploader).checked()
        served.clock.advance(seconds: Relay.uploaderSeconds - 1)
        bea.token = try bea.token(of: uploader)
        try bea.relay.call(.missingBlobs, bea.request(for: .missingBlobs), token: bea.token).checked()
        try bea.upload(blob).checked()
        try bea.append(bea.change(naming: [blob])).checked()
        #expect(try bea.log().entries.map { $0.body != nil } == [true, true, false])
        #expect(try bea.log().slots.isEmpty)
        #expect(
            try bea.relay.call(.downloadBlobs, bea.request(for: .downloadBlobs), token: bea.token).code == "upload_only"
        )

        served.clock.advance(seconds: 2)
        #expect(try bea.upload(blob).code == "bad_token")
        #expect(try bea.logIn(as: uploader).code == "login_refused")
        try bea.append(bea.keyring([uploader]), token: bea.token(of: bea.password)).checked()
        bea.token = try bea.token(of: uploader)
        #expect(try bea.download(blob) == blob)
    }
}
