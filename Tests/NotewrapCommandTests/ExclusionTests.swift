import Foundation
import Notewrap
import NotewrapFolder
import NotewrapSQLite
import NotewrapTestSupport
import Testing

/// Notes that one device keeps out of its folder stay in the vault.
struct ExclusionTests {
    private static let files = ["n.md": "note\n", "media/a.png": "\0a", "media/old/b.png": "\0b"]

    private func paths(_ list: Parsed) -> [String] { list.items.compactMap { $0["path"].string } }

    private func patterns(of device: Device) throws -> [String] {
        try device.json("folder", "exclude")["patterns"].items.compactMap(\.string)
    }

    /// Runs an exclusion that must leave files, and gives the reason for each.
    private func kept(by device: Device, excluding pattern: String, status: Int32) throws -> [String: String] {
        let result = try device.run("--json", "folder", "exclude", pattern)
        #expect(result.status == status, "\(result.errors)")
        return try result.json["kept"].items.reduce(into: [:]) { $0[$1["path"].string ?? ""] = $1["reason"].string }
    }

    @Test func excludingRemovesFilesAndFoldersButNoNoteAndIncludingBringsThemBack() throws {
        let (a, b) = try World().pair(Self.files)
        try b.shell("mkdir media/empty; echo unsent > media/new.txt; chmod 600 media/a.png")
        let result = try b.json("folder", "exclude", "media/")
        #expect(paths(result["removed"]) == ["media/a.png", "media/new.txt", "media/old/b.png"])
        #expect(result["excluded"].int == 3)
        #expect(try b.shell("ls") == "n.md\n")
        #expect(try b.sync()["uploaded"].int == 0)
        #expect(try b.notes.count == 4)
        #expect(try b.json("status")["excluded"].int == 3)
        #expect(try b.json("status")["safe"].bool == true)
        try a.shell("notewrap sync; echo later > media/c.txt; notewrap sync")
        #expect(a.files.count == 5)
        #expect(try b.json("sync", "--dry-run")["incoming"].items.isEmpty)
        #expect(try b.run("sync").text.contains("4 notes are excluded"))
        #expect(try b.json("folder", "include", "media")["excluded"].int == 0)
        #expect(try b.mirrors(a))
        #expect(try b.modes("media/a.png") == ["600"])
        #expect(try patterns(of: b).isEmpty)
    }

    @Test func readOnlyDeviceExcludesAllButWhatItHasEdited() throws {
        let world = try World()
        _ = try world.create(files: Self.files)
        let reader = try world.join("reader", with: world.byPassword + ["--read-only"])
        try reader.write("media/a.png", "\0mine")
        #expect(try kept(by: reader, excluding: "media/", status: 1) == ["media/a.png": "unsent"])
        #expect(reader.files == ["n.md": "note\n", "media/a.png": "\0mine"])
        try reader.json("folder", "include", "media/")
        #expect(reader.files == Self.files.merging(["media/a.png": "\0mine"]) { $1 })
    }

    @Test func newFileAtAnExcludedNotesPathIsNoEditOfItAfterTheStateIsLost() throws {
        let world = try World()
        let (a, b) = try world.pair(Self.files)
        try b.json("folder", "exclude", "media/")
        try b.shell("mkdir media; printf other > media/a.png; rm -r \"$NOTEWRAP_HOME\"")
        try b.json(b.enrolment("join") + world.byPassword)
        try a.sync()
        #expect(a.read("media/a.png") == "\0a" && a.files.values.contains("other"))
    }

    @Test func partOfAnExcludedFolderComesBackEachTimeThatItIsIncluded() throws {
        let a = try World().create(files: Self.files)
        try a.json("folder", "exclude", "media")
        for _ in 0..<2 {
            try a.json("folder", "include", "media/old/b.png")
            #expect(a.files.keys.sorted() == ["media/old/b.png", "n.md"])
            #expect(try patterns(of: a) == ["media", "!media/old/b.png"])
            try a.json("folder", "exclude", "media/old/b.png")
            #expect(Array(a.files.keys) == ["n.md"])
        }
    }

