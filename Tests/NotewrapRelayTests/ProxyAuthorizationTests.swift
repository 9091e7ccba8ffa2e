import Foundation
import Notewrap
import NotewrapTestSupport
import Synchronization
import Testing

/// An app whose relay stands behind a real nginx that wants a header.
@Suite(.serialized, .needsNginx) struct ProxyAuthorizationTests {
    private static let first: String = "Bearer first-token-0123456789"
    private static let second: String = "Bearer second-token-0123456789"

    private let world: World
    private let secret: Credential

    init() throws {
        world = try World()
        secret = try .secret(Data(0..<32))
        try issue(Self.first)
    }

    private func issue(_ token: String) throws { try world.scratch.write("tokens/" + token, "") }

    private func expire(_ token: String) throws {
        try FileManager.default.removeItem(atPath: world.scratch["tokens/" + token])
    }

    /// It admits a request if a file is named after the header's value.
    private func proxy(header: String = "Authorization", refusal: String = "401") throws -> Nginx {
        let variable = "$http_" + header.lowercased().replacing("-", with: "_")
        return try proxy(rule: "if (!-f \"\(world.scratch["tokens"])/\(variable)\") { return \(refusal); }")
    }

    private func proxy(rule: String) throws -> Nginx { try Nginx([Endpoint(port: world.relay.port)], rule: rule) }

    private func url(_ nginx: Nginx, host: String = "127.0.0.1") throws -> URL {
        try #require(URL(string: "http://\(host):\(nginx.endpoint.port)/notes"))
    }

    private func options(_ authorization: ProxyAuthorization?) -> ConnectionOptions {
        var options = ConnectionOptions()
        options.proxyAuthorization = authorization
        return options
    }

    private func directory(_ name: String) -> URL { URL(filePath: world.scratch[name]) }

    private func keys(_ name: String) throws -> FileKeyProvider { try FileKeyProvider(directory: directory(name)) }

    private func create(at relay: URL, _ authorization: ProxyAuthorization?) async throws -> Vault {
        try await Vault.create(
            relay: relay, account: "ada", credential: secret, directory: directory("a"), keyProvider: keys("a"),
            connection: options(authorization)
        ).vault
    }

    private func failure<Value>(_ body: () async throws -> Value) async -> VaultError? {
        await #expect(throws: VaultError.self) { _ = try await body() }
    }

    @Test(arguments: ["Authorization", "Proxy-Authorization", "X-Access-Token"])
    func bothTheHeaderAndTheRelaysTokenGetThrough(header: String) async throws {
        let nginx = try proxy(header: header)
        let authorization = try ProxyAuthorization(header: header, value: Self.first)
        let a = try await create(at: url(nginx), authorization)
        let large = Data((0..<3_000_000).map { _ in UInt8.random(in: 0...255) })
        try await a.write(large, to: "photo.bin")
        try await a.sync()
        let b = try await Vault.join(
            relay: url(nginx), account: "ada", credential: secret, directory: directory("b"), keyProvider: keys("b"),
            connection: options(authorization))
        #expect(try await b.note(at: "photo.bin").content == large)
        #expect(try await b.testCredential(secret).kind == .secret)
        withExtendedLifetime(nginx) {}
    }

    @Test func nginxsOwnBasicAuthenticationWorks() async throws {
        let users = try world.scratch.write("users", "ada:{PLAIN}gate-word\n")
        let nginx = try proxy(
            rule: "auth_basic notes; auth_basic_user_file \(users); proxy_set_header Authorization '';")
        #expect(await failure { try await create(at: url(nginx), nil) }?.code == .proxyRefused)
        #expect(!world.scratch.exists("a"))
        let value = "Basic " + Data("ada:gate-word".utf8).base64EncodedString()
        let vault = try await create(at: url(nginx), ProxyAuthorization(value: value))
        try await vault.write(Data("one".utf8), to: "note.md")
        #expect(try await vault.sync().uploaded == 1)
        withExtendedLifetime(nginx) {}
    }

    @Test(arguments: [
        "401", "403", "407", #"401 '{"error":{"code":"expired","message":"$http_authorization"}}'"#,
        #"403 '{"error":{"code":"not_found","message":"$http_authorization"}}'"#,
    ])
    func refusalIsNoRevocationAndAFreshValueMendsIt(refusal: String) async throws {
        let nginx = try proxy(refusal: refusal)
        let vault = try await create(at: url(nginx), ProxyAuthorization(value: Self.first))
        try await vault.write(Data("kept".utf8), to: "note.md")
        try expire(Self.first)
        let error = await failure { try await vault.sync() }
        #expect(error?.code == .proxyRefused)
        #expect(error?.message.contains("token") == false)
        let status = try await vault.status()
        #expect(!status.isRevoked)
        #expect(status.pending == 1)

        try issue(Self.second)
        try await vault.setProxyAuthorization(ProxyAuthorization(value: Self.second))
        #expect(try await vault.sync().uploaded == 1)
        withExtendedLifetime(nginx) {}
    }

    @Test func expiredValueIsRenewedOnceWithinTheSync() async throws {
        let nginx = try proxy()
        let session = Mutex((token: Self.first, renewals: 0))
        let authorization = try ProxyAuthorization { request in
            session.withLock { session in
                if request == .fresh { session = ("\(Self.second)-\(session.renewals)", session.renewals + 1) }
                return session.token
            }
        }
        let vault = try await create(at: url(nginx), authorization)
        try await vault.write(Data("one".utf8), to: "note.md")
        try expire(Self.first)
        try issue(Self.second + "-0")
        #expect(try await vault.sync().uploaded == 1)
        #expect(session.withLock { $0.renewals } == 1)

        try expire(Self.second + "-0")
        #expect(await failure { try await vault.sync() }?.code == .proxyRefused)
        #expect(session.withLock { $0.renewals } == 2)
        withExtendedLifetime(nginx) {}
    }

