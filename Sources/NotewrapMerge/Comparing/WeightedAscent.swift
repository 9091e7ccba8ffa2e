/// Finds the heaviest rising series among distinct numbers, where `Ascent` finds the longest.
enum WeightedAscent {
    /// The positions of one such series. Of equally heavy ones it is the last, as in `Ascent`.
    /// - Parameters:
    ///   - values: None is negative.
    ///   - weights: A positive one for each value.
    static func heaviest(_ values: [Int], weights: [Int64]) -> [Int] {
        typealias End = (weight: Int64, position: Int)
        let empty: End = (0, -1)
        // A Fenwick tree of the best series that end below each value.
        var tree = [End](repeating: empty, count: (values.max() ?? 0) + 2)
        func best(below value: Int) -> End {
            var (end, index) = (empty, value)
            while index > 0 {
                if tree[index] > end { end = tree[index] }
                index &= index - 1
            }
            return end
        }
        var previous: [Int] = []
        for (position, value) in values.enumerated() {
            let before = best(below: value)
            previous.append(before.position)
            let end: End = (before.weight + weights[position], position)
            var index = value + 1
            while index < tree.count {
                if end > tree[index] { tree[index] = end }
                index += index & -index
            }
        }
        var positions: [Int] = []
        var position = best(below: tree.count - 1).position
        while position >= 0 {
            positions.append(position)
            position = previous[position]
        }
        return positions.reversed()
    }
}
