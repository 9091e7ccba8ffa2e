import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// Devices with no folder, and what a lying relay can do to one that fetches on demand.
struct FetchingTests {
    let lab: Lab
    let photos: [String]

    init() throws {
        let lab = try Lab()
        self.lab = lab
        photos = (0..<4).map { _ in lab.photo(200_000) }
        for (number, photo) in photos.enumerated() { try lab.edit(lab.a, "p\(number)", photo) }
    }

    @Test func everyAttachmentIsKeptByDefault() throws {
        let app = try lab.app("app")
        try lab.edit(lab.a, "late", photos[0] + "x")
        try app.syncAsApp()
        var read: [String] = []
        #expect(try lab.traffic(on: .downloadBlobs) { read = try [app.read("p3"), app.read("late")] } == 0)
        #expect(read == [photos[3], photos[0] + "x"])
    }

    @Test func onDemandDownloadsNothingUnreadAndKeepsToItsLimit() throws {
        var app: SimulatedDevice?
        #expect(try lab.traffic(on: .downloadBlobs) { app = try lab.app("app", cacheLimit: 330_000) } == 0)
        let phone = try #require(app)
        for (number, photo) in photos.enumerated() {
            #expect(try phone.read(NotePath("p\(number)")) == photo)
            #expect(try (1...330_000).contains(phone.heldBytes))
        }
        #expect(try lab.traffic(on: .downloadBlobs) { _ = try phone.read("p3") } == 0)
    }

    @Test func copyIsDroppedOnlyOnceTheRelayConfirmsItsOwn() throws {
        let app = try lab.app("app")
        let held = try app.heldBytes
        try app.local { try $0.attachmentDuties.update { $0.cacheLimit = 0 } }
        lab.relay.wire = { [lab] in $0.route == .missingBlobs ? .success($0.body.joined) : lab.relay.answer($0) }
        try app.syncAsApp()
        #expect(try app.heldBytes == held)
        lab.relay.wire = nil
        try app.syncAsApp()
        #expect(try held > 0 && app.heldBytes == 0)
    }

    @Test(arguments: ["withheld", "altered", "another"]) func lieAboutAFetchedBlobIsTheRelaysFaultAndNeverDamage(
        _ lie: String
    ) throws {
        let phone = try lab.app("phone", cacheLimit: 0)
        var first: Bytes?
        lab.lie(on: .downloadBlobs) { (batch: inout BlobBatch) in first = first ?? batch.blobs[0] }
        _ = try phone.read("p0")
        lab.lie(on: .downloadBlobs) { (batch: inout BlobBatch) in
            for place in batch.blobs.indices {
                if lie == "altered" {
                    batch.blobs[place][100] ^= 1
                } else {
                    batch.blobs[place] = lie == "withheld" ? [] : first ?? []
                }
            }
        }
        #expect(failure { _ = try phone.read("p1") } == .relayDamaged)
        #expect(failure { try phone.verify() } == .relayDamaged)
        #expect(try phone.local(as: .read) { try $0.citations.damaged().isEmpty })
        lab.relay.wire = nil
        #expect(try phone.read("p1") == photos[1])
    }

    @Test(arguments: ["withheld", "altered", "another"])
    func lieAboutABlobCannotRollAFileBackAndHoldsNothingElseUp(_ lie: String) throws {
        var first: Bytes?
        lab.lie(on: .downloadBlobs) { (batch: inout BlobBatch) in first = first ?? batch.blobs[0] }
        try lab.b.sync()
        let new = lab.photo()
        lab.a.folder.save("p0", new)
        try lab.edit(lab.a, "note.md", "two\n")
        lab.lie(on: .downloadBlobs) { (batch: inout BlobBatch) in
            batch.blobs = batch.blobs.map {
                ["altered": $0.dropLast(20) + $0.suffix(20).map(~), "another": first ?? []][lie] ?? []
            }
        }
        for _ in 0..<2 { #expect(failure { try lab.b.sync() } == .relayDamaged) }
        #expect(lab.b.folder.files["note.md"] == "two\n" && lab.b.folder.files["p0"] == photos[0])
        #expect(try lab.b.local(as: .read) { try $0.citations.damaged().isEmpty })
        lab.relay.wire = nil
        try lab.b.sync()
        try lab.a.sync()
        #expect(lab.b.folder.files["p0"] == new && lab.a.folder.files == lab.b.folder.files)
    }
}
