import Notewrap
import NotewrapFolder
import NotewrapSimulation
import NotewrapSupport
import Testing

struct RepairTests {
    let lab: Lab

    init() throws { lab = try Lab(files: ["note.md": "1\n2\n3\n"]) }

    /// Runs `mine` on a branch that the relay then forgets, and `theirs` on the one that it keeps.
    private func fork(mine: () throws -> Void, theirs: () throws -> Void) throws {
        let shared = lab.relay.disk.backup
        try mine()
        lab.relay.restore(shared)
        try theirs()
        #expect(failure { try lab.a.sync() } == .relayForked)
    }

    @Test func branchesMergeAndAreNotMergedTwice() throws {
        let c = lab.device("c")
        try c.join(with: lab.owner)
        try fork {
            try lab.edit(lab.a, "note.md", "one\n2\n3\n")
            try lab.edit(lab.a, "brief.md", "soon deleted")
            try c.sync()
            lab.a.folder.delete("brief.md")
            try lab.edit(lab.a, "note.md", "uno\n2\n3\n")
        } theirs: {
            try lab.edit(lab.b, "note.md", "1\n2\nthree\n")
        }
        #expect(try lab.a.repair() == .merged)
        #expect(try c.repair() == .merged)
        for device in [lab.a, lab.b, c] {
            try device.sync()
            #expect(device.folder.files == ["note.md": "uno\n2\nthree\n"])
        }
        let kept = try lab.b.perform { jobs in
            try jobs.uploads(to: "note.md").flatMap {
                try jobs.store.chronicle.parents(at: "note.md", revision: $0.revision)
            }
            .map { try jobs.store.contents.bytes(of: $0).text }
        }
        #expect(kept.contains("one\n2\n3\n"))
    }

    @Test(arguments: [true, false]) func everyTextOfTheLostBranchEndsUpInHistory(isEditedOnBothSides: Bool) throws {
        let texts = (1...40).map { "text \($0)\n2\n3\n" }
        try fork {
            for text in texts { try lab.edit(lab.a, "note.md", text) }
        } theirs: {
            try lab.edit(lab.b, isEditedOnBothSides ? "note.md" : "other.md", "1\n2\nthree\n")
        }
        #expect(try lab.a.perform { try $0.repair.run() } == .merged)
        // The outbox must hold them across a restart, a later edit and another merge.
        lab.a.stop()
        try lab.edit(lab.b, "note.md", "1\n2\nthree\nfour\n")
        try lab.a.sync()
        #expect(Set(texts).isSubset(of: try history(of: "note.md", on: lab.joined("c"))))
    }

    @Test func noteThatLivedOnlyOnTheLostBranchEndsUpInHistory() throws {
        try fork {
            for text in ["first\n", "second\n"] { try lab.edit(lab.a, "brief.md", text) }
            lab.a.folder.delete("brief.md")
            try lab.a.sync()
        } theirs: {
            try lab.edit(lab.b, "note.md", "1\n2\nthree\n")
        }
        try lab.a.repair()
        try lab.b.sync()
        #expect(lab.b.folder.files["brief.md"] == nil)
        #expect(try history(of: "brief.md", on: lab.b).filter { !$0.isEmpty } == ["first\n", "second\n"])
    }

    /// Every text that the device can show for the path.
    private func history(of path: NotePath, on device: SimulatedDevice) throws -> [String] {
        try device.perform { jobs in
            try jobs.uploads(to: path).flatMap { upload in
                let version = try? jobs.store.chronicle.note(at: path, revision: upload.revision).version.content
                return try jobs.store.chronicle.parents(at: path, revision: upload.revision) + [version ?? .empty]
            }
            .map { try jobs.store.contents.bytes(of: $0).text }
        }
    }

    @Test func rescuedTextsStayWithinWhatOneEntryMayCite() {
        func rescued(_ sizes: some Sequence<Int>) -> [Int] {
            var ancestry = Ancestry(parents: sizes.map { Content(hash: .zero, size: $0) })
            ancestry.rescuedFrom = "note.md"
            return Ancestry().adding(ancestry).parents.map(\.size)
        }
        #expect(rescued(1...Ancestry.parentLimit + 2) == Array(3...Ancestry.parentLimit + 2))
        let large = (0..<3).map { Content.sizeLimit - 1 - $0 }
        #expect(rescued([1] + large) == [1] + large.dropFirst())
    }

