import Notewrap
import NotewrapSimulation
import Testing

struct MergingTests {
    /// Saves a file on each device before either sees the other's, and returns the files that they then agree on.
    private func files(after lab: Lab, _ path: String, _ earlier: String, _ later: String) throws -> [String: String] {
        lab.b.folder.save(path, later)
        try lab.edit(lab.a, path, earlier)
        try lab.b.sync()
        try lab.a.sync()
        #expect(lab.a.folder.files == lab.b.folder.files)
        return lab.a.folder.files
    }

    @Test func settingsMergeByKey() throws {
        let lab = try Lab(files: ["app.json": #"{"a":1,"b":1}"#])
        let merged = try files(after: lab, "app.json", #"{"a":2,"b":1}"#, #"{"a":1,"b":2}"#)
        #expect(merged == ["app.json": #"{"a":2,"b":2}"#])
    }

    @Test(arguments: [
        ["", "rain\n", "rain\n"], ["rain\n", "", "rain\n"],
        ["## Tasks\n## Notes\n", "## Tasks\n## Notes\nrain\n", "## Tasks\n## Notes\nrain\n"],
        ["## Tasks\n- milk\n## Notes\n", "## Tasks\n## Notes\n", "## Tasks\n- milk\n## Notes\n"],
        ["## Tasks\n- milk\n## Notes\n", "## Tasks\n## Notes\nrain\n", "## Tasks\n- milk\n## Notes\nrain\n"],
    ])
    func notesCreatedUnderOneNameBecomeOne(texts: [String]) throws {
        let lab = try Lab(files: [:])
        #expect(try files(after: lab, "today.md", texts[0], texts[1]) == ["today.md": texts[2]])
        let edited = try files(after: lab, "today.md", "top\n" + texts[2], texts[2] + "## End\n")
        #expect(edited == ["today.md": "top\n" + texts[2] + "## End\n"])
        #expect(try lab.joined("c").folder.files == edited)
    }

    @Test func twoOldCopiesThatMeetANewNoteDoubleNoLine() throws {
        let lab = try Lab(files: [:])
        func copy(_ line: String) -> String { "## Plans\nWe sail at dawn if it is dry.\n## Notes\n\(line)\n" }
        try lab.edit(lab.a, "n.md", "## Plans\n## Notes\nA new note.\n")
        try lab.b.sync()
        for (device, line) in [(lab.a, "So the boat is at the pier."), (lab.b, "the boat is at the pier.")] {
            try device.local { try $0.notebook.write($0.contents.add(Array(copy(line).utf8)), to: "n.md", base: nil) }
        }
        for device in [lab.a, lab.b] { try device.sync() }
        #expect(lab.b.folder.files.values.map { $0.ranges(of: "pier").count } == [1, 1])
    }

    @Test func aPrivateNoteLeavesItsOldNameThoughTheDiskCannotHoldItsNewOne() throws {
        let lab = try Lab(files: ["B.md": "one\n", "d/e.md": "two\n", "d/n.md": "three\n"])
        let folding = SimulatedDevice(name: "c", relay: lab.relay, chance: lab.chance, quirks: [.foldsCase])
        try folding.join(with: lab.owner)
        try folding.sync()
        folding.folder.makePrivate("d")
        try folding.sync()
        lab.a.folder.move("d/n.md", to: "b.md")
        for device in [lab.a, folding] { try device.sync() }
        #expect(folding.folder.files == ["B.md": "one\n", "d/e.md": "two\n"])
    }

    @Test func unrelatedNotesOfOneNameStayTwo() throws {
        #expect(try files(after: Lab(files: [:]), "n.md", "soup\n", "trip\n").values.sorted() == ["soup\n", "trip\n"])
    }

    @Test func renamedNoteIsNotMergedIntoANewOne() throws {
        let texts = ["## Tasks\n## Notes\nnew\n", "## Tasks\n## Notes\nold\n"]
        let lab = try Lab(files: ["old.md": texts[1]])
        try lab.edit(lab.a, "n.md", texts[0])
        lab.b.folder.move("old.md", to: "n.md")
        try lab.b.sync()
        #expect(lab.b.folder.files.values.sorted() == texts)
    }
}
