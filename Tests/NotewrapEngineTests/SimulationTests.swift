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

    /// One left an emptied folder for the next sync. The other doubled a line of a file that had been ignored.
    @Test(arguments: [420_264, 410_018]) func seedThatOnceFailedPasses(seed: Int) {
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
