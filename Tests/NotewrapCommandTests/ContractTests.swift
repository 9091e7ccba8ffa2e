import Foundation
import NotewrapTestSupport
import Testing

/// What scripts rely on.
struct ContractTests {
    @Test func resultsHaveTheirDocumentedFields() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "n\n"])
        try b.write("n.md", "edited\n")
        try b.write("binary", bytes: [0xff, 0xfe, 0])
        try b.sync()
        func expect(_ result: Parsed?, has fields: String, sourceLocation: SourceLocation = #_sourceLocation) {
            let present = (result?.value as? [String: Any] ?? [:]).keys
            let missing = Set(fields.components(separatedBy: " ")).subtracting(present)
            #expect(missing.isEmpty, sourceLocation: sourceLocation)
        }
        let counts = "uploaded downloaded merged conflicts warnings failures memberChanges"
        expect(try a.json("sync", "--dry-run"), has: counts + " outgoing incoming")
        expect(try a.sync(), has: counts)
        expect(
            try a.json("status"),
            has: "safe risks advice relay account folder fingerprint revision epoch notes pending conflicts "
                + "credentials revoked keyStore keyProtection lastSync warnings")
        expect(try a.json("verify"), has: "entries blobs notes ignoredEntries")
        expect(try a.json("ls").items.first, has: "path size modified executable")
        expect(try a.json("cat", "n.md"), has: "path content")
        #expect(try a.json("cat", "binary")["contentHex"].string == "fffe00")
        expect(try a.json("history").items.first, has: "revision device deviceName time changes")
        expect(try a.json("diff", "n.md"), has: "path diff")
        expect(try a.json("search", "edited").items.first, has: "path line text")
        expect(try a.json("prune", "--keep", "0", "--dry-run"), has: "pruned revision time dropped kept")
        expect(try a.json("credential", "list").items.first, has: "id kind label addedBy added")
        let devices = try a.json("device", "list")
        expect(devices.items.first, has: "id name current left addedBy added")
        let revoke = ["device", "revoke", try devices.id(where: "name", is: "b")]
        expect(try a.json(revoke + world.byRecoveryCode), has: "id latestChanges")
    }

    @Test func stateIsUnderTheDataHomeByDefault() throws {
        let world = try World()
        for (name, dataHome, state) in [
            ("a", world.scratch["data"], "data/notewrap"), ("b", "not/absolute", "user/.local/share/notewrap"),
        ] {
            let enrolment = world.device(name).enrolment(name == "a" ? "init" : "join") + world.byPassword
            try Subprocess.run(
                ["env", "-u", "NOTEWRAP_HOME", Subprocess.product("notewrap")] + enrolment,
                environment: ["HOME": world.scratch["user"], "XDG_DATA_HOME": dataHome]
            ).checked()
            #expect(world.scratch.exists(state + "/vault.db"))
        }
    }
}