    @Test func removalsOfBothBranchesHoldAndTheRemovedEnrolNobody() throws {
        let (stolen, lost) = (try lab.enrolCredential(), try lab.enrolCredential())
        let planted = try SimulatedDevice.credential(lab.chance)
        var drawer = lab.owner
        try fork {
            try lab.remove(stolen)
            drawer = try lab.enrolCredential()
        } theirs: {
            try lab.remove(lost, from: lab.b)
            try lab.b.perform {
                try $0.membership.change(by: stolen, present: [planted]) {
                    try $0.add(planted, label: "planted", time: 0)
                }
            }
        }
        #expect(failure { try lab.a.repair() } == .credentialRequired)
        for stranger in [drawer, stolen, planted] {
            #expect(failure { try lab.a.repair(with: stranger) } == .credentialRefused)
        }
        try lab.a.repair(with: lab.owner)
        try lab.b.sync()
        let keyring = try lab.b.chain.keyring
        #expect(Set(keyring.members.filter(\.isCredential).map(\.key)) == [lab.owner.key, drawer.key])
        #expect(keyring.epoch == 3)
        try lab.device("c").join(with: drawer)
    }

    @Test func branchMayCiteABlobThatThisDeviceNeverDownloaded() throws {
        let text = lab.bulk()
        try lab.edit(lab.b, "large.md", text)
        try fork {
            try lab.a.perform { try $0.membership.change(by: lab.owner, rotating: true) { _ in } }
        } theirs: {
            lab.b.folder.move("large.md", to: "moved.md")
            try lab.b.sync()
        }
        try lab.a.repair(with: lab.owner)
        #expect(lab.a.folder.files["moved.md"] == text)
    }

    /// `b` is on `a`'s lost branch too, and knows of the enrolment but not of the removal.
    @Test(arguments: [false, true]) func removalOnALostBranchOutlastsOtherRepairs(relayIsLostAgain: Bool) throws {
        let (_, extra) = try lab.loseARemoval()
        try lab.a.perform { _ = try $0.repair.run(credential: lab.owner) }
        if relayIsLostAgain { lab.relay.restore([:]) }
        try lab.b.repair(with: lab.owner)
        try lab.a.repair(with: lab.owner)
        #expect(try lab.a.chain.keyring[extra.key] == nil)
    }

    @Test func removalOnALostBranchOutlastsTheDeviceThatToldOfIt() throws {
        let (c, extra) = try lab.loseARemoval()
        try lab.a.repair(with: lab.owner)
        try lab.remove(lab.a.keys, from: c)
        let warnings = try lab.b.perform { jobs in
            _ = try jobs.repair.run(credential: lab.owner)
            return try jobs.store.report().warnings
        }
        #expect(try lab.b.chain.keyring[extra.key] == nil && warnings.contains { $0.contains("not brought over") })
    }

    @Test func removalOnALostBranchHoldsForThoseWhomTheRemovedEnrolled() throws {
        let c = try lab.joined("c")
        let shared = lab.relay.disk.backup
        let (stolen, planted) = (try lab.enrolCredential(), try SimulatedDevice.credential(lab.chance))
        let beforeRemoval = lab.relay.disk.backup
        try lab.remove(stolen)
        lab.relay.restore(beforeRemoval)
        try lab.b.perform {
            try $0.membership.change(by: stolen, present: [planted]) { try $0.add(planted, label: "planted", time: 0) }
        }
        lab.relay.restore(shared)
        try lab.edit(c, "fork.md", "fork\n")
        for device in [lab.a, lab.b] { try device.repair(with: lab.owner) }
        #expect(try lab.b.chain.keyring.members.filter(\.isCredential).map(\.key) == [lab.owner.key])
    }

    @Test func removedMemberThatComesBackIsAWarning() throws {
        let stolen = try lab.enrolCredential()
        try fork {
            try lab.remove(stolen)
        } theirs: {
            try lab.edit(lab.b, "fork.md", "fork\n")
        }
        try lab.a.repair(with: lab.owner)
        try lab.b.perform {
            try $0.membership.change(by: lab.owner, present: [stolen]) { try $0.add(stolen, label: "back", time: 0) }
        }
        #expect(try lab.a.sync().warnings.contains { $0.contains("is a member again") })
    }

