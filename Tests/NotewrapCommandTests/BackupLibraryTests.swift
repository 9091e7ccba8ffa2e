import Foundation
import Notewrap
import NotewrapKeyStore
import NotewrapKeys
import NotewrapTestSupport
import Testing

/// Backups through the public API: after prunes, and with damage all over.
struct BackupLibraryTests {
    let world: World
    let vault: Vault
    let code: RecoveryCode

    init() async throws {
        world = try World()
        let base = URL(filePath: world.scratch.path)
        (vault, code) = try await Vault.create(
            relay: try #require(URL(string: world.relay.url)), account: "ada", credential: .password(World.password),
            directory: base.appending(path: "a"), keyProvider: FileKeyProvider(directory: base, namespace: "a"))
    }

    private func upload(_ path: String, _ bytes: some Sequence<UInt8>) async throws {
        try await vault.write(Data(bytes), to: NotePath(path))
        try await vault.sync()
    }

    private func backUp(_ vault: Vault) async throws -> String {
        try await vault.backUp(to: URL(filePath: world.scratch["notes.backup"]))
        return world.scratch["notes.backup"]
    }

    private func extract(_ file: String) async throws -> (report: ExtractionReport, files: [String: [UInt8]]) {
        let out = try Scratch()
        let report = try await Backup.open(URL(filePath: file), account: "ada")
            .extract(to: URL(filePath: out["out"]), using: .recoveryCode(code))
        return (report, out.files(in: "out"))
    }

    @Test(.needsPythonReader) func prunedHistoryLeavesEveryNote() async throws {
        let notes = ["before.md": Array("two".utf8), "blob.bin": noise(40_000, seed: 1), "after.md": Array("3".utf8)]
        try await upload("before.md", noise(40_000, seed: 2))
        for path in ["before.md", "blob.bin"] { try await upload(path, notes[path] ?? []) }
        let cut = try await vault.status().revision
        try await upload("after.md", "3".utf8)
        try await vault.prune(through: cut, using: .recoveryCode(code))
        let base = URL(filePath: world.scratch.path)
        let newcomer = try await Vault.join(
            relay: try #require(URL(string: world.relay.url)), account: "ada", credential: .recoveryCode(code),
            directory: base.appending(path: "b"), keyProvider: FileKeyProvider(directory: base, namespace: "b"))

        let codeFile = try world.scratch.write("code", code.text)
        for (number, source) in [nil, vault, newcomer].enumerated() {
            let file = if let source { try await backUp(source) } else { try world.relayBackup() }
            let (report, files) = try await extract(file)
            #expect(report.isComplete && report.warnings.isEmpty && files == notes, "\(report)")
            try Vectors.python(
                "read_backup.py", [file, world.scratch["py\(number)"], "--recovery-code-file", codeFile]
            )
            .checked()
            #expect(world.scratch.files(in: "py\(number)") == notes)
        }
    }

    @Test func smallestVaultSurvivesAnyLostSector() async throws {
        try await upload("only.md", "note".utf8)
        let sound = Array(try Data(contentsOf: URL(filePath: try await backUp(vault))))
        for place in stride(from: 0, to: sound.count, by: 256) {
            var zeroed = sound
            for offset in place..<min(place + 4096, sound.count) { zeroed[offset] = 0 }
            let (report, files) = try await extract(world.scratch.write("damaged", zeroed))
            #expect(files == ["only.md": Array("note".utf8)] && report.possiblyOutdated.isEmpty, "\(place)")
        }
    }

    @Test(arguments: [false, true]) func damageIsNeverSilent(ofRelay: Bool) async throws {
        var notes: [String: [UInt8]] = [:]
        for (seed, path) in ["a", "b", "a", "c", "d", "b", "e", "c"].enumerated() {
            notes[path] = noise(seed % 3 == 0 ? 17_000 : 50, seed: UInt64(seed))
            try await upload(path, notes[path] ?? [])
        }
        let file = ofRelay ? try world.relayBackup() : try await backUp(vault)
        let sound = Array(try Data(contentsOf: URL(filePath: file)))
        var salvaged = 0
        // Closer together at the ends, where the small records are.
        let places = [0, 8] + stride(from: 30, to: 14_000, by: 397) + stride(from: 14_000, to: sound.count, by: 4999)
        for place in places + [sound.count - 1] {
            var (flipped, zeroed) = (sound, sound)
            flipped[place] ^= 0x10
            for offset in place..<min(place + 4096, sound.count) { zeroed[offset] = 0 }
            for bytes in [flipped, zeroed, Array(sound.prefix(place))] where bytes != sound {
                // A device's backup has a second copy or parity for all that its notes need.
                let mustSurvive = !ofRelay && bytes.count == sound.count
                do {
                    let (report, files) = try await extract(world.scratch.write("damaged", bytes))
                    #expect(report.isDamaged && !report.isComplete, "\(place)")
                    #expect(!mustSurvive || (files == notes && report.possiblyOutdated.isEmpty), "\(place)")
                    for (path, text) in files where text != notes[path] {
                        #expect(report.possiblyOutdated.contains(NotePath(path)), "\(path) at \(place)")
                    }
                    for path in notes.keys where files[path] == nil && !report.lost.contains(NotePath(path)) {
                        #expect(report.warnings.contains { $0.contains("Notes may be missing") }, "\(path) at \(place)")
                    }
                    if !files.isEmpty { salvaged += 1 }
                } catch let error as VaultError {
                    #expect(!mustSurvive && place < 9000, "\(error) at \(place)")
                    #expect([.backupDamaged, .invalidInput].contains(error.code), "\(error) at \(place)")
                }
            }
        }
        #expect(salvaged > places.count)
    }
}
