import CLinux

extension [Int32] {
    /// The first place at or after `start` that has this value. The C library searches with vector instructions.
    package func place(of value: Int32, from start: Int) -> Int? {
        withUnsafeBufferPointer { values in
            guard let first = values.baseAddress, start < values.count else { return nil }
            let place = nw_find_word(first + start, value, values.count - start)
            return place < 0 ? nil : start + place
        }
    }
}
