import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// A log that starts in version 1 and goes on in version 2.
struct VersionTests {
    let relay: SimulatedRelay
    let owner: MemberKeys
    let old: Version1Device
    let new: SimulatedDevice

    init() throws {
        let chance = Chance(seed: 1)
        relay = SimulatedRelay(chance: chance)
        owner = try SimulatedDevice.credential(chance)
        old = try Version1Device(founding: relay, with: owner, chance: chance)
        new = SimulatedDevice(name: "new", relay: relay, chance: chance)
        try old.send(old.request(adding: [("old.md", "old\n")], inBlob: true))
    }

    @Test func neitherRelayNorDeviceTakesVersion1AfterVersion2() throws {
        try new.join(with: owner)
        try new.sync()
        var chain = try Chain(decoding: new.chain.encoded)
        #expect(chain.version == 2)
        let request = try old.request(adding: [("late.md", "late\n")], inBlob: false, after: chain)
        let refusal = #expect(throws: Refusal.self) { try old.send(request) }
        #expect(refusal?.code == .invalidEntry)
        let error = #expect(throws: ChainError.self) { try chain.append(request.entries[0]) }
        #expect(error?.reason.contains("older version") == true)
    }

    @Test(arguments: ["private", "parents", "rescued"]) func version1CannotSayWhatOnlyVersion2Has(what: String) throws {
        let request = try old.request(adding: [("bad.md", "bad\n")], inBlob: false) { change in
            switch what {
            case "private": change.version?.isPrivate = true
            case "parents": change.parents = Array(repeating: change.contents[0], count: Ancestry.mergeParentLimit + 1)
            default:
                change = Change(id: change.id, version: nil, pieces: [])
                change.rescuedFrom = "bad.md"
            }
        }
        try old.send(request)
        try new.join(with: owner)
        #expect(try new.sync().warnings.contains { $0.contains("in version 1") })
        #expect(new.folder.files == ["old.md": "old\n"])
    }
}
