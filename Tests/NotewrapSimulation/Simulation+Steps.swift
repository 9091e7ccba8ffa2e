import Notewrap
import NotewrapCrypto
import NotewrapFolder
import NotewrapSupport

extension Simulation {
    /// Returns whether the step counts as an operation.
    func step(_ device: SimulatedDevice) throws -> Bool {
        if chance.oneIn(5), let theme = chance.pick(themes) { return try follow(theme, on: device) }
        let roll = chance.below(200)
        switch roll {
        case 0..<121: return work(on: device)
        case 121..<123: try prune(from: device)
        case 123..<124:
            count("operation", "read history", device.name)
            try underFaults(device) { try device.perform { _ = try $0.uploads(to: nil) } }
        case 124..<132: try writeAsApp(on: device)
        case 132..<182:
            count("operation", "sync", device.name)
            try underFaults(device) { _ = try syncMendingAll(device) }
        case 182..<189: return try changeMembers(from: device)
        case 189..<190:
            guard devices.count < 5 else { return false }
            let new = addDevice()
            count("operation", "enrol device", new.name)
            try underFaults(new) { try new.join(with: chance.pick(credentials) ?? owner) }
        default:
            try disturb(device, roll: roll - 190)
            return false
        }
        return true
    }

    /// Runs `body` with perhaps a fault planned, and allows only the errors that what went wrong explains.
    func underFaults(_ device: SimulatedDevice, _ body: () throws -> Void) throws {
        if odds > 0, chance.oneIn(odds / 2), let fault = chance.pick(Machine.Fault.allCases) {
            device.machine.plan = (fault, chance.below(chance.oneIn(2) ? 60 : 400))
        }
        do {
            try body()
        } catch let error as VaultError {
            note("  \(device.name) failed: \(error.message)")
            let usual: [VaultError.Code] = [.relayUnreachable, .relayBusy, .revoked, .credentialRefused, .noVault]
            let afterLoss: [VaultError.Code] = [.relayForked, .relayForgot, .relayDamaged]
            guard
                usual.contains(error.code) || (hasLostHistory && afterLoss.contains(error.code))
                    || device.machine.struck != nil
            else { throw error }
        }
        if let violation { throw violation }
        // The power can also go just after a command has finished.
        if device.machine.plan?.fault == .powerCut { device.machine.struck = .powerCut }
        if let fault = device.machine.struck { count("fault", fault.rawValue, device.name) }
        if device.recover() { count("fault", "unflushed writes vanish") }
    }

    /// Syncs, and does what the error messages advise. Nil if it had to.
    func syncMendingAll(_ device: SimulatedDevice) throws -> SyncReport? {
        do {
            do {
                let before = try device.perform { $0.store.coverage.applied }
                let report = try checkingHabits(of: device) { try device.sync(allowingUnignored: isAllAccepted) }
                if let gap = try device.perform({ $0.store.coverage.gaps.first }), gap.end > before {
                    count("history", before == 0 ? "started from a checkpoint" : "pruned while away")
                }
                note(
                    "  \(device.name) has \(device.folder.files.sorted { $0.key < $1.key }.map { "\($0) \(Author.marks(in: $1))" })"
                )
                return report
            } catch let error as VaultError
                where hasLostHistory && [.relayForked, .relayForgot, .relayDamaged].contains(error.code)
            {
                note("  \(device.name) repairs: \(error.message)")
                try repair(device)
            }
        } catch let error as VaultError where [.revoked, .noVault].contains(error.code) {
            try rejoin(device, wasEnrolled: error.code == .revoked)
        } catch let error as VaultError where odds == 0 && error.code == .relayDamaged && hasLostHistory {
            needsAnotherRepair = true
            note("  \(device.name) waits for another device: \(error.message)")
        }
        return nil
    }

    private func repair(_ device: SimulatedDevice) throws {
        let outcome: RepairOutcome
        do {
            outcome = try device.perform { try $0.repair.run() }
        } catch let error as VaultError where error.code == .credentialRequired {
            // With a credential, a device that the relay's branch never had may enrol itself again.
            let key = try device.perform { $0.store.log.device.key }
            for name in removals.keys { removals[name]?.remove(key) }
            outcome = try device.perform { try $0.repair.run(credential: owner) }
            count("repair", "new keyring")
        }
        count("repair", outcome.rawValue, device.name)
        try device.sync()
    }

