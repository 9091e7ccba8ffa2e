import Foundation
import NotewrapCrypto
import NotewrapKeys
import NotewrapSecurityKey
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// The real libfido2, against the software key.
@Suite(.needsSoftwareKey, .serialized) struct SecurityKeyTests {
    private let notices = Recorder<SecurityKeyAuthenticator.Notice>()
    /// The tries left, each time that the PIN was asked for.
    private let pinRequests = Recorder<Int>()

    private func softwareKey(_ options: [String] = [], hasPIN: Bool = true) async throws -> SoftwareKey {
        try await onOwnThread { try SoftwareKey(pin: hasPIN ? SoftwareKey.defaultPIN : nil, options: options) }
    }

    private func manager(
        _ search: @escaping @Sendable () -> [String], pin: String? = SoftwareKey.defaultPIN,
        profile: PasskeyProfile = .notewrapSecurityKey, timeout: Duration = patience
    ) -> PasskeyManager {
        let authenticator = SecurityKeyAuthenticator(
            search: search,
            pin: { triesLeft in
                pinRequests.add(triesLeft)
                return pin
            }, notice: { notices.add($0) })
        return PasskeyManager(
            profile: profile, relyingPartyName: "Test", authenticator: authenticator, timeout: timeout)
    }

    private func manager(_ key: SoftwareKey, pin: String? = SoftwareKey.defaultPIN) -> PasskeyManager {
        manager({ [key.path] }, pin: pin)
    }

    private func enrol(_ manager: PasskeyManager, excluding: [PasskeyRecord] = []) async throws -> PasskeyRecord {
        try await manager.createAndWrapKey(user: user(), key: sampleKey, excluding: excluding)
    }

    @Test(arguments: [[], ["--ctap20"]])
    func keyFromTheDrawerRecoversWithOnePINForEachCeremony(options: [String]) async throws {
        let key = try await softwareKey(options)
        let record = try await enrol(manager(key))
        #expect(notices.values == [.touchKey, .touchKeyAgain] && pinRequests.values == [8])
        try await onOwnThread { try key.plugIn() }
        let authenticator = SecurityKeyAuthenticator(devicePath: key.path, pin: { _ in SoftwareKey.defaultPIN })
        let later = PasskeyManager(
            profile: .notewrapSecurityKey, relyingPartyName: "Test", authenticator: authenticator, timeout: patience)
        #expect(try await later.recoverKey(wrappedKeys: [record], interaction: .immediatelyAvailable).key == sampleKey)
    }

    @Test(arguments: [[], ["--ctap20"]])
    func w3cVectorPassesThroughLibfido2(options: [String]) async throws {
        let credRandom = "437e065e723a98b2f08f39d8baf7c53ecb3c363c5e5104bdaaf5d5ca2e028154"
        let expected = try #require(Bytes(hex: "3c33e07d202c3b029cc21f1722767021bf27d595933b3d2b6a1b9d5dddc77fae"))
        let key = try await softwareKey(options + ["--cred-random", credRandom])
        let profile = try PasskeyProfile(
            relyingPartyID: "example.org", prfSalt: Data("WebAuthn PRF test vectors\u{2}".utf8), hkdfInfo: Data([0]))
        let passkey = try await manager({ [key.path] }, profile: profile).createCredential(user: user(), excluding: [])
        #expect(passkey.output.secret == SecretBytes(expected))
    }

    @Test func oneTouchDiscoversEveryPasskeyOfTheRelyingParty() async throws {
        let key = try await softwareKey()
        var made: [PasskeyEvaluation] = []
        for name in ["ada", "bob", String(repeating: "é", count: 100)] {
            made.append(try await manager(key).createCredential(user: user(name), excluding: []))
        }
        _ = try await enrol(manager({ [key.path] }, profile: .notewrapBrowser))
        try await onOwnThread { try key.plugIn() }
        var offered: [PasskeyEvaluation] = []
        _ = try await manager(key).discoverCredentials(userName: "eve", allowing: []) {
            offered.append($0)
            return false
        }
        #expect(offered.map(\.output) == made.reversed().map(\.output))
        let own = try await manager(key).discoverCredentials(userName: "ada", allowing: []) { _ in true }
        #expect(own.map(\.output) == [made[0].output])
        #expect(key.touches == 2)
    }

    /// An app's own authenticator, which passes each request on.
    private struct Forwarder: PasskeyAuthenticator {
        let inner: SecurityKeyAuthenticator

        func capability(for profile: PasskeyProfile) async -> PasskeyCapability { await inner.capability(for: profile) }

        func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
            try await inner.create(request)
        }

