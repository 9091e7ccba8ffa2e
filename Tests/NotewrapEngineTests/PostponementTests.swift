import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct PostponementTests {
    @Test func postponedNoteStaysBackWithAllThatNeedsItsPath() throws {
        let lab = try Lab(files: ["one": "1", "two": "2", "three": "3"])
        try lab.a.perform { jobs in
            try jobs.store.notebook.move("one", to: "moved")
            try jobs.store.notebook.move("two", to: "one")
            try jobs.store.notebook.move("three", to: "free")
            try jobs.store.notebook.write(jobs.store.contents.add([0x34]), to: "two/inside", base: nil)
            try jobs.push.run { try $0([jobs.store.notebook.file(at: "moved").id]) }
            #expect(try jobs.store.status().pending == 3)
        }
        #expect(try lab.b.sync().warnings.isEmpty)
        #expect(lab.b.folder.files.keys.sorted() == ["free", "one", "two"])

        try lab.a.sync()
        try lab.b.sync()
        #expect(lab.b.folder.files.keys.sorted() == ["free", "moved", "one", "two/inside"])
    }

    @Test func pushIsVettedBeforeItSendsAndAfterALostRace() throws {
        let lab = try Lab()
        var steps: [String] = []
        try lab.a.perform { jobs in
            try jobs.store.notebook.write(jobs.store.contents.add(lab.chance.bytes(400_000)), to: "secret", base: nil)
            try jobs.store.notebook.write(jobs.store.contents.add([0x31]), to: "plain", base: nil)
            try lab.edit(lab.b, "news.md", "news")
            lab.relay.wire = { [unowned lab] call in
                if [.uploadBlobs, .append].contains(call.route) { steps.append(call.route.rawValue) }
                return lab.relay.answer(call)
            }
            try jobs.push.run { choose in
                steps.append("vetting")
                try choose(
                    (try? jobs.store.notebook.file(at: "news.md")) == nil
                        ? [] : [jobs.store.notebook.file(at: "secret").id])
            }
        }
        #expect(steps == ["vetting", "/v1/blobs/upload", "vetting", "/v1/log/append", "vetting", "/v1/log/append"])
        try lab.b.sync()
        #expect(lab.b.folder.files.keys.sorted() == ["news.md", "note.md", "plain"])
    }

    @Test func manySmallNotesGoUpWithoutAskingForTheQuota() throws {
        let lab = try Lab()
        var routes: Set<Route> = []
        lab.relay.wire = { [unowned lab] call in
            routes.insert(call.route)
            return lab.relay.answer(call)
        }
        for number in 0..<200 { lab.a.folder.save("\(number).md", "\(number)" + String(repeating: "a", count: 30_000)) }
        #expect(try lab.a.sync().uploaded == 200)
        #expect(!routes.contains(.usage))
    }
}
