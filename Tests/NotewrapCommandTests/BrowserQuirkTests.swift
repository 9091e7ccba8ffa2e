import Foundation
import NotewrapTestSupport
import Testing

/// Browsers and passkey providers as people have them.
@Suite(.needsChromium, .serialized) struct BrowserQuirkTests {
    private let world: World
    private let browser: Chromium
    private let enrolment: Subprocess
    /// What the desktop was asked to open.
    private let opened: String

    init() throws {
        let world = try World()
        self.world = world
        browser = try Chromium()
        let launcher = "#!/bin/sh\nprintf %s \"$1\" > \"$0.new\"\nmv \"$0.new\" \"$0.opened\"\n"
        chmod(try world.scratch.write("bin/xdg-open", launcher), 0o755)
        try world.scratch.write("user/notewrap-passkey-mine.html", "the user's own")
        var a = world.device("a")
        a.environment["PATH"] = world.scratch["bin"] + ":" + (ProcessInfo.processInfo.environment["PATH"] ?? "")
        a.environment["HOME"] = world.scratch["user"]
        enrolment = try a.start(a.enrolment("init") + ["--browser-passkey"])
        try eventually("the launcher runs") { world.scratch.exists("bin/xdg-open.opened") }
        opened = world.scratch.text("bin/xdg-open.opened") ?? ""
    }

    private func openPage() throws {
        try browser.open("file://" + opened)
        try #require(try browser.waitForState(otherThan: ["loading"]) == "ready")
    }

    @Test func redirectLiesWhereASnapCanReadItAndGoesOnceThePageIsOpen() throws {
        let file = URL(filePath: opened)
        #expect(file.deletingLastPathComponent().path == world.scratch["user"])
        #expect(!file.lastPathComponent.hasPrefix("."))
        #expect(enrolment.errors.contains("paste that address"))
        try openPage()
        #expect(try FileManager.default.contentsOfDirectory(atPath: world.scratch["user"]).count == 1)
    }

    @Test func providerThatDeniesPRFAtCreationIsStillTried() throws {
        try openPage()
        try browser.evaluate(
            """
            const create = navigator.credentials.create.bind(navigator.credentials);
            navigator.credentials.create = async (options) => {
              const created = await create(options);
              created.getClientExtensionResults = () => ({ prf: { enabled: false } });
              return created;
            };
            """)
        try browser.press("Enter")
        #expect(try browser.waitForState(otherThan: ["ready", "waiting"]) == "done")
        #expect(try enrolment.wait().status == 0)
    }

    @Test(arguments: [
        ("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", true),
        ("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36", false),
    ])
    func onlyFirefoxOnLinuxIsToldThatItCannotReachAPhone(userAgent: String, isTold: Bool) throws {
        try browser.send("Emulation.setUserAgentOverride", ["userAgent": userAgent])
        try openPage()
        #expect(try browser.evaluate("document.body.innerText").contains("cannot reach a phone") == isTold)
    }
}
