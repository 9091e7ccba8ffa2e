import Foundation
import NotewrapMerge
import NotewrapTestSupport
import Testing

@Suite struct CorpusTests {
    private struct Sample: Decodable {
        let commit, path, base, ours, theirs, merged: String
    }

    @Test(.needsTestData) func realMergesMatchTheMaintainersAndDropNoEdit() throws {
        let path = try TestData.url("merges.jsonl.xz").path
        let records = try Subprocess.run(["xz", "--decompress", "--stdout", path]).checked().output
        var (equal, different, conflicts) = (0, 0, 0)
        for record in splitLines(records) {
            let sample = try JSONDecoder().decode(Sample.self, from: Data(record.utf8))
            guard let result = merge(sample.base, sample.ours, sample.theirs, name: sample.path).bytes else {
                conflicts += 1
                continue
            }
            if result == Array(sample.merged.utf8) { equal += 1 } else { different += 1 }
            let audit = EditAudit(base: sample.base, earlier: sample.ours, later: sample.theirs)
            #expect(audit.dropped(in: String(decoding: result, as: UTF8.self)) == [], "\(sample.commit) \(sample.path)")
        }
        print("Real merges: \(equal) equal, \(different) different, \(conflicts) conflicts")
        #expect(equal + different + conflicts == 413)
        #expect(equal >= 308)
    }

    @Test(.needsTestData) func everyRealConflictHasAClashAndKeepsEachSidesNewWords() throws {
        let path = try TestData.url("merges.jsonl.xz").path
        let records = try Subprocess.run(["xz", "--decompress", "--stdout", path]).checked().output
        func words(_ text: String) -> Set<Substring> { Set(text.split { !$0.isLetter }) }
        var (conflicts, clashes, differences) = (0, 0, 0)
        for record in splitLines(records) {
            let sample = try JSONDecoder().decode(Sample.self, from: Data(record.utf8))
            guard merge(sample.base, sample.ours, sample.theirs, name: sample.path).bytes == nil else { continue }
            let (ours, theirs, name) = (Array(sample.ours.utf8), Array(sample.theirs.utf8), Array(sample.path.utf8))
            let partial = try #require(
                PartialMerge(base: Array(sample.base.utf8), earlier: ours, later: theirs, name: name))
            #expect(partial.clashCount > 0, "\(sample.commit) \(sample.path)")
            for (side, isEarlier) in [(sample.ours, true), (sample.theirs, false)] {
                let lost = words(side).subtracting(words(sample.base)).subtracting(
                    words(partial.taking(earlier: isEarlier)))
                #expect(lost == [], "\(sample.commit) \(sample.path)")
            }
            conflicts += 1
            clashes += partial.clashCount
            differences += PartialMerge(base: nil, earlier: ours, later: theirs, name: name)?.clashCount ?? 0
        }
        print("Real conflicts: \(conflicts), with \(clashes) clashes among \(differences) differences")
        #expect(clashes < differences)
    }

    @Test func auditNoticesADroppedEdit() {
        let audit = EditAudit(base: "a b c\nd\n", earlier: "a b c x\nd\nnew\n", later: "b c\n")
        #expect(audit.dropped(in: "b c x\nnew\n") == [])
        #expect(audit.dropped(in: "b c\nnew\n") == ["a b c x"])
        #expect(audit.dropped(in: "a b c x\nnew\n") == ["b c"])
        #expect(audit.dropped(in: "b c x\n") == ["new"])
        #expect(audit.dropped(in: "b c x\nd\nnew\n") == ["d"])
    }
}
