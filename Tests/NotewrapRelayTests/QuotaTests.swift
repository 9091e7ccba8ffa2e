import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct QuotaTests {
    private static let margin = 16 << 20

    @Test(arguments: Storage.Kind.available) func abandonedUploadsGiveWay(on kind: Storage.Kind) throws {
        let served = try Served(on: kind)
        let ada = try Owner(at: served.endpoint)
        #expect(try served.relay.setQuota(100_000, of: ada.name))
        let (kept, abandoned, next) = (noise(20_000), noise(76_000), noise(50_000))
        try ada.append(ada.change(naming: [kept]), blobs: [kept]).checked()
        let before = try ada.usage()
        try ada.upload(abandoned).checked()
        #expect(try ada.usage() == before)
        for _ in 0..<4 { try ada.append(ada.change()).checked() }

        #expect(try ada.upload(next).code == "quota_full")
        try ada.upload(next).checked()
        try ada.append(ada.change(naming: [next])).checked()
        #expect(try ada.download(abandoned) == [])
        #expect(try ada.download(kept) == kept)
        #expect(try ada.usage().held == served.used())
    }

    @Test(arguments: Storage.Kind.available) func deletionsAndKeyringsEachHaveACeiling(on kind: Storage.Kind) throws {
        let served = try Served(on: kind)
        let ada = try Owner(at: served.endpoint)
        #expect(try served.relay.setQuota(1, of: ada.name))
        #expect(try ada.appendDeletion(ada.change(naming: [noise(9)])).code == "invalid_entry")
        func growth(untilRefused append: () throws -> Wire.Reply) throws -> Int {
            let before = try served.used()
            var reply = try append()
            while try reply.status == 200 && served.used() - before <= Self.margin { reply = try append() }
            #expect(reply.code == "quota_full")
            return try served.used() - before
        }
        let nearMargin = Self.margin - 400_000...Self.margin
        #expect(try nearMargin.contains(growth { try ada.appendDeletion(ada.change(size: Limits.body)) }))
        #expect(try nearMargin.contains(growth { try ada.append(ada.keyring([ada.laptop], sealing: 390_000)) }))
    }

    /// Through the real command, so that it can be tried on another release's.
    @Test func keyringEntriesCannotFillTheDisk() throws {
        let relay = try Serving(Storage(.sqlite), ["--quota", "100kB"])
        let ada = try Owner(at: relay.endpoint)
        let codes = try (0..<45).map { _ in try ada.append(ada.keyring([ada.laptop], sealing: 390_000)).code }
        #expect(codes.first == .some(nil))
        #expect(codes.last == "quota_full")
    }
}
