import Foundation
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapPasskeyStore
import NotewrapSupport
import NotewrapTestSupport
import Synchronization
import Testing

@Suite struct SealedDataTests {
    private let scratch: Scratch
    private let provider: InMemoryKeyProvider
    private let file: SealedFile
    private let secrets: SecretStore

    init() throws {
        (scratch, provider) = (try Scratch(), try InMemoryKeyProvider())
        file = try SealedFile(at: URL(filePath: scratch["sealed"]), provider: provider)
        secrets = try SecretStore(directory: URL(filePath: scratch.path), provider: provider)
    }

    private func expectNotAuthentic(_ body: () async throws -> Void) async {
        let error = await #expect(throws: SealedDataError.self) { try await body() }
        #expect(error == error.map { .notAuthentic($0.description) })
    }

    private func listing() throws -> [String] {
        try FileManager.default.contentsOfDirectory(atPath: scratch.path).sorted()
    }

    @Test(arguments: [0, 1, 16_384, 262_144, 9_000_001]) func fileComesBackEveryWay(size: Int) async throws {
        let contents = SystemRandom().bytes(size)
        try await file.seal(contentsOf: URL(filePath: scratch.write("plain", contents)))
        try await file.open(to: URL(filePath: scratch["copy"]))
        #expect(scratch.bytes("copy") == contents)
        #expect(try await file.read() == Data(contents))
        let parts = Mutex(Data())
        try await file.read { part in parts.withLock { $0 += part } }
        #expect(parts.withLock { $0 } == Data(contents))
        #expect(try listing() == ["copy", "plain", "sealed"])
    }

    @Test(arguments: [0, 1, 16_384, 262_144, 1_000_001]) func dataComesBackAndIsASealedFile(size: Int) async throws {
        let contents = Data(SystemRandom().bytes(size))
        let sealed = try await provider.seal(contents, label: "sealed")
        #expect(try await provider.open((Data([9]) + sealed).dropFirst(), label: "sealed") == contents)
        #expect(try await provider.seal(contents, label: "sealed") != sealed)
        try scratch.write("sealed", Bytes(sealed))
        #expect(try await file.read() == contents)
    }

    @Test func dataOpensOnlyWholeAndUnderItsLabel() async throws {
        let sealed = try await provider.seal(Data("token".utf8), label: "row 1")
        await expectNotAuthentic { _ = try await provider.open(sealed, label: "row 2") }
        await expectNotAuthentic { _ = try await provider.open(sealed + [0], label: "row 1") }
        for position in sealed.indices {
            await expectNotAuthentic { _ = try await provider.open(sealed.prefix(position), label: "row 1") }
            var altered = sealed
            altered[position] ^= 2
            await #expect(throws: (any Error).self) { try await provider.open(altered, label: "row 1") }
        }
        await expectInvalid { try await provider.seal(Data(), label: String(repeating: "x", count: 513)) }
        var newer = sealed
        newer[4] = 2
        let error = await #expect(throws: SealedDataError.self) { try await provider.open(newer, label: "row 1") }
        #expect(error == error.map { .newerFormat($0.description) })
    }

    @Test func dataIsSealedUnderTheNewestKeyAndOpeningCreatesNone() async throws {
        let old = try await provider.seal(Data([1]), label: "")
        _ = try await provider.createKey(id: 2)
        let new = try await provider.seal(provider.open(old, label: ""), label: "")
        _ = try await provider.removeKey(id: 1)
        #expect(try await provider.open(new, label: "") == Data([1]))
        try await provider.eraseNamespace()
        await expectUnavailable("needs key 1") { try await provider.open(old, label: "") }
        #expect(try await !provider.hasKeys())
    }

    @Test func damagedFileIsRefusedAndNoPartOfItAppears() async throws {
        try await file.write(Data(count: 300_000))
        let good = try #require(scratch.bytes("sealed"))
        var damaged = [0, 12, 13, 69, 69 + 16_400, 69 + 16 * 16_400, good.count - 1].map { Bytes(good.prefix($0)) }
        damaged.append(good + [0])
        for position in [0, 3, 5, 13, 50, 70, good.count - 1] {
            damaged.append(good)
            damaged[damaged.count - 1][position] ^= 0x80
        }
        try scratch.write("copy", "earlier")
        for bytes in damaged {
            try scratch.write("sealed", bytes)
            await expectNotAuthentic { try await file.open(to: URL(filePath: scratch["copy"])) }
        }
        #expect(try scratch.text("copy") == "earlier" && listing() == ["copy", "sealed"])
    }

