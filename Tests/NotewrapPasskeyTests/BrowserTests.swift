import Foundation
import NotewrapBrowser
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// The real page in Chromium. With `NOTEWRAP_TEST_SCREENSHOTS` set to a folder, each state is pictured there.
@Suite(.needsChromium, .serialized) struct BrowserTests {
    private func enrolment(
        _ name: String = "ada", excluding: [PasskeyRecord] = []
    ) async throws -> OpenCeremony<PasskeyRecord> {
        try await OpenCeremony { try await $0.createAndWrapKey(user: user(name), key: sampleKey, excluding: excluding) }
    }

    private func complete<Value>(_ ceremony: OpenCeremony<Value>, in browser: Chromium, as state: String) async throws {
        try #require(try await onOwnThread { try browser.completeCeremony(at: ceremony.address) } == state)
    }

    private func picture(_ name: String, _ browser: Chromium, width: Int = 720) async throws {
        guard let folder = ProcessInfo.processInfo.environment["NOTEWRAP_TEST_SCREENSHOTS"] else { return }
        for dark in [false, true] {
            let image = try await onOwnThread { try browser.screenshot(dark: dark, width: width) }
            try image.write(to: URL(filePath: "\(folder)/\(name)-\(dark ? "dark" : "light").png"))
        }
    }

    /// Opens the page, and returns its text.
    @discardableResult
    private func show<Value>(_ ceremony: OpenCeremony<Value>, in browser: Chromium) async throws -> String {
        try await onOwnThread {
            try browser.open(ceremony.address)
            _ = try browser.waitForState(otherThan: ["loading"])
            return try browser.evaluate("document.body.innerText")
        }
    }

    private func press(_ keys: [String], in browser: Chromium, leaving states: Set<String>) async throws -> String {
        try await onOwnThread {
            try keys.forEach(browser.press)
            return try browser.waitForState(otherThan: states)
        }
    }

    @Test func passkeyMadeInTheBrowserRecoversOnAnotherPortAndIsNeverReplaced() async throws {
        let browser = try await onOwnThread { try Chromium() }
        let creation = try await enrolment()
        let text = try await show(creation, in: browser)
        #expect(text.contains("Create a passkey") && text.contains("ada") && text.contains("protects your notes"))
        try await picture("create", browser)
        #expect(try await press(["Enter"], in: browser, leaving: ["ready", "waiting"]) == "done")
        try await picture("done", browser)
        let record = try await creation.task.value

        let stray = try strayRecord(profile: .notewrapBrowser)
        let recovery = try await OpenCeremony { try await $0.recoverKey(wrappedKeys: [stray, record]) }
        try await complete(recovery, in: browser, as: "done")
        #expect(try await recovery.task.value.key == sampleKey)

        let discovery = try await OpenCeremony { try await $0.discoverCredentials(userName: "ada", allowing: []) }
        #expect(try await show(discovery, in: browser).contains("ada"))
        try await picture("use", browser)
        #expect(try await press(["Enter"], in: browser, leaving: ["ready", "waiting"]) == "done")
        let found = try #require(try await discovery.task.value.first)
        #expect(try record.unwrap(prf: found.output.secret) == SecretBytes(sampleKey))

        let second = try await enrolment(excluding: [record])
        try await complete(second, in: browser, as: "failed")
        #expect(try await failure { try await second.task.value }.message.contains("already holds"))
    }

    @Test func providerWithoutPRFIsUnsupported() async throws {
        let browser = try await onOwnThread { try Chromium(hasPRF: false) }
        let creation = try await enrolment()
        try await complete(creation, in: browser, as: "failed")
        try await picture("failed", browser)
        let error = try await failure { try await creation.task.value }
        #expect(error.category == .unsupported && error.message.contains("PRF"))
    }

    @Test func dismissedTestPromptIsRetriedWithTheSamePasskeyAndAPlainArrayWillDo() async throws {
        let browser = try await onOwnThread { try Chromium() }
        let creation = try await enrolment()
        try await show(creation, in: browser)
        let awkwardProvider = """
            const get = navigator.credentials.get.bind(navigator.credentials);
            let calls = 0;
            navigator.credentials.get = async (options) => {
              if (calls++ === 0) throw new DOMException("dismissed", "NotAllowedError");
              const used = await get(options);
              const first = [...new Uint8Array(used.getClientExtensionResults().prf.results.first)];
              used.getClientExtensionResults = () => ({ prf: { results: { first } } });
              return used;
            };
            """
        _ = try await onOwnThread { try browser.evaluate(awkwardProvider) }
        #expect(try await press(["Enter"], in: browser, leaving: ["ready", "waiting"]) == "retry")
        try await picture("retry", browser)
        #expect(try await press(["Enter"], in: browser, leaving: ["retry", "waiting"]) == "done")
        #expect(try await onOwnThread { try browser.credentialCount() } == 1)
        let record = try await creation.task.value
        let recovery = try await OpenCeremony { try await $0.recoverKey(wrappedKeys: [record]) }
        try await complete(recovery, in: browser, as: "done")
        #expect(try await recovery.task.value.key == sampleKey)
    }