        func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation] {
            try await inner.evaluate(request)
        }
    }

    @Test func appThatWrapsTheAuthenticatorGetsEveryOutputOfASoloRight() async throws {
        let key = try await softwareKey(["--next-secrets", "wrong"])
        var made: [PasskeyEvaluation] = []
        for _ in 0..<3 { made.append(try await manager(key).createCredential(user: user("ada"), excluding: [])) }
        let inner = SecurityKeyAuthenticator(
            search: { [key.path] }, pin: { _ in SoftwareKey.defaultPIN }, notice: { _ in })
        let wrapped = PasskeyManager(
            profile: .notewrapSecurityKey, relyingPartyName: "Test", authenticator: Forwarder(inner: inner),
            timeout: patience)
        let found = try await wrapped.discoverCredentials(userName: "ada", allowing: [])
        #expect(found.map(\.output) == made.reversed().map(\.output))
    }

    @Test(arguments: [["--max-list", "2"], ["--ctap20", "--max-list", "1"], ["--max-list", "100"]])
    func longListsAreSplitAndCostOneTouch(options: [String]) async throws {
        let key = try await softwareKey(options)
        let strays = try (0..<16).map { _ in try strayRecord(profile: .notewrapSecurityKey, idSize: 100) }
        let record = try await enrol(manager(key), excluding: strays)
        for records in [strays + [record], strays.prefix(9) + [record] + strays.dropFirst(9)] {
            let before = key.log.count
            #expect(try await manager(key).recoverKey(wrappedKeys: records).record == record)
            #expect(key.log[before...].count { $0 == "waiting for a touch" } == 1)
            #expect(try await failure { try await enrol(manager(key), excluding: records) }.message.contains("already"))
        }
        #expect(key.credentialCount == 1)
    }

    @Test(arguments: [48, 500])
    func keyWithoutTheListedPasskeyRefuses(idSize: Int) async throws {
        let key = try await softwareKey()
        _ = try await enrol(manager(key))
        let stray = try strayRecord(profile: .notewrapSecurityKey, idSize: idSize)
        let error = try await failure { try await manager(key).recoverKey(wrappedKeys: [stray]) }
        #expect(error.refusal == .noMatchingPasskey)
    }

    @Test func wrongPINSaysTheTriesLeftAndIsNotRetried() async throws {
        let key = try await softwareKey()
        let error = try await failure { try await enrol(manager(key, pin: "000111")) }
        #expect(error.refusal == .wrongPIN(triesLeft: 7) && error.message.contains("7 tries"))
        #expect(!error.message.contains("000111"))
        #expect(pinRequests.values == [8] && key.pinTriesLeft == 7 && key.credentialCount == 0)
        _ = try await enrol(manager(key))
        #expect(pinRequests.values == [8, 7] && key.pinTriesLeft == 8)
    }

    @Test func blockedPINSaysWhetherPluggingInAgainHelps() async throws {
        let key = try await softwareKey()
        for miss in 1...8 {
            let error = try await failure { try await enrol(manager(key, pin: "000111")) }
            #expect(error.refusal == ([3, 6, 8].contains(miss) ? .pinBlocked : .wrongPIN(triesLeft: 8 - miss)))
            #expect(error.message.contains("Unplug") == (miss % 3 == 0))
            if miss % 3 == 0 { try await onOwnThread { try key.plugIn() } }
        }
        #expect(try await failure { try await enrol(manager(key)) }.refusal == .pinBlocked)
        #expect(pinRequests.values.count == 8)
    }

    @Test func impossibleOrWithheldPINCostsNoTry() async throws {
        let key = try await softwareKey()
        for pin in ["", "123", String(repeating: "7", count: 64), SoftwareKey.defaultPIN + "\0x", nil] {
            let error = try await failure { try await enrol(manager(key, pin: pin)) }
            #expect(error.category == (pin == nil ? .cancelled : .invalidInput))
        }
        #expect(key.pinTriesLeft == 8 && key.credentialCount == 0)
    }

    @Test(arguments: [[], ["--ctap20"]])
    func fingerprintNeedsNoPINAndThePINStandsInForIt(options: [String]) async throws {
        let key = try await softwareKey(options + ["--built-in-uv"])
        let record = try await enrol(manager(key))
        #expect(pinRequests.values.isEmpty)
        try await onOwnThread { try key.plugIn(adding: ["--built-in-uv", "mismatch"]) }
        #expect(try await manager(key).recoverKey(wrappedKeys: [record]).key == sampleKey)
        #expect(notices.values.suffix(3) == [.verifyOnKey, .fallingBackToPIN, .touchKey])
    }

    @Test func unrecognisedFingerWithNoPINIsARefusal() async throws {
        let key = try await softwareKey(["--built-in-uv", "mismatch"], hasPIN: false)
        #expect(try await failure { try await enrol(manager(key)) }.refusal == .userNotVerified)
    }

    @Test func keyWithoutPINOrHMACSecretGetsItsOwnRemedyAndEnrolsNothing() async throws {
        let cases = [
            (try await softwareKey(hasPIN: false), "has no PIN", "fido2-token -S"),
            (try await softwareKey(["--no-hmac-secret"]), "lacks the hmac-secret", "Use a FIDO2 key"),
        ]
        for (key, cause, remedy) in cases {
            let error = try await failure { try await enrol(manager(key)) }
            #expect(error.category == .unsupported && error.message.contains(cause) && error.message.contains(remedy))
            #expect(await manager(key).capability == .unsupported)
            #expect(key.credentialCount == 0 && pinRequests.values.isEmpty)
        }
    }

    @Test func keyThatCannotBeOpenedIsNamedAndOtherHIDDevicesAreLeftAlone() async throws {
        let scratch = try Scratch()
        // The keyboard has the FIDO page's bytes too, but inside another item.
        try scratch.write("sys/hidraw0/device/report_descriptor", [0x05, 0x01, 0x27, 0x06, 0xd0, 0xf1, 0x00, 0x06])
        try scratch.write("sys/hidraw1/device/report_descriptor", [0x06, 0xd0, 0xf1, 0x09, 0x01])
        let nodes = HIDNodes(sysfs: scratch["sys"], devices: scratch.path)
        #expect(nodes.securityKeys == [scratch["hidraw1"]])
        let error = try await failure { try await enrol(manager({ nodes.securityKeys })) }
        #expect(error.category == .unsupported)
        #expect(error.message.hasPrefix("Cannot open the security key at \(scratch["hidraw1"])"))
        #expect(PasskeyError.unreadableKey(at: "/dev/hidraw1", code: EACCES).message.contains("udev rule"))
    }

    @Test func fileNamedAsADeviceIsNotWrittenTo() async throws {
        let scratch = try Scratch()
        let path = try scratch.write("note\u{1b}.md", "precious")
        let error = try await failure { try await enrol(manager({ [path] })) }
        #expect(error.category == .invalidInput && !error.message.contains("\u{1b}"))
        #expect(scratch.text("note\u{1b}.md") == "precious")
    }

    @Test(arguments: ["--withhold-uv", "--withhold-hmac-secret"])
    func answerWithoutVerificationOrOutputWrapsNothing(option: String) async throws {
        let key = try await softwareKey([option])
        #expect(try await failure { try await enrol(manager(key)) }.category == .unsupported)
    }

    @Test func fullKeySaysSo() async throws {
        let key = try await softwareKey(["--capacity", "0"])
        #expect(try await failure { try await enrol(manager(key)) }.message.contains("no room"))
    }

    @Test func capabilityNeverPrompts() async throws {
        let key = try await softwareKey()
        #expect(await manager(key).capability == .supported)
        #expect(await manager({ [] }).capability == .unknown)
        #expect(Set(key.log) == ["ready", "getInfo OK"] && pinRequests.values.isEmpty && notices.values.isEmpty)
    }

    @Test func missingKeyFailsAtOnceOrIsWaitedFor() async throws {
        let (key, attached) = (try await softwareKey(), Recorder<String>())
        let manager = manager({ attached.values })
        let error = try await failure {
            try await manager.evaluateCredential(credentialIDs: [], interaction: .immediatelyAvailable)
        }
        #expect(error.category == .unsupported && notices.values.isEmpty)
        let enrolment = Task { try await enrol(manager) }
        try await until("a key is asked for") { notices.values == [.insertKey] }
        attached.add(key.path)
        _ = try await enrolment.value
        #expect(key.credentialCount == 1)
    }

    @Test func touchChoosesAmongSuitableKeysAndOnlyThatOneSeesThePIN() async throws {
        let keys = try await [softwareKey(["--no-hmac-secret"]), softwareKey(["--never-touched"]), softwareKey()]
        _ = try await enrol(manager({ keys.map(\.path) }))
        #expect(notices.values.first == .chooseKey(count: 2) && keys.map(\.credentialCount) == [0, 0, 1])
        try await until("the other key stops blinking") { keys[1].log.contains("cancelled") }
        #expect(!keys[1].log.contains("clientPIN OK"))
    }

    @Test(arguments: [true, false])
    func cancellingEndsTheWaitForATouch(keyHeedsIt: Bool) async throws {
        let key = try await softwareKey(["--never-touched"] + (keyHeedsIt ? [] : ["--ignore-cancel"]))
        let enrolment = Task { try await enrol(manager(key)) }
        try await until("the key blinks") { key.log.contains("waiting for a touch") }
        enrolment.cancel()
        #expect(try await failure { try await enrolment.value }.category == .cancelled)
        if keyHeedsIt { try await until("the key stops blinking") { key.log.contains("cancelled") } }
        #expect(key.credentialCount == 0)
    }

    @Test func untouchedKeyTimesOut() async throws {
        let key = try await softwareKey(["--never-touched"])
        let hasty = manager({ [key.path] }, timeout: .milliseconds(300))
        #expect(try await failure { try await enrol(hasty) }.category == .timeout)
    }

    @Test func keyPulledOutMidCeremonyFailsWithoutBeingARefusal() async throws {
        let key = try await softwareKey(["--never-touched"])
        let enrolment = Task { try await enrol(manager(key)) }
        try await until("the key blinks") { key.log.contains("waiting for a touch") }
        try await onOwnThread { key.unplug() }
        let error = try await failure { try await enrolment.value }
        #expect(error.category == .operationFailed && error.refusal == nil && error.message.contains("stopped"))
    }
}
