import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

struct ReadOnlyTests {
    let lab: Lab
    let reader: SimulatedDevice

    init() throws {
        lab = try Lab(files: ["note.md": "one\ntwo\nthree\n", "other.md": "other\n"], checkpointsEarly: true)
        reader = lab.device("reader")
        reader.isReadOnly = true
        try reader.join(with: lab.owner)
        for device in [reader, lab.a, lab.b] { try device.sync() }
    }

    private var pending: Int { get throws { try reader.local(as: .read) { try $0.status().pending } } }

    /// An entry that is right in all but its writer.
    private func forged(_ kind: Header.Kind) throws -> Entry {
        try Entry(kind, after: reader.chain, writeID: lab.chance.value(), body: [1], signer: reader.keys.signing)
    }

    private func refusal(of request: (RelayClient) throws -> Void) throws -> Refusal.Code? {
        try reader.perform { jobs in #expect(throws: Refusal.self) { try request(jobs.link.client()) }?.code }
    }

    @Test func syncKeepsLocalEditsMergesThemAndOnlyReads() throws {
        reader.folder.save("note.md", "ONE\ntwo\nthree\n")
        reader.folder.save("large.md", lab.bulk())
        try lab.edit(lab.a, "note.md", "one\ntwo\nTHREE\n")
        var routes: Set<Route> = []
        lab.relay.wire = { [relay = lab.relay] call in
            routes.insert(call.route)
            return relay.answer(call)
        }
        let report = try reader.sync()
        lab.relay.wire = nil
        #expect(routes.isSubset(of: [.challenge, .login, .readLog, .downloadBlobs]))
        #expect(reader.folder.files["note.md"] == "ONE\ntwo\nTHREE\n")
        #expect(report.uploaded == 0)
        #expect(
            report.warnings == [
                "This device is read-only, so its changes to large.md, note.md stay here and are not sent."
            ])
        #expect(try pending == 2)
    }

    @Test func appsMayOnlyUndoLocalChanges() throws {
        let earlier = try reader.chain.head.sequence
        try lab.edit(lab.a, "note.md", "later\n")
        try reader.sync()
        let latest = try reader.chain.head.sequence
        let writes: [(Store) throws -> Void] = [
            { try $0.notebook.write($0.contents.add([1]), to: "new.md", base: nil) },
            { try $0.notebook.move("note.md", to: "moved.md") },
            { try $0.notebook.delete($0.notebook.notes(under: "note.md")) },
            { _ = try $0.restorer.restore(nil, revision: earlier) },
        ]
        for write in writes { #expect(failure { try reader.local(write) } == .readOnly) }
        reader.folder.save("mine.md", "mine\n")
        try lab.edit(reader, "note.md", "edited\n")
        try reader.local { _ = try $0.restorer.restore("note.md", revision: latest) }
        try reader.local { try $0.notebook.delete($0.notebook.notes(under: "mine.md")) }
        #expect(try pending == 0)
        #expect(try reader.sync().warnings.isEmpty)
        #expect(reader.folder.files == lab.a.folder.files)
    }

    @Test(arguments: [Header.Kind.change, .checkpoint]) func relayRefusesItsEntry(kind: Header.Kind) throws {
        let request = AppendRequest(entries: [try forged(kind)], slots: [], blobs: [])
        #expect(try refusal { try $0.append(request) } == .readOnly)
        let smuggled = try lab.a.perform { jobs in
            #expect(throws: Refusal.self) { try jobs.link.client().append(request) }
        }
        #expect(smuggled?.code == .invalidEntry)
    }

    @Test func relayRefusesItsBlobs() throws {
        #expect(try refusal { try $0.upload([Content(of: [7]).hash]) { _ in [7] } } == .readOnly)
        #expect(try refusal { try $0.append(AppendRequest(entries: [], slots: [], blobs: [[7]])) } == .readOnly)
    }

    @Test(arguments: [Header.Kind.change, .checkpoint])
    func otherDevicesRefuseItsEntryThoughTheRelayTookIt(kind: Header.Kind) throws {
        let entry = try forged(kind)
        lab.lieAboutLog { page in
            page.entries.append(entry)
            page.head = Position(sequence: entry.header.sequence, hash: entry.header.hash)
        }
        let error = #expect(throws: VaultError.self) { try lab.b.sync() }
        #expect(error?.message.contains("is written by a read-only device") == true)
        try lab.expectCaught()
    }

    @Test func itMayLeave() throws {
        let leave = try Entry(.leave, after: reader.chain, writeID: lab.chance.value(), signer: reader.keys.signing)
        try reader.perform { try $0.link.client().append(AppendRequest(entries: [leave], slots: [], blobs: [])) }
        try lab.a.sync()
        #expect(try lab.a.chain.departed == [reader.keys.key])
    }

    @Test func noKeyringCanLetItWrite() throws {
        let keys = try reader.keys
        let result = failure {
            try lab.a.perform {
                try $0.membership.change(by: lab.owner, present: [keys]) { roster in
                    roster.seats.removeAll { $0.key == keys.key }
                    try roster.add(keys, label: "reader", time: 0)
                }
            }
        }
        #expect(result == .failed)
    }

    @Test func credentialChangesMembersFromItButCannotPrune() throws {
        try lab.remove(lab.b.keys, from: reader)
        #expect(failure { try lab.b.sync() } == .revoked)
        #expect(failure { try reader.perform { try $0.pruning.run(through: 2, by: lab.owner) } } == .readOnly)
    }

    @Test func itRefillsARelayOnlyWithACredential() throws {
        let backup = lab.relay.disk.backup
        try lab.edit(lab.a, "large.md", lab.bulk())
        try reader.sync()
        lab.relay.restore(backup)
        #expect(failure { try reader.sync() } == .relayForked)
        #expect(failure { try reader.repair() } == .credentialRequired)
        #expect(try reader.repair(with: lab.owner) == .refilled)
        try lab.b.sync()
        #expect(lab.b.folder.files == lab.a.folder.files)
    }

    @Test func itKeepsALostBranchUntilItsWriterBringsItOver() throws {
        let backup = lab.relay.disk.backup
        try lab.edit(lab.a, "note.md", "ONE\ntwo\nthree\n")
        try reader.sync()
        lab.relay.restore(backup)
        try lab.edit(lab.b, "note.md", "one\ntwo\nTHREE\n")
        #expect(try reader.repair() == .merged)
        #expect(reader.folder.files["note.md"] == "ONE\ntwo\nTHREE\n")
        #expect(try pending == 1)
        try lab.a.repair()
        #expect(try reader.sync().warnings.isEmpty)
        #expect(reader.folder.files == lab.a.folder.files)
    }

    @Test(arguments: [true, false]) func itIsStillReadOnlyAfterARepairEnrolsItAgain(repairsItself: Bool) throws {
        let backup = lab.relay.disk.backup
        let late = lab.device("late")
        late.isReadOnly = true
        try late.join(with: lab.owner)
        for device in [late, lab.a] { try device.sync() }
        lab.relay.restore(backup)
        try lab.edit(lab.b, "other.md", "forked\n")
        try (repairsItself ? late : lab.a).repair(with: lab.owner)
        try lab.b.sync()
        #expect(try lab.b.chain.isReadOnly(late.keys.key))
    }
}
