import Notewrap
import NotewrapSimulation
import NotewrapSupport
import Testing

/// The private flag travels with files and folders.
struct PrivacyTests {
    let lab: Lab

    init() throws { lab = try Lab(files: ["note.md": "one\ntwo\nthree\n", "d/n.md": "n\n", "k.bin": "\0"]) }

    private func sync(_ devices: SimulatedDevice...) throws { for device in devices { try device.sync() } }

    private func flagged(on device: SimulatedDevice) throws -> [String] {
        try device.local(as: .read) { try $0.index.all().filter(\.version.isPrivate).map(\.version.path.description) }
    }

    @Test(arguments: ["note.md", "d"]) func flagIsSetAndClearedOnOtherDevices(path: String) throws {
        lab.a.folder.makePrivate(path)
        try sync(lab.a, lab.b)
        #expect(lab.b.folder.privatePaths == [path])
        #expect(try lab.joined("c").folder.privatePaths == [path])
        lab.b.folder.makePublic(path)
        try sync(lab.b, lab.a, lab.a, lab.b)
        #expect(lab.a.folder.privatePaths.isEmpty)
        #expect(try flagged(on: lab.b).isEmpty)
    }

    @Test(arguments: [true, false]) func flagMergesWithAnEditAndARename(isFlagFirst: Bool) throws {
        lab.a.folder.makePrivate("note.md")
        lab.b.folder.save("note.md", "one\ntwo\nTHREE\n")
        lab.b.folder.move("note.md", to: "moved.md")
        try isFlagFirst ? sync(lab.a, lab.b, lab.a) : sync(lab.b, lab.a, lab.b)
        for device in [lab.a, lab.b] {
            #expect(device.folder.privatePaths == ["moved.md"])
            #expect(device.folder.files["moved.md"] == "one\ntwo\nTHREE\n")
        }
    }

