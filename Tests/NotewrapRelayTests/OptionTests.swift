import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct OptionTests {
    let storage: Storage

    init() throws { storage = try Storage(.sqlite) }

    @Test func quotaIsTenGibibytesUnlessSet() throws {
        let relay = try Serving(storage)
        _ = try Owner(at: relay.endpoint)
        #expect(Relay.Configuration().quota == 10 << 30)
        #expect(try storage.run("account", "list").text.hasSuffix("\tdefault\n"))
    }

    @Test(arguments: ["--max-connections", "--max-connections-per-address"])
    func connectionLimitIsTheOneGiven(option: String) throws {
        let relay = try Serving(storage, [option, "8"])
        let held = try (0..<8).map { _ in try relay.endpoint.start(.health) }
        #expect(held.allSatisfy { $0.reply().status == 200 })
        let reply = try relay.endpoint.call(.health)
        #expect(reply.status == 429 && reply.body.text.contains("8 connections"))
        withExtendedLifetime(held) {}
    }

    @Test(arguments: [("--max-connections", "7"), ("--body-memory", "1MiB")])
    func limitTooLowForOneDeviceIsRefused(option: String, value: String) throws {
        let result = try storage.run("serve", "--listen", "127.0.0.1:0", option, value)
        #expect(result.status == 2 && result.errors.contains("One device needs"))
    }

    @Test func variablesSetOptionsAndTheCommandLineWins() throws {
        func serve(openSignUp: String) throws -> Subprocess {
            let process = try Subprocess(
                [Subprocess.product("notewrap-relay"), "serve", "--listen", "127.0.0.1:0"] + storage.options,
                environment: ["NOTEWRAP_RELAY_OPEN_SIGNUP": openSignUp, "NOTEWRAP_RELAY_LISTEN": "nonsense"])
            try eventually("it listens or ends") { process.errors.contains("listening on") || !process.isRunning }
            return process
        }
        for (value, invites) in [("1", false), ("off", true)] {
            let relay = try serve(openSignUp: value)
            #expect(relay.errors.contains("single-use invite") == invites && relay.stop() == 0)
        }
        let refused = try serve(openSignUp: "maybe").wait()
        #expect(refused.status == 2 && refused.errors.contains("takes 1 or 0"))
    }
}
