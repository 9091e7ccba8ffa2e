import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct BadInputTests {
    @Test(arguments: Route.allCases.filter { $0 != .health }) func badBodyIsRefusedByName(route: Route) throws {
        let served = try Served()
        let ada = try Owner(at: served.endpoint)
        let good = try ada.request(for: route)
        // A lone entry starts with its version, and a later one is refused under another name.
        let junk: Bytes = (route == .appendDeletion ? [good[0]] : []) + Bytes(repeating: 0xff, count: 40)
        for body in [[], Bytes(good.dropLast()), good + [0], junk] {
            let reply = try ada.relay.call(route, body, token: ada.token)
            #expect(reply.status == 400 && reply.code == "malformed")
        }
        let large = try ada.relay.call(route, Bytes(repeating: 0, count: route.bodyLimit + 1), token: ada.token)
        #expect(large.status == 413 && large.body.text.contains("\(route.bodyLimit) bytes"))
        let announced = try Wire(port: ada.relay.port).send(Wire.head(route, token: ada.token, length: 1 << 40))
        #expect(announced.reply().code == "too_large")
        try Wire(port: ada.relay.port).send(Wire.head(route, token: ada.token, length: good.count) + good.dropLast())
        try ada.relay.call(route, good, token: ada.token).checked()
    }

    @Test(arguments: [0, 64]) func badHTTPIsRefused(roomyConnections: Int) throws {
        let served = try Served { $0.limits.roomyConnections = roomyConnections }
        let chunk = "200\r\n" + String(repeating: "a", count: 0x200) + "\r\n0\r\n\r\n"
        for (request, status) in [
            ("GET /nowhere HTTP/1.1\r\nHost: a\r\n\r\n", 404), ("GET /v1/login HTTP/1.1\r\nHost: a\r\n\r\n", 405),
            ("POST /v1/login HTTP/1.1\r\nHost: a\r\nContent-Length: x\r\n\r\n", 400),
            ("POST /v1/login/challenge HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk, 413),
            ("GET /healthz HTTP/1.1\r\nHost: a\r\nX: \(String(repeating: "a", count: 20_000))\r\n\r\n", 431),
        ] {
            #expect(try Wire(port: served.server.port).send(Bytes(request.utf8)).reply().status == status)
        }
        try served.endpoint.call(.health).checked()
    }

    @Test func strangersCannotFillTheMemoryOrCrowdOutMembers() throws {
        let served = try Served { $0.limits.bodyMemoryPerSender = 100_000 }
        let ada = try Owner(at: served.endpoint)
        func hog() throws -> Wire {
            try Wire(port: ada.relay.port).send(Wire.head(.signUp, length: 90_001) + Bytes(repeating: 0, count: 90_000))
        }
        var held: Wire?
        try eventually("strangers' share is full") {
            held = try hog()
            _ = try ada.log()
            return try ada.relay.call(.signUp, noise(50_000)).headers["retry-after"] == "1"
        }
        try ada.upload(noise(90_000)).checked()
        try ada.logIn(as: ada.phone).checked()
        _ = held.take()
        try eventually("the share is free again") { try ada.relay.call(.signUp, noise(50_000)).status == 400 }
    }

    @Test func oneAccountCannotTakeAShareForEachMember() throws {
        let served = try Served { ($0.limits.bodyMemoryPerSender, $0.limits.bodyMemoryPerGroup) = (100_000, 120_000) }
        let (ada, bea) = (try Owner(at: served.endpoint), try Owner("bea", at: served.endpoint))
        let head = Wire.head(.uploadBlobs, token: try ada.token(of: ada.phone), length: 90_001)
        var held: Wire?
        try eventually("the account's share is full") {
            held = try Wire(port: ada.relay.port).send(head + Bytes(repeating: 0, count: 90_000))
            _ = try ada.log()
            return try ada.upload(noise(50_000)).body.text.contains("120000 for one account")
        }
        try bea.upload(noise(90_000)).checked()
        withExtendedLifetime(held) {}
    }

    @Test func refusalComesBeforeTheBodyToACallerThatAsksFirst() throws {
        let served = try Served()
        let ada = try Owner(at: served.endpoint)
        try ada.append(ada.keyring([ada.laptop])).checked()
        func ask(_ length: Int, as key: SigningKey) throws -> Int {
            let head = Wire.head(
                .append, token: try ada.token(of: key), length: length, extra: "Expect: 100-continue\r\n")
            return try Wire(port: ada.relay.port).send(head).reply().status
        }
        #expect(try ask(Limits.message, as: ada.laptop) == 100)
        #expect(try ask(Limits.message + 1, as: ada.laptop) == 413)
        #expect(try ask(Limits.message, as: ada.phone) == 401)
    }

    @Test func endlessBodyIsRefused() throws {
        let served = try Served()
        let head = "POST /v1/login HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nfffffff\r\n"
        let wire = try Wire(port: served.server.port).send(Bytes(head.utf8) + Bytes(repeating: 0, count: 4_000_001))
        #expect(wire.reply().body.text.contains("limit of 4096 bytes"))
    }
}
