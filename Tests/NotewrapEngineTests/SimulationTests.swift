import NotewrapSimulation
import Testing

struct SimulationTests {
    @Test(arguments: Array(stride(from: 0, to: 200, by: 20)))
    func devicesAgreeAndNoEditIsLost(firstSeed: Int) {
        for seed in firstSeed..<firstSeed + 20 {
            #expect(throws: Never.self, "replay it with: make soak SEED=\(seed) RUNS=1") {
                try Simulation(seed: seed, tally: Tally()).run()
            }
        }
    }

    @Test(arguments: [
        420_264,  // An emptied folder was left for the next sync.
        410_018,  // A line was doubled in a file that had been ignored.
        3_000_376,  // A new file overwrote a note that had been excluded.
        3_001_881,  // A read-only device kept a note with no content.
        3_001_942,  // A conflict copy lost its content when its file was ignored.
        4_000_214,  // A repair took a note's privacy away.
        4_015_577,  // An edit brought a deleted private note back for all to read.
        5_005_778,  // A new file overwrote a note that had been ignored.
        5_004_281,  // Two old copies of a note passed for two notes from one template.
        6_004_588,  // A line came from both sides of a fork, and one had edited it.
        8_005_526,  // A prune took another device's prune for damage.
        8_005_803,  // A private file that was deleted and made again became readable on other devices.
        8_007_769,  // An excluded note left a private folder, and came back for all to read.
        8_008_503,  // A sync failed because a file took a folder's place while it ran.
        8_010_071,  // A file that had stayed open brought a deleted private note back for all to read.
        9_002_357,  // A repair brought a note's edits over, and not its privacy.
        9_012_563,  // The relay lost a refill's blobs in a power cut, and nobody sent them again.
        9_202_933,  // Taking back a move to an ignored path deleted another device's edit.
        9_204_713,  // A device that started again from a prune missed that a deleted note had been private.
        9_225_415,  // A refill broke off at an old prune, and a device joined the log that nobody could read.
    ]) func seedThatOnceFailedPasses(seed: Int) {
        #expect(throws: Never.self) { try Simulation(seed: seed, tally: Tally()).run() }
    }

    @Test func aSeedReplaysExactly() throws {
        func run() throws -> [String] {
            var lines: [String] = []
            let fingerprint = try Simulation(seed: 7, tally: Tally()) { lines.append($0) }.run()
            return lines + [fingerprint]
        }
        let first = try run()
        #expect(first.count > Simulation.operations)
        #expect(try run() == first)
    }
}
