import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// A mirrored attachment has no copy on its device but its file.
struct AttachmentTests {
    let lab: Lab

    init() throws { lab = try Lab() }

    @Test func neitherSenderNorReceiverKeepsASecondCopy() throws {
        let film = lab.photo(3_000_000)
        let before = lab.a.stateSize + lab.b.stateSize
        try lab.edit(lab.a, "d/film", film)
        try lab.b.sync()
        #expect(lab.b.folder.files == ["note.md": "one\n", "d/film": film])
        #expect(try lab.a.heldBytes + lab.b.heldBytes == 0)
        #expect(lab.a.stateSize + lab.b.stateSize - before < 1_000_000)
        var read = ""
        #expect(try lab.traffic(on: .downloadBlobs) { read = try lab.b.read("d/film") } == 0)
        #expect(read == film)
    }

    @Test func textAndAttachmentsNeverShareABlobOrAnEntry() throws {
        for number in 0..<6 { lab.a.folder.save("f\(number)", number % 2 == 0 ? "\0\(number)" : lab.bulk()) }
        try lab.a.local { _ = try $0.notebook.write($0.contents.add([0, 1]), to: "app.bin", base: nil) }
        try lab.a.sync()
        var kinds: [Container: Set<ContentKind>] = [:]
        try lab.a.local(as: .read) { store in
            try store.history.replay(through: .max) { _, manifest, _ in
                for case let stored? in manifest.changes.map(\.stored) {
                    let kind = ContentKind(of: try store.contents.bytes(of: stored.content))
                    #expect(stored.isAttachment == (kind == .attachment))
                    for piece in stored.pieces {
                        kinds[piece.container.blob.map(Container.blob) ?? piece.container, default: []].insert(kind)
                    }
                }
            }
        }
        #expect(kinds.values.allSatisfy { $0.count == 1 } && Set(kinds.values.joined()).count == 2)
    }

    @Test func editOfALargeFileMovesOnlyItsChunksInBothDirections() throws {
        let film = lab.photo(6_000_000)
        try lab.edit(lab.a, "film", film)
        let whole = try lab.traffic(on: .downloadBlobs) { try lab.b.sync() }
        #expect(try lab.traffic(on: .uploadBlobs) { try lab.edit(lab.b, "film", film + "x") } < whole / 4)
        #expect(try lab.traffic(on: .downloadBlobs) { try lab.a.sync() } < whole / 4)
        #expect(lab.a.folder.files["film"] == film + "x")
    }

    @Test func renameOrCopyMovesNoBytes() throws {
        let photo = lab.photo()
        try lab.edit(lab.a, "one", photo)
        try lab.b.sync()
        lab.a.folder.move("one", to: "two")
        #expect(try lab.traffic(on: .uploadBlobs) { try lab.edit(lab.a, "three", photo) } == 0)
        #expect(try lab.traffic(on: .downloadBlobs) { try lab.b.sync() } == 0)
        #expect(lab.b.folder.files == lab.a.folder.files)
    }

    @Test func downloadThatWasCutShortGoesOnWhereItStopped() throws {
        try lab.edit(lab.a, "film", lab.photo(16_000_000))
        let size = try lab.stored().blobs
        var given = 0
        lab.relay.wire = { [lab] call in
            guard call.route != .downloadBlobs || given < size * 7 / 8 else {
                throw VaultError(.relayUnreachable, "cut")
            }
            let answer = lab.relay.answer(call)
            if call.route == .downloadBlobs { given += try answer.get().count }
            return answer
        }
        #expect(failure { try lab.b.sync() } == .relayUnreachable)
        #expect(try lab.traffic(on: .downloadBlobs) { try lab.b.sync() } < size / 2)
        #expect(lab.b.folder.files == lab.a.folder.files)
    }

    @Test func uploadThatWasCutShortIsNotSentTwice() throws {
        lab.a.folder.save("film", lab.photo(6_000_000))
        var uploads = 0
        lab.relay.wire = { [lab] call in
            if call.route == .uploadBlobs { uploads += 1 }
            guard uploads <= 2 else { throw VaultError(.relayUnreachable, "cut") }
            return lab.relay.answer(call)
        }
        #expect(failure { try lab.a.sync() } == .relayUnreachable)
        let rest = try lab.traffic(on: .uploadBlobs) { try lab.a.sync() }
        #expect(try rest < lab.stored().blobs - 1_000_000)
        try lab.b.sync()
        #expect(lab.b.folder.files == lab.a.folder.files)
    }

    @Test(arguments: [false, true]) func fileThatChangesWhileItIsSentSpreadsNothingTorn(vanishes: Bool) throws {
        let (old, new) = (lab.photo(3_000_000), lab.photo(3_000_000))
        lab.a.folder.save("film", old)
        var hasStruck = false
        lab.relay.wire = { [lab] call in
            if call.route == .uploadBlobs, !exchange(&hasStruck, with: true) {
                if vanishes { lab.a.folder.delete("film") } else { lab.a.folder.save("film", new, inPlace: true) }
            }
            return lab.relay.answer(call)
        }
        try lab.edit(lab.a, "note.md", "two\n")
        #expect(lab.a.observations.contains(.moved(.overtaken)))
        try lab.b.sync()
        #expect(lab.b.folder.files["film"] == (vanishes ? nil : new) && lab.b.folder.files["note.md"] == "two\n")
        try lab.b.verify()
    }

