import Notewrap
import Testing

struct RowFinderTests {
    /// Each spread gives a key its hash: all alike, crowded at the table's end so that runs wrap around, and even.
    static let spreads: [@Sendable (UInt64) -> UInt64] = [{ _ in 7 }, { ~($0 % 5) }, { $0 &* 0x9e37_79b9_7f4a_7c15 }]

    @Test(arguments: spreads.indices, [0, 100]) func findsEveryRowAsRowsComeAndGo(spread: Int, capacity: Int) throws {
        func hash(_ key: UInt64) -> QuickHash { QuickHash(seed: Self.spreads[spread](key)) }
        var (finder, keys) = (RowFinder(capacity: capacity), [UInt64]())
        var dice = QuickHash(seed: 1)
        for step: UInt64 in 0..<1500 {
            dice.mix(step)
            let key = dice.value % 200
            if let row = keys.firstIndex(of: key) {
                finder.remove(row)
                keys.swapAt(row, keys.count - 1)
                keys.removeLast()
            } else {
                finder.append(hash(key))
                keys.append(key)
            }
            let sought = (0..<200 as Range<UInt64>).map { key in finder.row(with: hash(key)) { keys[$0] == key } }
            try #require(sought == (0..<200).map(keys.firstIndex))
        }
    }
}
