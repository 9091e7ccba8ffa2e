import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapTestSupport
import Testing

@Suite(.needs("two processors", Environment().workers > 1))
struct EarlyUploadTests {
    /// With the blobs that no entry names.
    private func usedBytes(in world: World) throws -> Int {
        let accounts = try Subprocess.run([
            Subprocess.product("notewrap-relay"), "account", "list", "--json", "--data", world.relay.data,
        ])
        return try #require(accounts.json.items.first?["used"].int)
    }

    /// A file that has only just been written is not sent early.
    private func addOldFilm(_ film: [UInt8], to device: Device) throws {
        try device.write("film.mkv", bytes: film)
        try device.shell("touch -d yesterday film.mkv")
    }

    /// Runs `seal` again and again beside an early upload, until the relay has one of the blobs that it names.
    private func isSentEarly(
        by device: Device, size: Int, withAttachments: Bool, patience: Double,
        _ seal: @escaping @Sendable (ContentStore) throws -> [Digest]
    ) async throws -> Bool {
        let home = URL(filePath: device.home)
        let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
        return try await vault.online { jobs in
            let client = try jobs.link.client()
            var isThere = false
            try jobs.earlyUpload.finishing {
                try jobs.earlyUpload.sending(size: size, withAttachments: withAttachments) {
                    let deadline = ContinuousClock.now + .seconds(patience)
                    while !isThere, ContinuousClock.now < deadline {
                        let blobs = try seal(jobs.store.contents)
                        isThere = try !blobs.isEmpty && client.missing(of: blobs).count < blobs.count
                        usleep(10_000)
                    }
                }
            }
            try jobs.store.transaction.discard()
            return isThere
        }
    }

    /// Hashes attachments until the relay has a chunk of one, and says whether it came to that.
    private func isChunkSentEarly(by device: Device, size: Int, patience: Double) async throws -> Bool {
        try await isSentEarly(by: device, size: size, withAttachments: true, patience: patience) { contents in
            let content = try contents.makeWriter(leavingFiles: true).add(noise(2_000_000, seed: 1))
            let places = try contents.chunks(ofAttachment: content)?.compactMap(contents.checkedPlace) ?? []
            return places.compactMap(\.container.blob?.hash)
        }
    }

    /// Seals a large draft, and says whether the relay has it before the sealing is over.
    private func isSentEarly(by device: Device, seed: UInt64, patience: Double) async throws -> Bool {
        try await isSentEarly(by: device, size: 1 << 30, withAttachments: false, patience: patience) { contents in
            let content = try contents.add(noise(500_000, seed: seed))
            return try contents.pieces(of: content)?.compactMap(\.container.blob?.hash) ?? []
        }
    }

    @Test func chunksGoUpDuringHashingUnlessTheyMayNotFitOrTheKeyMayHaveChanged() async throws {
        let world = try World(relayOptions: ["--open-signup", "--quota", "100MB"])
        let (a, b) = try world.pair()
        try syncEach(a, b)
        #expect(try await !isChunkSentEarly(by: a, size: 60_000_000, patience: 1))
        #expect(try await isChunkSentEarly(by: a, size: 40_000_000, patience: 120))
        try a.json(["key", "rotate"] + world.byRecoveryCode)
        #expect(try await !isChunkSentEarly(by: b, size: 40_000_000, patience: 1))
    }

    @Test func attachmentIsStoredOnceWhicheverWayItsChunksWent() throws {
        let world = try World()
        let (a, b) = try world.pair()
        let film = noise(80_000_000, seed: 1)
        try addOldFilm(film, to: a)
        try syncEach(a, b)
        #expect(b.bytes("film.mkv") == film)
        let used = try usedBytes(in: world)
        #expect((film.count..<film.count * 21 / 20).contains(used))

        try addOldFilm(film, to: world.device("c"))
        #expect(try world.join("c").mirrors(a))
        #expect(try usedBytes(in: world) < used + 100_000)
    }

    @Test func uploadThatWasKilledGoesOnNearWhereItStopped() throws {
        let world = try World()
        let a = try world.create()
        try a.shell("head -c 200000000 /dev/urandom > film.mkv; touch -d yesterday film.mkv")
        let sync = try a.start(["sync"])
        try eventually("a part has arrived") { try usedBytes(in: world) > 60_000_000 }
        _ = sync.stop(SIGKILL)
        try a.sync()
        #expect(try (200_000_000..<235_000_000).contains(usedBytes(in: world)))
    }

    @Test func draftsGoUpDuringSealingUnlessTheKeyMayHaveChanged() async throws {
        let world = try World()
        let (a, b) = try world.pair()
        try a.sync()
        #expect(try await isSentEarly(by: a, seed: 1, patience: 120))
        // That run committed nothing. The next must send the same blob, and not a second one.
        try a.write("large", bytes: noise(500_000, seed: 1))
        try a.sync()
        #expect(try (500_000..<600_000).contains(usedBytes(in: world)))

        try b.sync()
        try a.json(["key", "rotate"] + world.byRecoveryCode)
        #expect(try await !isSentEarly(by: b, seed: 2, patience: 1))
    }
}
