import Dispatch
import Glibc
import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct ConnectionTests {
    @Test(arguments: [true, false]) func tricklingSenderIsToldTheLimit(inBody: Bool) throws {
        let served = try Served { settings in
            if inBody { settings.limits.graceSeconds = 1 } else { settings.limits.idleSeconds = 1 }
        }
        let wire = try Wire(port: served.server.port)
        wire.send(inBody ? Wire.head(.signUp, length: 100_000) : Bytes("GET /".utf8))
        try eventually("the relay answers") { wire.send([0x61]).hasNews }
        let reply = wire.reply()
        #expect(reply.status == 408 && reply.code == "too_slow")
        #expect(reply.body.text.contains("\(inBody ? "body" : "headers") took over the limit of 1 s"))
        #expect(wire.reply().status == 0)
    }

    @Test func silenceIsRefusedWithinARequestAndOnlyClosedBetweenRequests() throws {
        let served = try Served { $0.limits.idleSeconds = 2 }
        let health = Wire.head(.health, length: 0)
        let unfinished = [[], Bytes(health.dropLast(2)), Wire.head(.signUp, length: 100) + [1]]
        let wires = try unfinished.map { bytes in
            let wire = try Wire(port: served.server.port)
            try wire.send(health).reply().checked()
            return wire.send(bytes)
        }
        #expect(wires.map { $0.reply().status } == [0, 408, 408])
    }

    @Test func serverMayBeReleasedWhileItAnswers() throws {
        struct Slow: HTTPHandler {
            let hasBegun = DispatchSemaphore(value: 0)

            func screen(_ head: HTTPRequest) -> HTTPResponse? {
                hasBegun.signal()
                usleep(100_000)
                return .error(503, code: "", message: "")
            }

            func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {}
        }
        let handler = Slow()
        var server: HTTPServer? = try HTTPServer(
            host: "127.0.0.1", port: 0, limits: .init(bodySize: 0), handler: handler)
        let wire = try Endpoint(port: server?.port ?? 0).start(.health)
        handler.hasBegun.wait()
        server = nil
        #expect([0, 503].contains(wire.reply().status))
        #expect(wire.reply().status == 0)
    }

    @Test func connectionsOfBothSizesCarryBlobsAtOnce() throws {
        let served = try Served { $0.limits.roomyConnections = 2 }
        let ada = try Owner(at: served.endpoint)
        let blobs = (0..<6).map { _ in noise(Limits.blob) }
        let wires = try blobs.map {
            try ada.relay.start(.uploadBlobs, BlobBatch(blobs: [$0]).encoded, token: ada.token)
        }
        #expect(wires.allSatisfy { $0.reply().status == 200 })
        for blob in blobs { #expect(try ada.download(blob) == blob) }
        withExtendedLifetime(wires) {}
    }

    @Test(arguments: [true, false]) func connectionOverALimitIsToldSo(byAddress: Bool) throws {
        let served = try Served { settings in
            settings.limits.proxies = []
            if byAddress { settings.limits.connectionsPerAddress = 3 } else { settings.limits.connections = 3 }
        }
        var held = try (0..<3).map { _ in try served.endpoint.start(.health) }
        #expect(held.map { $0.reply().status } == [200, 200, 200])
        let surplus = try served.endpoint.start(.signUp, noise(100_000))
        let reply = surplus.reply()
        #expect(reply.status == 429 && reply.headers["retry-after"] == "5")
        #expect(reply.body.text.contains(byAddress ? "3 connections from one address" : "3 connections is"))
        #expect(surplus.reply().status == 0)

        // Those that say nothing cannot stay either, however many they are.
        let silent = try (0..<2 * HTTPServer.Limits.sparePerAddress).map { _ in try Wire(port: served.server.port) }
        #expect(silent.allSatisfy { $0.reply().status == 429 })
        try held[0].send(Wire.head(.health, length: 0)).reply().checked()
        held.removeLast()
        try eventually("a connection is free") { try served.endpoint.call(.health).status == 200 }
    }
}