    @Test func accountNameStaysTextAndTheKeyboardCancels() async throws {
        let browser = try await onOwnThread { try Chromium() }
        let name = #"</dd><img src=x onerror="alert(1)">"# + String(repeating: "w", count: 40)
        let creation = try await enrolment(name)
        #expect(try await show(creation, in: browser).contains(name))
        try await picture("narrow", browser, width: 340)
        #expect(try await press(["Tab", "Enter"], in: browser, leaving: ["ready"]) == "cancelled")
        try await picture("cancelled", browser)
        #expect(try await failure { try await creation.task.value }.category == .cancelled)
    }

    @Test func cancellingTheTaskClosesThePromptAndTellsThePage() async throws {
        let browser = try await onOwnThread { try Chromium() }
        try await onOwnThread { try browser.setUserPresent(false) }
        let creation = try await enrolment()
        try await show(creation, in: browser)
        #expect(try await press(["Enter"], in: browser, leaving: ["ready"]) == "waiting")
        try await picture("waiting", browser)
        creation.task.cancel()
        #expect(try await failure { try await creation.task.value }.category == .cancelled)
        #expect(try await press([], in: browser, leaving: ["waiting"]) == "expired")
        try await picture("expired", browser)
        #expect(try await onOwnThread { try browser.credentialCount() } == 0)
    }

    @Test func launcherGetsAnOwnerOnlyFileThatLeadsToThePageAndNeverTheToken() async throws {
        let (browser, scratch) = (try await onOwnThread { try Chromium() }, try Scratch())
        let launcher = try scratch.write(
            "launcher", "#!/bin/sh\necho \"$@\" > \"$0.new\"\nmv \"$0.new\" \"$0.arguments\"\n")
        let creation = try await enrolment()
        chmod(launcher, 0o700)
        var redirect = DesktopOpener(launcher: launcher, places: [scratch["absent"], scratch.path]).open(
            creation.address)
        try await until("the launcher runs") { scratch.exists("launcher.arguments") }
        let path = String(try #require(scratch.text("launcher.arguments")).dropLast())
        #expect(!path.contains(creation.token))
        #expect(try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? Int == 0o600)
        #expect(try await onOwnThread { try browser.completeCeremony(at: "file://" + path) } == "done")
        _ = try await creation.task.value
        #expect(redirect.take() != nil)
        #expect(!FileManager.default.fileExists(atPath: path))
    }

    @Test func onlyOldRedirectsThatAKilledProcessLeftAreSweptAway() throws {
        let scratch = try Scratch()
        let opener = DesktopOpener(launcher: "true", places: [scratch.path])
        let live = opener.open("http://localhost/")
        let name = try #require(FileManager.default.contentsOfDirectory(atPath: scratch.path).first)
        let planted = [
            "notewrap-passkey-left.html": try #require(scratch.text(name)), "notewrap-passkey-own.html": "mine",
        ]
        for (name, text) in planted {
            try FileManager.default.setAttributes(
                [.modificationDate: Date(timeIntervalSinceNow: -7200)], ofItemAtPath: scratch.write(name, text))
        }
        _ = opener.open("http://localhost/")
        #expect(
            try Set(FileManager.default.contentsOfDirectory(atPath: scratch.path)) == [
                name, "notewrap-passkey-own.html",
            ])
        withExtendedLifetime(live) {}
    }

    @Test func webCryptoOpensOurRecordsAndWeOpenItsRecords() async throws {
        let browser = try await onOwnThread { try Chromium() }
        let (prf, theirKey) = (SystemRandom().bytes(32), SystemRandom().bytes(32))
        let ours = try PasskeyRecord.wrap(
            SecretBytes(sampleKey), profile: .notewrapBrowser, credentialID: Data([0xfb, 0xff]), prf: SecretBytes(prf),
            random: SystemRandom())
        let script = """
            (async () => {
              const record = \(String(decoding: ours.encoded, as: UTF8.self));
              const unhex = (text) => Uint8Array.from(text.match(/../g), (pair) => parseInt(pair, 16));
              const hex = (bytes) => [...new Uint8Array(bytes)].map((b) => b.toString(16).padStart(2, "0")).join("");
              const info = new TextEncoder().encode("notewrap-kek-v1");
              const prf = await crypto.subtle.importKey("raw", unhex("\(prf.hex)"), "HKDF", false, ["deriveKey"]);
              const kek = await crypto.subtle.deriveKey(
                { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info }, prf,
                { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
              const opened = await crypto.subtle.decrypt(
                { name: "AES-GCM", iv: unhex(record.kekIvHex) }, kek, unhex(record.wrappedKeyHex));
              const iv = crypto.getRandomValues(new Uint8Array(12));
              const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, kek, unhex("\(theirKey.hex)"));
              return hex(opened) + " " + JSON.stringify({ ...record, kekIvHex: hex(iv), wrappedKeyHex: hex(sealed) });
            })()
            """
        let answer = try await onOwnThread { try browser.evaluate(script) }.split(separator: " ")
        try #require(answer.count == 2)
        #expect(answer[0] == Bytes(sampleKey).hex)
        let theirs = try PasskeyRecord(decoding: Data(answer[1].utf8))
        #expect(try theirs.unwrap(prf: SecretBytes(prf)) == SecretBytes(theirKey))
        #expect(theirs.encoded == Data(answer[1].utf8))
    }
}
