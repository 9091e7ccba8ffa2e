import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapSupport
import NotewrapTestSupport
import Testing

struct SecrecyTests {
    @Test func noTextNameOrKeyIsOnTheRelayTheWireOrTheDevicesDatabase() async throws {
        let world = try World()
        let tap = try Impostor("record", "\(world.relay.port)", world.scratch["wire"])
        let (a, b) = (world.device("DEVICEMARK"), world.device("b"))
        try a.write("FOLDERMARK/NAMEMARK.md", "TEXTMARK\n")
        // Random bytes do not compress, so only encryption can hide the marker among them.
        try a.write(
            "attachment", bytes: SystemRandom().bytes(600_000) + Bytes("BLOBMARK".utf8) + SystemRandom().bytes(600_000))
        let code = try #require(a.json(a.enrolment("init", relay: tap.url) + world.byPassword)["recoveryCode"].string)
        try b.json(b.enrolment("join", relay: tap.url) + world.byPassword)
        try b.json(["credential", "add", "recovery-code", "--label", "LABELMARK"] + world.byPassword)
        try b.json(["key", "rotate"] + world.byPassword)
        try b.put("INLINEMARK.md", "INLINEMARK")
        for device in [b, a] { try device.sync() }
        try a.put("UNSENTMARK.md", "UNSENTMARK")

        let markers = ["DEVICE", "FOLDER", "NAME", "TEXT", "BLOB", "LABEL", "INLINE", "UNSENT"].map { $0 + "MARK" }
        var secrets = (markers + [World.password, code, code.replacing("-", with: "")]).map { Bytes($0.utf8) }
        secrets += [
            try RecoveryCode(code).secret().withBytes { Bytes($0[...]) }, Digest(of: Bytes("TEXTMARK\n".utf8)).bytes,
        ]
        let home = URL(filePath: a.home)
        let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
        secrets += try await vault.online { jobs in
            jobs.store.log.keys.all.map(\.encoded) + [jobs.store.identity.secret.encoded]
                + (try jobs.store.index.all().map(\.id.bytes))
        }
        secrets.append(try #require(await vault.keyProvider.key(id: 1)).key.encoded)
        let passwords = try await vault.online { $0.store.log.chain.keyring.passwords }
        secrets.append(
            try PasswordKDF.argon2id(memoryKiB: passwords.memoryKiB, passes: passwords.passes, lanes: passwords.lanes)
                .derive(Password(World.password), salt: passwords.salt.bytes, account: "ada").withUnsafeBytes {
                    Bytes($0)
                })

        var places = [
            "wire": try #require(world.scratch.bytes("wire")), "log": Bytes((world.relay.process?.errors ?? "").utf8),
        ]
        for directory in ["relay", "DEVICEMARK-home", "b-home"] {
            for name in try FileManager.default.contentsOfDirectory(atPath: world.scratch[directory])
            where !name.hasSuffix(".keys") {
                places["\(directory)/\(name)"] = world.scratch.bytes("\(directory)/\(name)")
            }
        }
        // The search itself works: what the relay may know is found.
        #expect(contains(places["wire"] ?? [], Bytes("/v1/log/append".utf8)) && places["wire"]?.count ?? 0 > 2_400_000)
        #expect(places.contains { $0.hasPrefix("relay/") && contains($1, passwords.salt.bytes) })
        for (place, bytes) in places {
            for secret in secrets {
                let forms = [secret, Bytes(secret.hex.utf8), Bytes(secret.base64URL.utf8.dropLast())]
                #expect(!forms.contains { contains(bytes, $0) }, "\(secret.printable) is in \(place)")
            }
        }
    }

    private func contains(_ haystack: Bytes, _ needle: Bytes) -> Bool { Data(haystack).range(of: Data(needle)) != nil }
}
