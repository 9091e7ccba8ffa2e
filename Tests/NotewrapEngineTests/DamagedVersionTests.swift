import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// A stolen device's wrong bytes cost one version of one note.
struct DamagedVersionTests {
    let lab: Lab
    let good: [String: String]

    init() throws {
        good = ["note.md": "one\n", "photo": "\0photo", "long.md": String(repeating: "A long line.\n", count: 400)]
        lab = try Lab(files: good)
    }

    private func damage(_ path: NotePath, claiming content: Content = Content(of: [1, 2, 3])) throws {
        let (blob, sealed) = try lab.forgeBlob(Bytes(repeating: 7, count: content.size))
        let kind: ContentKind = path == "note.md" ? .text : .attachment
        try lab.forge(
            Manifest(changes: [lab.change(path, content, in: kind.container(blob), replacing: true)]), blobs: [sealed])
    }

    @Test(arguments: ["note.md", "photo"] as [NotePath]) func folderKeepsTheLastGoodVersionEvenOnANewDevice(
        _ path: NotePath
    ) throws {
        try damage(path)
        #expect(try lab.a.sync().warnings.contains { $0.contains("\(path) is damaged") })
        #expect(try lab.a.sync().warnings.isEmpty && lab.a.folder.files == good)
        #expect(
            try lab.a.local(as: .read) { try $0.notebook.file(at: path).version.content } == Content(of: [1, 2, 3]))
        #expect(try lab.joined("c").folder.files == good)
        #expect(failure { try lab.a.verify() } == .noteDamaged)
    }

    @Test(arguments: ["note.md", "photo"] as [NotePath]) func editOrDeletionWritesTheNoteAnew(_ path: NotePath) throws {
        try damage(path)
        try lab.a.sync()
        try lab.edit(lab.a, "\(path)", "mended\n")
        #expect(try lab.joined("c").folder.files["\(path)"] == "mended\n" && lab.a.folder.files.count == 3)
        try damage(path)
        try lab.a.sync()
        lab.a.folder.delete("\(path)")
        try lab.a.sync()
        #expect(try lab.joined("d").folder.files["\(path)"] == nil && lab.a.folder.files.count == 2)
    }

    @Test(arguments: ["note.md", "photo"] as [NotePath]) func pruneWritesItAnewFirstEvenIfNobodyHasFetchedIt(
        _ path: NotePath
    ) throws {
        try damage(path)
        try damage("never-good")
        let phone = try lab.app("phone", cacheLimit: 0)
        try phone.perform { try $0.pruning.run(through: $0.store.coverage.applied, by: lab.owner) }
        let newcomer = try lab.joined("c")
        #expect(newcomer.folder.files == good)
        try newcomer.verify()
    }

    @Test func falsePlaceForKnownBytesCostsNoNoteThatHasThem() throws {
        let content = Content(of: Bytes("\0photo".utf8))
        try damage("decoy", claiming: content)
        try damage("photo", claiming: content)
        #expect(try lab.joined("c").folder.files["photo"] == "\0photo")
        try lab.prune()
        #expect(try lab.joined("d").folder.files["photo"] == "\0photo")
    }

    @Test func falsePlaceIsNeverCitedForAnHonestFile() throws {
        let future = "\0not yet written"
        try damage("decoy", claiming: Content(of: Bytes(future.utf8)))
        let phone = try lab.app("phone", cacheLimit: 0)
        try phone.local { _ = try $0.notebook.write($0.contents.add(Bytes(future.utf8)), to: "honest", base: nil) }
        try phone.syncAsApp()
        #expect(try lab.joined("c").folder.files["honest"] == future)
    }

    @Test func endlessChainOfDifferencesEndsAtTheLimit() throws {
        let texts = (0...Difference.chainLimit + 20).map {
            Bytes(((good["long.md"] ?? "") + ($0 == 0 ? "" : "\($0)\n")).utf8)
        }
        for (old, new) in zip(texts, texts.dropFirst()) { try forgeDifference(from: old, to: new) }
        try lab.edit(lab.a, "note.md", "two\n")
        #expect(lab.a.lastReport.warnings.count { $0.contains("long.md is damaged") } == 1)
        for device in [lab.a, try lab.joined("c")] {
            #expect(
                device.folder.files["long.md"] == texts[Difference.chainLimit].text
                    && device.folder.files["note.md"] == "two\n")
        }
    }

    @Test func differenceFromAnythingButTheVersionBeforeIsDamage() throws {
        let old = good["long.md"] ?? ""
        try lab.edit(lab.a, "long.md", old + "honest\n")
        try forgeDifference(from: Bytes(old.utf8), to: Bytes((old + "forged\n").utf8))
        try lab.a.sync()
        #expect(lab.a.folder.files["long.md"] == old + "honest\n")
        try lab.edit(lab.a, "long.md", old + "honest\nagain\n")
        #expect(try lab.joined("c").folder.files["long.md"] == old + "honest\nagain\n")
    }

    @Test(arguments: ["long text", "mixed", "partial difference"])
    func placeThatTheManifestRulesOutMakesTheEntryInvalid(_ kind: String) throws {
        let (blob, sealed) = try lab.forgeBlob([1])
        let chunk = Content(hash: .zero, size: Piece.sizeLimit)
        let difference = Difference(base: chunk, result: chunk, container: .blob(blob), offset: 0, patchSize: 1)
        let containers: [Container] =
            switch kind {
            case "long text": Array(repeating: .blob(blob), count: 5)
            case "mixed": [.blob(blob), .attachment(blob)]
            default: [.blob(blob), .difference(difference)]
            }
        var change = lab.change("odd", Content(hash: .zero, size: containers.count * chunk.size))
        change.pieces = containers.map { Piece(content: chunk, container: $0, offset: 0) }
        try lab.forge(Manifest(changes: [change]), blobs: [sealed])
        #expect(try lab.a.sync().warnings.contains { $0.contains("invalid and was ignored") })
    }

    @Test(arguments: [true, false]) func entryThatWouldTakeHoursToCheckIsInvalid(byDifferences: Bool) throws {
        let (blob, sealed) = try lab.forgeBlob([1])
        let (tiny, long) = (Content(of: [1]), Content(hash: .zero, size: ContentKind.textLimit))
        var change = lab.change("odd", tiny, in: .blob(blob))
        change.parents = (1...65).map { number in
            let other = BlobReference(hash: blob.hash, id: blob.id, epoch: blob.epoch, size: number + 1)
            let difference = Difference(base: long, result: tiny, container: .blob(blob), offset: 0, patchSize: 1)
            return StoredContent(
                content: tiny,
                pieces: [byDifferences ? difference.piece : Piece(content: tiny, container: .blob(other), offset: 0)])
        }
        try lab.forge(Manifest(changes: [change]), blobs: [sealed])
        #expect(try lab.a.sync().warnings.contains { $0.contains(byDifferences ? "over 256 MiB" : "in two ways") })
    }

    private func forgeDifference(from old: Bytes, to new: Bytes) throws {
        let patch = try #require(Difference.patch(from: old, to: new))
        let difference = Difference(
            base: Content(of: old), result: Content(of: new), container: try lab.nextEntry, offset: 0,
            patchSize: patch.count)
        try lab.forge(
            Manifest(changes: [lab.change("long.md", difference.result, in: .difference(difference), replacing: true)]),
            data: patch)
    }
}
