extension Array {
    /// Splits the array, in order, into runs whose costs add up to at most `limit`. A dearer element stands alone.
    @inlinable package func batches(limit: Int, cost: (Element) -> Int = { _ in 1 }) -> [[Element]] {
        var batches: [[Element]] = []
        var spent = 0
        for element in self {
            let price = cost(element)
            if batches.isEmpty || spent + price > limit {
                batches.append([])
                spent = 0
            }
            batches[batches.count - 1].append(element)
            spent += price
        }
        return batches
    }

    /// Groups the elements by key, in the order in which the keys first appear.
    @inlinable package func grouped<Key: Hashable>(by key: (Element) throws -> Key) rethrows -> [(
        key: Key, elements: [Element]
    )] {
        var groups: [(key: Key, elements: [Element])] = []
        var numbers: [Key: Int] = [:]
        var number = 0
        for element in self {
            let name = try key(element)
            // Neighbours mostly share their key, and comparing is cheaper than hashing.
            if groups.isEmpty || groups[number].key != name {
                number = numbers[name] ?? groups.count
                if number == groups.count {
                    numbers[name] = number
                    groups.append((name, []))
                }
            }
            groups[number].elements.append(element)
        }
        return groups
    }
}
