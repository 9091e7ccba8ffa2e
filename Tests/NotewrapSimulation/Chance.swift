import NotewrapCrypto
import NotewrapSystem

/// SplitMix64. Everything that is random in a run comes from one of these, so a seed replays it exactly.
package final class Chance: RandomSource, @unchecked Sendable {
    private var state: UInt64

    package init(seed: Int) { state = UInt64(truncatingIfNeeded: seed) &* 0x2545_f491_4f6c_dd1d }

    package func next() -> UInt64 {
        state &+= 0x9e37_79b9_7f4a_7c15
        var mixed = (state ^ (state >> 30)) &* 0xbf58_476d_1ce4_e5b9
        mixed = (mixed ^ (mixed >> 27)) &* 0x94d0_49bb_1331_11eb
        return mixed ^ (mixed >> 31)
    }

    package func fill(_ buffer: UnsafeMutableRawBufferPointer) {
        for start in stride(from: 0, to: buffer.count, by: 8) {
            var word = next()
            for place in start..<min(start + 8, buffer.count) {
                buffer[place] = UInt8(truncatingIfNeeded: word)
                word >>= 8
            }
        }
    }

    package func below(_ limit: Int) -> Int { Int(next() % UInt64(limit)) }

    package func oneIn(_ odds: Int) -> Bool { below(odds) == 0 }

    package func pick<Item>(_ items: [Item]) -> Item? { items.isEmpty ? nil : items[below(items.count)] }
}

/// A clock that moves only when it is told to.
package final class SimulatedClock: WallClock, @unchecked Sendable {
    package var now: Int64 = 1_800_000_000_000

    package init() {}

    package func sleep(milliseconds: Int) { now += Int64(milliseconds) }
}

/// How often each thing happened.
package final class Tally {
    package private(set) var counts: [String: Int] = [:]

    package init() {}

    package func add(_ name: String, _ count: Int = 1) { counts[name, default: 0] += count }
}

package struct Violation: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}
