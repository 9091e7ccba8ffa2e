import NotewrapProtocol
import NotewrapSupport
import Testing

struct CrossOriginTests {
    @Test(arguments: ["/v1/log/append", "/nowhere"]) func preflightAllowsWhatAClientSends(path: String) throws {
        let served = try Served()
        let fields = "Host: a\r\nOrigin: https://notes.invalid\r\nAccess-Control-Request-Method: POST\r\n"
        let reply = try Wire(port: served.server.port).send(Bytes("OPTIONS \(path) HTTP/1.1\r\n\(fields)\r\n".utf8))
            .reply()
        #expect(reply.status == 204)
        #expect(reply.headers["access-control-allow-origin"] == "*")
        #expect(reply.headers["access-control-allow-methods"] == "GET, POST")
        #expect(reply.headers["access-control-allow-headers"] == "Authorization, Content-Type, Notewrap-Token")
        #expect(reply.headers["access-control-allow-credentials"] == nil)
    }

    @Test func pageMayReadEveryAnswerAndRefusal() throws {
        let served = try Served()
        let ada = try Owner(at: served.endpoint)
        let endless = "POST /v1/login HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n3d0901\r\n"
        let replies = [
            try ada.append(ada.change()), try ada.relay.call(.readLog), try ada.relay.call(.challenge, noise(300)),
            try Wire(port: ada.relay.port).send(Bytes(endless.utf8) + noise(4_000_001)).reply(),
        ]
        #expect(replies.map(\.status) == [200, 401, 413, 413])
        for reply in replies {
            #expect(reply.headers["access-control-allow-origin"] == "*")
            #expect(reply.headers["access-control-expose-headers"] == "Notewrap-Usage, Retry-After")
        }
    }

    @Test(arguments: ["https://notes.invalid", "null"]) func pageMayLogInButNotSignUp(origin: String) throws {
        let served = try Served()
        let page = Endpoint(port: served.server.port, headers: "Origin: \(origin)\r\n")
        let ada = try Owner(unregistered: "ada", at: page)
        let reply = try ada.signUp()
        #expect(reply.status == 403)
        #expect(reply.code == "from_web_page")
        ada.relay = served.endpoint
        try ada.signUp().checked()
        ada.relay = page
        #expect(try !ada.token(of: ada.laptop).isEmpty)
    }

    @Test func pageMayNotReadTheMetrics() throws {
        let served = try Served()
        let monitor = Endpoint(port: try served.server.serveMetrics(host: "127.0.0.1", port: 0))
        let reply = try Wire(port: monitor.port).send(Bytes("GET /metrics HTTP/1.0\r\n\r\n".utf8)).reply()
        #expect(reply.status == 200)
        #expect(reply.headers["access-control-allow-origin"] == nil)
    }
}