    @Test func unsentAttachmentSurvivesTheConflictThatReplacesItsFile() throws {
        try lab.edit(lab.a, "photo", lab.photo())
        try lab.b.sync()
        let (theirs, ours) = (lab.photo(), lab.photo())
        try lab.edit(lab.a, "photo", theirs)
        try lab.edit(lab.b, "photo", ours)
        try lab.a.sync()
        #expect(Set(lab.a.folder.files.values) == ["one\n", theirs, ours] && lab.a.folder.files == lab.b.folder.files)
    }

    @Test func unsentAttachmentThatARestoreReplacesGoesIntoHistory() throws {
        let photo = lab.photo()
        try lab.edit(lab.a, "photo", "1")
        lab.a.folder.save("photo", photo)
        try lab.a.withFolder { store, mirror in
            try mirror.takeIn(deletions: .allow)
            _ = try store.restorer.restore("photo", revision: store.coverage.applied)
            try mirror.showChanges(deletions: .allow)
        }
        try lab.a.sync()
        try lab.b.sync()
        let kept = try lab.b.perform { jobs in
            let content = try #require(
                jobs.store.chronicle.parents(at: "photo", revision: jobs.store.coverage.applied).first)
            try jobs.attachmentKeeper.fetchNow(content)
            return try jobs.store.contents.bytes(of: content).text
        }
        #expect(kept == photo && lab.b.folder.files["photo"] == "1")
    }

    @Test func deletedAttachmentIsRestoredFromTheRelay() throws {
        let photo = lab.photo()
        try lab.edit(lab.a, "photo", photo)
        lab.a.folder.delete("photo")
        try lab.a.sync()
        #expect(try lab.a.local { try $0.restorer.restore("photo", revision: nil) } == 1)
        #expect(try lab.traffic(on: .uploadBlobs) { try lab.a.sync() } == 0)
        try lab.b.sync()
        #expect(lab.a.folder.files["photo"] == photo && lab.b.folder.files["photo"] == photo)
    }

    @Test func restoredRelayIsSuppliedAfreshFromTheFiles() throws {
        let (backup, photo) = (lab.relay.disk.backup, lab.photo())
        try lab.edit(lab.a, "photo", photo)
        let old = try lab.a.perform { try $0.store.log.entries.namedBlobs() }
        lab.relay.restore(backup)
        #expect(try lab.a.sync().failures.isEmpty)
        #expect(try lab.a.perform { try $0.link.client().missing(of: old) } == old)
        try lab.b.sync()
        #expect(lab.b.folder.files["photo"] == photo)
        try lab.b.verify()
    }

    @Test func repairByADeviceThatLacksAnAttachmentNamesItAndAnotherSuppliesIt() throws {
        let (backup, photo) = (lab.relay.disk.backup, lab.photo())
        try lab.edit(lab.a, "photo", photo)
        let phone = try lab.app("phone", cacheLimit: 0)
        lab.relay.restore(backup)
        _ = try phone.perform { try $0.repair.run(credential: lab.owner) }
        #expect(try phone.syncAsApp().failures.contains { $0.contains("lacks the content of photo") })
        #expect(try !phone.syncAsApp().failures.isEmpty)
        lab.b.folder.save("note.md", "two\n")
        #expect(failure { try lab.b.sync() } == .relayDamaged && lab.b.folder.files == ["note.md": "two\n"])
        #expect(
            failure { try phone.perform { try $0.pruning.run(through: $0.store.coverage.applied, by: lab.owner) } }
                == .relayDamaged)
        try lab.a.sync()
        try lab.b.sync()
        #expect(lab.b.folder.files["photo"] == photo && lab.a.folder.files["note.md"] == "two\n")
        #expect(try phone.syncAsApp().failures.isEmpty)
    }

    @Test func forkMergedByADeviceThatLacksAnAttachmentDoesNotLoseIt() throws {
        let phone = try lab.app("phone", cacheLimit: 0)
        try lab.b.sync()
        let (backup, photo) = (lab.relay.disk.backup, lab.photo())
        try lab.edit(lab.a, "photo", photo)
        try phone.syncAsApp()
        lab.relay.restore(backup)
        try lab.edit(lab.b, "note.md", "two\n")
        _ = try phone.perform { try $0.repair.run() }
        try phone.syncAsApp()
        try lab.a.repair()
        try lab.b.sync()
        #expect(lab.b.folder.files == ["note.md": "two\n", "photo": photo] && lab.a.folder.files == lab.b.folder.files)
    }

    @Test func pruneByADeviceThatLacksThemKeepsTheLiveAndErasesTheDeleted() throws {
        let (kept, gone) = (lab.photo(), lab.photo(200_000))
        lab.a.folder.save("kept", kept)
        try lab.edit(lab.a, "gone", gone)
        lab.a.folder.delete("gone")
        try lab.a.sync()
        let phone = try lab.app("phone", cacheLimit: 0)
        try phone.perform { try $0.pruning.run(through: $0.store.coverage.applied, by: lab.owner) }
        #expect(try lab.stored().blobs < 50_000)
        #expect(try lab.joined("c").folder.files == ["note.md": "one\n", "kept": kept])
        try lab.a.sync()
        try lab.a.verify()
    }

    @Test func verifyNamesAnOldVersionThatTheRelayHasLost() throws {
        let backup = lab.relay.disk.backup
        try lab.edit(lab.a, "photo", lab.photo())
        let revision = try lab.a.chain.head.sequence
        try lab.edit(lab.a, "photo", lab.photo())
        lab.relay.restore(backup)
        #expect(try lab.a.sync().warnings.contains { $0.contains("photo in revision \(revision)") })
        let error = #expect(throws: VaultError.self) { try lab.a.verify() }
        #expect(error?.code == .relayDamaged && error?.message.contains("photo in revision \(revision)") == true)
        try lab.prune()
        try lab.a.verify()
    }
}
