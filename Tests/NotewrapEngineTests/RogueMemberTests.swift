import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// Device `b` has been stolen, and writes whatever it likes with its own keys.
struct RogueMemberTests {
    let lab: Lab

    init() throws { lab = try Lab() }

    @Test(arguments: [
        "../x", "/etc/x", "d/../../x", "d//x", "", ".", "a\0b", ".notewrap", "d/.notewrap-tmp-1", "note.md",
        "note.md/x",
    ])
    func badPathChangesNothing(path: String) throws {
        try lab.forge(Manifest(changes: [lab.change("fine.md"), lab.change(NotePath(path))]))
        try expectIgnored()
    }

    @Test func bodyThatDoesNotOpenChangesNothing() throws {
        try lab.b.perform { jobs in
            let entry = try Entry(
                .change, after: jobs.store.log.chain, writeID: .zero, body: [1, 2, 3],
                signer: jobs.store.log.device.signing)
            try jobs.link.client().append(AppendRequest(entries: [entry], slots: [], blobs: []))
        }
        try expectIgnored()
    }

    @Test(arguments: [1000, BlobReference.sizeLimit, 1 << 40]) func blobThatDecompressesWithoutEndChangesNothing(
        statedSize: Int
    ) throws {
        // A zstd frame of run-length blocks: four bytes for each 128 KiB, so 25 GiB in all.
        let frame: Bytes =
            [0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x58] + (0..<200_000).flatMap { _ in [0x02, 0x00, 0x10, 0x00] }
        let envelope = ByteWriter.build { writer in
            writer.flag(true)
            writer.number(statedSize)
            writer.bytes(frame)
        }
        let blob = try lab.b.perform { try $0.store.log.keys.sealer(epoch: 1) }.seal(
            envelope: envelope, as: .blob, id: .zero, random: lab.chance)
        let reference = BlobReference(hash: Digest(of: blob), id: .zero, epoch: 1, size: statedSize)
        try lab.forge(Manifest(changes: [lab.change("bomb.md", Content(of: [0]), in: .blob(reference))]), blobs: [blob])
        try statedSize > BlobReference.sizeLimit ? expectIgnored() : expectDamaged("bomb.md")
    }

    @Test func contentUnderAFalseHashCannotPoisonLaterWrites() throws {
        let next = try lab.b.chain.head.sequence + 1
        try lab.forge(
            Manifest(changes: [lab.change("trap.md", Content(of: Bytes("two\n".utf8)), in: .entry(next))]),
            data: Bytes("evil".utf8))
        try expectDamaged("trap.md")
    }

    @Test func blobThatNoEntryAddedChangesNothing() throws {
        let absent = BlobReference(hash: Digest(of: [9]), id: .zero, epoch: 1, size: 1)
        try lab.forge(Manifest(changes: [lab.change("ghost.md", Content(of: [0]), in: .blob(absent))]))
        try expectIgnored()
    }

