import Notewrap
import NotewrapSimulation
import NotewrapSupport
import Testing

/// Work that must not grow with the vault, counted and not timed.
struct EconomyTests {
    private static func notes(_ count: Int, _ word: String) -> [String: String] {
        Dictionary(uniqueKeysWithValues: (0..<count).map { ("\($0 % 2 == 0 ? "" : "odd/")\($0).md", "\(word) \($0)") })
    }

    private func records(of device: SimulatedDevice) throws -> Set<Bytes> {
        try device.perform { Set(try $0.store.records.database.all("SELECT sealed FROM records") { $0.bytes(0) }) }
    }

    @Test func oneEditRewritesAFewRecordsOnEachDevice() throws {
        let lab = try Lab(files: Self.notes(1000, "note"))
        // Files that were only just written get a second look.
        for device in [lab.a, lab.b] {
            device.machine.clock.sleep(milliseconds: 5000)
            try device.sync()
        }
        let before = try [lab.a, lab.b].map(records)
        try lab.edit(lab.a, "0.md", "edited")
        try lab.b.sync()
        #expect(lab.b.folder.files["0.md"] == "edited")
        for (old, new) in zip(before, try [lab.a, lab.b].map(records)) {
            #expect(old.count > 750 && (1...10).contains(new.subtracting(old).count))
        }
    }

    @Test func manyFilesShareTheirFlushes() throws {
        let lab = try Lab(files: Self.notes(400, "note"))
        #expect((1...20).contains(lab.b.folder.flushes))

        let before = lab.b.folder.flushes
        for (path, text) in Self.notes(400, "edited") { lab.a.folder.save(path, text) }
        for device in [lab.a, lab.b] { try device.sync() }
        #expect(lab.b.folder.files == lab.a.folder.files && (1...20).contains(lab.b.folder.flushes - before))
    }
}
