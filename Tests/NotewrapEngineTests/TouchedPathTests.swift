import Notewrap
import NotewrapSimulation
import Testing

/// A watcher's syncs are told which paths were touched, and look at no others.
struct TouchedPathTests {
    private let lab: Lab
    private let listener: SimulatedListener

    init() throws {
        let many = (0..<100).map { ("many/\($0).md", "note \($0)") }
        lab = try Lab(files: Dictionary(uniqueKeysWithValues: many + [("d/1.md", "one"), ("d/e/2.md", "two")]))
        listener = lab.a.startWatching()
        try lab.a.sync()
    }

    /// Syncs both, and gives the number of names that the watcher looked at.
    @discardableResult
    private func looks() throws -> Int {
        let before = lab.a.folder.looks
        for device in [lab.a, lab.b] { try device.sync() }
        return lab.a.folder.looks - before
    }

    private func id(of path: NotePath) throws -> NoteID? {
        try lab.b.local(as: .read) { try $0.index.note(at: path)?.id }
    }

    @Test func saveCostsOneLook() throws {
        lab.a.folder.save("many/7.md", "edited", inPlace: false)
        #expect(try looks() == 1)
        #expect(lab.b.folder.files["many/7.md"] == "edited")
        // The name under which that sync wrote the marker.
        #expect(try looks() == 1)
        #expect(try looks() == 0)
    }

    @Test func arrivalCostsNoScan() throws {
        try lab.edit(lab.b, "many/7.md", "edited")
        #expect(try looks() + looks() < 10)
        #expect(lab.a.folder.files["many/7.md"] == "edited")
    }

    @Test func movedFolderKeepsItsNotesAndIsFollowed() throws {
        let before = try #require(try id(of: "d/e/2.md"))
        lab.a.folder.move("d", to: "new/place")
        #expect(try looks() < 10)
        #expect(try id(of: "new/place/e/2.md") == before)
        #expect(listener.folders == ["", "many", "new", "new/place", "new/place/e"])
        lab.a.folder.save("new/place/e/2.md", "edited")
        try looks()
        #expect(lab.b.folder.files == lab.a.folder.files)
        #expect(listener.wholeScans == 1)
    }

    @Test func folderThatLosesItsLastNoteStays() throws {
        lab.a.folder.delete("d/e/2.md")
        try looks()
        #expect(try id(of: "d/e") != nil)
        #expect(try id(of: "d/e/2.md") == nil)
        #expect(listener.wholeScans == 1)
    }

    @Test func temporaryFileThatIsGoneIsNotRemembered() throws {
        try lab.edit(lab.b, "d/e/2.md", "edited")
        try looks()
        lab.a.folder.save("d/e/.notewrap-tmp-brief", "")
        lab.a.folder.delete("d/e/.notewrap-tmp-brief")
        lab.a.folder.delete("d/e/2.md")
        #expect(try lab.a.sync().warnings.isEmpty)
        try looks()
        #expect(try id(of: "d/e") != nil)
    }

    @Test func markerHidesItsFolderUntilItGoes() throws {
        lab.a.folder.save("d/.notewrap", "{}")
        lab.a.folder.save("d/1.md", "another vault's")
        try looks()
        #expect(lab.b.folder.files["d/1.md"] == "one")
        lab.a.folder.delete("d/.notewrap")
        try looks()
        #expect(lab.b.folder.files["d/1.md"] == "another vault's")
    }

    @Test func fileIsSentOnceItsRuleGoes() throws {
        lab.a.folder.save(".notewrapignore", "diary/\n")
        lab.a.folder.save("d/diary/x.md", "x")
        try looks()
        #expect(lab.b.folder.files["d/diary/x.md"] == nil)
        lab.a.folder.save(".notewrapignore", "")
        try looks()
        #expect(lab.b.folder.files["d/diary/x.md"] == "x")
    }

    @Test func fileIsANoteOnceTheDatabaseBesideItGoes() throws {
        lab.a.folder.save("work", "SQLite format 3\0")
        lab.a.folder.save("work-journal", "text")
        try looks()
        #expect(try id(of: "work-journal") == nil)
        lab.a.folder.delete("work")
        try looks()
        #expect(try id(of: "work-journal") != nil)
    }

    @Test func overflowMakesItScanEverything() throws {
        listener.missing { lab.a.folder.save("many/7.md", "unheard") }
        listener.hasOverflowed = true
        try looks()
        #expect(lab.b.folder.files["many/7.md"] == "unheard")
    }

    @Test func anyEventOnADiskThatMayHideSomeMakesItScanEverything() throws {
        let card = SimulatedDevice(name: "card", relay: lab.relay, chance: lab.chance, quirks: [.inventsModes])
        try card.join(with: lab.owner)
        let listener = card.startWatching()
        for _ in 0..<2 { try card.sync() }
        listener.missing { card.folder.save("d/e/2.md", "unheard") }
        try lab.edit(card, "many/7.md", "heard")
        try lab.b.sync()
        #expect(lab.b.folder.files["d/e/2.md"] == "unheard")
    }

    @Test func unheardFileThatAnotherProcessTookInIsNotDeleted() throws {
        listener.missing { lab.a.folder.save("unheard/3.md", "three") }
        try lab.a.withFolder { try $1.takeIn(deletions: .brake) }
        try looks()
        #expect(lab.a.folder.files["unheard/3.md"] == "three")
        #expect(lab.b.folder.files["unheard/3.md"] == "three")
    }

    @Test func unheardEditIsMergedWithOneThatArrives() throws {
        listener.missing { lab.a.folder.save("d/1.md", "first\none") }
        try lab.edit(lab.b, "d/1.md", "one\nlast")
        try looks()
        #expect(lab.b.folder.files["d/1.md"] == "first\none\nlast")
    }

    @Test(arguments: [[], [FolderDisk.Quirk.foldsCase]])
    func anySeriesOfChangesArrivesWithNoFurtherScan(quirks: Set<FolderDisk.Quirk>) throws {
        let (lab, names) = (try Lab(), ["a", "A", "b", "x.swp", ".DS_Store"])
        let device = SimulatedDevice(name: "c", relay: lab.relay, chance: lab.chance, quirks: quirks)
        try device.join(with: lab.owner)
        let listener = device.startWatching()
        try device.sync()
        func anyPath() -> String {
            (0...lab.chance.below(3)).compactMap { _ in lab.chance.pick(names) }.joined(separator: "/")
        }
        for round in 0..<150 {
            for step in 0...lab.chance.below(5) {
                switch lab.chance.below(5) {
                case 0: device.folder.delete(anyPath())
                case 1, 2: device.folder.move(anyPath(), to: anyPath())
                default: device.folder.save(anyPath(), "\(round) \(step)", inPlace: lab.chance.oneIn(2))
                }
            }
            device.machine.clock.sleep(milliseconds: 50)
            try device.sync()
            let unsent = try device.withFolder { store, mirror in
                try mirror.takeIn(deletions: .allow)
                return try store.index.unsentEdits().map { ($0.new ?? $0.base)?.path }
            }
            try #require(unsent.isEmpty, "a scan of everything finds more in round \(round)")
        }
        #expect(listener.wholeScans == 1)
    }
}
