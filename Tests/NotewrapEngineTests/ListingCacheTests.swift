import Notewrap
import NotewrapSimulation
import Testing

/// A folder that has been still is not listed again.
struct ListingCacheTests {
    private let lab: Lab

    init() throws {
        lab = try Lab(files: ["d/1.md": "one", "d/2.md": "two", "e/3.md": "three"])
        lab.a.machine.clock.sleep(milliseconds: 3000)
        try lab.a.sync()
    }

    private func listings() throws -> Int {
        let before = lab.a.folder.listings
        try lab.a.sync()
        return lab.a.folder.listings - before
    }

    @Test func onlyAFolderWhoseNamesChangedIsListed() throws {
        #expect(try listings() == 0)
        lab.a.folder.save("d/1.md", "edited in place")
        #expect(try listings() == 0)
        lab.a.machine.clock.sleep(milliseconds: 3000)
        try lab.a.sync()
        lab.a.folder.save("e/4.md", "new")
        #expect(try listings() == 1)
        try lab.b.sync()
        #expect(
            lab.b.folder.files == ["d/1.md": "edited in place", "d/2.md": "two", "e/3.md": "three", "e/4.md": "new"])
    }

    @Test func nameAddedWithinTheSameTickIsFound() throws {
        lab.a.folder.save("d/4.md", "first")
        let time = lab.a.machine.clock.now
        try lab.a.sync()
        lab.a.machine.clock.now = time
        lab.a.folder.save("d/5.md", "second")
        for device in [lab.a, lab.b] { try device.sync() }
        #expect(lab.b.folder.files["d/5.md"] == "second")
    }

    /// As after a repair of the file system, which changes names and leaves the times.
    @Test func rememberedNameThatIsGoneMakesTheScanStartAgain() throws {
        lab.a.folder.keepingTimes(of: "d") { lab.a.folder.move("d/1.md", to: "d/moved.md") }
        for device in [lab.a, lab.b] { try device.sync() }
        #expect(lab.b.folder.files == ["d/moved.md": "one", "d/2.md": "two", "e/3.md": "three"])
    }

    @Test(arguments: ["d/4.md", "d/below/4.md"]) func noteIsNotDeletedForBeingAbsentFromRememberedNames(_ path: String)
        throws
    {
        try lab.edit(lab.b, path, "from b")
        try lab.a.folder.keepingTimes(of: "d") { try lab.a.sync() }
        for device in [lab.a, lab.b] { try device.sync() }
        #expect(lab.a.folder.files[path] == "from b" && lab.b.folder.files == lab.a.folder.files)
    }

    @Test func namesOfAFolderThatIsGoneAreForgotten() throws {
        func records() throws -> Int? {
            try lab.a.perform {
                try $0.store.records.database.first("SELECT sum(length(sealed)) FROM records WHERE kind IN (10, 27)") {
                    $0.int(0)
                }
            }
        }
        let before = try #require(try records())
        lab.a.folder.delete("e")
        lab.a.machine.clock.sleep(milliseconds: 3000)
        try lab.a.sync()
        #expect(try #require(try records()) < before)
    }
}