    @Test(arguments: ["enrol", "remove", "revoke", "prune"]) func deviceKeysAloneCannotChangeMembersOrEraseHistory(
        _ act: String
    ) throws {
        let (spare, victim) = (try lab.enrolCredential(), try lab.a.keys)
        try lab.b.sync()
        let thief = try lab.b.keys
        var (chain, roster) = (try lab.b.chain, try lab.b.perform { try $0.store.rosters.latest() })
        if act == "enrol" {
            try roster.add(SimulatedDevice.credential(lab.chance), label: "thief", time: 0)
        } else {
            roster.seats.removeAll { $0.key == (act == "remove" ? spare : victim).key }
            roster.rotate(random: lab.chance)
        }
        var (entry, slots) = try roster.sign(after: chain, by: thief, present: [], held: [], random: lab.chance)
        if act == "prune" {
            let body = Prune(cut: 2, keepLists: []).encoded
            (entry, slots) = (try Entry(.prune, after: chain, writeID: .zero, body: body, signer: thief.signing), [])
        }
        #expect(failure { try lab.b.perform { try $0.membership.change(by: thief) { _ in } } } == .credentialRefused)
        let refusal = try lab.b.perform { jobs in
            #expect(throws: Refusal.self) {
                try jobs.link.client().append(AppendRequest(entries: [entry], slots: slots, blobs: []))
            }
        }
        #expect(refusal?.code == .invalidEntry)
        // Nor does it help if the relay plays along.
        #expect(throws: ChainError.self) { try chain.append(entry) }
        #expect(try lab.a.sync().memberChanges.isEmpty)
    }

    @Test func revokedDeviceReadsNoneOfWhatFollows() throws {
        let (stolen, known) = (try lab.b.keys, try lab.b.perform { $0.store.log.keys.all })
        // This was sealed before the revocation, and is sent after it.
        let early = lab.bulk()
        try lab.a.perform {
            _ = try $0.store.notebook.write($0.store.contents.add(Bytes(early.utf8)), to: "early.md", base: nil)
        }
        let start = try lab.a.chain.head.sequence
        try lab.remove(stolen)
        try lab.edit(lab.a, "late.md", lab.bulk())
        try lab.edit(lab.a, "small.md", "short")

        var tried = 0
        try lab.a.perform { jobs in
            let chain = jobs.store.log.chain
            func expectUnreadable(_ sealed: Bytes?, _ purpose: Sealer.Purpose, _ id: RandomID) throws {
                let sealed = try #require(sealed)
                #expect(throws: Never.self) {
                    try jobs.store.log.keys.sealer(epoch: 2).open(sealed, as: purpose, id: id, limit: 1 << 22)
                }
                for (key, epoch) in known.flatMap({ [($0, 1), ($0, 2)] }) {
                    #expect(throws: CryptoError.wrongKey) {
                        try Sealer(vault: chain.vault, epoch: epoch, key: key).open(
                            sealed, as: purpose, id: id, limit: 1 << 22)
                    }
                }
                tried += 1
            }
            for slot in jobs.store.log.slots {
                #expect(throws: VaultError.self) { try stolen.open(slot, keyring: chain.keyring, vault: chain.vault) }
            }
            var references: [Digest: BlobReference] = [:]
            try jobs.store.history.replay(after: start, through: .max) { _, manifest, _ in
                for piece in manifest.changes.flatMap(\.pieces) {
                    if case .blob(let blob) = piece.container { references[blob.hash] = blob }
                }
            }
            try jobs.store.log.entries.forEach(after: start, through: chain.head.sequence) { item in
                let (header, body) = (item.entry.header, item.entry.body)
                let isKeyring = header.kind == .keyring
                try expectUnreadable(
                    isKeyring ? KeyringBody(decoding: body ?? []).sealed : body, isKeyring ? .keyring : .change,
                    header.writeID)
                for hash in header.blobs {
                    try expectUnreadable(jobs.store.log.entries.blob(hash), .blob, #require(references[hash]).id)
                }
            }
        }
        #expect(tried >= 4)
        #expect(failure { try lab.b.sync() } == .revoked)
        #expect(lab.b.folder.files == ["note.md": "one\n"])
    }

    /// A thief with a credential swaps another member's HPKE key for their own, and waits to be removed.
    @Test func removedCredentialCannotHaveLaterKeysSentToIt() throws {
        let (thief, drawer) = (try lab.enrolCredential(), try lab.enrolCredential())
        try lab.b.sync()
        let (chain, slots) = (try lab.b.chain, try lab.b.perform { $0.store.log.slots })
        var roster = try lab.b.perform { try $0.store.rosters.latest() }
        let place = try #require(roster.seats.firstIndex { $0.key == drawer.key })
        roster.seats[place].details.recipient = try #require(roster[thief.key]).details.recipient
        let (entry, forged) = try roster.sign(after: chain, by: thief, present: [], held: slots, random: lab.chance)
        try lab.b.perform { try $0.link.client().append(AppendRequest(entries: [entry], slots: forged, blobs: [])) }

        try lab.remove(thief)
        try lab.edit(lab.a, "note.md", "later")
        let newcomer = lab.device("c")
        try newcomer.join(with: drawer)
        try newcomer.sync()
        #expect(newcomer.folder.files == ["note.md": "later"])
    }

    /// The version is reported, gets no file, and does not stand in the way of others.
    private func expectDamaged(_ path: String, sourceLocation: SourceLocation = #_sourceLocation) throws {
        #expect(
            try lab.a.sync().warnings.contains { $0.contains("\(path) is damaged") }, sourceLocation: sourceLocation)
        #expect(lab.a.folder.files == ["note.md": "one\n"], sourceLocation: sourceLocation)
        try lab.edit(lab.a, "note.md", "two\n")
        let newcomer = try lab.joined("c")
        #expect(newcomer.folder.files == ["note.md": "two\n"], sourceLocation: sourceLocation)
        #expect(
            failure { _ = try newcomer.perform { try $0.verify.run() } } == .noteDamaged, sourceLocation: sourceLocation
        )
    }

    /// The entry is reported, changes nothing, and does not stand in the way of later ones.
    private func expectIgnored(sourceLocation: SourceLocation = #_sourceLocation) throws {
        #expect(
            try lab.a.sync().warnings.contains { $0.contains("invalid and was ignored") },
            sourceLocation: sourceLocation)
        #expect(lab.a.folder.files == ["note.md": "one\n"], sourceLocation: sourceLocation)
        try lab.edit(lab.a, "note.md", "two\n")
        let newcomer = lab.device("c")
        try newcomer.join(with: lab.owner)
        try newcomer.sync()
        #expect(newcomer.folder.files == ["note.md": "two\n"], sourceLocation: sourceLocation)
        #expect(try newcomer.perform { try $0.verify.run().ignoredEntries.count } == 1, sourceLocation: sourceLocation)
    }
}
