import Foundation
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct AppKeyTests {
    @Test func anotherKeyOrNoneOpensNothingAndChangesNothing() async throws {
        let store = try await Store(.appKey)
        _ = try await store.provider().loadOrCreateKey()
        await store.expectRefusal(by: try store.provider { $0.secret = "other" }, saying: "not the one")
        await store.expectRefusal(by: try store.provider { $0.secret = nil }, saying: "not at hand")
    }

    @Test func keyAsAValueAndFromAClosureIsTheSameAndIsNotStored() async throws {
        let (scratch, own) = (try Scratch(), SystemRandom().bytes(32))
        let directory = URL(filePath: scratch.path)
        let provider = try AppKeyProvider(directory: directory, namespace: "app", key: Data(own))
        let key = try await provider.loadOrCreateKey()
        #expect(try await AppKeyProvider(directory: directory, namespace: "app") { Data(own) }.key(id: 1) == key)
        #expect(key.bytes != own)
        let entry = try #require(scratch.text("app.keys")?.split(whereSeparator: \.isWhitespace).last)
        #expect(Bytes(base64URL: String(entry))?.hex.contains(own.hex) == false)
    }

    @Test(arguments: [Data(), Data(0..<31), Data(0..<33), Data(count: 32)])
    func keyThatIsNot32RandomBytesIsRefused(key: Data) async throws {
        let scratch = try Scratch()
        let directory = URL(filePath: scratch.path)
        await expectInvalid { try AppKeyProvider(directory: directory, namespace: "app", key: key) }
        await expectInvalid {
            try await AppKeyProvider(directory: directory, namespace: "app") { key }.loadOrCreateKey()
        }
        #expect(!scratch.exists("app.keys"))
    }
}