    @Test func joinWritesNoExcludedFileButAlwaysTheIgnoreFile() throws {
        let world = try World()
        _ = try world.create(files: Self.files.merging([".notewrapignore": "*.tmp\n"]) { $1 })
        let b = world.device("b")
        let result = try b.json(b.enrolment("join") + world.byRecoveryCode + ["--exclude", "*", "--exclude", "!*.md"])
        #expect(result["excluded"].int == 2)
        #expect(try b.shell("LC_ALL=C ls -A") == ".notewrap\n.notewrapignore\nn.md\n")
    }

    @Test func dryRunNamesTheFilesAndChangesNothing() throws {
        let a = try World().create(files: Self.files)
        try a.write("media/a.png", "\0edited")
        let result = try a.json("folder", "exclude", "media", "--dry-run")
        #expect(paths(result["removed"]) == ["media/old/b.png"])
        #expect(result["kept"].items.map { $0["reason"].string } == ["unsent"])
        #expect(a.files.count == 3)
        #expect(try patterns(of: a).isEmpty)
    }

    @Test func offlineNoFileGoesUntilTheCommandIsRunAgain() throws {
        let world = try World()
        let a = try world.create(files: Self.files)
        try a.write("media/a.png", "\0edited")
        let reasons = try world.relay.whileStopped { try kept(by: a, excluding: "media", status: 6) }
        #expect(reasons == ["media/a.png": "unsent", "media/old/b.png": "offline"])
        try a.sync()
        #expect(a.files.count == 3)
        try a.json("folder", "exclude", "media")
        #expect(Array(a.files.keys) == ["n.md"])
        #expect(try a.run("cat", "media/a.png").text == "\0edited")
    }

    @Test func fileInUseStaysUntilItIsClosed() throws {
        let a = try World().create(files: Self.files)
        let writer = try a.background("exec 3>> media/a.png; echo open; exec sleep 600")
        #expect(try kept(by: a, excluding: "media", status: 1) == ["media/a.png": "in_use"])
        #expect(a.files.keys.sorted() == ["media/a.png", "n.md"])
        writer.stop()
        #expect(paths(try a.json("folder", "exclude", "media")["removed"]) == ["media/a.png"])
    }

    @Test func fileThatAFullAccountCannotTakeStays() throws {
        let a = try World(relayOptions: ["--open-signup", "--quota", "1MB"]).create(files: Self.files)
        try a.shell("head -c 1500000 /dev/urandom > media/film")
        #expect(try kept(by: a, excluding: "media", status: 7) == ["media/film": "unsent"])
        #expect(a.files.keys.sorted() == ["media/film", "n.md"])
    }

    @Test func fileWhoseBlobTheRelayHasLostStaysUntilARepair() throws {
        let world = try World()
        let a = try world.create(files: Self.files)
        try a.shell("head -c 400000 /dev/urandom > media/film; notewrap sync")
        try world.relay.whileStopped {
            _ = try Database(path: world.relay.data + "/relay.db", create: false).run(
                "DELETE FROM blobs WHERE size > 10000")
        }
        #expect(try kept(by: a, excluding: "film", status: 4) == ["media/film": "relay_lacks"])
        try a.json("repair")
        #expect(paths(try a.json("folder", "exclude", "film")["removed"]) == ["media/film"])
    }

    @Test func fileSavedUnderAnExcludedPathSyncsAndStays() throws {
        let (a, b) = try World().pair(Self.files)
        try b.shell("notewrap folder exclude media; mkdir media; echo mine > media/mine.txt; notewrap sync")
        try b.json("folder", "exclude", "other")
        try a.shell("notewrap sync; echo more >> media/mine.txt; mv media/mine.txt media/ours.txt; notewrap sync")
        #expect(try b.sync()["excluded"].int == 2)
        #expect(b.files == ["n.md": "note\n", "media/ours.txt": "mine\nmore\n"])
        try b.shell("rm -r media; notewrap sync")
        try a.sync()
        #expect(a.files == Self.files)
    }

    @Test func fileSavedOverAnExcludedNoteKeepsBothInTheFolder() throws {
        let (a, b) = try World().pair(Self.files)
        try b.json("folder", "exclude", "media")
        try b.write("media/a.png", "\0mine")
        try syncEach(b, a, b)
        #expect(b.files.values.sorted() == ["\0a", "\0mine", "note\n"])
        #expect(a.files.count == 4)
    }

