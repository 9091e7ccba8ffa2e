import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct CheckpointTests {
    let lab: Lab
    let first: Int

    init() throws {
        lab = try Lab(checkpointsEarly: true)
        first = try lab.a.chain.head.sequence
    }

    @Test func firstUploadAndAFewEditsNeedNone() throws {
        let plain = try Lab(files: Dictionary(uniqueKeysWithValues: (0..<300).map { ("\($0).md", "note \($0)") }))
        for number in 0..<20 {
            plain.a.folder.save("1.md", "edit \(number)")
            try plain.a.sync()
            #expect(!plain.a.wroteCheckpoint)
        }
    }

    @Test func newDeviceReadsNoOlderBodyUntilAskedForHistory() throws {
        try lab.edit(lab.a, "note.md", lab.bulk())
        let old = try (
            revision: lab.a.perform { try $0.uploads(to: "note.md")[0].revision },
            text: lab.a.folder.files["note.md"]
        )
        try lab.edit(lab.a, "note.md", "short\n")
        let checkpoint = try lab.editUntilCheckpoint()
        try lab.edit(lab.a, "later.md", "later\n")
        var bodies: [Int] = []
        lab.lieAboutLog {
            bodies += $0.entries.filter { $0.header.kind.isSealed && $0.body != nil }.map(\.header.sequence)
        }
        let c = try lab.joined("c")
        #expect(c.folder.files == lab.a.folder.files)
        #expect(bodies.min() == checkpoint)

        #expect(try c.text("note.md", at: old.revision) == old.text)
        #expect(
            try c.perform { try $0.uploads(to: nil).count }
                == lab.a.perform { try $0.uploads(to: nil).count })
        #expect(try c.perform { try $0.verify.run() }.ignoredEntries.isEmpty)
    }

    @Test func historyOfflineSaysThatItIsPartial() throws {
        try lab.editUntilCheckpoint()
        let c = try lab.joined("c")
        lab.relay.wire = { _ in throw SimulatedRelay.unreachable }
        let (history, warnings) = try c.perform { (try $0.uploads(to: nil), try $0.store.report().warnings) }
        #expect(history.count == 1 && warnings.count == 1)
        #expect(failure { _ = try c.text("note.md", at: first) } == .relayUnreachable)
    }

    @Test func restoredTextIsFetchedFromBeforeTheCheckpoint() throws {
        let old = lab.bulk()
        try lab.edit(lab.a, "note.md", old)
        try lab.edit(lab.a, "note.md", "short\n")
        try lab.editUntilCheckpoint()
        let c = try lab.joined("c")
        try lab.edit(lab.a, "note.md", old)
        try c.sync()
        #expect(c.folder.files["note.md"] == old)
    }

    @Test func falseCheckpointIsReportedAndSupersededAndItsVictimLosesNothing() throws {
        try forgeEmptyCheckpoint()
        let victim = try lab.joined("c")
        #expect(victim.folder.files.isEmpty)
        try lab.edit(victim, "note.md", "mine\n")

        let report = try lab.a.sync()
        #expect(report.warnings.contains { $0.contains("does not match") } && lab.a.wroteCheckpoint)
        for device in [victim, lab.a] { try device.sync() }
        #expect(victim.folder.files == lab.a.folder.files)
        #expect(victim.folder.files["note.md"] == "one\n" && victim.folder.files.values.contains("mine\n"))
        #expect(try lab.joined("d").folder.files == lab.a.folder.files)
    }

    @Test func checkpointOfARevokedDeviceDoesNotCount() throws {
        try forgeEmptyCheckpoint()
        try lab.remove(lab.b.keys)
        #expect(try lab.joined("c").folder.files == ["note.md": "one\n"])
    }

    @Test func falseCheckpointCannotSteerAPrune() throws {
        try forgeEmptyCheckpoint()
        let c = try lab.joined("c")
        try c.perform { try $0.pruning.run(through: $0.store.coverage.applied, by: lab.owner) }
        #expect(try lab.joined("d").folder.files == ["note.md": "one\n"])
    }

    @Test func checkpointThatDoesNotOpenBlocksNobody() throws {
        try append(.checkpoint) { _ in [1, 2, 3] }
        #expect(try lab.joined("c").folder.files == ["note.md": "one\n"])
        #expect(try lab.a.sync().warnings.count == 1)
    }

    @Test func alteredOrWithheldCheckpointIsNotTaken() throws {
        let checkpoint = try lab.editUntilCheckpoint()
        func lie(_ change: @escaping (inout Entry) -> Void) {
            lab.lieAboutLog { page in
                if let place = page.entries.firstIndex(where: { $0.header.sequence == checkpoint }) {
                    change(&page.entries[place])
                }
            }
        }
        lie { $0.body?[70] ^= 1 }
        #expect(failure { _ = try lab.joined("c") } == .relayDamaged)
        lie { $0.body = nil }
        #expect(try lab.joined("d").folder.files == lab.a.folder.files)
    }

    @Test func forgedHeaderAtTheEndOfAPageIsCaughtOnJoining() throws {
        let (chain, forger) = (try lab.a.chain, try SimulatedDevice.credential(lab.chance))
        var forged = try Entry(.change, after: chain, writeID: .zero, signer: forger.signing)
        (forged.header.writer, forged.body) = (try lab.a.keys.key, nil)
        lab.lieAboutLog { [forged] page in
            page.entries.append(forged)
            page.head = Position(sequence: forged.header.sequence, hash: forged.header.hash)
        }
        #expect(failure { try lab.device("c").join(with: lab.owner) } == .relayDamaged)
    }

    @Test(arguments: [false, true]) func verifyChecksASignatureThatALaterEntryVouchesFor(isForged: Bool) throws {
        var chain = try lab.a.chain
        var vouched = try Entry(.change, after: chain, writeID: .zero, signer: lab.a.keys.signing)
        if isForged { vouched.header.signature[0] ^= 1 }
        try chain.append(vouched, isVouchedFor: true)
        let last = try Entry(.change, after: chain, writeID: .zero, signer: lab.b.keys.signing)
        lab.lieAboutLog { [vouched] page in
            guard page.entries.first?.header.sequence == 0 else { return }
            page.entries += [vouched, last]
            page.head = Position(sequence: last.header.sequence, hash: last.header.hash)
        }
        #expect(failure { _ = try lab.b.perform { try $0.verify.run() } } == (isForged ? .relayDamaged : nil))
    }

    @Test func refillFromANewDeviceServesAnOldOneAndRepairBringsHistoryBack() throws {
        let backup = lab.relay.disk.backup
        try lab.edit(lab.a, "note.md", "two\n")
        let revision = try lab.a.perform { try $0.uploads(to: "note.md")[0].revision }
        try lab.edit(lab.a, "note.md", "three\n")
        try lab.editUntilCheckpoint()
        let c = try lab.joined("c")
        lab.relay.restore(backup)
        try c.repair(with: lab.owner)

        lab.b.folder.save("offline.md", "kept\n")
        #expect(try lab.b.sync().warnings.contains { $0.contains("went on from a checkpoint") })
        #expect(lab.b.folder.files["note.md"] == "three\n" && lab.b.folder.files["offline.md"] == "kept\n")
        #expect(try lab.b.text("note.md", at: first) == "one\n")
        #expect(failure { _ = try c.perform { try $0.verify.run() } } == .relayDamaged)

        try lab.a.repair()
        #expect(try c.text("note.md", at: revision) == "two\n")
        _ = try lab.b.perform { try $0.verify.run() }
    }

    @Test func entryThatAThiefSentWithoutItsBodyIsGivenUpOnceTheThiefIsRevoked() throws {
        let c = try lab.joined("c")
        try append(.change, withholding: true) { _ in [1] }
        for _ in 0..<10 { try append(.checkpoint) { _ in [1] } }
        #expect(failure { try lab.a.sync() } == .relayDamaged)
        #expect(failure { try lab.a.repair() } == .relayDamaged)
        try lab.remove(lab.b.keys)
        try lab.a.repair()
        try lab.edit(lab.a, "note.md", "two\n")
        try c.sync()
        #expect(c.folder.files == ["note.md": "two\n"])

        // Nor has the thief made the history before it due for pruning.
        #expect(try lab.a.perform { try $0.pruning.plan(keeping: 86_400_000) } == nil)
        try lab.prune(through: 2)
        let d = try lab.joined("d")
        #expect(try d.folder.files == c.folder.files && d.text("note.md", at: first) == "one\n")
    }

    @Test func laterCheckpointStandsInForAPrunesOwn() throws {
        try lab.edit(lab.a, "note.md", "two\n")
        try lab.prune()
        try lab.editUntilCheckpoint()
        let c = try lab.joined("c")
        lab.relay.restore([:])
        try c.repair()
        try lab.b.sync()
        #expect(lab.b.folder.files == lab.a.folder.files)
        try c.perform { try $0.pruning.run(through: $0.store.coverage.applied, by: lab.owner) }
        _ = try lab.b.perform { try $0.verify.run() }
    }

    private func forgeEmptyCheckpoint() throws {
        try append(.checkpoint) { jobs in
            let body = ChangeBody(time: 0, data: [], manifestBlobs: [], manifestTail: Manifest(changes: []).encoded)
            return try jobs.store.log.keys.sealer(epoch: 1).seal(
                CheckpointBody(revision: jobs.store.log.chain.head.sequence, body: body).encoded, as: .checkpoint,
                id: .zero,
                random: lab.chance)
        }
    }

    private func append(_ kind: Header.Kind, withholding: Bool = false, body: (Jobs) throws -> Bytes) throws {
        try lab.b.perform { jobs in
            try jobs.pull.fetchLog()
            var entry = try Entry(
                kind, after: jobs.store.log.chain, writeID: .zero, body: body(jobs),
                signer: jobs.store.log.device.signing)
            if withholding { entry.body = nil }
            try jobs.link.client().append(AppendRequest(entries: [entry], slots: [], blobs: []))
        }
    }
}