    @Test(arguments: [true, false]) func flagFollowsAFolderThatIsRenamedMeanwhile(isFlagFirst: Bool) throws {
        lab.a.folder.makePrivate("d")
        lab.b.folder.move("d", to: "e")
        try isFlagFirst ? sync(lab.a, lab.b, lab.a) : sync(lab.b, lab.a, lab.b)
        #expect(try flagged(on: lab.a) == ["e"])
        for device in [lab.a, lab.b] { #expect(device.folder.privatePaths == ["e"]) }
    }

    @Test func fileThatIsDeletedAndMadeAgainBeforeASyncStaysPrivate() throws {
        lab.a.folder.makePrivate("note.md")
        try sync(lab.a, lab.b)
        lab.a.folder.delete("note.md")
        try lab.a.takeIn()
        lab.a.folder.save("note.md", "one\ntwo\nTHREE\n")
        try sync(lab.a, lab.b)
        #expect(lab.b.folder.files["note.md"] == "one\ntwo\nTHREE\n")
        for device in [lab.a, lab.b] { #expect(device.folder.privatePaths == ["note.md"]) }
    }

    @Test(arguments: [true, false]) func editOfAnOlderVersionBringsAPrivateNoteBackPrivate(isDeletedHere: Bool) throws {
        let seen = try lab.b.local(as: .read) { try $0.index.note(at: NotePath("note.md")) }
        lab.a.folder.makePrivate("note.md")
        try sync(lab.a, lab.b)
        (isDeletedHere ? lab.b : lab.a).folder.delete("note.md")
        try sync(lab.a, lab.b)
        _ = try lab.b.local {
            try $0.notebook.write($0.contents.add(Bytes("back\n".utf8)), to: NotePath("note.md"), base: seen)
        }
        try sync(lab.b, lab.a)
        #expect(lab.a.folder.files["note.md"] == "back\n")
        for device in [lab.a, lab.b] { #expect(device.folder.privatePaths == ["note.md"]) }
    }

    @Test(arguments: [("note.md", "note.md"), ("d", "d/n.md"), ("d", "d/new.md")], [1, 2])
    func noteComesBackPrivateAlthoughPrunesHidItsFlagFromTheEditor(paths: (hidden: String, edited: String), prunes: Int)
        throws
    {
        lab.a.folder.makePrivate(paths.hidden)
        try sync(lab.a)
        lab.a.folder.delete(paths.hidden)
        for number in 0..<prunes {
            try lab.edit(lab.a, "other.md", "\(number)\n")
            try lab.prune()
        }
        try lab.edit(lab.b, paths.edited, "edited\n")
        for device in try [lab.b, lab.joined("c")] { #expect(device.folder.privatePaths == [paths.hidden]) }
    }

    @Test(arguments: [true, false]) func folderThatOutlivesANoteAndAPruneDecidesItsPrivacy(isDeletedLater: Bool) throws
    {
        lab.a.folder.makePrivate("d")
        try lab.edit(lab.a, "d/other.md", "other\n")
        lab.a.folder.delete("d/n.md")
        try lab.prune()
        if isDeletedLater { lab.a.folder.delete("d") } else { lab.a.folder.makePublic("d") }
        try lab.prune()
        try lab.edit(lab.b, "d/n.md", "edited\n")
        for device in try [lab.b, lab.joined("c")] {
            #expect(device.folder.privatePaths == (isDeletedLater ? ["d"] : []))
        }
    }

    /// The values come from the formulas in `docs/formats.md`.
    @Test func marksOfAPruneKeepTheirBytes() {
        #expect(
            Manifest.privacyMark(of: .zero).description
                == "0cc761248801a3a220a72df3c48ef42e0a9a3098ec89938b0afa615cfecf7e0c")
        #expect(
            Manifest.privacyMark(ofFolder: "a/b").description
                == "325e467aea4e5a72b54ebf4f085c1789a181696151f77101432e17c98bf8e4d0")
    }

    @Test func pruneMakesNoNotePrivateThatWasLastPublic() throws {
        lab.a.folder.makePrivate("note.md")
        try sync(lab.a)
        let before = try lab.a.chain.head.sequence
        lab.a.folder.delete("note.md")
        try sync(lab.a)
        try lab.a.local { _ = try $0.restorer.restore("note.md", revision: before) }
        try lab.a.withFolder { try $1.showChanges(deletions: .allow) }
        lab.a.folder.makePublic("note.md")
        try sync(lab.a)
        lab.a.folder.delete("note.md")
        try lab.prune()
        try lab.edit(lab.b, "note.md", "edited\n")
        try sync(lab.a, lab.b)
        #expect(try flagged(on: lab.b).isEmpty && lab.b.folder.privatePaths.isEmpty)
    }

    @Test func modeThatAnUndeleteGivesBackStaysOnItsDevice() throws {
        lab.a.folder.makePrivate("note.md")
        try sync(lab.a, lab.b)
        let before = try lab.a.chain.head.sequence
        lab.a.folder.delete("note.md")
        try sync(lab.a, lab.b)
        try lab.a.local { _ = try $0.restorer.restore("note.md", revision: before) }
        try lab.a.withFolder { try $1.showChanges(deletions: .allow) }
        lab.a.folder.makePublic("note.md")
        try sync(lab.a, lab.b, lab.b, lab.a)
        #expect(lab.b.folder.privatePaths == ["note.md"])
        try lab.edit(lab.b, "note.md", "edited\n")
        try sync(lab.a)
        #expect(try flagged(on: lab.a).isEmpty && lab.a.folder.privatePaths.isEmpty)
    }

    @Test func folderThatAnEditBringsBackIsPrivateAtOnce() throws {
        lab.a.folder.makePrivate("d")
        try sync(lab.a)
        lab.a.folder.delete("d")
        try sync(lab.a)
        try lab.edit(lab.b, "d/n.md", "edited\n")
        #expect(lab.b.folder.privatePaths == ["d"])
        #expect(try lab.joined("c").folder.privatePaths == ["d"])
    }

    @Test func privacyThatWasEndedDoesNotComeBack() throws {
        lab.a.folder.makePrivate("note.md")
        try sync(lab.a)
        let before = try lab.a.chain.head.sequence
        lab.a.folder.delete("note.md")
        try sync(lab.a)
        try lab.a.local { _ = try $0.restorer.restore("note.md", revision: before) }
        try lab.a.withFolder { try $1.showChanges(deletions: .allow) }
        lab.a.folder.makePublic("note.md")
        try sync(lab.a, lab.b)
        lab.a.folder.delete("note.md")
        try sync(lab.a)
        try lab.edit(lab.b, "note.md", "edited\n")
        try sync(lab.a, lab.b)
        #expect(try flagged(on: lab.b).isEmpty && lab.b.folder.privatePaths.isEmpty)
    }

    @Test func unsentFlagOutlivesADeletionThatAnEditBeats() throws {
        lab.a.folder.makePrivate("note.md")
        try lab.a.takeIn()
        lab.a.folder.delete("note.md")
        try lab.edit(lab.b, "note.md", "edited\n")
        try sync(lab.a, lab.b)
        for device in [lab.a, lab.b] { #expect(device.folder.privatePaths == ["note.md"]) }
    }

    @Test func conflictCopyOfAPrivateNoteIsPrivateEverywhere() throws {
        lab.a.folder.makePrivate("k.bin")
        try lab.edit(lab.a, "k.bin", "\0a")
        try lab.edit(lab.b, "k.bin", "\0b")
        #expect(try lab.joined("c").folder.privatePaths.count == 2)
    }

    @Test func twinsArePrivateIfEitherWas() throws {
        try lab.edit(lab.a, "twin.md", "same\n")
        lab.b.folder.save("twin.md", "same\n")
        lab.b.folder.makePrivate("twin.md")
        try sync(lab.b, lab.a)
        #expect(lab.a.folder.privatePaths == ["twin.md"])
    }

    @Test func publicFileThatTakesAPrivateOnesPlaceIsMadePrivate() throws {
        lab.a.folder.makePrivate("note.md")
        try sync(lab.a, lab.b)
        lab.b.folder.delete("note.md")
        try lab.edit(lab.b, "note.md", "new\n")
        try sync(lab.a)
        for device in [lab.a, lab.b] {
            #expect(device.folder.privatePaths == ["note.md"])
            #expect(device.folder.files["note.md"] == "new\n")
        }
    }

    @Test func diskThatInventsModesNeitherSetsNorClearsTheFlag() throws {
        for path in ["note.md", "d"] { lab.a.folder.makePrivate(path) }
        try sync(lab.a)
        let fat = SimulatedDevice(name: "fat", relay: lab.relay, chance: lab.chance, quirks: [.inventsModes])
        try fat.join(with: lab.owner)
        try sync(fat)
        fat.folder.makePrivate("k.bin")
        fat.folder.save("note.md", "edited\n")
        fat.folder.move("d", to: "e")
        try sync(fat, fat)
        #expect(try lab.joined("c").folder.privatePaths == ["e", "note.md"])
    }

    @Test func privateFolderOfIgnoredFilesDoesNotGiveItsNameAway() throws {
        lab.a.folder.save(".notewrapignore", "*.key\n")
        lab.a.folder.save("secret plans/a.key", "key\n")
        lab.a.folder.makePrivate("secret plans")
        try sync(lab.a)
        #expect(try flagged(on: lab.a).isEmpty)
    }

    @Test func restoringAnOldTextKeepsTheFlag() throws {
        let before = try lab.a.chain.head.sequence
        lab.a.folder.makePrivate("note.md")
        try lab.edit(lab.a, "note.md", "later\n")
        try lab.a.local { _ = try $0.restorer.restore("note.md", revision: before) }
        try sync(lab.a, lab.b)
        #expect(lab.b.folder.files["note.md"] == "one\ntwo\nthree\n")
        #expect(lab.b.folder.privatePaths == ["note.md"])
    }
}
