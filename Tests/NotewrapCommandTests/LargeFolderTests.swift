import Foundation
import NotewrapSQLite
import NotewrapTestSupport
import Testing

struct LargeFolderTests {
    /// On tmpfs, which unlike the scratch directory's file system is sure to be one whose names are remembered.
    @Test func everyKindOfChangeIsFoundOnceItsNamesAreRemembered() throws {
        let (world, place) = (try World(), "/dev/shm/notewrap-" + UUID().uuidString)
        try FileManager.default.createDirectory(atPath: place, withIntermediateDirectories: false)
        defer { try? FileManager.default.removeItem(atPath: place) }
        try FileManager.default.createSymbolicLink(atPath: world.device("a").folder, withDestinationPath: place)
        let changes = [
            "add": "echo new > new.md", "delete": "rm 1.md", "edit": "echo more >> 1.md", "rename": "mv 1.md moved.md",
            "replace": "echo other > t; mv t 1.md", "nest": "mkdir in; mv 1.md in",
        ]
        let names = changes.keys.flatMap { folder in (1...300).map { "\(folder)/\($0).md" } }
        let (a, b) = try world.pair(Dictionary(uniqueKeysWithValues: names.map { ($0, $0) }))

        usleep(2_200_000)
        try a.sync()
        let remembered = try Database(path: a.home + "/vault.db", create: false)
            .first("SELECT sum(length(sealed)) FROM records WHERE kind = 10") { $0.int(0) }
        #expect(remembered ?? 0 > names.count * "1.md".count)
        #expect(try a.sync()["uploaded"].int == 0)

        for (folder, change) in changes { try a.shell("cd \(folder); \(change)") }
        #expect(try a.sync()["uploaded"].int == changes.count)
        try b.sync()
        #expect(try b.mirrors(a))
    }
}
