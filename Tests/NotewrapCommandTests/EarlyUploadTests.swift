import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

struct EarlyUploadTests {
    /// Seals a large draft, and says whether the relay has it before the sealing is over.
    private func isSentEarly(by device: Device, seed: UInt64, patience: Double) async throws -> Bool {
        let home = URL(filePath: device.home)
        let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
        return try await vault.online { jobs in
            let (client, contents) = (try jobs.link.client(), jobs.store.contents)
            var isThere = false
            try jobs.earlyUpload.finishing {
                try jobs.earlyUpload.sending(size: 1 << 30) {
                    let content = try contents.add(noise(500_000, seed: seed))
                    guard let blob = try contents.pieces(of: content)?.first?.container.blob else { return }
                    let deadline = ContinuousClock.now + .seconds(patience)
                    while !isThere, ContinuousClock.now < deadline {
                        isThere = try client.missing(of: [blob.hash]).isEmpty
                        usleep(10_000)
                    }
                }
            }
            try jobs.store.transaction.discard()
            return isThere
        }
    }

    @Test(.needs("two processors", Environment().workers > 1))
    func draftsGoUpDuringSealingUnlessTheKeyMayHaveChanged() async throws {
        let world = try World()
        let (a, b) = try world.pair()
        try a.sync()
        #expect(try await isSentEarly(by: a, seed: 1, patience: 120))
        // That run committed nothing. The next must send the same blob, and not a second one.
        try a.write("large", bytes: noise(500_000, seed: 1))
        try a.sync()
        let accounts = try Subprocess.run([
            Subprocess.product("notewrap-relay"), "account", "list", "--json", "--data", world.relay.data,
        ])
        #expect(try (500_000..<600_000).contains(accounts.json.items.first?["used"].int ?? 0), "\(accounts.text)")

        try b.sync()
        try a.json(["key", "rotate"] + world.byRecoveryCode)
        #expect(try await !isSentEarly(by: b, seed: 2, patience: 1))
    }
}
