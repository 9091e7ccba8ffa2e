import NotewrapFuzzing
import NotewrapSupport
import NotewrapTestSupport
import Testing

@Suite struct SeedTests {
    /// A seed that is refused would leave the fuzzer outside the code that it is meant to reach.
    @Test(arguments: Harness.Family.allCases) func seedsAreAcceptedAndDamageIsHandled(family: Harness.Family) throws {
        let scratch = try Scratch()
        for probe in try Harness(family, directory: scratch.path).probes {
            #expect(!probe.seeds.isEmpty, "\(probe.name)")
            for seed in probe.seeds {
                let isAccepted = try probe.run(seed)
                #expect(isAccepted, "\(probe.name) refuses a seed")
                for place in stride(from: 0, to: seed.count, by: seed.count / 40 + 1) {
                    var flipped = seed
                    flipped[place] ^= 1 << (place % 8)
                    for input in [flipped, Bytes(seed[..<place])] {
                        #expect(throws: Never.self, "\(probe.name): \(input.hex)") { try probe.run(input) }
                    }
                }
            }
        }
    }
}
