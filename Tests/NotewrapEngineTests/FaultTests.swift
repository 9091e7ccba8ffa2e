import Notewrap
import NotewrapFolder
import NotewrapSimulation
import Testing

/// Strikes at the Nth disk write or the Nth request of an operation, for every N, and then lets the user try again.
struct FaultTests {
    enum Strike: CaseIterable {
        case writeFails, processKilled, powerCut, requestLost, replyLost
    }

    @Test(arguments: ["d/old.md", "d/new.md", "d/e/new.md"], [false, true])
    func arrivalSurvivesItsFolderMovingJustBeforeAPowerCut(path: String, isFolderMadeAgain: Bool) throws {
        for moment in 0... {
            let lab = try Lab(seed: moment, files: ["d/old.md": "old\n"])
            try lab.edit(lab.a, path, "arrived\n")
            var calls = 0
            lab.b.machine.interruption = { [folder = lab.b.folder] in
                if calls == moment, folder.move("d", to: "m"), isFolderMadeAgain {
                    folder.save("d/other.md", "other\n")
                }
                calls += 1
            }
            try lab.b.sync()
            lab.b.machine.interruption = {}
            guard calls > moment else { break }
            lab.b.machine.struck = .powerCut
            lab.b.recover()
            for device in [lab.b, lab.a] { try device.sync() }
            #expect(lab.a.folder.files.values.joined().contains("arrived\n"), "moment \(moment)")
        }
    }

    @Test(arguments: Strike.allCases) func initSurvives(_ strike: Strike) throws {
        try forEveryStep { step in
            let chance = Chance(seed: step)
            let (relay, owner) = (SimulatedRelay(chance: chance), try SimulatedDevice.credential(chance))
            let (a, b) = (
                SimulatedDevice(name: "a", relay: relay, chance: chance),
                SimulatedDevice(name: "b", relay: relay, chance: chance)
            )
            let files = ["1.md": "one", "d/2.md": chance.bytes(10_000).hex]
            for (path, text) in files.sorted(by: <) { a.folder.save(path, text) }
            let hasStruck = run(strike, at: step, on: a, relay) {
                try a.create(with: owner)
                try a.sync()
            }
            if try !a.isEnrolled, failure({ try a.create(with: owner) }) == .accountExists { try a.join(with: owner) }
            try a.sync()
            try b.join(with: owner)
            try b.sync()
            #expect(a.folder.files == files && b.folder.files == files, "step \(step)")
            return hasStruck
        }
    }

