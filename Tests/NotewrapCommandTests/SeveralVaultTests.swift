import Foundation
import NotewrapTestSupport
import Testing

/// `--vault`, `vault list` and `sync --all`.
struct SeveralVaultTests {
    /// One user's home, in which commands run with no `--home`.
    private struct Machine {
        let scratch: Scratch
        var environment: [String: String] = [:]

        init() throws { scratch = try Scratch() }

        func start(_ arguments: [String], in folder: String = "") throws -> Subprocess {
            let own = ["HOME": scratch.path, "XDG_DATA_HOME": "", "NOTEWRAP_HOME": ""].merging(environment) { $1 }
            return try Subprocess(
                ["env", "-C", scratch[folder], Subprocess.product("notewrap")] + arguments, environment: own)
        }

        func run(_ arguments: [String], in folder: String = "") throws -> Subprocess.Result {
            try start(arguments, in: folder).wait()
        }

        @discardableResult
        func json(_ arguments: String..., in folder: String = "") throws -> Parsed {
            try run(arguments + ["--json"], in: folder).checked().json
        }

        func joining(_ world: World, as name: String?, folder: String, store: [String] = ["file"]) throws
            -> Subprocess.Result
        {
            let place = ["join", "--relay", world.relay.url, "--account", "ada", "--folder", scratch[folder]]
            return try run(
                place + (name.map { ["--vault", $0] } ?? []) + ["--key-store"] + store + world.byRecoveryCode)
        }
    }

    /// Each is the first device of a vault, on a relay of its own.
    private let personal: Device
    private let work: Device
    private var machine: Machine

    init() throws {
        personal = try World().create(files: ["sub/personal.md": "p"])
        work = try World().create(files: ["sub/work.md": "w"])
        machine = try Machine()
    }

    private func joinBoth() throws {
        try machine.joining(personal.world, as: nil, folder: "Notes").checked()
        try machine.joining(work.world, as: "work", folder: "Work").checked()
    }

    private func send(_ path: String, from device: Device) throws {
        try device.put(path, path)
        try device.sync()
    }

    @Test mutating func homeComesFirstThenTheNameThenTheFolderThenTheDefault() throws {
        try joinBoth()
        func chosen(_ options: [String], in folder: String) throws -> String? {
            try machine.run(["status", "--json"] + options, in: folder).checked().json["vault"].string
        }
        #expect(try chosen([], in: "") == "default")
        #expect(try chosen([], in: "Work/sub") == "work")
        #expect(try chosen(["--vault", "default"], in: "Work/sub") == "default")
        #expect(try chosen(["--vault", "Work"], in: "Notes") == "work")
        let home = machine.scratch[".local/share/notewrap"]
        #expect(try chosen(["--vault", "work", "--home", home], in: "Work") == "default")
        machine.environment["NOTEWRAP_HOME"] = home
        #expect(try chosen(["--vault", "work"], in: "Work") == "default")
        #expect(try machine.json("sync", "--all")["vaults"].items.count == 1)
    }

    @Test func checkOfAllVaultsFailsIfAnyIsNotSafe() throws {
        try joinBoth()
        #expect(try machine.run(["status", "--all", "--check"]).status == 0)
        try machine.scratch.write("Work/new.md", "unsent")
        let result = try machine.run(["status", "--all", "--check", "--json"])
        #expect(result.status == 1)
        #expect(try result.json["vaults"].items.map { $0["safe"].bool } == [true, false])
        #expect(try machine.run(["status", "--all", "--check"]).errors.contains("notewrap --vault work status"))
    }

