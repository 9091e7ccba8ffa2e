import Dispatch
import Notewrap
import NotewrapProtocol
import NotewrapRelay
import NotewrapTestSupport
import Testing

@Suite struct RateTests {
    @Test func signUpsAreLimitedByAddressUntilRetryAfter() throws {
        let served = try Served()
        let ada = try Owner(unregistered: "ada", at: served.endpoint.forwarding("2001:db8::1"))
        for _ in 0..<Rate.signUps.burst { try ada.signUp().checked() }
        // The same subscriber, who also claims to be someone else.
        ada.relay = served.endpoint.forwarding("192.0.2.9, 2001:db8::2")
        let refusal = try ada.signUp()
        #expect(refusal.status == 429 && refusal.body.text.contains("40 sign-ups"))
        // Unicode makes one character of U+0600 and the comma after it.
        ada.relay = served.endpoint.forwarding("\u{600}, 2001:db8::2")
        #expect(try ada.signUp().status == 429)
        _ = try Owner("bea", at: served.endpoint.forwarding("192.0.2.9"))
        served.clock.advance(seconds: try #require(refusal.headers["retry-after"].flatMap { Int($0) }))
        try ada.signUp().checked()
    }

    @Test func forwardedAddressCountsOnlyFromATrustedProxy() throws {
        let served = try Served { $0.limits.proxies = [] }
        let ada = try Owner(unregistered: "ada", at: served.endpoint)
        for _ in 0..<Rate.signUps.burst { try ada.signUp().checked() }
        ada.relay = served.endpoint.forwarding("192.0.2.9")
        #expect(try ada.signUp().code == "rate_limited")
    }

    @Test func officeBehindOneAddressIsNotLimited() throws {
        let served = try Served()
        for owner in try Writers(20, at: served.endpoint).owners {
            for _ in 0..<15 { try owner.logIn(as: owner.password).checked() }
        }
    }

    @Test func guessingIsLimitedAndLocksNoOwnerOut() throws {
        let served = try Served()
        let ada = try Owner(at: served.endpoint)
        for stranger in 0..<Rate.accountFailures.burst / Rate.guesses.burst {
            ada.relay = served.endpoint.forwarding("192.0.2.\(stranger)")
            for _ in 0..<Rate.guesses.burst { #expect(try ada.logIn(as: newKey()).code == "login_refused") }
        }
        // A right guess must look like a wrong one now, or the limit would limit nothing.
        #expect(try ada.logIn(as: newKey()).code == "rate_limited")
        #expect(try ada.logIn(as: ada.password).code == "rate_limited")
        try ada.logIn(as: ada.phone).checked()

        ada.relay = served.endpoint.forwarding("198.51.100.1")
        #expect(try (0..<3).map { _ in try ada.logIn(as: newKey()).status } == [401, 401, 429])
        ada.relay = served.endpoint.forwarding("198.51.100.2")
        #expect(try ada.logIn(as: newKey()).code == "login_refused")
        try ada.logIn(as: ada.password).checked()
    }

    @Test func longPollsAreCappedAndLeaveRoomForWrites() throws {
        let served = try Served { $0.longPolls = 2 }
        let ada = try Owner(at: served.endpoint)
        let polls = [try ada.poll(), try ada.poll()]
        try eventually("both wait") { served.server.longPolls == 2 }
        #expect(try ada.poll().reply().headers["retry-after"] == "30")
        try ada.append(ada.change()).checked()
        #expect(polls.map { $0.reply().status } == [200, 200])
    }

    @Test func clientWaitsOutAShortRetryAfterAndReportsALongOne() throws {
        let served = try Served()
        let ada = try Owner(at: served.endpoint)
        let client = try RelayClient(
            address: RelayAddress(url: "http://127.0.0.1:\(ada.relay.port)"), account: ada.name)
        for _ in 0..<Rate.signUps.burst { _ = try ada.signUp() }
        let request = try SignUpRequest(decoding: ada.signUpRequest())
        #expect(#expect(throws: Refusal.self) { try client.signUp(request) }?.retryAfter == 60)

        served.clock.advance(seconds: 59)
        let metrics = Endpoint(port: try served.server.serveMetrics(host: "127.0.0.1", port: 0))
        DispatchQueue(label: "clock").async { [clock = served.clock] in
            try? eventually("the client is refused") { try metrics.metrics().contains("signup\",status=\"429\"} 3") }
            clock.advance(seconds: 1)
        }
        try client.signUp(request)
    }
}