    @Test(arguments: Strike.allCases, [false, true])
    func interruptedExclusionDeletesNoNote(_ strike: Strike, isFolderRenamedAfterwards: Bool) throws {
        var strikes = 0
        for step in 0... {
            let files = ["d/1.md": "one", "d/2.bin": Chance(seed: 1).bytes(30_000).hex, "d/e/3.bin": "three"]
            let lab = try Lab(seed: step, files: files)
            try lab.b.changeExclusions { try $0.excluding(["*.bin"]) }
            guard run(strike, at: step, on: lab.b, lab.relay, { try lab.b.evict("*.bin") }) else { break }
            strikes += 1
            if isFolderRenamedAfterwards { #expect(lab.b.folder.move("d", to: "m")) }
            try lab.b.sync()
            #expect(try lab.b.evict("*.bin").kept.isEmpty, "step \(step)")
            try lab.a.sync()
            #expect(Set(lab.a.folder.files.values) == Set(files.values), "step \(step)")
            #expect(Array(lab.b.folder.files.values) == ["one"], "step \(step)")
        }
        #expect(strikes > 0)
    }

    @Test func saveAtAnyMomentOfAnExclusionStaysInTheFolderAndIsSent() throws {
        for moment in 0... {
            let lab = try Lab(seed: moment, files: ["d/1.md": "one\n", "2.md": "two\n"])
            try lab.b.changeExclusions { try $0.excluding(["d"]) }
            var calls = 0
            lab.b.machine.interruption = { [folder = lab.b.folder] in
                if calls == moment { folder.save("d/1.md", "one\nsaved\n", inPlace: true) }
                calls += 1
            }
            try lab.b.evict("d")
            lab.b.machine.interruption = {}
            guard calls > moment else { break }
            for device in [lab.b, lab.a] { try device.sync() }
            #expect(lab.b.folder.files.values.contains("one\nsaved\n"), "moment \(moment)")
            #expect(lab.a.folder.files.values.contains("one\nsaved\n"), "moment \(moment)")
        }
    }

    @Test(arguments: Strike.allCases) func joinSurvives(_ strike: Strike) throws {
        try forEveryStep { step in
            let lab = try Lab(seed: step, files: ["1.md": "one", "d/2.md": "two"])
            let c = lab.device("c")
            c.folder.save("own.md", "mine")
            let hasStruck = run(strike, at: step, on: c, lab.relay) {
                try c.join(with: lab.owner)
                try c.sync()
            }
            if try !c.isEnrolled { try c.join(with: lab.owner) }
            for device in [c, lab.a] { try device.sync() }
            let files = ["1.md": "one", "d/2.md": "two", "own.md": "mine"]
            #expect(c.folder.files == files && lab.a.folder.files == files, "step \(step)")
            return hasStruck
        }
    }

    @Test(arguments: Strike.allCases) func creatingAnAccountForALocalVaultSurvives(_ strike: Strike) throws {
        try forEveryStep { step in
            let chance = Chance(seed: step)
            let relay = SimulatedRelay(chance: chance)
            let owner = try SimulatedDevice.credential(chance)
            var spare = try SimulatedDevice.credential(chance)
            let a = SimulatedDevice(name: "a", relay: relay, chance: chance)
            var files = ["1.md": "one", "d/2.md": chance.bytes(10_000).hex]
            try startLocally(a, files)
            let hasStruck = run(strike, at: step, on: a, relay) {
                try a.connect(with: owner, spare: spare)
                try a.sync()
            }
            files["later.md"] = "later"
            a.folder.save("later.md", "later")
            try a.sync()
            if try !a.local(as: .read, \.isConnected) {
                spare = try SimulatedDevice.credential(chance)
                try a.connect(with: owner, spare: spare)
                try a.sync()
            }
            #expect(try Set(a.chain.keyring.members.map(\.key)) == [owner.key, spare.key, a.keys.key], "step \(step)")
            let b = SimulatedDevice(name: "b", relay: relay, chance: chance)
            try b.join(with: spare)
            try b.sync()
            #expect(a.folder.files == files && b.folder.files == files, "step \(step)")
            return hasStruck
        }
    }

    @Test(arguments: Strike.allCases) func joiningALocalVaultToAnAccountSurvives(_ strike: Strike) throws {
        try forEveryStep { step in
            let lab = try Lab(seed: step, files: ["same.md": "same", "theirs.md": "theirs", "both.bin": "\0theirs"])
            let c = lab.device("c")
            try startLocally(c, ["same.md": "same", "own.md": "mine", "both.bin": "\0mine"])
            let hasStruck = run(strike, at: step, on: c, lab.relay) {
                try c.connect(with: lab.owner)
                try c.sync()
            }
            c.folder.save("own.md", "mine, later")
            try c.sync()
            if try !c.local(as: .read, \.isConnected) { try c.connect(with: lab.owner) }
            for device in [c, lab.a] { try device.sync() }
            let texts = ["same", "theirs", "\0theirs", "\0mine", "mine, later"]
            #expect(c.folder.files.values.sorted() == texts.sorted(), "step \(step)")
            #expect(c.folder.files == lab.a.folder.files, "step \(step)")
            #expect(try c.chain.keyring.members.count == 4, "step \(step)")
            return hasStruck
        }
    }

    private func startLocally(_ device: SimulatedDevice, _ files: [String: String]) throws {
        for (path, text) in files.sorted(by: <) { device.folder.save(path, text) }
        try device.createLocal()
        try device.sync()
    }

    @Test(arguments: Strike.allCases) func syncSurvives(_ strike: Strike) throws {
        try forEveryStep { step in
            let old = ["both.md": "1\n2\n3\n", "gone.md": "g", "moved.md": "m", "theirs.md": "t", "mine.md": "x\n"]
            let lab = try Lab(seed: step, files: old)
            let (a, b, bulk) = (lab.a, lab.b, lab.bulk())
            a.folder.save("both.md", "one\n2\n3\n")
            a.folder.delete("gone.md")
            a.folder.move("moved.md", to: "d/moved.md")
            try lab.edit(a, "theirs.md", bulk)
            b.folder.save("both.md", "1\n2\nthree\n")
            b.folder.save("mine.md", "x\ny\n")
            let before = b.folder.files
            let hasStruck = run(strike, at: step, on: b, lab.relay) { try b.sync() }

            var wanted = ["both.md": "one\n2\nthree\n", "d/moved.md": "m", "theirs.md": bulk, "mine.md": "x\ny\n"]
            #expect(
                b.folder.files.allSatisfy { $1 == before[$0] || $1 == wanted[$0] },
                "a file is half written at step \(step)")
            // The user types on, over the line that may or may not have been sent.
            b.folder.save("mine.md", "x\nz\n")
            wanted["mine.md"] = "x\nz\n"
            for device in [b, a] { try device.sync() }
            #expect(a.folder.files == wanted && b.folder.files == wanted, "step \(step)")
            return hasStruck
        }
    }

