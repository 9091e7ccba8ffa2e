import Dispatch
import NotewrapSystem

/// Makes items ahead on other threads, and hands them over in order. With no threads it makes each when it is asked for.
package final class Conveyor<Item>: @unchecked Sendable {
    private let count: Int
    private let threads: Int
    private let make: (Int) throws -> Item
    private let lock: Lock = Lock()
    private let room: DispatchSemaphore = DispatchSemaphore(value: 0)
    private let arrival: DispatchSemaphore = DispatchSemaphore(value: 0)
    private var made: [Int: Result<Item, any Error>] = [:]
    private var begun: Int = 0
    private var taken: Int = 0

    private init(count: Int, threads: Int, make: @escaping (Int) throws -> Item) {
        self.count = count
        self.threads = threads
        self.make = make
    }

    /// Returns when `body` has, and the items that were under way are finished.
    ///
    /// - Parameter ahead: How many items may be made or under way that have not been taken.
    package static func run<Value>(
        count: Int, threads: Int, ahead: Int, make: @escaping (Int) throws -> Item, _ body: (Conveyor) throws -> Value
    ) rethrows -> Value {
        let conveyor = Conveyor(count: count, threads: count > 1 ? threads : 0, make: make)
        let finished = DispatchGroup()
        for _ in 0..<ahead { conveyor.room.signal() }
        for _ in 0..<conveyor.threads {
            DispatchQueue(label: "notewrap.conveyor").async(group: finished) { conveyor.work() }
        }
        defer {
            conveyor.lock.withLock { conveyor.begun = count }
            for _ in 0..<conveyor.threads { conveyor.room.signal() }
            finished.wait()
        }
        return try body(conveyor)
    }

    /// Nil after the last.
    package func next() throws -> Item? {
        guard taken < count else { return nil }
        defer { taken += 1 }
        guard threads > 0 else { return try make(taken) }
        while true {
            if let item = lock.withLock({ made.removeValue(forKey: taken) }) {
                room.signal()
                return try item.get()
            }
            arrival.wait()
        }
    }

    private func work() {
        while true {
            room.wait()
            let number: Int = lock.withLock {
                begun += 1
                return begun - 1
            }
            guard number < count else { return }
            let item = Result { try make(number) }
            lock.withLock {
                made[number] = item
                if case .failure = item { begun = count }
            }
            arrival.signal()
        }
    }
}