    @Test func notesRenamedElsewhereLeaveAndEnterTheFolder() throws {
        let (a, b) = try World().pair(Self.files.merging(["d/edited.md": "text\n"]) { $1 })
        try b.json("folder", "exclude", "media")
        try a.shell("mv n.md d/edited.md media; rmdir d; mv media/a.png .; notewrap sync")
        try b.write("d/edited.md", "text\nunsent\n")
        try syncEach(b, a)
        #expect(b.files == ["a.png": "\0a", "media/edited.md": "text\nunsent\n"])
        #expect(a.files.count == 4)
        #expect(a.read("media/edited.md") == "text\nunsent\n")
    }

    @Test(arguments: [
        ("mv d e", ["e/n.md", "e/sub/y.pdf", "e/x.pdf"]),
        ("mkdir e; mv d/n.md e", ["d/sub/y.pdf", "d/x.pdf", "e/n.md"]),
        ("rm -r d", ["d/sub/y.pdf", "d/x.pdf"]),
    ])
    func excludedNotesFollowOnlyAFolderThatWasRenamed(change: String, notes: [String]) throws {
        let (a, b) = try World().pair(["top.md": "top", "d/n.md": "n", "d/x.pdf": "x", "d/sub/y.pdf": "y"])
        try b.shell("notewrap folder exclude '*.pdf'; \(change); notewrap sync")
        try a.sync()
        #expect(a.files.keys.sorted() == notes + ["top.md"])
        #expect(!b.files.keys.contains { $0.hasSuffix(".pdf") })
    }

    @Test func excludedFolderIsPrivateWhenAPartOfItIsIncluded() throws {
        let world = try World()
        try world.create(files: Self.files).shell("chmod 700 media; notewrap sync")
        let b = world.device("b")
        try b.json(b.enrolment("join") + world.byRecoveryCode + ["--exclude", "media"])
        #expect(try b.shell("ls") == "n.md\n")
        try b.json("folder", "include", "media/old/b.png")
        #expect(try b.modes("media") == ["700"])
        try b.json("folder", "exclude", "media")
        #expect(try b.shell("notewrap sync > /dev/null; ls") == "n.md\n")
    }

    @Test(arguments: [("rm -r d", "d"), ("mv d e", "e")])
    func excludedNotesStayInAPrivateFolder(change: String, folder: String) throws {
        let world = try World()
        let a = try world.create(files: ["top.md": "top", "d/n.md": "n", "d/x.pdf": "x"])
        try a.shell("chmod 700 d; notewrap folder exclude '*.pdf'; \(change); notewrap sync")
        let b = try world.join("b")
        #expect(b.read("\(folder)/x.pdf") == "x")
        #expect(try b.modes(folder) == ["700"])
    }

    @Test func folderGoesWithTheLastNoteThatItShows() throws {
        let (a, b) = try World().pair(["top.md": "top", "d/n.md": "n", "d/x.pdf": "x"])
        try b.json("folder", "exclude", "*.pdf")
        try a.shell("rm d/n.md; notewrap sync")
        try b.sync()
        #expect(try b.shell("ls") == "top.md\n")
        #expect(try b.sync()["uploaded"].int == 0)
    }

    @Test func commandsWorkOnExcludedPathsInTheVaultAlone() throws {
        let (a, b) = try World().pair(Self.files)
        try b.shell(
            """
            notewrap folder exclude media
            echo put | notewrap put media/p.txt
            VISUAL='sed -i s/put/edited/' notewrap edit media/p.txt
            notewrap mv n.md media/n.md
            notewrap rm media/a.png; notewrap sync; notewrap restore media/a.png; notewrap sync
            """)
        #expect(b.files.isEmpty)
        try a.sync()
        #expect(a.files.keys.sorted() == ["media/a.png", "media/n.md", "media/old/b.png", "media/p.txt"])
        #expect(a.read("media/p.txt") == "edited\n")
    }

