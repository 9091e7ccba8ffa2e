/// Finds the longest rising series among distinct numbers: what kept its order while the rest moved.
struct Ascent {
    private let values: [Int]
    /// For each value, the length of the longest series that ends with it.
    private let lengths: [Int]

    init(_ values: [Int]) {
        self.values = values
        var lowestEnds: [Int] = []
        lengths = values.map { value in
            var low = 0
            var high = lowestEnds.count
            while low < high {
                let middle = (low + high) / 2
                if lowestEnds[middle] < value { low = middle + 1 } else { high = middle }
            }
            if low == lowestEnds.count { lowestEnds.append(value) } else { lowestEnds[low] = value }
            return low + 1
        }
    }

    /// The positions of one longest series.
    var longest: [Int] {
        var wanted = lengths.max() ?? 0
        var positions: [Int] = []
        for index in values.indices.reversed() where lengths[index] == wanted {
            positions.append(index)
            wanted -= 1
        }
        return positions.reversed()
    }

    /// For each value, whether some longest series has it.
    var possible: [Bool] {
        let length = lengths.max() ?? 0
        let onward = Array(Ascent(values.reversed().map { -$0 }).lengths.reversed())
        return values.indices.map { lengths[$0] + onward[$0] - 1 == length }
    }

    /// For each value, whether every longest series has it. Of two neighbours that swapped, either may have moved.
    var certain: [Bool] {
        let length = lengths.max() ?? 0
        let isInSome = possible
        var rivals = [Int](repeating: 0, count: length + 1)
        for index in values.indices where isInSome[index] { rivals[lengths[index]] += 1 }
        return values.indices.map { isInSome[$0] && rivals[lengths[$0]] == 1 }
    }

    /// For each value, whether it can be taken to have kept its place: it is certain, or it is wanted and only changed
    /// places with a neighbour that is not.
    func stayers(wanting isWanted: (_ position: Int) -> Bool) -> [Bool] {
        var stayers = certain
        for first in swaps where isWanted(first) != isWanted(first + 1) {
            stayers[isWanted(first) ? first : first + 1] = true
        }
        return stayers
    }

    /// The first position of each two neighbours that changed places with each other, and passed no other value.
    var swaps: [Int] {
        let sorted = values.sorted()
        var highest = Int.min
        return values.indices.dropLast().filter { index in
            highest = max(highest, values[index])
            return highest == sorted[index + 1] && values[index] == highest && values[index + 1] == sorted[index]
        }
    }
}