    @Test func fileOpensOnlyUnderItsLabel() async throws {
        try await file.write(Data([1]))
        let renamed = URL(filePath: try scratch.write("renamed", #require(scratch.bytes("sealed"))))
        await expectNotAuthentic { _ = try await SealedFile(at: renamed, provider: provider).read() }
        #expect(try await SealedFile(at: renamed, provider: provider, label: "sealed").read() == Data([1]))
    }

    @Test func cancelledWriteKeepsTheOldContents() async throws {
        try await file.write(Data([1]))
        let (started, start) = AsyncStream<Void>.makeStream()
        let writer = Task {
            try await file.write {
                start.yield()
                return Data([2])
            }
        }
        for await _ in started { break }
        writer.cancel()
        await #expect(throws: CancellationError.self) { try await writer.value }
        #expect(try await file.read() == Data([1]))
        #expect(try listing() == ["sealed"])
    }

    @Test(arguments: Store.kinds) func secretsAreStoredReadUpdatedAndDeleted(kind: Kind) async throws {
        let store = try await Store(kind)
        let secrets = try SecretStore(directory: URL(filePath: scratch.path), provider: store.provider())
        #expect(try await secrets.read("../a/token") == nil)
        try await secrets.store(Data([1]), as: "../a/token")
        try await secrets.update("../a/token") { ($0 ?? Data()) + [2] }
        #expect(try await secrets.read("../a/token") == Data([1, 2]))
        #expect(try await secrets.names() == ["../a/token"])
        #expect(try await [secrets.delete("../a/token"), secrets.delete("../a/token")] == [true, false])
        await expectInvalid { try await secrets.store(Data(), as: "") }
    }

    @Test func concurrentUpdatesAreAllKept() async throws {
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 0..<16 { group.addTask { try await secrets.update("count") { ($0 ?? Data()) + [0] } } }
        }
        #expect(try await secrets.read("count")?.count == 16)
    }

    @Test func oneSecretCannotStandInForAnother() async throws {
        try await secrets.store(Data([1]), as: "a")
        try scratch.write("default.secrets/Yg.secret", #require(scratch.bytes("default.secrets/YQ.secret")))
        await expectNotAuthentic { _ = try await secrets.read("b") }
    }

    @Test func sealedDataSurvivesARotation() async throws {
        try await file.write(Data([1]))
        try await secrets.store(Data([2]), as: "old")
        _ = try await provider.createKey(id: 2)
        try await secrets.store(Data([3]), as: "new")
        #expect(try await [file.read(), secrets.read("old")] == [Data([1]), Data([2])])
        try await file.reseal()
        try await secrets.reseal()
        #expect(try await provider.removeKey(id: 1))
        #expect(
            try await [file.read(), secrets.read("old"), secrets.read("new")] == [Data([1]), Data([2]), Data([3])])
    }

    @Test func lostKeyIsNotReplacedWhileDataNeedsIt() async throws {
        try await file.write(Data([1]))
        try await secrets.store(Data([2]), as: "old")
        provider.isAvailable = false
        await expectUnavailable("is locked") { try await secrets.read("old") }
        provider.isAvailable = true
        try await provider.eraseNamespace()
        await expectUnavailable("needs key 1") { try await file.read() }
        await expectUnavailable("needs key 1") { try await file.write(Data()) }
        await expectUnavailable("no longer has the key") { try await secrets.store(Data(), as: "new") }
        #expect(try await !provider.hasKeys())
    }

    @Test func prfCacheKeepsOneValueUntilCleared() async throws {
        let cache = SealedPRFCache(store: secrets)
        try await cache.clear()
        for value in [Data([1]), Data([2])] {
            try await cache.save(value)
            #expect(try await SealedPRFCache(store: secrets).load() == value)
        }
        try await cache.clear()
        #expect(try await cache.load() == nil)
    }
}
