import CLinux
import CSQLite
import Glibc
import NotewrapSimulation

// Runs the simulation for many seeds. With one seed, it prints all that happens.

let numbers = CommandLine.arguments.dropFirst().compactMap { Int($0) }
guard numbers.count == CommandLine.arguments.count - 1, (1...3).contains(numbers.count), numbers.allSatisfy({ $0 >= 0 })
else {
    print("usage: NotewrapSoak FIRST-SEED [RUNS [SECONDS]]")
    exit(2)
}
nw_sqlite_single_thread()
nw_tune_heap()
let runs = numbers.count > 1 ? numbers[1] : 1
let deadline = numbers.count > 2 ? ContinuousClock.now + .seconds(numbers[2]) : nil
let tally = Tally()
var (passed, failed) = (0, 0)
for seed in numbers[0]..<numbers[0] + runs {
    guard failed < 20, deadline.map({ ContinuousClock.now < $0 }) ?? true else { break }
    do {
        try Simulation(seed: seed, tally: tally, trace: runs == 1 ? { print($0) } : nil).run()
        passed += 1
    } catch {
        print("seed \(seed) failed: \(error)\n  replay it with: make soak SEED=\(seed) RUNS=1")
        fflush(nil)
        failed += 1
    }
}
if runs > 1 { for name in Simulation.expected { print("\(tally.counts[name] ?? 0)\t\(name)") } }
print("\(passed) passed, \(failed) failed")
exit(failed == 0 ? 0 : 1)
