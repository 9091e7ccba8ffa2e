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

    init(seed: Int = 1, files: [String: String] = ["note.md": "one\n"]) throws {
        chance = Chance(seed: seed)
        (relay, owner) = (SimulatedRelay(chance: chance), try SimulatedDevice.credential(chance))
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
        try a.perform { try $0.changeKeyring(by: owner, present: [new]) { try $0.add(new, label: "extra", time: 0) } }
        return new
    }

    func remove(_ member: MemberKeys, from device: SimulatedDevice? = nil, by signer: MemberKeys? = nil) throws {
        try (device ?? a).perform {
            try $0.changeKeyring(by: signer ?? owner) { $0.seats.removeAll { $0.key == member.key } }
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
    var keys: MemberKeys { get throws { try perform { $0.device } } }

    var chain: Chain { get throws { try perform { $0.state.chain } } }

    @discardableResult
    func repair(with credential: MemberKeys? = nil) throws -> RepairOutcome {
        let outcome = try perform { try $0.repair(relay: nil, invite: "", credential: credential) }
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