    @Test(arguments: Strike.allCases, [false, true]) func keyringChangeLeavesTheOldKeyringOrTheNew(
        _ strike: Strike, isEnrolment: Bool
    ) throws {
        try forEveryStep { step in
            let lab = try Lab(seed: step)
            let (absent, new) = (try lab.enrolCredential(), try SimulatedDevice.credential(lab.chance))
            let hasStruck = run(strike, at: step, on: lab.a, lab.relay) {
                try lab.a.perform {
                    try $0.membership.change(by: lab.owner, present: [new], rotating: !isEnrolment) {
                        if isEnrolment { try $0.add(new, label: "new", time: 0) }
                    }
                }
            }
            try lab.edit(lab.a, "note.md", "after")
            let isEnrolled = try lab.a.chain.keyring[new.key] != nil
            for (number, credential) in ([lab.owner, absent] + (isEnrolled ? [new] : [])).enumerated() {
                let device = lab.device("c\(number)")
                try device.join(with: credential)
                try device.sync()
                #expect(device.folder.files == ["note.md": "after"], "step \(step)")
            }
            return hasStruck
        }
    }

    @Test(arguments: Strike.allCases, [false, true]) func pruneSurvives(_ strike: Strike, onOtherDevice: Bool) throws {
        try forEveryStep { step in
            let lab = try Lab(seed: step, files: ["1.md": "1\n2\n3\n"])
            try lab.edit(lab.a, "1.md", "one\n2\n3\n")
            lab.b.folder.save("1.md", "1\n2\nthree\n")
            if onOtherDevice { try lab.prune() }
            let hasStruck = run(strike, at: step, on: onOtherDevice ? lab.b : lab.a, lab.relay) {
                if onOtherDevice { try lab.b.sync() } else { try lab.prune() }
            }
            for device in [lab.b, lab.a] { try device.sync() }
            #expect([lab.a, lab.b].allSatisfy { $0.folder.files == ["1.md": "one\n2\nthree\n"] }, "step \(step)")
            return hasStruck
        }
    }

    @Test func whatTheRelayAcknowledgedSurvivesItsPowerCut() throws {
        for seed in 0..<8 {
            let lab = try Lab(seed: seed)
            let text = lab.chance.bytes(300_000).hex
            try lab.edit(lab.a, "large.md", text)
            lab.relay.crash(cuttingPower: true)
            try lab.b.sync()
            #expect(lab.b.folder.files["large.md"] == text)
        }
    }

    /// Goes on until the operation ends before the fault can strike.
    private func forEveryStep(_ body: (Int) throws -> Bool) throws {
        var step = 0
        while try body(step) { step += 1 }
        #expect(step >= 2)
    }

    private func run(
        _ strike: Strike, at step: Int, on device: SimulatedDevice, _ relay: SimulatedRelay, _ body: () throws -> Void
    ) -> Bool {
        var requests = 0
        switch strike {
        case .writeFails: device.machine.plan = (.writeFails, step)
        case .processKilled: device.machine.plan = (.processKilled, step)
        case .powerCut: device.machine.plan = (.powerCut, step)
        case .requestLost, .replyLost:
            relay.wire = { call in
                requests += 1
                guard requests == step + 1 else { return relay.answer(call) }
                if strike == .replyLost { _ = relay.answer(call) }
                throw SimulatedRelay.unreachable
            }
        }
        let code = failure(body)
        let hasStruck = device.machine.struck != nil || requests > step
        #expect(code == nil || hasStruck)
        relay.wire = nil
        device.recover()
        return hasStruck
    }

    @Test func markerThatAKilledProcessLeftSurvivesAPowerCutOnceItIsInUse() throws {
        let lab = try Lab()
        for writes in 0..<8 {
            for attempt in 0..<4 {
                let c = lab.device("c\(writes)-\(attempt)")
                try c.join(with: lab.owner)
                c.machine.plan = (.processKilled, writes)
                try? c.withFolder { _, _ in }
                c.recover()
                try c.withFolder { _, _ in }
                c.machine.struck = .powerCut
                c.recover()
                #expect(failure { try c.sync() } == nil, "killed after \(writes) writes")
            }
        }
    }
}