    @Test func repairBackOntoTheFirstBranchRepeatsNoEdit() throws {
        let c = try lab.joined("c")
        let shared = lab.relay.disk.backup
        try lab.edit(lab.a, "note.md", "1\n2\n3\nadded\n")
        try lab.b.sync()
        try lab.edit(lab.a, "note.md", "1\n2\n3\nnewly added\n")
        let first = lab.relay.disk.backup
        lab.relay.restore(shared)
        try lab.edit(c, "fork.md", "fork\n")
        try lab.b.perform { _ = try $0.repair.run() }
        lab.relay.restore(first)
        #expect(try lab.b.repair() == .merged)
        #expect(lab.b.folder.files["note.md"] == "1\n2\n3\nnewly added\n")
    }

    @Test func keyThatARemovedCredentialMadeIsNeverUsed() throws {
        let stolen = try lab.enrolCredential()
        try fork {
            try lab.remove(stolen)
        } theirs: {
            try lab.remove(stolen, from: lab.b, by: stolen)
        }
        #expect(failure { try lab.a.repair() } == .credentialRequired)
        try lab.a.repair(with: lab.owner)
        #expect(try lab.a.chain.keyring.epoch == 3)
    }

    @Test func deviceThatAForkRemovedCanStillMoveTheVault() throws {
        let (stolen, victim) = (try lab.enrolCredential(), try lab.a.keys)
        try fork {
            try lab.remove(stolen)
        } theirs: {
            try lab.remove(victim, from: lab.b, by: stolen)
        }
        #expect(failure { try lab.a.repair(with: lab.owner) } == .revoked)
        lab.relay.restore([:])
        #expect(try lab.a.repair() == .refilled)
    }

    @Test(arguments: [false, true])
    func editThatAnInterruptedSyncWroteToTheFolderIsNotRepeatedByAnotherState(isRestored: Bool) throws {
        try lab.edit(lab.b, "note.md", "milk\n2\n3\n")
        try lab.a.sync()
        lab.b.stop()
        let backup = lab.b.state.backup
        try lab.edit(lab.a, "note.md", "first milk\n2\n3\n")
        lab.b.folder.save("note.md", "milk last\n2\n3\n")
        lab.relay.wire = { [lab] call in
            guard call.route != .append else { throw SimulatedRelay.unreachable }
            return lab.relay.answer(call)
        }
        #expect(failure { try lab.b.sync() } == .relayUnreachable)
        lab.relay.wire = nil
        #expect(lab.b.folder.files == ["note.md": "first milk last\n2\n3\n"])
        lab.b.folder.save("note.md", "zero\nfirst one last\n2\n3\n")
        if isRestored {
            lab.b.stop()
            lab.b.state.backup = backup
            #expect(try lab.b.withFolder { $1.isAheadOfVault })
        } else {
            try lab.b.join(with: lab.owner)
        }
        try lab.b.sync()
        let texts = lab.b.folder.files.values
        #expect(texts.allSatisfy { $0.ranges(of: "first").count == 1 } && texts.contains { $0.contains("zero") })
    }

    @Test func deviceThatTheBackupNeverKnewNeedsACredential() throws {
        let (before, c) = (lab.relay.disk.backup, lab.device("c"))
        try c.join(with: lab.owner)
        try lab.edit(c, "new.md", lab.bulk())
        lab.relay.restore(before)
        #expect(failure { try c.sync() } == .relayForgot)
        #expect(failure { try c.repair() } == .credentialRequired)
        #expect(try c.repair(with: lab.owner) == .refilled)
        try lab.a.sync()
        #expect(lab.a.folder.files == c.folder.files)
    }
}

extension Lab {
    /// `a` enrols and removes a credential, and `b` sees only the enrolment. The relay loses both, and `c` forks it.
    func loseARemoval() throws -> (c: SimulatedDevice, removed: MemberKeys) {
        let c = try joined("c")
        let shared = relay.disk.backup
        let extra = try enrolCredential()
        try b.sync()
        try remove(extra)
        relay.restore(shared)
        try edit(c, "fork.md", "fork\n")
        return (c, extra)
    }
}
