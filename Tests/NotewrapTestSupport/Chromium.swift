import Foundation
import Testing

/// Headless Chromium with one tab and a virtual authenticator, whose passkeys live as long as this object.
///
/// Its calls block, and must not overlap.
package final class Chromium: @unchecked Sendable {
    /// Nothing but loopback resolves, and the services that call home or look around the network are off.
    private static let switches: [String] = [
        "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1", "--no-proxy-server",
        "--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings",
        "--disable-extensions", "--disable-breakpad", "--disable-domain-reliability", "--password-store=basic",
        "--disable-features=MediaRouter,DialMediaRouteProvider,OptimizationHints,NetworkTimeServiceQuerying",
    ]

    private let scratch: Scratch
    private let pipe: DevToolsPipe
    private let process: Subprocess
    private var session: String?
    private var authenticator: String = ""

    /// The tab starts on an empty page where Web Crypto works.
    package init(hasPRF: Bool = true) throws {
        scratch = try Scratch()
        pipe = try DevToolsPipe(commands: scratch["commands"], replies: scratch["replies"])
        // Chromium's sandbox does not start as root.
        let switches =
            Self.switches + ["--user-data-dir=" + scratch["profile"]] + (getuid() == 0 ? ["--no-sandbox"] : [])
        process = try Subprocess(
            ["sh", "-c", #"exec chromium "$@" 3<"$HOME/commands" 4>"$HOME/replies""#, "sh"] + switches,
            environment: [
                "HOME": scratch.path, "TMPDIR": scratch.path, "XDG_CONFIG_HOME": scratch.path,
                "XDG_CACHE_HOME": scratch.path, "DBUS_SESSION_BUS_ADDRESS": "disabled:",
                "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
            ])
        let tab = try #require(try send("Target.createTarget", ["url": "about:blank"])["targetId"] as? String)
        session = try send("Target.attachToTarget", ["targetId": tab, "flatten": true])["sessionId"] as? String
        try send("Page.enable")
        try send("Emulation.setFocusEmulationEnabled", ["enabled": true])
        try send("WebAuthn.enable")
        let options: [String: Any] = [
            "protocol": "ctap2", "ctap2Version": "ctap2_1", "transport": "internal", "hasResidentKey": true,
            "hasUserVerification": true, "isUserVerified": true, "hasPrf": hasPRF,
        ]
        authenticator = try #require(
            try send("WebAuthn.addVirtualAuthenticator", ["options": options])["authenticatorId"] as? String)
        try open("file://" + scratch.write("empty.html", "<!doctype html>"))
    }

    deinit { process.stop(SIGKILL) }

    /// Opens a passkey page and presses Enter. Returns the state that it reaches: "done", "failed", "retry"…
    @discardableResult
    package func completeCeremony(at address: String) throws -> String {
        try open(address)
        let state = try waitForState(otherThan: ["loading"])
        guard state == "ready" else { return state }
        try press("Enter")
        return try waitForState(otherThan: ["ready", "waiting"])
    }

    package func waitForState(otherThan passing: Set<String>) throws -> String {
        var state = ""
        try eventually("the page is no longer \(passing.sorted())") {
            // Evaluating fails while one document replaces another.
            state = (try? evaluate("document.body?.dataset.state ?? ''")) ?? ""
            return !state.isEmpty && !passing.contains(state)
        }
        return state
    }

    /// Returns once the new document has loaded.
    package func open(_ address: String) throws {
        try evaluate("window.isPreviousDocument = true")
        let failure = try send("Page.navigate", ["url": address])["errorText"] as? String
        try #require(failure == nil, "Chromium could not load the page")
        try eventually("the page loads") {
            (try? evaluate("!window.isPreviousDocument && document.readyState === 'complete'")) == "true"
        }
    }

    /// Awaits the script's value. A string comes back as it is, and anything else as JSON.
    @discardableResult
    package func evaluate(_ script: String) throws -> String {
        let reply = try send("Runtime.evaluate", ["expression": script, "awaitPromise": true, "returnByValue": true])
        if let exception = reply["exceptionDetails"] { throw DevToolsPipe.Failure(description: "\(exception)") }
        let value = (reply["result"] as? [String: Any])?["value"] ?? NSNull()
        if let text = value as? String { return text }
        return String(
            decoding: try JSONSerialization.data(withJSONObject: value, options: .fragmentsAllowed), as: UTF8.self)
    }

    /// Presses "Enter" or "Tab".
    package func press(_ key: String) throws {
        let (code, text) = key == "Tab" ? (9, "") : (13, "\r")
        let event: [String: Any] = ["key": key, "code": key, "windowsVirtualKeyCode": code, "text": text]
        for type in ["keyDown", "keyUp"] {
            try send("Input.dispatchKeyEvent", event.merging(["type": type]) { _, new in new })
        }
    }

    /// Whether the virtual user answers prompts, or leaves them open.
    package func setUserPresent(_ isPresent: Bool) throws {
        try send("WebAuthn.setAutomaticPresenceSimulation", ["authenticatorId": authenticator, "enabled": isPresent])
    }

    package func credentialCount() throws -> Int {
        (try send("WebAuthn.getCredentials", ["authenticatorId": authenticator])["credentials"] as? [Any])?.count ?? 0
    }

    /// A PNG of the tab.
    package func screenshot(dark: Bool, width: Int = 720) throws -> Data {
        let scheme = ["name": "prefers-color-scheme", "value": dark ? "dark" : "light"]
        try send("Emulation.setEmulatedMedia", ["features": [scheme]])
        try send(
            "Emulation.setDeviceMetricsOverride",
            ["width": width, "height": 600, "deviceScaleFactor": 1, "mobile": false])
        return try #require((try send("Page.captureScreenshot")["data"] as? String).flatMap { Data(base64Encoded: $0) })
    }

    /// Any command of the DevTools protocol, for the tab.
    @discardableResult
    package func send(_ method: String, _ parameters: [String: Any] = [:]) throws -> [String: Any] {
        try pipe.call(method, parameters, session: session) {
            try #require(process.isRunning, "Chromium ended: \(process.errors.suffix(2000))")
        }
    }
}

extension Trait where Self == ConditionTrait {
    package static var needsChromium: Self { needs("chromium", Subprocess.exists("chromium")) }
}
