import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// One seeded run: three to five devices and a relay, all real code, with users at work and faults all round.
package final class Simulation {
    package static let operations = 50

    /// Everything that a long enough series of runs must have met.
    package static let expected: [String] =
        [
            "create", "edit", "rename", "delete", "app write", "sync", "enrol credential", "remove credential",
            "enrol device", "revoke", "rotate", "prune", "read history",
        ]
        .map { "operation: " + $0 }
        + (Machine.Fault.allCases.map(\.rawValue) + Mishap.allCases.map(\.rawValue) + [
            "unflushed writes vanish", "save during sync", "relay restored", "relay wiped", "device state restored",
        ]).map { "fault: " + $0 }
        + FolderDisk.Quirk.allCases.map { "disk: " + $0.rawValue } + Episode.allCases.map { "folder: " + $0.rawValue }
        + ContentMove.allCases.map { "content: " + $0.rawValue }
        + Planner.Rule.allCases.map { "merge: \($0)" } + ["refilled", "merged", "new keyring"].map { "repair: " + $0 }
        + [
            "checkpoint written", "started from a checkpoint", "pruned while away", "leapt over lost entries",
            "feed replayed",
        ].map {
            "history: " + $0
        } + Interlude.allCases.map { "during a job: " + $0.rawValue }
        + ReaderStep.names + UpgradeStep.names + Watched.names

    let seed: Int
    let chance: Chance
    let tally: Tally
    let author: Author
    let relay: SimulatedRelay
    let owner: MemberKeys
    var credentials: [MemberKeys] = []
    var devices: [SimulatedDevice] = []
    var reader: Reader?
    var version1Device: Version1Device?
    var delayed: [Call] = []
    var relayBackup: [String: [UInt8]]?
    var stateBackups: [String: [String: [UInt8]]] = [:]
    /// For each device, the keys whose removal it has made. They must be out at the end.
    var removals: [String: Set<VerifyingKey>] = [:]
    var hasLostHistory = false
    /// Found where it could not be thrown.
    var violation: Violation?
    var hasFalseAlarm = false
    /// A repair has said that the relay lacks something, and that a device which has it must repair.
    var needsAnotherRepair = false
    /// One in this many operations and messages goes wrong. Zero while the run settles.
    var odds = 0
    /// What this run's users do, beyond editing.
    var themes: [Theme] = []
    /// Users make private notes public again, so none is sure to stay private.
    var endsPrivacy = false
    /// Every user has accepted the ignore rules, and goes on doing so.
    var isAllAccepted = false
    private let trace: ((String) -> Void)?

    /// - Parameter trace: Gets a line for each thing that happens.
    package init(seed: Int, tally: Tally, trace: ((String) -> Void)? = nil) throws {
        self.seed = seed
        (chance, self.tally, self.trace) = (Chance(seed: seed), tally, trace)
        (author, relay, owner) = (
            Author(chance: chance), SimulatedRelay(chance: chance), try SimulatedDevice.credential(chance)
        )
    }

    deinit {
        devices = []
        reader = nil
        version1Device = nil
    }

    /// Returns a digest of the final state, by which a replay can be checked.
    @discardableResult
    package func run() throws -> String {
        relay.wire = { [unowned self] in try carry($0) }
        if chance.oneIn(3) { relay.checkpointSaving = 0 }
        chooseThemes()
        let first = addDevice()
        for _ in 0..<4 { work(on: first) }
        if chance.oneIn(4) { try foundInVersion1() }
        try version1Device == nil ? first.create(with: owner) : first.join(with: owner)
        try first.sync()
        for _ in 0..<2 {
            let device = addDevice()
            try device.join(with: owner)
            try device.sync()
        }
        if chance.oneIn(4) { try addReader() }
        odds = chance.pick([6, 12, 30]) ?? 0
        var done = 0
        while done < Self.operations {
            let pause = chance.oneIn(100) ? 4_000_000 : chance.oneIn(10) ? 3000 : chance.below(60)
            for machine in devices.map(\.machine) + [relay.disk.machine] { machine.clock.sleep(milliseconds: pause) }
            if let reader {
                reader.device.machine.clock.sleep(milliseconds: pause)
                if chance.oneIn(4) { try step(reader) }
            }
            if let device = chance.pick(devices), try step(device) { done += 1 }
        }
        odds = 0
        try endHabits()
        try settle()
        if let reader {
            // It may have the only copy of entries that the relay has lost.
            try catchUp(reader)
            try settle()
            try catchUp(reader)
            try check(reader)
        }
        return try check()
    }

    func note(_ line: @autoclosure () -> String) { trace?(line()) }

    func count(_ group: String, _ name: String, _ detail: @autoclosure () -> String = "") {
        tally.add(group + ": " + name)
        note("\(group): \(name) \(detail())")
    }

    func addDevice(name: String? = nil) -> SimulatedDevice {
        // The first disk shows every name, so that the others can be compared with it.
        let quirks = FolderDisk.Quirk.allCases.filter { chance.oneIn(4) && ($0 != .foldsCase || !devices.isEmpty) }
        let device = SimulatedDevice(
            name: name ?? "dev\(devices.count)", relay: relay, chance: chance, quirks: Set(quirks))
        for quirk in quirks { count("disk", quirk.rawValue, device.name) }
        if chance.oneIn(2) { device.startWatching() }
        device.machine.clock.now += Int64(chance.below(3) - 1) * 3_600_000
        device.observer = { [unowned self] report in
            for line in report.warnings + report.failures { note("  said: " + line) }
            countEpisodes(in: report)
            if report.warnings.contains(where: { $0.hasPrefix("The relay lacks") }) {
                count("history", "leapt over lost entries")
            }
            if report.warnings.contains(where: { $0.contains("does not match") }) { hasFalseAlarm = true }
        }
        device.watcher = { [unowned self] observation in
            switch observation {
            case .applied(let rule): count("merge", rule.rawValue)
            case .wroteCheckpoint: count("history", "checkpoint written")
            case .moved(let move): count("content", move.rawValue)
            }
        }
        device.interlude = { [unowned self, unowned device] in interleave(on: device) }
        device.machine.interruption = { [unowned self, unowned device] in
            guard odds > 0, chance.oneIn(odds * 40), !device.machine.isDown, work(on: device) else { return }
            count("fault", "save during sync")
        }
        devices.append(device)
        return device
    }

    @discardableResult
    func work(on device: SimulatedDevice) -> Bool {
        guard let action = watchingSecrets(on: device, { useOpenFile(on: device) ?? author.act(in: device.folder) })
        else { return false }
        count("operation", String(action.prefix { $0 != " " }), "on \(device.name): \(action)")
        return true
    }

    /// Syncs everyone, with no more faults, until nothing moves.
    private func settle(mayRepairAll: Bool = true) throws {
        note("settling")
        var quiet = 0
        for turn in 0..<devices.count * 10 where quiet < devices.count {
            let device = devices[turn % devices.count]
            device.folder.delete(IgnoreFile.path.description)
            let isQuiet = try syncMendingAll(device).map { report in
                // A device that has joined twice more no longer knows the temporary files that it first made.
                for warning in report.warnings where warning.hasSuffix("Rename or delete it.") {
                    device.folder.delete(warning.replacing(#/ was skipped.*/#, with: ""))
                }
                return report.uploaded == 0 && report.warnings.isEmpty && report.failures.allSatisfy(Self.isAboutCase)
            }
            quiet = isQuiet == true && device.rules == nil && isInStep(turn) ? quiet + 1 : 0
        }
        guard quiet < devices.count else { return }
        if needsAnotherRepair, !mayRepairAll, try giveUpLostAttachments() { return try settle(mayRepairAll: false) }
        guard needsAnotherRepair, mayRepairAll else { throw Violation("the devices never settle") }
        note("repairing on every device")
        for device in devices { _ = try? device.perform { try $0.repair.run() } }
        try settle(mayRepairAll: false)
    }

    private func isInStep(_ turn: Int) -> Bool {
        Set(
            [turn, turn + devices.count - 1].map {
                try? devices[$0 % devices.count].perform { $0.store.log.chain.head.hash }
            }
        ).count == 1
    }

    /// History that only a relay's lost data held may be missing, until a prune says so.
    private func verify(on device: SimulatedDevice) throws {
        do {
            try device.perform { _ = try $0.verify.run() }
        } catch let error as VaultError where error.code == .relayDamaged && hasLostHistory {
            for device in devices {
                try device.perform { _ = try $0.repair.run() }
                try device.sync()
            }
            try device.perform { jobs in
                try jobs.pull.run(replayingAll: true)
                let lacksCheckpoint = try (1...jobs.store.coverage.applied).contains {
                    try jobs.store.log.entries.item($0).map {
                        $0.entry.body == nil && !jobs.store.log.chain.isSuperseded($0.entry.header)
                    } ?? true
                }
                func lacksOldAttachments() throws -> Bool {
                    do {
                        _ = try jobs.verify.run()
                        return false
                    } catch let error as VaultError where error.cause == .lostAttachments {
                        return true
                    }
                }
                if try lacksCheckpoint || !jobs.store.coverage.isWhole || lacksOldAttachments() {
                    try jobs.pruning.run(through: jobs.store.coverage.applied, by: owner)
                }
                _ = try jobs.verify.run()
            }
        }
    }

    private func check() throws -> String {
        let views = devices.map {
            $0.folder.walk().map { "\($0.path)\($0.node.isDirectory ? "/" : "") \($0.node.data.text)" }
        }
        let paths = devices[0].folder.walk().map(\.path)
        for (device, view) in zip(devices, views) {
            let lacking = zip(paths, views[0]).filter { path, line in
                !view.contains(line)
                    && !(device.folder.quirks.contains(.foldsCase) && device.folder.isInTheWay(of: path))
            }
            let differing = lacking.map(\.1) + Set(view).subtracting(views[0])
            guard differing.isEmpty else {
                throw Violation("\(device.name) differs from dev0 in \(differing.map { $0.prefix(200) })")
            }
        }
        guard !hasFalseAlarm else { throw Violation("an honest checkpoint was disputed") }
        var found: Set<Substring> = []
        for (path, text) in devices[0].folder.files {
            let marks = Author.marks(in: text)
            guard Set(marks).count == marks.count else { throw Violation("\(path) has an edit twice: \(marks)") }
            found.formUnion(marks)
        }
        guard author.promised.isSubset(of: found) else {
            throw Violation("lost edits: \(author.promised.subtracting(found).sorted())")
        }
        for device in devices {
            try checkFeed(of: device)
            try device.perform { jobs in
                guard jobs.store.coverage.rejected.isEmpty else {
                    throw Violation("\(device.name) rejected an honest entry")
                }
                guard (removals[device.name] ?? []).allSatisfy({ jobs.store.log.chain.keyring[$0] == nil }) else {
                    throw Violation("a member that \(device.name) removed is back")
                }
                let notes = try jobs.store.index.all().filter { $0.version.kind != .folder }
                guard notes.map(\.version.path.bytes.text).sorted() == devices[0].folder.files.keys.sorted() else {
                    throw Violation("\(device.name)'s vault is not what the folders show")
                }
                guard notes.allSatisfy({ $0.version.kind == .file }) else {
                    throw Violation("an invented mode was sent")
                }
                try checkPrivacy(of: jobs.store.index.all(), on: device)
            }
        }
        if chance.oneIn(10), let device = chance.pick(devices) { try verify(on: device) }
        return try devices[0].perform { try $0.store.status().fingerprint }
    }
}