    @Test(arguments: [(3, "rm n*.md", "3 of 3"), (40, "rm n{1..25}.md", "25 of 40")])
    func brakeMeasuresDamageAgainstTheNotesThatAreShown(shown: Int, damage: String, count: String) throws {
        let a = try World().create(files: numberedNotes(shown).merging(numberedNotes(100, in: "media/")) { $1 })
        try a.shell("notewrap folder exclude media; \(damage)")
        #expect(try a.fails(["sync"], 5, "mass_deletion").contains(count))
        #expect(try a.fails(["folder", "include", "media"], 5, "mass_deletion").contains(count))
        try a.json("restore", "--all")
        try a.sync()
        #expect(a.files.count == shown + 100)
    }

    @Test func excludingEverythingIsNoAccident() throws {
        let a = try World().create(files: numberedNotes(30))
        try a.json("folder", "exclude", "*")
        #expect(try a.sync()["excluded"].int == 30)
        #expect(try a.notes.count == 30)
    }

    @Test func stateFromBeforeTheExclusionDeletesNothing() throws {
        let (a, b) = try World().pair(Self.files)
        try b.shell(
            """
            cp -a "$NOTEWRAP_HOME" ../saved; notewrap folder exclude media
            rm -r "$NOTEWRAP_HOME"; mv ../saved "$NOTEWRAP_HOME"
            """)
        try syncEach(b, a)
        #expect(a.files == Self.files)
        #expect(b.files == Self.files)
    }

    @Test func exclusionsOutlastANewStateAndANewAttachment() throws {
        let world = try World()
        let (a, b) = try world.pair(Self.files)
        try b.shell("notewrap folder exclude media; notewrap folder detach; notewrap folder set .; notewrap sync")
        #expect(Array(b.files.keys) == ["n.md"])
        try b.json(b.enrolment("join", hasFolder: false) + world.byRecoveryCode + ["--replace-state"])
        #expect(Array(b.files.keys) == ["n.md"])
        #expect(try patterns(of: b) == ["media"])
        try a.sync()
        #expect(a.files == Self.files)
    }

    @Test func runningWatcherFollowsTheExclusions() throws {
        let (a, b) = try World().pair(Self.files)
        let watcher = try b.watch()
        try b.json("folder", "exclude", "media")
        try a.shell("echo c > media/c.txt; echo last > last.md; notewrap sync")
        try eventually("the change arrives") { b.read("last.md") != nil }
        watcher.stop()
        try a.sync()
        #expect(b.files.keys.sorted() == ["last.md", "n.md"])
        #expect(a.files.count == 5)
    }

    @Test func badPatternsAreRefusedAndNoneIsStored() throws {
        let a = try World().create(files: Self.files)
        let bad = ["", "#comment", "/", "!", "./media", "a\nb", String(repeating: "x", count: 1025)].map { [$0] }
        for words in bad + [(0..<1000).map(String.init)] {
            try a.fails(["folder", "exclude", "media"] + words, 2, "invalid_input")
        }
        try a.fails(["folder", "include", "!media"], 2, "invalid_input")
        #expect(try a.shell("notewrap folder exclude $'\\xff' || echo $?") == "2\n")
        #expect(try patterns(of: a).isEmpty)
        #expect(a.files == Self.files)
    }

    @Test func appExcludesBeforeItAttachesAFolder() async throws {
        let world = try World()
        _ = try world.create(files: Self.files)
        let (base, b) = (URL(filePath: world.scratch.path), world.device("b"))
        let vault = try await Vault.join(
            relay: try #require(URL(string: world.relay.url)), account: "ada",
            credential: .recoveryCode(RecoveryCode(world.recoveryCode)), directory: base.appending(path: "app"),
            keyProvider: FileKeyProvider(directory: base, namespace: "app"))
        try await vault.excludeFromFolder(["*.png"])
        try await vault.attachFolder(URL(filePath: b.folder))
        #expect(try await vault.syncFolder().excluded == 2)
        #expect(try await vault.excludeFromFolder(["n.md"]).removed == ["n.md"])
        #expect(try await vault.includeInFolder(["*.png"]).excluded == 1)
        #expect(try await vault.folderExclusions == ["n.md"])
        #expect(b.files.keys.sorted() == ["media/a.png", "media/old/b.png"])
    }
}