    /// `join --replace-state`: the state goes, and the folder stays.
    private func rejoin(_ device: SimulatedDevice, wasEnrolled: Bool) throws {
        note("  \(device.name) joins again")
        if wasEnrolled { try abandonState(of: device) }
        let old = device.state.backup
        func lacksSlot(_ error: VaultError) -> Bool {
            error.code == .relayDamaged && error.message.contains("wrapped key")
        }
        do {
            try device.join(with: owner)
        } catch let error as VaultError where hasLostHistory && (error.code == .credentialRefused || lacksSlot(error)) {
            // The relay is empty, or refilled only up to a keyring whose slots nobody has kept. If every device is
            // revoked too, the story ends here, so the backup goes back.
            if lacksSlot(error) { note("  \(device.name) waits for a refill to end") }
            device.stop()
            device.state.backup = old
            if odds == 0, let relayBackup, devices.allSatisfy({ (try? $0.perform { $0.store.log.isRevoked }) ?? true })
            {
                relay.restore(relayBackup)
            }
            return
        }
        stateBackups[device.name] = nil
        do {
            try device.sync()
        } catch let error as VaultError where error.cause == .lostAttachments && hasLostHistory {
            needsAnotherRepair = true
        }
    }

    /// Whoever gives up a state directory gives up what only it has: whatever its folder does not show yet.
    private func abandonState(of device: SimulatedDevice) throws {
        removals[device.name] = nil
        device.habits.privateNotes = []
        try device.withFolder { store, mirror in
            if !mirror.isAheadOfVault { try mirror.takeIn(deletions: .allow) }
            let shown = Set(device.folder.files.values.flatMap(Author.marks))
            for note in try store.index.all() {
                let text = try store.textAtHand(of: note) ?? author.attachments[note.version.content] ?? ""
                author.release(Author.marks(in: text).filter { !shown.contains($0) }.joined(separator: " "))
            }
        }
    }

    func prune(from device: SimulatedDevice) throws {
        try underFaults(device) {
            try device.perform { jobs in
                try jobs.pull.runWithHistory()
                let (oldest, latest) = (jobs.store.coverage.gaps.last?.end ?? 1, jobs.store.coverage.applied)
                let cut = chance.oneIn(2) ? latest : oldest + chance.below(latest - oldest + 1)
                count("operation", "prune", "through \(cut) of \(latest) from \(device.name)")
                do {
                    try jobs.pruning.run(through: cut, by: owner)
                } catch let error as VaultError where hasLostHistory && [.invalidInput, .notFound].contains(error.code)
                {
                    // The relay went back meanwhile.
                    throw VaultError(.relayDamaged, error.message)
                }
            }
        }
    }

    private func changeMembers(from device: SimulatedDevice) throws -> Bool {
        let signer = chance.pick(credentials + [owner]) ?? owner
        var (added, removed): (MemberKeys?, VerifyingKey?)
        switch chance.below(7) {
        case 0..<2:
            added = try SimulatedDevice.credential(chance)
            count("operation", "enrol credential", device.name)
        case 2..<4:
            removed = chance.pick(credentials)?.key
            guard removed != nil else { return false }
            count("operation", "remove credential", device.name)
        case 4:
            guard let other = chance.pick(devices.filter { $0 !== device }), try other.isEnrolled else { return false }
            removed = try other.perform { $0.store.log.device.key }
            count("operation", "revoke", "\(other.name) from \(device.name)")
        default: count("operation", "rotate", device.name)
        }
        credentials += added.map { [$0] } ?? []
        try underFaults(device) {
            try device.perform { jobs in
                var wasThere = false
                try jobs.membership.change(by: signer, present: added.map { [$0] } ?? [], rotating: added == nil) {
                    roster in
                    wasThere = roster.seats.contains { $0.key == removed }
                    roster.seats.removeAll { $0.key == removed }
                    if let added { try roster.add(added, label: "extra", time: 0) }
                }
                if wasThere, let removed { removals[device.name, default: []].insert(removed) }
            }
        }
        return true
    }

    private func disturb(_ device: SimulatedDevice, roll: Int) throws {
        switch roll {
        case 0..<4: relayBackup = relay.disk.backup
        case 4..<7: restoreRelay()
        case 7:
            guard relayBackup != nil, chance.oneIn(2) else { return }
            count("fault", "relay wiped")
            hasLostHistory = true
            relay.restore([:])
        default:
            guard try device.isEnrolled else { return }
            guard let backup = stateBackups[device.name] else {
                stateBackups[device.name] = device.state.backup
                return
            }
            count("fault", "device state restored", device.name)
            let odds = odds
            self.odds = 0
            try abandonState(of: device)
            self.odds = odds
            device.stop()
            device.state.backup = backup
        }
    }

    func restoreRelay() {
        guard let relayBackup else { return }
        count("fault", "relay restored")
        hasLostHistory = true
        relay.restore(relayBackup)
        writeInVersion1()
    }
}