    @Test func commandsThatAResultSuggestsNameTheirVault() throws {
        try joinBoth()
        let id = try work.json("device", "list").id(where: "name", is: work.name)
        let said = try machine.run(["--vault", "work", "device", "revoke", id] + work.world.byRecoveryCode).checked()
            .text
        #expect(said.contains("notewrap --vault work restore PATH"))
        #expect(!said.contains("notewrap restore"))
        #expect(
            !said.contains("restore --all"), "That device made the first upload, so there is nothing to go back to.")
        let missing = try machine.run(["--vault", "work", "cat", "my notewrap ideas.md"])
        #expect(missing.errors.contains("my notewrap ideas.md"))
    }

    @Test func listFollowsFoldersAndLogouts() throws {
        #expect(try machine.json("vault", "list").items.isEmpty)
        try joinBoth()
        try machine.json("folder", "set", machine.scratch["Office"], in: "Work")
        let list = try machine.json("vault", "list", in: "Office").items
        #expect(list.map { $0["name"].string } == ["default", "work"])
        #expect(list.map { $0["folder"].string } == [machine.scratch["Notes"], machine.scratch["Office"]])
        #expect(list.map { $0["current"].bool } == [false, true])
        #expect(try machine.run(["ls"], in: "Work").status == 2)
        try machine.json("logout", in: "Office")
        #expect(try machine.json("vault", "list").items.count == 1)
        #expect(!machine.scratch.exists(".local/share/notewrap-vaults/work"))
    }

    @Test func unknownOrUnusableNameIsRefusedAndMakesNothing() throws {
        try machine.joining(work.world, as: "work", folder: "Work").checked()
        for options in [["--vault", "wrok"], []] {
            let result = try machine.run(["ls"] + options)
            #expect(result.status == 2)
            #expect(result.errors.contains("one of: work"))
        }
        for name in ["", "..", "../notewrap", "a/b", "a.b", "-a", "a b", "é", String(repeating: "a", count: 65)] {
            let result = try machine.joining(personal.world, as: name, folder: "Notes")
            #expect(result.status == 2)
            #expect(result.errors.contains("cannot be a vault's name"))
        }
        #expect(try machine.json("vault", "list").items.count == 1)
        #expect(!machine.scratch.exists("Notes"))
    }

    @Test(arguments: [true, false]) func foldersNeitherNestNorCoincide(isFromEarlierRelease: Bool) throws {
        try machine.joining(personal.world, as: nil, folder: "All/Notes").checked()
        if isFromEarlierRelease { unlink(machine.scratch[".local/share/notewrap/folder-path"]) }
        symlink(machine.scratch["All/Notes"], machine.scratch["Link"])
        let places = ["All/Notes", "All/Notes/sub", "All/Notes/new/deep", "All", "Link/sub", ".local/share/notewrap"]
        for folder in places {
            #expect(try machine.joining(work.world, as: "work", folder: folder).status == 2, "\(folder)")
        }
        #expect(try work.json("device", "list").items.count == 1)
        try machine.joining(work.world, as: "work", folder: "All/Notes 2").checked()
        for folder in places {
            #expect(try machine.run(["--vault", "work", "folder", "set", folder]).status == 2, "\(folder)")
        }
        #expect(try machine.json("vault", "list").items.first?["folder"].string == machine.scratch["All/Notes"])
    }

    @Test func guidedSecondVaultThatWillBeSharedGetsNoPassword() throws {
        try machine.joining(personal.world, as: nil, folder: "Notes").checked()
        let terminal = try PseudoTerminal(
            [Subprocess.product("notewrap"), "init", "--vault", "family", "--key-store", "file", "--json"]
                + ["--relay", personal.world.relay.url],
            environment: ["HOME": machine.scratch.path, "XDG_DATA_HOME": "", "NOTEWRAP_HOME": ""])
        try terminal.answer("account: ", "family")
        try terminal.answer("needs none): ", "")
        try terminal.answer("[~/family]: ", "~/Notes/family")
        try terminal.expect("the folder of the vault 'default'")
        try terminal.answer("[~/family]: ", "")
        try terminal.answer("for this device [", "")
        try terminal.answer("another person? [y/N] ", "y")
        try terminal.answer("[1]: ", "")
        try terminal.finish()
        let kinds = try machine.json("credential", "list", in: "family").items.map { $0["kind"].string }
        #expect(kinds == ["recovery-code", "recovery-code"])
    }

    @Test func failingVaultDoesNotStopTheNext() throws {
        try joinBoth()
        try send("later.md", from: work)
        personal.world.relay.stop()
        let result = try machine.run(["sync", "--all", "--json"])
        #expect(result.status == 6)
        #expect(try result.json["vaults"].items.map { $0["error"]["code"].string } == ["unreachable", nil])
        #expect(machine.scratch.text("Work/later.md") == "later.md")
    }

    @Test func consentAndAdviceAreForOneVault() throws {
        try joinBoth()
        #expect(try machine.run(["sync", "--all", "--allow-deletes"]).status == 2)
        unlink(machine.scratch["Work/.notewrap"])
        for arguments in [["sync", "--all"], ["sync", "--vault", "work"]] {
            let result = try machine.run(arguments)
            #expect(result.status == 5)
            #expect(result.errors.contains("notewrap --vault work folder set DIR"))
        }
    }

    @Test(.needsDesktop) mutating func oneWatcherServesVaultsAsTheyComeFailAndGo() throws {
        let desktop = try PrivateDesktop()
        try desktop.startServer()
        machine.environment = desktop.environment
        try machine.joining(personal.world, as: nil, folder: "Notes").checked()
        let watcher = try machine.start(["sync", "--all", "--watch", "--json"])
        try eventually("it watches") { watcher.errors.contains("default: ") }
        try machine.joining(work.world, as: "work", folder: "Work").checked()
        try send("one.md", from: work)
        try eventually("the new vault is watched") { machine.scratch.exists("Work/one.md") }
        #expect(try machine.json("vault", "list").items.map { $0["watching"].bool } == [true, true])

        try work.world.relay.wipe()
        #expect(try desktop.notification(1).summary == "Syncing needs you (work)")
        try send("two.md", from: personal)
        try eventually("the other goes on") { machine.scratch.exists("Notes/two.md") }
        try work.json("repair")
        try send("three.md", from: work)
        try eventually("the mended one goes on") { machine.scratch.exists("Work/three.md") }

        try machine.json("logout", "--vault", "work")
        try eventually("it is let go") { watcher.errors.contains("no longer watched") }
        #expect(watcher.stop() == 0)
        #expect(try Parsed(Array(watcher.output.utf8))["vaults"].items.first?["downloaded"].int == 1)
        #expect(desktop.notifications.count == 1)
    }

    @Test(.needsKernelKeyring) mutating func unlockingOneVaultLeavesTheOtherLocked() throws {
        let keyring = ScratchKeyring()
        machine.environment = keyring.environment
        let passphrase = ["--passphrase-file", try machine.scratch.write("passphrase", "velvet canyon drifts upward")]
        try machine.joining(personal.world, as: nil, folder: "Notes", store: ["passphrase"] + passphrase).checked()
        try machine.joining(work.world, as: "work", folder: "Work", store: ["passphrase"] + passphrase).checked()
        for device in [personal, work] { try send("new.md", from: device) }
        let watcher = try machine.start(["sync", "--all", "--watch"])
        try eventually("both wait") { watcher.errors.ranges(of: "is locked").count == 2 }
        try machine.run(["unlock"] + passphrase, in: "Work").checked()
        try eventually("the unlocked one syncs") { machine.scratch.exists("Work/new.md") }
        #expect(try machine.run(["ls"]).status == 3)
        #expect(!machine.scratch.exists("Notes/new.md"))
        #expect(watcher.stop() == 0)
        withExtendedLifetime(keyring) {}
    }

    @Test(.needsGnomeKeyring) mutating func logoutTakesOnlyItsOwnKeyFromTheKeyring() throws {
        let keyring = try GnomeKeyring()
        machine.environment = keyring.environment
        try machine.joining(personal.world, as: nil, folder: "Notes", store: ["secret-service"]).checked()
        try machine.joining(work.world, as: "work", folder: "Work", store: ["secret-service"]).checked()
        #expect(try keyring.items().count == 2)
        try machine.json("key", "rotate-storage")
        try machine.json("logout")
        #expect(try keyring.items().count == 1)
        #expect(try machine.json("cat", "sub/work.md", "--vault", "work")["content"].string == "w")
    }
}
