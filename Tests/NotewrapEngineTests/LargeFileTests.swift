import Notewrap
import NotewrapSimulation
import NotewrapSupport
import Testing

struct LargeFileTests {
    private let film = Chance(seed: 9).bytes(3_000_000).hex

    private func chunkSizes(in lab: Lab) throws -> [Int] {
        try lab.a.perform { jobs in
            try jobs.store.contents.pieces(of: jobs.store.contents.add(Bytes(film.utf8)))?.map(\.content.size) ?? []
        }
    }

    @Test func insertionSendsOnlyTheChunksAroundIt() throws {
        let lab = try Lab(files: ["film": film])
        let whole = try lab.stored().blobs
        try lab.edit(lab.a, "film", "x" + film)
        #expect(try lab.stored().blobs - whole < whole / 3)
        try lab.b.sync()
        #expect(lab.b.folder.files == lab.a.folder.files)
    }

    @Test func cutPointsDifferFromVaultToVault() throws {
        let (one, other) = (try chunkSizes(in: Lab(seed: 1)), try chunkSizes(in: Lab(seed: 2)))
        #expect(one.count > 6 && one.reduce(0, +) == film.utf8.count && one != other)
    }

    @Test func dataThatLooksRandomIsNotGivenToZstd() throws {
        // zstd would find the repeat, so only skipping it leaves this at its full size.
        let half = Chance(seed: 1).bytes(100_000)
        #expect(Envelope.pack(half + half).count >= 200_000)
        #expect(try Envelope.unpack(Envelope.pack(half + half), limit: 200_000) == half + half)
        #expect(Envelope.pack(Bytes(half.hex.utf8)).count < 120_000)
    }
}
