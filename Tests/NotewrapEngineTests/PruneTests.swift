import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct PruneTests {
    let lab: Lab

    init() throws {
        lab = try Lab(files: ["note.md": "one\ntwo\nthree\n", "gone.md": "gone\n", "moved.md": "moved\n"])
    }

    @Test func offlineEditsMergeAndDeletedNotesStayDeleted() throws {
        lab.b.folder.save("note.md", "one\ntwo\nthree\nline from b\n")
        lab.b.folder.save("new.md", "new\n")
        lab.a.folder.delete("gone.md")
        lab.a.folder.move("moved.md", to: "d/moved.md")
        try lab.edit(lab.a, "note.md", "ONE\ntwo\nthree\nline from a\n")
        try lab.prune()

        let report = try lab.b.sync()
        #expect(report.warnings.isEmpty && report.conflicts.isEmpty && report.merged == 1 && report.downloaded == 3)
        try lab.a.sync()
        let wanted = [
            "note.md": "ONE\ntwo\nthree\nline from a\nline from b\n", "new.md": "new\n", "d/moved.md": "moved\n",
        ]
        for device in [lab.a, lab.b, try lab.joined("c")] {
            #expect(device.folder.files == wanted)
            _ = try device.perform { try $0.verify.run() }
        }
    }

    @Test func offlineRenameOfAPrunedTextSendsItAgain() throws {
        let text = lab.bulk()
        try lab.edit(lab.a, "large.md", text)
        try lab.b.sync()
        lab.b.folder.move("large.md", to: "kept.md")
        lab.a.folder.delete("large.md")
        try lab.prune()
        try lab.b.sync()
        // The same blob is now added, pruned and added again, which a refill must get through.
        lab.relay.restore([:])
        try lab.b.repair()
        #expect(try lab.joined("c").folder.files["kept.md"] == text)
    }

    @Test func writeWhoseReplyWasLostIsRecognisedAfterItIsPruned() throws {
        lab.relay.wire = { [lab] call in
            let answer = lab.relay.answer(call)
            guard call.route != .append else { throw SimulatedRelay.unreachable }
            return answer
        }
        #expect(failure { try lab.edit(lab.b, "note.md", "one\n2\nthree\n") } == .relayUnreachable)
        lab.relay.wire = nil
        try lab.prune()
        try lab.edit(lab.b, "note.md", "one\nII\nthree\n")
        #expect(lab.b.folder.files.count == 3 && lab.b.folder.files["note.md"] == "one\nII\nthree\n")
    }

    @Test func relayAndDevicesKeepOnlyWhatIsLive() throws {
        let (dead, live) = (lab.bulk() + lab.bulk() + lab.bulk(), lab.bulk())
        lab.a.folder.save("dead.md", dead)
        try lab.edit(lab.a, "live.md", live)
        for _ in 0..<10 { try lab.edit(lab.a, "note.md", lab.bulk()) }
        try lab.b.sync()
        lab.a.folder.delete("dead.md")
        try lab.prune()
        try lab.b.sync()

        let (pruned, fresh) = (try lab.stored(), try Lab(files: lab.a.folder.files).stored())
        #expect((pruned.bodies + pruned.blobs) * 2 <= (fresh.bodies + fresh.blobs) * 3)
        for device in [lab.a, lab.b] {
            #expect(try device.perform { try $0.store.contents.pieces(of: Content(of: Bytes(dead.utf8))) } == nil)
        }
        // The same text is new again, and must be sent.
        try lab.edit(lab.b, "back.md", dead)
        #expect(try lab.joined("c").folder.files["back.md"] == dead)
    }

    @Test func historyAfterTheCutStaysWhole() throws {
        let texts = [lab.bulk(), "short\n", lab.bulk()]
        var revisions: [Int] = []
        for text in texts + [texts[0], "last\n"] {
            try lab.edit(lab.a, "note.md", text)
            revisions.append(try lab.a.chain.head.sequence)
        }
        try lab.prune(through: revisions[1])
        try lab.b.sync()
        for device in [lab.a, lab.b, try lab.joined("c")] {
            #expect(try revisions[1...3].map { try device.text("note.md", at: $0) } == [texts[1], texts[2], texts[0]])
            #expect(failure { _ = try device.text("note.md", at: revisions[0]) } == .notFound)
        }
    }

    @Test func datesProposeACutThatWrongClocksDoNotWiden() throws {
        let day: Int64 = 86_400_000
        let start = lab.a.machine.clock.now
        var revisions: [Int] = []
        for (number, time) in [start + 9000 * day, start + day, start + 50 * day, 0].enumerated() {
            lab.b.machine.clock.now = time
            try lab.b.perform {
                try $0.store.notebook.write(
                    $0.store.contents.add([UInt8(number)]), to: NotePath("\(number)"), base: nil)
            }
            try lab.b.perform { try $0.sync.run() }
            revisions.append(try lab.b.chain.head.sequence)
        }
        lab.a.machine.clock.now = start + 60 * day
        let plan = try #require(lab.a.perform { try $0.pruning.plan(keeping: 30 * day) })
        #expect(plan.revision == revisions[1] && plan.uploadsDropped == 3 && plan.uploadsKept == 2)
        #expect(try lab.a.perform { try $0.pruning.plan(keeping: 90 * day) } == nil)
        #expect(try lab.a.perform { try $0.pruning.plan(keeping: 0) }?.revision == revisions[3])
    }

    @Test(arguments: [false, true]) func restoredOrWipedRelayIsRefilledWithoutWhatWasPruned(isWiped: Bool) throws {
        let backup = lab.relay.disk.backup
        for _ in 0..<3 { try lab.edit(lab.a, "note.md", lab.bulk()) }
        try lab.prune()
        try lab.edit(lab.a, "after.md", "after\n")
        lab.relay.restore(isWiped ? [:] : backup)
        if isWiped { try lab.a.repair() } else { try lab.a.sync() }
        try lab.b.sync()
        #expect(try lab.b.folder.files == lab.a.folder.files && lab.joined("c").folder.files == lab.a.folder.files)
        _ = try lab.b.perform { try $0.verify.run() }
    }

    @Test func emptyRelayIsTheWayOutOfARefillThatBrokeOffBeforeAJoin() throws {
        for text in ["first\n", "second\n"] {
            try lab.edit(lab.a, "note.md", text)
            try lab.prune()
        }
        try lab.b.sync()
        let relay = lab.relay
        let wire = relay.wire
        relay.restore([:])
        relay.wire = { call in
            guard call.route == .refill else { return relay.answer(call) }
            var request = try AppendRequest(decoding: call.body.joined)
            let end = try #require(request.entries.firstIndex { $0.header.kind == .prune })
            request.entries.removeSubrange((end + 1)...)
            _ = relay.answer(Call(route: .refill, token: call.token, body: RequestBody(request.encoded)) { _ in })
            throw VaultError(.relayUnreachable, "The link broke.")
        }
        #expect(failure { try lab.a.repair() } == .relayUnreachable)
        relay.wire = wire
        #expect(failure { _ = try lab.joined("c") } == .relayDamaged)
        relay.restore([:])
        try lab.a.repair()
        try lab.b.sync()
        for device in try [lab.b, lab.joined("d")] { #expect(device.folder.files["note.md"] == "second\n") }
    }

    @Test func forkFromBeforeTheCutStillMerges() throws {
        let backup = lab.relay.disk.backup
        lab.a.folder.delete("gone.md")
        try lab.edit(lab.a, "note.md", "ONE\ntwo\nthree\n")
        try lab.prune()
        lab.relay.restore(backup)
        try lab.edit(lab.b, "note.md", "one\ntwo\nTHREE\n")
        #expect(try lab.a.repair() == .merged)
        try lab.b.sync()
        #expect(lab.b.folder.files == ["note.md": "ONE\ntwo\nTHREE\n", "moved.md": "moved\n"])
    }

    @Test func pruneDoesNotLetALaterRepairBringBackARemovedCredential() throws {
        let (_, extra) = try lab.loseARemoval()
        try lab.a.repair(with: lab.owner)
        try lab.prune()
        try lab.b.repair(with: lab.owner)
        #expect(try lab.b.chain.keyring[extra.key] == nil)
    }

    @Test func relayCannotPruneByItself() throws {
        try lab.edit(lab.a, "note.md", "two\n")
        let (chain, forger) = (try lab.a.chain, try SimulatedDevice.credential(lab.chance))
        let prune = try Entry(
            .prune, after: chain, writeID: .zero, body: Prune(cut: 2, keepLists: []).encoded, signer: forger.signing)
        lab.lieAboutLog { page in
            page.entries.append(prune)
            page.head = Position(sequence: prune.header.sequence, hash: prune.header.hash)
        }
        try lab.expectCaught()
    }

    @Test(arguments: ["cut", "checkpoint", "later body", "blobs"]) func relayCannotWidenAPrune(lie: String) throws {
        try lab.edit(lab.a, "note.md", lab.bulk())
        let cut = try lab.a.chain.head.sequence
        try lab.edit(lab.a, "later.md", "later\n")
        try lab.prune(through: cut)
        if lie == "blobs" {
            lab.lie(on: .downloadBlobs) { (batch: inout BlobBatch) in batch.blobs = batch.blobs.map { _ in [] } }
        } else {
            lab.lieAboutLog { page in
                for place in page.entries.indices {
                    switch (lie, page.entries[place].header.kind) {
                    case ("cut", .prune): page.entries[place].body?[0] += 1
                    case ("checkpoint", .checkpoint), ("later body", .change): page.entries[place].body = nil
                    default: break
                    }
                }
            }
        }
        try lab.expectCaught()
    }

    @Test func pruneThatOvertakesADownloadIsNoAlarm() throws {
        try lab.edit(lab.a, "note.md", lab.bulk())
        var isFirst = true
        lab.relay.wire = { [lab] call in
            if call.route == .downloadBlobs, isFirst {
                isFirst = false
                try lab.edit(lab.a, "note.md", "small\n")
                try lab.prune()
            }
            return lab.relay.answer(call)
        }
        #expect(try lab.b.sync().warnings.isEmpty)
        #expect(lab.b.folder.files["note.md"] == "small\n")
    }
}
