import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct ReconcileTests {
    /// Every state that one side can have, from three paths, three contents and two kinds.
    private static let versions: [NoteVersion?] =
        [nil]
        + ["a", "b", "c"].flatMap { (path: NotePath) in
            (0..<3).flatMap { (text: UInt8) in
                [NoteVersion.Kind.file, .executable].map {
                    NoteVersion(path: path, kind: $0, content: Content(of: [text]), modified: 0)
                }
            }
        }

    private func forAll(
        _ check: (_ base: NoteVersion?, _ local: NoteVersion?, _ remote: NoteVersion?, Planner.Action) -> Bool
    ) {
        for base in Self.versions {
            for local in Self.versions {
                for remote in Self.versions
                where !check(base, local, remote, Planner.plan(base: base, local: local, remote: remote).0) {
                    Issue.record(
                        "base \(String(describing: base)), local \(String(describing: local)), remote \(String(describing: remote))"
                    )
                    return
                }
            }
        }
    }

    @Test func plannerDropsNoNewContent() {
        forAll { base, local, remote, action in
            let written = Set([local?.content, remote?.content].compactMap { $0 }).filter { $0 != base?.content }
            switch action {
            case .delete: return written.isEmpty
            case .keep(let version): return written.isSubset(of: [version.content])
            case .mergeContents(let version): return written.count == 2 && version.content == remote?.content
            }
        }
    }

    @Test func plannerDeletesOnlyWhatNobodyTouched() {
        forAll { base, local, remote, action in
            (action == .delete)
                == ((local == nil && (remote == nil || remote == base)) || (remote == nil && local == base))
        }
    }

    @Test func earlierRenameWinsAndALoneRenameHolds() {
        forAll { base, local, remote, action in
            guard let base, let local, let remote else { return true }
            switch action {
            case .delete: return false
            case .keep(let version), .mergeContents(let version):
                return version.path == (remote.path == base.path ? local : remote).path
            }
        }
    }

    @Test func clocksDecideNothing() {
        let chance = Chance(seed: 1)
        forAll { base, local, remote, action in
            func skewed(_ version: NoteVersion?) -> NoteVersion? {
                version.map {
                    NoteVersion(
                        path: $0.path, kind: $0.kind, content: $0.content,
                        modified: Int64(truncatingIfNeeded: chance.next()))
                }
            }
            switch (Planner.plan(base: skewed(base), local: skewed(local), remote: skewed(remote)).0, action) {
            case (.delete, .delete): return true
            case (.keep(let left), .keep(let right)), (.mergeContents(let left), .mergeContents(let right)):
                return left.matches(right)
            default: return false
            }
        }
    }

    @Test func conflictInAFolderThatAFileHasTakenKeepsEverything() throws {
        let lab = try Lab(files: ["a.md": "the cat\n"])
        lab.a.folder.save("x", "a file")
        try lab.edit(lab.a, "a.md", "the dog\n")
        lab.b.folder.move("a.md", to: "x/a.md")
        try lab.edit(lab.b, "x/a.md", "the fox\n")
        #expect(lab.b.folder.files.values.sorted() == ["a file", "the dog\n", "the fox\n"])
    }

    @Test func conflictNamesCountUpAndNeverOverwrite() throws {
        let lab = try Lab(files: ["a.md": "0\n"])
        for round in 1...3 {
            try lab.edit(lab.a, "a.md", "a\(round)\n")
            try lab.edit(lab.b, "a.md", "b\(round)\n")
        }
        let date = "2027-01-15"
        #expect(
            lab.b.folder.files == [
                "a.md": "a3\n", "a (conflict b \(date)).md": "b1\n", "a (conflict b \(date) 2).md": "b2\n",
                "a (conflict b \(date) 3).md": "b3\n",
            ])
    }

    @Test func saveAtAnyMomentOfASyncSurvives() throws {
        for (canExchange, isDeleted) in [(true, false), (false, false), (true, true)] {
            for moment in 0... {
                let lab = try Lab(files: ["n.md": "1\n2\n3\n", "other.md": "o"])
                let c = SimulatedDevice(
                    name: "c", relay: lab.relay, chance: lab.chance, quirks: canExchange ? [] : [.cannotExchange])
                try c.join(with: lab.owner)
                try c.sync()
                if isDeleted { lab.a.folder.delete("n.md") } else { lab.a.folder.save("n.md", "one\n2\n3\n") }
                try lab.a.sync()
                var calls = 0
                c.machine.interruption = { [folder = c.folder] in
                    if calls == moment { folder.save("n.md", (folder.files["n.md"] ?? "") + "saved\n") }
                    calls += 1
                }
                try c.sync()
                c.machine.interruption = {}
                guard calls > moment else { break }
                for device in [c, lab.a] { try device.sync() }
                let all = lab.a.folder.files.values.joined()
                #expect(all.contains("saved\n") && all.contains("one\n") != isDeleted, "moment \(moment)")
            }
        }
    }

    @Test func fileThatNeverHoldsStillWaitsAndStopsNoOther() throws {
        let lab = try Lab(files: ["log.md": "0"])
        lab.a.folder.save("quiet.md", "quiet")
        lab.a.machine.interruption = { [folder = lab.a.folder] in
            folder.save("log.md", (folder.files["log.md"] ?? "") + "1")
        }
        #expect(try lab.a.sync().warnings.contains { $0.contains("log.md keeps changing") })
        lab.a.machine.interruption = {}
        try lab.b.sync()
        #expect(lab.b.folder.files == ["log.md": "0", "quiet.md": "quiet"])
        for device in [lab.a, lab.b] { try device.sync() }
        #expect(lab.b.folder.files == lab.a.folder.files && lab.b.folder.files.count == 2)
    }

    @Test func lostReplyMakesNoConflictWithOneself() throws {
        let lab = try Lab()
        lab.relay.wire = { call in
            let answer = lab.relay.answer(call)
            guard call.route != .append else { throw SimulatedRelay.unreachable }
            return answer
        }
        #expect(failure { try lab.edit(lab.a, "note.md", "two\n") } == .relayUnreachable)
        lab.relay.wire = nil
        try lab.edit(lab.a, "note.md", "three\n")
        try lab.b.sync()
        #expect(lab.b.folder.files == ["note.md": "three\n"])
    }

    @Test func clockAnHourOffChangesNothing() throws {
        for skew in [-3_600_000, 3_600_000] {
            let lab = try Lab()
            lab.b.machine.clock.sleep(milliseconds: skew)
            try lab.edit(lab.a, "note.md", "first\n")
            try lab.edit(lab.b, "note.md", "second\n")
            #expect(lab.b.folder.files["note.md"] == "first\n" && lab.b.folder.files.values.contains("second\n"))
        }
    }

    @Test func concurrentKeyringChangesBothLand() throws {
        let lab = try Lab()
        let (doomed, added) = (try lab.enrolCredential(), try SimulatedDevice.credential(lab.chance))
        lab.relay.wire = { call in
            if call.route == .append {
                lab.relay.wire = nil
                try lab.remove(doomed)
            }
            return lab.relay.answer(call)
        }
        try lab.b.perform {
            try $0.membership.change(by: lab.owner, present: [added]) { try $0.add(added, label: "added", time: 0) }
        }
        #expect(try lab.a.sync().memberChanges.map(\.member.label) == ["added"])
        #expect(try lab.a.chain == lab.b.chain)
        #expect(try lab.a.chain.keyring.members.filter(\.isCredential).map(\.key) == [lab.owner.key, added.key])
        try lab.device("c").join(with: added)
    }

    @Test func rotationUploadsNoNote() throws {
        let lab = try Lab()
        try lab.edit(lab.a, "large.bin", lab.chance.bytes(100_000).hex)
        var sent = 0
        lab.relay.wire = { [unowned lab] call in
            sent += call.body.count
            return lab.relay.answer(call)
        }
        try lab.a.perform { try $0.membership.change(by: lab.owner, rotating: true) { _ in } }
        for device in [lab.a, lab.b] { try device.sync() }
        #expect(try sent < 5000 && lab.b.chain.keyring.epoch == 2 && lab.b.folder.files == lab.a.folder.files)
    }

    @Test func oneEditTakesTwoRequestsAndARenameSendsNoContent() throws {
        let lab = try Lab()
        try lab.edit(lab.a, "large.bin", lab.chance.bytes(1_000_000).hex)
        var calls: [Call] = []
        lab.relay.wire = { [unowned lab] call in
            calls.append(call)
            return lab.relay.answer(call)
        }
        try lab.edit(lab.a, "note.md", lab.bulk())
        #expect(calls.map(\.route) == [.readLog, .append])
        calls = []
        lab.a.folder.move("large.bin", to: "moved.bin")
        try lab.a.sync()
        #expect(calls.reduce(0) { $0 + $1.body.count } < 4000)
        calls = []
    }

    @Test(arguments: [false, true]) func newFileUnderAMovedNotesOldNameDoesNotOverwriteIt(isStateNew: Bool) throws {
        let lab = try Lab(files: ["today.md": "monday\n"])
        lab.a.folder.move("today.md", to: "monday.md")
        try lab.a.sync()
        try lab.b.perform { try $0.pull.run() }
        lab.b.folder.move("today.md", to: "monday.md")
        lab.b.folder.save("today.md", "tuesday\n")
        if isStateNew { try lab.b.join(with: lab.owner) }
        try lab.b.sync()
        #expect(lab.b.folder.files == ["monday.md": "monday\n", "today.md": "tuesday\n"])
    }

    @Test(arguments: [false, true]) func noteCopiedToWhereItWasMovedSurvivesAnOverwrite(hasPulled: Bool) throws {
        let lab = try Lab(files: ["today.md": "monday\n"])
        lab.a.folder.move("today.md", to: "monday.md")
        try lab.a.sync()
        if hasPulled { try lab.b.perform { try $0.pull.run() } }
        lab.b.folder.save("monday.md", "monday\n")
        lab.b.folder.save("today.md", "tuesday\n")
        try lab.b.sync()
        #expect(lab.b.folder.files.values.sorted() == ["monday\n", "tuesday\n"])
    }
}
