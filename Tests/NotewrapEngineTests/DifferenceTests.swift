import Notewrap
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// An edit of a long text travels as a difference.
struct DifferenceTests {
    private static func lines(_ count: Int) -> String {
        (0..<count).map { Chance(seed: $0).bytes(16).hex + "\n" }.joined()
    }

    private func bytes(in lab: Lab) throws -> Int { try lab.stored().blobs + lab.stored().bodies }

    @Test(arguments: [2000, 40_000]) func oneMoreLineCostsOneSmallEntry(lines: Int) throws {
        var text = Self.lines(lines)
        let lab = try Lab(files: ["long.md": text])
        let before = try bytes(in: lab)
        for (number, device) in [lab.a, lab.b, lab.a].enumerated() {
            try device.sync()
            text += "line \(number)\n"
            try lab.edit(device, "long.md", text)
        }
        #expect(try bytes(in: lab) - before < 3 * 2000)
        #expect(try lab.joined("c").folder.files == ["long.md": text])
        try lab.b.verify()
    }

    @Test func manyDifferencesShareABlob() throws {
        let texts = (0..<12).map { "note \($0)\n" + Self.lines(1000) }
        let lab = try Lab(files: Dictionary(uniqueKeysWithValues: texts.enumerated().map { ("\($0).md", $1) }))
        let before = try lab.stored().blobs
        for (number, text) in texts.enumerated() {
            lab.a.folder.save("\(number).md", text + lab.chance.bytes(2000).hex)
        }
        try lab.a.sync()
        #expect(try (20_000..<40_000).contains(lab.stored().blobs - before))
        try lab.b.sync()
        #expect(lab.b.folder.files == lab.a.folder.files)
    }

    @Test func chainEndsAtItsLimitAndEveryVersionStaysReadable() throws {
        let start = Self.lines(200)
        let lab = try Lab(files: ["long.md": start])
        var revisions: [Int] = []
        var whole = 0
        for number in 0...Difference.chainLimit + 1 {
            try lab.edit(lab.a, "long.md", start + "\(number)\n")
            if !lab.a.observations.contains(.moved(.difference)) { whole += 1 }
            revisions.append(try lab.a.chain.head.sequence)
        }
        let late = try lab.joined("c")
        #expect(whole == 1)
        for (number, revision) in revisions.enumerated() {
            #expect(try late.text("long.md", at: revision) == start + "\(number)\n")
        }
    }

    @Test func undoingAndRenamingMakeNoLoop() throws {
        let one = Self.lines(200)
        let lab = try Lab(files: ["long.md": one])
        for text in [one + "a\n", one + "b\n", one + "a\n", one, one + "b\n"] { try lab.edit(lab.a, "long.md", text) }
        lab.a.folder.move("long.md", to: "moved.md")
        try lab.a.sync()
        for device in [lab.b, try lab.joined("c")] {
            try device.sync()
            device.stop()
            #expect(try device.read("moved.md") == one + "b\n")
        }
    }

    @Test func checkpointAtAPrunesCutServesTheDifferencesAfterIt() throws {
        let start = Self.lines(2000)
        let lab = try Lab(files: ["long.md": start])
        var revisions: [Int] = []
        for number in 0..<6 {
            try lab.edit(lab.a, "long.md", start + "\(number)\n")
            revisions.append(try lab.a.chain.head.sequence)
        }
        try lab.prune(through: revisions[2])
        try lab.b.sync()
        for device in [lab.a, lab.b, try lab.joined("c")] {
            device.stop()
            #expect(try device.text("long.md", at: revisions[4]) == start + "4\n")
            #expect(device.folder.files == ["long.md": start + "5\n"])
            try device.verify()
        }
    }

    @Test func patchIsAppliedOnlyWithinItsStatedSize() throws {
        let (base, text) = (Bytes(Self.lines(200).utf8), Bytes((Self.lines(200) + "more").utf8))
        let patch = try #require(Difference.patch(from: base, to: text))
        func apply(size: Int, to base: Bytes) throws -> Bytes {
            try Difference(
                base: Content(of: base), result: Content(hash: .zero, size: size), container: .entry(1), offset: 0,
                patchSize: patch.count
            ).applied(to: base, patchIn: patch)
        }
        #expect(try apply(size: text.count, to: base) == text)
        #expect(throws: FormatError.self) { try apply(size: text.count - 1, to: base) }
        #expect(throws: FormatError.self) { try apply(size: text.count, to: [1]) }
    }
}
