import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct LyingRelayTests {
    let lab: Lab

    /// Device `b` has three entries to catch up on, two of them with a blob.
    init() throws {
        lab = try Lab()
        for (path, text) in [("note.md", "two\n"), ("x.md", lab.bulk()), ("y.md", lab.bulk())] {
            try lab.edit(lab.a, path, text)
        }
    }

    @Test func alteredBodyIsCaught() throws {
        lab.lieAboutLog { $0.entries[1].body?[70] ^= 1 }
        try lab.expectCaught()
    }

    @Test func everyAlteredByteOfAHeaderIsCaught() throws {
        let before = lab.b.folder.files
        let size = try #require(lab.a.perform { try $0.store.log.entries.item($0.store.coverage.applied) }).entry.header
            .encoded.count
        for place in 0..<size {
            lab.relay.wire = { [lab] call in
                var reply = try lab.relay.answer(call).get()
                let header = try #require(LogPage(decoding: reply).entries.last).header.encoded
                reply[try #require(reply.firstRange(of: header)).lowerBound + place] ^= 1
                return .success(reply)
            }
            // The first byte is the version, and this makes it a later one.
            #expect(failure { try lab.b.sync() } == (place == 0 ? .newerFormat : .relayDamaged), "byte \(place)")
        }
        #expect(lab.b.folder.files == before)
    }

    @Test func droppedEntryIsCaught() throws {
        let dropped = try lab.a.chain.head.sequence - 1
        lab.lieAboutLog { $0.entries.removeAll { $0.header.sequence == dropped } }
        try lab.expectCaught()
    }

    @Test func withheldBodyIsCaught() throws {
        let withheld = try lab.a.chain.head.sequence - 1
        lab.lieAboutLog { page in
            page.entries = page.entries.map {
                Entry(header: $0.header, body: $0.header.sequence == withheld ? nil : $0.body)
            }
        }
        try lab.expectCaught()
    }

    @Test func reorderedEntriesAreCaught() throws {
        lab.lieAboutLog { $0.entries.swapAt(1, 2) }
        try lab.expectCaught()
    }

    @Test func replayedEntryIsCaught() throws {
        lab.lieAboutLog { page in
            var again = page.entries[0]
            (again.header.sequence, again.header.previous) = (page.head.sequence + 1, page.head.hash)
            page.entries.append(again)
            page.head = Position(sequence: again.header.sequence, hash: again.header.hash)
        }
        try lab.expectCaught()
    }

    @Test func swappedBlobsAreCaught() throws {
        let blobs = try lab.a.perform { jobs in
            try jobs.store.log.entries.item(jobs.store.coverage.applied)?.entry.header.blobs.compactMap(
                jobs.store.log.entries.blob)
        }
        let other = try #require(blobs?.first)
        lab.lie(on: .downloadBlobs) { (batch: inout BlobBatch) in batch.blobs[0] = other }
        try lab.expectCaught()
    }

    @Test func swappedSlotsAreCaught() throws {
        let old = try lab.b.perform { $0.store.log.slots }
        try lab.a.perform { try $0.membership.change(by: lab.owner, rotating: true) { _ in } }
        lab.lieAboutLog { $0.slots = old }
        try lab.expectCaught()
    }

    @Test func anotherVaultIsCaught() throws {
        let other = try Lab(seed: 2, files: ["note.md": "foreign"])
        let token = try other.a.perform { try $0.link.client().token }
        let newcomer = lab.device("c")
        lab.relay.wire = { [lab] call in
            var foreign = call
            foreign.token = token
            return call.route.needsToken ? other.relay.answer(foreign) : lab.relay.answer(call)
        }
        #expect(failure { try newcomer.join(with: lab.owner) } == .relayDamaged)
        #expect(try !newcomer.isEnrolled)
        try lab.expectCaught(.relayForked)
    }

    /// The relay knows every member's signing key, and so can list the owner's in a vault whose key it chose.
    @Test func vaultUnderTheRelaysOwnKeyIsCaught() throws {
        let forger = try SimulatedDevice.credential(lab.chance)
        let genesis = try Entry(.genesis, after: nil, writeID: .zero, signer: forger.signing)
        let chain = try Chain(genesis: genesis)
        var roster = try lab.a.perform { try $0.store.rosters.latest() }
        roster.sealer = Sealer(vault: chain.vault, epoch: 1, key: ContentKey())
        try roster.add(forger, label: "relay", time: 0)
        let (keyring, slots) = try roster.sign(after: chain, by: forger, present: [], held: [], random: lab.chance)
        lab.lieAboutLog {
            $0 = LogPage(
                vault: chain.vault, head: Position(sequence: 1, hash: keyring.header.hash),
                entries: [genesis, keyring], slots: slots)
        }
        #expect(failure { try lab.device("c").join(with: lab.owner) } == .relayDamaged)
    }

    @Test func slotWithTheRelaysOwnKeyIsCaught() throws {
        let chain = try lab.a.chain
        var roster = try lab.a.perform { try $0.store.rosters.latest() }
        roster.sealer = Sealer(vault: chain.vault, epoch: chain.keyring.epoch, key: ContentKey())
        let forger = try SimulatedDevice.credential(lab.chance)
        let forged = try roster.sign(after: chain, by: forger, present: [], held: [], random: lab.chance).slots
        #expect(
            failure { _ = try lab.owner.open(forged[0], keyring: chain.keyring, vault: chain.vault) } == .relayDamaged)
        lab.lieAboutLog { $0.slots = forged }
        #expect(failure { try lab.device("c").join(with: lab.owner) } == .relayDamaged)
    }

    @Test func substitutedPublicKeyIsCaught() throws {
        _ = try lab.enrolCredential()
        let own = try SimulatedDevice.credential(lab.chance).key
        lab.lieAboutLog { page in
            let last = page.entries.count - 1
            var body = try #require(page.entries[last].body)
            let key = try KeyringBody(decoding: body).keyring.members[1].key
            body.replaceSubrange(try #require(body.firstRange(of: key.bytes)), with: own.bytes)
            (page.entries[last].body, page.entries[last].header.bodyHash) = (body, Digest(of: body))
            page.head = Position(sequence: page.head.sequence, hash: page.entries[last].header.hash)
        }
        try lab.expectCaught()
    }

    @Test func addedMemberIsCaught() throws {
        let intruder = try SimulatedDevice.credential(lab.chance)
        var roster = try lab.a.perform { try $0.store.rosters.latest() }
        try roster.add(intruder, label: "relay", time: 0)
        let (entry, slots) = try roster.sign(
            after: lab.a.chain, by: intruder, present: [], held: [], random: lab.chance)
        lab.lieAboutLog { page in
            page.entries.append(entry)
            (page.head, page.slots) = (Position(sequence: entry.header.sequence, hash: entry.header.hash), slots)
        }
        try lab.expectCaught()
    }

    @Test(arguments: [
        (8, 3, 600_000), (65_536, 1, 600_000), (1 << 30, 3, 600_000), (65_536, 1 << 30, 600_000), (65_536, 3, 1000),
        (65_536, 3, 1 << 40),
    ])
    func loweredOrInflatedPasswordCostsAreRefused(memory: Int, passes: Int, rounds: Int) async throws {
        lab.lie(on: .challenge) { (challenge: inout Challenge) in
            (challenge.passwords.memoryKiB, challenge.passwords.passes, challenge.passwords.pbkdf2Rounds) = (
                memory, passes, rounds
            )
        }
        let offered = try lab.b.client().challenge().passwords
        let credential = Credential.password(
            "marble otter quietly juggles", algorithm: rounds == 600_000 ? .argon2id : .pbkdf2)
        let error = await #expect(throws: VaultError.self) {
            try await credential.candidates(account: SimulatedDevice.account, passwords: offered, passkeys: [])
        }
        #expect(error?.code == .relayDamaged)
    }

    @Test func revocationCannotBeHiddenFromADeviceThatSawIt() throws {
        let (before, stolen) = (lab.relay.disk.backup, try lab.b.keys)
        let stale = try lab.a.chain.head
        try lab.remove(stolen)
        lab.relay.restore(before)
        var sent: [Entry] = []
        lab.relay.wire = { [lab] call in
            guard [.append, .refill].contains(call.route) else { return lab.relay.answer(call) }
            sent += try AppendRequest(decoding: call.body.joined).entries
            return .success(stale.encoded)
        }
        #expect(failure { try lab.edit(lab.a, "secret.md", "after the revocation") } == .relayDamaged)
        #expect(failure { try lab.a.repair(with: lab.owner) } == .relayDamaged)
        #expect(sent.allSatisfy { $0.header.kind == .keyring })
        #expect(try lab.a.chain.keyring[stolen.key] == nil)
    }

    @Test func revocationThatWasNeverSignedIsCaught() throws {
        lab.b.stop()
        lab.relay.disk.machine.clock.sleep(milliseconds: 2 * 3_600_000)
        lab.lie(on: .login) { (reply: inout LoginReply) in reply.isFormerMember = true }
        try lab.expectCaught()
    }

    @Test func twoHistoriesShowInTheFingerprintsAndCannotBeJoinedUnnoticed() throws {
        try lab.b.sync()
        let shared = lab.relay.disk.backup
        try lab.edit(lab.a, "note.md", "for a")
        let forA = lab.relay.disk.backup
        lab.relay.restore(shared)
        try lab.edit(lab.b, "note.md", "for b")
        #expect(
            try lab.a.perform { try $0.store.status().fingerprint }
                != lab.b.perform { try $0.store.status().fingerprint })
        #expect(failure { try lab.a.sync() } == .relayForked)
        lab.relay.restore(forA)
        #expect(failure { try lab.b.sync() } == .relayForked)
        #expect(lab.a.folder.files["note.md"] == "for a" && lab.b.folder.files["note.md"] == "for b")
    }

    @Test func pagesWithoutEndAreCaught() throws {
        lab.lieAboutLog { $0.head = Position(sequence: 1 << 40, hash: .zero) }
        try lab.expectCaught()
    }

    @Test func emptyDownloadsWithoutEndAreCaught() throws {
        lab.lie(on: .downloadBlobs) { (batch: inout BlobBatch) in batch.blobs = [] }
        try lab.expectCaught()
    }

    @Test(arguments: [Refusal.Code.headMoved, .missingBlobs, .badToken])
    func refusalsWithoutEndAreGivenUpOn(_ code: Refusal.Code) throws {
        lab.relay.wire = { [lab] in $0.route == .append ? .failure(Refusal(code, "no")) : lab.relay.answer($0) }
        #expect(failure { try lab.edit(lab.a, "note.md", "kept") } == .relayBusy)
        #expect(try lab.a.perform { try $0.store.status().pending } == 1)
    }

    @Test func entryOfANewerVersionAsksForAnUpgradeAndChangesNothing() throws {
        let lab = try Lab()
        try lab.edit(lab.a, "note.md", "two\n")
        lab.relay.wire = { [unowned lab] call in
            lab.relay.answer(call).map { body in
                guard call.route == .readLog, let header = try? LogPage(decoding: body).entries.first?.header,
                    let place = body.firstRange(of: header.encoded)?.lowerBound
                else { return body }
                return body[..<place] + [Header.latestVersion + 1] + body[(place + 1)...]
            }
        }
        try lab.expectCaught(.newerFormat)
    }
}
