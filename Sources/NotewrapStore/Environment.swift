import Dispatch
import NotewrapCrypto
import NotewrapSystem
import Synchronization

package enum Observation: Equatable, Sendable {
    case applied(Planner.Rule)
    case wroteCheckpoint
    case moved(ContentMove)
}

/// The ways in which contents travel, other than whole and through the database.
package enum ContentMove: String, CaseIterable, Sendable {
    case difference = "sent as a difference"
    case fromFolder = "sent from the folder"
    case fetched
    case resupplied = "supplied again"
    case overtaken = "changed while it was sent"
    case storedFromFolder = "stored as its file was replaced"
}

/// The outside world but for the network, as the engine sees it. A simulation replaces every part.
package struct Environment: Sendable {
    package var clock: any WallClock = SystemClock()
    package var random: any RandomSource = SystemRandom()
    /// How many threads hash, seal and write at once.
    package var workers: Int = min(processorCount, 8)
    /// No checkpoint is written to save a new device less than this. It is about 250 small edits.
    package var checkpointSaving: Int = 2 << 20
    package var progress: ProgressMeter = ProgressMeter()
    package var openMirrored: MirroredFiles.Opener = MirroredFiles.onDisk
    /// Hears what no report tells, so that a simulation can show that it has met each case.
    package var observe: @Sendable (Observation) -> Void = { _ in }

    package init() {}

    /// Runs `work` on each worker, which takes numbers below `count` from `next` until there are none left.
    /// The first error stops them all.
    package func share(_ count: Int, _ work: (_ next: () -> Int?) throws -> Void) throws {
        let taken = Atomic(0)
        let failure: Mutex<(any Error)?> = Mutex(nil)
        func run(_: Int) {
            do {
                try work {
                    let number = taken.wrappingAdd(1, ordering: .relaxed).oldValue
                    return number < count ? number : nil
                }
            } catch {
                taken.store(count, ordering: .relaxed)
                failure.withLock { $0 = $0 ?? error }
            }
        }
        if min(workers, count) > 1 {
            withoutActuallyEscaping(run) { run in
                nonisolated(unsafe) let run = run
                DispatchQueue.concurrentPerform(iterations: min(workers, count)) { run($0) }
            }
        } else if count > 0 {
            run(0)
        }
        if let error = failure.withLock({ $0 }) { throw error }
    }

    /// Transforms the items on all workers, each with a `Tool` of its own, and keeps their order.
    package func map<Item, Tool, Result>(
        _ items: [Item], with make: () throws -> Tool, finish: (Tool) throws -> Void = { _ in },
        _ transform: (Item, Tool) throws -> Result
    ) throws -> [Result] {
        let lock = Lock()
        var results = [Result?](repeating: nil, count: items.count)
        try share(items.count) { next in
            let tool = try make()
            while let number = next() {
                let result = try transform(items[number], tool)
                lock.withLock { results[number] = result }
            }
            try finish(tool)
        }
        return results.compactMap { $0 }
    }
}
