import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// Two synced devices and their relay, all on simulated disks, with a wire that a test can bend.
final class Lab {
    let chance: Chance
    let relay: SimulatedRelay
    let owner: MemberKeys
    let a: SimulatedDevice
    let b: SimulatedDevice

    init(seed: Int = 1, files: [String: String] = ["note.md": "one\n"], checkpointsEarly: Bool = false) throws {
        chance = Chance(seed: seed)
        (relay, owner) = (SimulatedRelay(chance: chance), try SimulatedDevice.credential(chance))
        if checkpointsEarly { relay.checkpointSaving = 0 }
        a = SimulatedDevice(name: "a", relay: relay, chance: chance)
        b = SimulatedDevice(name: "b", relay: relay, chance: chance)
        for (path, text) in files.sorted(by: { $0.key < $1.key }) { a.folder.save(path, text) }
        try a.create(with: owner)
        try a.sync()
        try b.join(with: owner)
        try b.sync()
        try a.sync()
    }

    func device(_ name: String) -> SimulatedDevice { SimulatedDevice(name: name, relay: relay, chance: chance) }

    func edit(_ device: SimulatedDevice, _ path: String, _ text: String) throws {
        device.folder.save(path, text)
        try device.sync()
    }

    func joined(_ name: String) throws -> SimulatedDevice {
        let new = device(name)
        try new.join(with: owner)
        try new.sync()
        return new
    }

    /// Edits a note on `a` until that writes a checkpoint, and returns the checkpoint's place in the log.
    @discardableResult
    func editUntilCheckpoint(_ path: String = "busy.md") throws -> Int {
        for _ in 0..<100 {
            a.folder.save(path, chance.bytes(8).hex + "\n")
            try a.sync()
            if a.wroteCheckpoint { return try a.chain.head.sequence }
        }
        throw Violation("no checkpoint was written")
    }

    func prune(through cut: Int? = nil) throws {
        try a.sync()
        try a.perform { try $0.pruning.run(through: cut ?? $0.store.coverage.applied, by: owner) }
    }

    /// The sizes of the sealed bodies and of the blobs that the relay gives out.
    func stored() throws -> (bodies: Int, blobs: Int) {
        try a.perform { jobs in
            let client = try jobs.link.client()
            let entries = try client.readLog(LogRequest(from: 0, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0))
                .entries
            var blobs = 0
            try client.download(
                Array(Set(entries.flatMap(\.header.blobs))), receive: { blobs += $1.count }, damaged: { _ in })
            return (entries.filter(\.header.kind.isSealed).reduce(0) { $0 + ($1.body?.count ?? 0) }, blobs)
        }
    }

    /// Text that needs a blob.
    func bulk() -> String { chance.bytes(20_000).hex }

    /// From now on the relay's answers on this route pass through `lie`.
    func lie<Message: BinaryCodable>(on route: Route, _ lie: @escaping (inout Message) throws -> Void) {
        relay.wire = { [unowned relay] call in
            guard call.route == route, case .success(let body) = relay.answer(call) else { return relay.answer(call) }
            var message = try Message(decoding: body)
            try lie(&message)
            return .success(message.encoded)
        }
    }

    func lieAboutLog(_ change: @escaping (inout LogPage) throws -> Void) { lie(on: .readLog, change) }

    func enrolCredential() throws -> MemberKeys {
        let new = try SimulatedDevice.credential(chance)
        try a.perform {
            try $0.membership.change(by: owner, present: [new]) { try $0.add(new, label: "extra", time: 0) }
        }
        return new
    }

    func remove(_ member: MemberKeys, from device: SimulatedDevice? = nil, by signer: MemberKeys? = nil) throws {
        try (device ?? a).perform {
            try $0.membership.change(by: signer ?? owner) { $0.seats.removeAll { $0.key == member.key } }
        }
    }

    /// Expects the device to refuse what the relay shows, to change no file, and to sync again once the relay is honest.
    func expectCaught(_ code: VaultError.Code = .relayDamaged, sourceLocation: SourceLocation = #_sourceLocation) throws
    {
        let before = b.folder.files
        #expect(failure { try b.sync() } == code, sourceLocation: sourceLocation)
        #expect(b.folder.files == before, sourceLocation: sourceLocation)
        relay.wire = nil
        try b.sync()
        #expect(b.folder.files == a.folder.files, sourceLocation: sourceLocation)
    }
}

extension SimulatedDevice {
    var keys: MemberKeys { get throws { try local(as: .read) { $0.log.device } } }

    var chain: Chain { get throws { try perform { $0.store.log.chain } } }

    func text(_ path: String, at revision: Int) throws -> String {
        try perform {
            try $0.store.contents.bytes(of: $0.note(at: NotePath(path), revision: revision).version.content).text
        }
    }

    @discardableResult
    func repair(with credential: MemberKeys? = nil) throws -> RepairOutcome {
        let outcome = try perform { try $0.repair.run(credential: credential) }
        try sync()
        return outcome
    }
}

/// The code of the error that `body` throws.
func failure(_ body: () throws -> Void) -> VaultError.Code? {
    do {
        try body()
        return nil
    } catch {
        return (VaultError.explaining(error) as? VaultError)?.code ?? .init(rawValue: "\(error)")
    }
}
