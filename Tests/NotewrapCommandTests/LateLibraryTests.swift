import NotewrapTestSupport
import Testing

/// The libraries that are loaded only when a command needs them.
struct LateLibraryTests {
    /// Makes the loader find files that are no libraries under these names.
    private func hide(_ names: [String], in scratch: Scratch) throws -> [String: String] {
        for name in names { try scratch.write("hidden/" + name, "not a library") }
        return ["LD_LIBRARY_PATH": scratch["hidden"]]
    }

    @Test func notesAreReadAndWrittenWithoutAnyOfThem() throws {
        let world = try World()
        var (a, b) = try world.pair(["old.md": "old"])
        a.environment = try hide(
            [
                "libcurl.so.4", "libfido2.so.1", "libmicrohttpd.so.12", "libsecret-1.so.0", "libtss2-esys.so.0",
                "libtss2-tctildr.so.0",
            ], in: world.scratch)
        try a.put("new.md", "new")
        #expect(try a.run("cat", "old.md").checked().text == "old")
        #expect(try a.fails(["sync"], 1, "failed").contains("needs libcurl"))
        a.environment = [:]
        try a.sync()
        try b.sync()
        #expect(b.read("new.md") == "new")
    }

    @Test(
        .needsSoftwareKey,
        arguments: [
            ("secret-service", "libsecret-1.so.0"), ("tpm", "libtss2-esys.so.0"), ("tpm", "libtss2-tctildr.so.0"),
            ("passkey", "libfido2.so.1"),
        ])
    func keyStoreNamesTheLibraryThatItLacks(store: String, library: String) throws {
        let setting = try KeyStoreSetting(store == "passkey" ? store : "none")
        let scratch = setting.world.scratch
        var device = setting.device
        device.environment.merge(try hide([library], in: scratch)) { $1 }
        let result = try device.run(setting.enrolment("init", store))
        #expect(result.status != 0 && result.errors.contains(library), "\(result.errors)")
        #expect(result.errors.contains("Install") && !scratch.exists("a-home"))
    }

    @Test func relayNamesTheLibraryThatItLacks() throws {
        let scratch = try Scratch()
        let result = try Subprocess.run(
            [Subprocess.product("notewrap-relay"), "serve", "--data", scratch["data"], "--listen", "127.0.0.1:0"],
            environment: hide(["libmicrohttpd.so.12"], in: scratch))
        #expect(result.status == 1 && result.errors.contains("libmicrohttpd did not load"), "\(result.errors)")
    }
}
