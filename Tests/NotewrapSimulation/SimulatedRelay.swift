import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport

/// The real relay on a simulated disk, and the wire to it.
package final class SimulatedRelay: @unchecked Sendable {
    package typealias Answer = Result<Bytes, Refusal>

    package static let unreachable = VaultError(.relayUnreachable, "The message was lost.")

    private static let blank = DatabaseDisk.blank { _ = try SQLiteRelayStore(database: $0) }

    package let disk = DatabaseDisk(machine: Machine())
    /// Stands between a device and the relay. It may pass a call on with `answer`, or do anything else.
    package var wire: ((Call) throws -> Answer)?
    /// For the devices that are made from now on.
    package var checkpointSaving = Environment().checkpointSaving
    private let chance: Chance
    private let objectNames = Chance(seed: 1)
    private var relay: Relay?

    package init(chance: Chance) {
        self.chance = chance
        disk.backup = Self.blank
    }

    deinit { relay = nil }

    package func answer(_ call: Call) -> Answer {
        do {
            let running = try start()
            // A real relay does this on a timer, so a failure of it spoils no answer.
            defer { try? BlobSweeper(running.blobs).tidyIfDue() }
            return .success(try running.answer(call.route, token: call.token, body: call.body.joined).body)
        } catch {
            return .failure(error as? Refusal ?? Refusal(.unavailable, "\(error)"))
        }
    }

    /// Every blob goes to the blob disk, however small, since the simulation's notes are.
    package func start() throws -> Relay {
        if let relay { return relay }
        let store = try SQLiteRelayStore(database: disk.open())
        let clock = disk.machine.clock
        let blobs = try BlobKeeper(
            store: store, objects: BlobDisk(disk: disk), largestInRow: 0, clock: clock, random: objectNames)
        let started = try Relay(
            store: store, blobs: blobs, configuration: .init(openSignUp: true), clock: clock, random: chance)
        relay = started
        return started
    }

    /// Ends the process. It starts again at the next request.
    @discardableResult
    package func crash(cuttingPower: Bool) -> Bool {
        disk.machine.struck = .processKilled
        relay = nil
        (disk.machine.struck, disk.machine.plan) = (nil, nil)
        return cuttingPower && disk.cutPower(chance)
    }

    package func restore(_ backup: [String: [UInt8]]) {
        crash(cuttingPower: false)
        disk.backup = backup
    }

    package func environment(on machine: Machine) -> Environment {
        var environment = Environment()
        (environment.clock, environment.random, environment.workers) = (machine.clock, chance, 1)
        environment.checkpointSaving = checkpointSaving
        return environment
    }

    package func network(from machine: Machine) -> Network {
        Network { [unowned self] _ in Wire(relay: self, machine: machine) }
    }

    private final class Wire: Transport {
        unowned let relay: SimulatedRelay
        let machine: Machine

        init(relay: SimulatedRelay, machine: Machine) { (self.relay, self.machine) = (relay, machine) }

        func perform(cancellation: Cancellation, next: () throws -> Call?) throws {
            while let call = try next() {
                try machine.beforeRequest()
                guard !machine.isDown, call.body.count <= Limits.message else { throw SimulatedRelay.unreachable }
                let answer = try relay.wire?(call) ?? relay.answer(call)
                guard !machine.isDown, (try? answer.get().count) ?? 0 <= Limits.message else {
                    throw SimulatedRelay.unreachable
                }
                try call.completion(answer)
            }
        }
    }
}
