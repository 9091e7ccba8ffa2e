import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapTestSupport
import Testing

struct FullAccountTests {
    private let world: World

    init() throws { world = try World(relayOptions: ["--open-signup", "--quota", "4MB"]) }

    @discardableResult
    private func relay(_ arguments: String...) throws -> Subprocess.Result {
        try Subprocess.run([Subprocess.product("notewrap-relay")] + arguments + ["--data", world.relay.data]).checked()
    }

    private func used() throws -> Int {
        try #require(relay("account", "list", "--json").json.items.first?["used"].int)
    }

    @Test func whatAnInterruptedUploadLeftDoesNotKeepAFileOut() async throws {
        let (a, b) = try world.pair()
        let home = URL(filePath: a.home)
        let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
        try await vault.online { jobs in
            for stray in (1...3).map({ noise(600_000, seed: $0) }) {
                try jobs.link.client().upload([Digest(of: stray)]) { _ in stray }
            }
        }
        try a.write("film.bin", bytes: noise(3_000_000, seed: 4))
        try syncEach(a, b)
        #expect(b.bytes("film.bin") == noise(3_000_000, seed: 4))
    }

    /// The larger file would start on its way while it is read.
    @Test(arguments: [4_100_000, 9_000_000]) func whatFitsIsSentAndTheRestIsNamed(size: Int) throws {
        let (a, b) = try world.pair(["old.md": "old"])
        try a.shell("head -c \(size) /dev/urandom > film.bin; echo small > note.md; touch -d '1 hour ago' *")
        let message = try a.fails(["sync"], 7, "quota_full")
        #expect(message.contains("film.bin"))
        #expect(message.contains("of its 4 MB."))
        #expect(!message.contains("\(size)"))
        #expect(!message.contains("note.md"))
        try b.sync()
        #expect(b.files == ["old.md": "old", "note.md": "small\n"])
        #expect(try a.json("status")["pending"].int == 1)

        try a.shell("rm film.bin; head -c 3000000 /dev/urandom > clip.bin")
        try a.sync()
        try b.sync()
        #expect(try b.mirrors(a))
    }

    @Test func fileThatWaitedGoesOnceThereIsRoom() throws {
        let (a, b) = try world.pair(["old.md": "old"])
        try a.shell("head -c 4100000 /dev/urandom > film.bin; yes | head -c 4100000 > compressible.txt")
        try a.fails(["sync"], 7, "quota_full")
        #expect(try used() < 100_000)
        try b.write("news.md", "news")
        try b.sync()
        #expect(b.bytes("compressible.txt")?.count == 4_100_000)
        try a.fails(["sync"], 7, "quota_full")
        #expect(a.read("news.md") == "news")

        try relay("account", "quota", "ada", "6MB")
        try a.sync()
        try b.sync()
        #expect(try b.mirrors(a))
    }

    @Test func noteWaitsForThePathThatAWaitingFileWouldVacate() throws {
        let (a, b) = try world.pair(["one": "first", "other.md": "other"])
        try a.json("mv", "one", "two")
        try a.json(["put", "two"], input: noise(5_000_000, seed: 1))
        try a.put("one/inside.md", "inside")
        try a.put("free.md", "free")
        try a.fails(["sync"], 7, "quota_full")
        #expect(try b.sync()["warnings"].items.isEmpty)
        #expect(b.files == ["one": "first", "other.md": "other", "free.md": "free"])
    }

    @Test func deletingAndPruningWorkFarOverTheQuota() throws {
        let a = try world.create(files: ["kept.md": "kept"])
        try a.shell(
            """
            mkdir films notes; head -c 3000000 /dev/urandom > films/film.bin
            for n in $(seq 1000); do echo $n > notes/$n.md; done; notewrap sync
            """)
        let b = try world.join("b")
        try relay("account", "quota", "ada", "100kB")
        try a.shell("rm -r films/film.bin notes; notewrap sync --allow-deletes")
        try b.sync()
        #expect(try b.mirrors(a))

        try a.write("new.md", "new")
        try a.fails(["sync"], 7, "quota_full")
        try a.json(["prune", "--keep", "0", "--yes"] + world.byRecoveryCode)
        #expect(try used() < 100_000)
        try a.sync()
        try b.sync()
        #expect(b.files == ["kept.md": "kept", "new.md": "new"])
    }

    @Test func restoredRelayTakesBackWhatWentOverTheQuota() throws {
        let a = try world.create(files: ["kept.md": "kept"])
        try a.shell(
            "head -c 3000000 /dev/urandom > film.bin; for n in $(seq 400); do echo $n > $n.md; done; notewrap sync")
        try relay("account", "quota", "ada", "1MB")
        let restore = try world.relay.backUp()
        try a.shell("rm film.bin; notewrap sync")
        let restoreAgain = try world.relay.backUp()
        try restore()
        try a.sync()

        try a.json(["prune", "--keep", "0", "--yes"] + world.byRecoveryCode)
        try restoreAgain()
        #expect(try a.fails(["sync"], 7, "quota_full").contains("repair"))
        try a.json(["repair"] + world.byRecoveryCode)
        #expect(try used() < 1_000_000)
        #expect(try world.join("b").mirrors(a))
    }
}