    @Test func valueIsNotRememberedOrPrintedAndAWatchWaitsForOne() async throws {
        let nginx = try proxy()
        let authorization = try ProxyAuthorization(value: Self.first)
        try await create(at: url(nginx), authorization).write(Data("one".utf8), to: "note.md")
        var shown = "\(authorization) \(options(authorization))"
        dump(options(authorization), to: &shown)
        #expect(!shown.contains("first-token"))

        let opened = try await Vault.open(directory: directory("a"), keyProvider: keys("a"))
        var refusals = 0
        for try await event in opened.watch() {
            guard case .interrupted(let error) = event else { break }
            #expect(error.code == .proxyRefused)
            refusals += 1
            try await opened.setProxyAuthorization(authorization)
        }
        #expect(refusals > 0)
        #expect(try await opened.status().pending == 0)
        withExtendedLifetime(nginx) {}
    }

    @Test func headerDoesNotFollowTheVaultToAnotherAddress() async throws {
        let nginx = try proxy(header: "X-Access-Token")
        let authorization = try ProxyAuthorization(header: "X-Access-Token", value: Self.first)
        let vault = try await create(at: url(nginx), authorization)
        let other = try proxy(header: "X-Access-Token")
        #expect(await failure { try await vault.repair(relay: url(other)) }?.code == .proxyRefused)
        try await vault.sync()
        try await vault.repair(relay: url(other), connection: options(authorization))
        try await vault.sync()
        withExtendedLifetime((nginx, other)) {}
    }

    @Test func plainHTTPToAnotherHostNeedsConsentBeforeTheValueIsAskedFor() async throws {
        let nginx = try proxy()
        let authorization = try ProxyAuthorization { _ in
            Issue.record("the value was asked for")
            return nil
        }
        // This is loopback too, in a name that the client does not take for it.
        let relay = try url(nginx, host: "relay.localhost")
        #expect(await failure { try await create(at: relay, authorization) }?.code == .insecureRelay)
        withExtendedLifetime(nginx) {}
    }

    @Test func gatewayThatQuotesTheHeaderIsNotQuoted() async throws {
        let nginx = try proxy(rule: #"return 500 '{"error":{"code":"x","message":"bad: $http_authorization"}}';"#)
        let error = await failure { try await create(at: url(nginx), ProxyAuthorization(value: Self.first)) }
        #expect(error?.code == .relayBusy)
        #expect(error?.message.contains("first-token") == false)
        withExtendedLifetime(nginx) {}
    }

    @Test func appThatHasNoValueGetsATypedErrorWithoutItsOwnWords() async throws {
        struct Leaky: Error { let token: String }
        let nginx = try proxy()
        let signedOut = await failure { try await create(at: url(nginx), ProxyAuthorization { _ in nil }) }
        #expect(signedOut?.code == .proxyRefused)
        let failing = try ProxyAuthorization { _ in throw Leaky(token: Self.first) }
        let offline = await failure { try await create(at: url(nginx), failing) }
        #expect(offline?.code == .relayUnreachable)
        #expect(offline?.message.contains("first-token") == false)
        withExtendedLifetime(nginx) {}
    }

    @Test func cancellingASyncEndsTheWaitForAValue() async throws {
        let nginx = try proxy()
        let vault = try await create(at: url(nginx), ProxyAuthorization(value: Self.first))
        let (asked, tell) = AsyncStream<Void>.makeStream()
        let stuck = try ProxyAuthorization { _ in
            tell.yield()
            try await Task.sleep(for: .seconds(3600))
            return nil
        }
        try await vault.setProxyAuthorization(stuck)
        let sync = Task { try await vault.sync() }
        for await _ in asked { break }
        sync.cancel()
        await #expect(throws: CancellationError.self) { try await sync.value }
        withExtendedLifetime(nginx) {}
    }

    @Test func nothingCanAddAnotherHeader() async throws {
        let nginx = try proxy(rule: "")
        for value in ["", "  ", "a\r\nHost: b", "a\nb", "a\0b", "é", String(repeating: "a", count: 8001)] {
            #expect(await failure { try ProxyAuthorization(value: value) }?.code == .invalidInput)
            let late = try ProxyAuthorization { _ in value }
            #expect(await failure { try await create(at: url(nginx), late) }?.code == .invalidInput)
        }
        for header in ["", "A: b", "A\r\nB", "A;", "HOST", "content-length", "Notewrap-Token"] {
            #expect(await failure { try ProxyAuthorization(header: header, value: "a") }?.code == .invalidInput)
        }
        withExtendedLifetime(nginx) {}
    }

    @Test func longValueWorksAndTheLongestMustBeRemovedByTheProxy() async throws {
        let (passing, removing) = (try proxy(rule: ""), try proxy(rule: "proxy_set_header Authorization '';"))
        let long = try ProxyAuthorization(value: String(repeating: "a", count: 4096))
        let longest = try ProxyAuthorization(value: String(repeating: "a", count: 8000))
        let vault = try await create(at: url(passing), long)
        try await vault.write(Data((0..<100_000).map { _ in UInt8.random(in: 0...255) }), to: "photo.bin")
        #expect(try await vault.sync().uploaded == 1)
        try await vault.setProxyAuthorization(longest)
        #expect(await failure { try await vault.sync() }?.message.contains("Have the proxy remove") == true)
        try await vault.repair(relay: url(removing), connection: options(longest))
        withExtendedLifetime((passing, removing)) {}
    }
}
