import Glibc
import NotewrapSupport

extension Array {
    /// The elements in the order of their paths.
    ///
    /// It sorts places in one buffer of all the paths. Moving the elements themselves, and following each to its own
    /// allocation, is several times slower once they outgrow the processor's caches.
    @inlinable package func sorted(
        byPath path: (Element) -> NotePath, then isBefore: (Element, Element) -> Bool = { _, _ in false }
    ) -> [Element] {
        guard count > 1 else { return self }
        var (buffer, places): (Bytes, [(start: Int, count: Int, number: Int)]) = ([0], [])
        places.reserveCapacity(count)
        for number in indices {
            let bytes = path(self[number]).bytes
            places.append((buffer.count, bytes.count, number))
            buffer += bytes
        }
        buffer.withUnsafeBytes { buffer in
            guard let base = buffer.baseAddress else { return }
            places.sort { left, right in
                let order = memcmp(base + left.start, base + right.start, Swift.min(left.count, right.count))
                guard order == 0 else { return order < 0 }
                return left.count == right.count
                    ? isBefore(self[left.number], self[right.number]) : left.count < right.count
            }
        }
        return places.map { self[$0.number] }
    }
}
