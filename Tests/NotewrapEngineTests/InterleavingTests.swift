import Notewrap
import NotewrapSimulation
import NotewrapSupport
import Testing

/// Another process writes before the Nth request or transaction of a job, for every N.
struct InterleavingTests {
    /// - Parameter job: Sets the scene, and returns the job to run on `b`.
    private func atEveryStep(of job: (Lab) throws -> () throws -> Void, check: (Lab) throws -> Void) throws {
        for step in 0... {
            let lab = try Lab(seed: step, files: ["note.md": "one\ntwo\nthree\n"])
            let run = try job(lab)
            var (count, outcome): (Int, Result<Void, any Error>?) = (0, nil)
            lab.b.interlude = { [unowned lab] in
                count += 1
                if count == step + 1 { outcome = Result { try lab.b.append("typed\n", to: "note.md") } }
            }
            try run()
            lab.b.interlude = {}
            guard let outcome else { return #expect(step > 5) }
            try outcome.get()
            for device in [lab.b, lab.a, lab.b] { try device.sync() }
            #expect(lab.a.folder.files == lab.b.folder.files, "step \(step)")
            try check(lab)
        }
    }

    @Test func writeDuringASyncIsMergedOnce() throws {
        try atEveryStep { lab in
            try lab.edit(lab.a, "note.md", "ONE\ntwo\nthree\n")
            lab.b.folder.save("note.md", "one\ntwo\nTHREE\n")
            lab.b.folder.save("large.md", lab.bulk())
            return { try lab.b.sync() }
        } check: { lab in
            #expect(lab.a.folder.files.keys.sorted() == ["large.md", "note.md"])
            #expect(lab.a.folder.files["note.md"] == "ONE\ntwo\nTHREE\ntyped\n")
        }
    }

    @Test func writeDuringTheRepairOfAForkIsKept() throws {
        try atEveryStep { lab in
            let doomed = try lab.enrolCredential()
            try lab.b.sync()
            let backup = lab.relay.disk.backup
            try lab.edit(lab.b, "lost.md", "lost\n")
            try lab.remove(doomed, from: lab.b)
            lab.relay.restore(backup)
            try lab.edit(lab.a, "large.md", lab.bulk())
            return {
                let outcome = try lab.b.perform { try $0.repair.run(credential: lab.owner) }
                #expect(outcome == .merged)
            }
        } check: { lab in
            #expect(lab.a.folder.files.keys.sorted() == ["large.md", "lost.md", "note.md"])
            #expect(lab.a.folder.files["note.md"] == "one\ntwo\nthree\ntyped\n")
            let members = try lab.a.chain.keyring.members
            #expect(members.filter(\.isCredential).map(\.key) == [lab.owner.key])
        }
    }

    @Test func writeDuringAPruneIsKept() throws {
        try atEveryStep { lab in
            try lab.edit(lab.a, "note.md", "ONE\ntwo\nthree\n")
            return { try lab.b.perform { try $0.pruning.run(through: lab.a.chain.head.sequence, by: lab.owner) } }
        } check: { lab in
            #expect(lab.a.folder.files == ["note.md": "ONE\ntwo\nthree\ntyped\n"])
        }
    }

    @Test func fileThatIsIgnoredDuringItsUploadIsNotSent() throws {
        let lab = try Lab()
        lab.b.folder.save("secret.bin", lab.chance.bytes(400_000).hex)
        lab.relay.wire = { [unowned lab] call in
            if call.route == .uploadBlobs { lab.b.folder.save(".notewrapignore", "secret*\n") }
            return lab.relay.answer(call)
        }
        for device in [lab.b, lab.b, lab.a] { try device.sync() }
        let sent = try lab.a.perform { try $0.uploads(to: nil) }.flatMap(\.changes).map(\.path)
        #expect(sent == [".notewrapignore", "note.md"])
    }

    @Test func privateNoteStaysSoWhenItsFileHasBecomeItsConflictCopy() throws {
        let lab = try Lab(files: ["g/note.md": "the first text\n", "g/other.md": "other\n"])
        try lab.edit(lab.a, "g/note.md", "the left text\n")
        #expect(lab.a.folder.move("g/note.md", to: "out.md"))
        try lab.a.sync()
        lab.b.folder.makePrivate("g")
        lab.b.folder.save("g/note.md", "the right text\n")
        try lab.b.withFolder { try $1.takeIn(deletions: .allow) }
        try lab.b.perform { try $0.pull.run() }
        lab.b.folder.save("g/note.md", "the right text, and more\n")
        try lab.b.sync()
        #expect(lab.b.folder.files.count == 3)
        for path in lab.b.folder.files.keys { #expect(lab.b.folder.isSheltered(path), "\(path)") }
    }

    @Test func privateNoteStaysSoWhenItBecomesOneWithAPublicFile() throws {
        let lab = try Lab(files: ["note.md": "same\n"])
        lab.b.folder.makePrivate("note.md")
        try lab.b.sync()
        #expect(lab.a.folder.move("note.md", to: "twin.md"))
        try lab.a.sync()
        lab.b.folder.save("twin.md", "same\n")
        try lab.b.sync()
        #expect(lab.b.folder.files == ["twin.md": "same\n"])
        #expect(lab.b.folder.isSheltered("twin.md"))
    }

    @Test func repairKeepsTwoNotesOfOneNameApart() throws {
        let lab = try Lab()
        let backup = lab.relay.disk.backup
        try lab.edit(lab.b, "day.md", "## Plans\n## Notes\nrain\n")
        lab.relay.restore(backup)
        try lab.edit(lab.a, "day.md", "## Plans\nswim\n## Notes\n")
        try lab.b.repair()
        #expect(lab.b.folder.files.count == 3)
    }

    @Test func verifyGoesOnAfterAnotherDevicesPrune() throws {
        let lab = try Lab(files: ["large.md": String(repeating: "old", count: 20_000)])
        try lab.edit(lab.a, "large.md", lab.bulk())
        try lab.b.sync()
        lab.relay.wire = { [unowned lab] call in
            if call.route == .downloadBlobs {
                lab.relay.wire = nil
                try lab.prune()
            }
            return lab.relay.answer(call)
        }
        #expect(try lab.b.perform { try $0.verify.run() }.notes == 1)
    }

    @Test func pruneTakesTheFeedOnceWatchesHaveHadTimeToHearIt() throws {
        let lab = try Lab(files: ["gone.md": "text\n", "note.md": "text\n"])
        lab.a.folder.delete("gone.md")
        try lab.prune()
        #expect(try lab.b.sync().changedPaths == ["gone.md"])
        try lab.b.sync()
        #expect(try lab.b.local(as: .read) { try $0.feed.batches(from: 1) } != nil)
        lab.b.machine.clock.sleep(milliseconds: 600_000)
        #expect(try lab.b.sync().warnings.isEmpty)
        let kept = try lab.b.local(as: .read) {
            try $0.records.database.first("SELECT count(*) FROM records WHERE kind = 21 AND page > 0") { $0.int(0) }
        }
        #expect(kept == 0)
    }

    @Test func feedStaysBoundedAndKeepsWhatWasNotReported() throws {
        let lab = try Lab()
        try lab.edit(lab.a, "news.md", "news\n")
        try lab.b.perform { try $0.pull.run() }
        func write(_ count: Int) throws {
            try lab.b.local { store in
                for number in 0..<count {
                    try store.notebook.write(.empty, to: NotePath("\(number % 2)"), base: nil)
                    try store.notebook.delete(store.notebook.notes(under: NotePath("\(number % 2)")))
                }
            }
        }
        try write(2100)
        #expect(try lab.b.sync().changedPaths == ["news.md"])
        try write(32)
        let end = try lab.b.local(as: .read) { try $0.feed.end }
        #expect(try lab.b.local(as: .read) { try $0.feed.batches(from: 1) } == nil)
        #expect(try lab.b.local(as: .read) { try $0.feed.batches(from: end - 4000) }?.count == 4000)
        #expect(try lab.b.sync().warnings.isEmpty)
    }
}

extension SimulatedDevice {
    fileprivate func append(_ text: String, to path: NotePath) throws {
        try local { store in
            let note = try store.notebook.file(at: path)
            let bytes = try store.contents.bytes(of: note.version.content) + text.utf8
            try store.notebook.write(store.contents.add(bytes), to: path, base: note)
        }
    }
}
