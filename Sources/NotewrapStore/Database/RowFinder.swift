/// Finds the rows of one page by their keys' hashes, in a time that does not grow with the page.
///
/// A `Dictionary` would hash each key a second time, and keep a copy of it. This is a table with linear probing, at most
/// half full.
@usableFromInline package struct RowFinder {
    @usableFromInline struct Slot {
        @usableFromInline var tag: UInt32 = 0
        /// Negative while the slot is free.
        @usableFromInline var row: Int32 = -1
    }

    /// The count is a power of two.
    @usableFromInline var slots: [Slot]
    /// The low bits of each row's hash.
    private var tags: [UInt32] = []

    package init(capacity: Int = 0) {
        slots = Self.freeSlots(forRows: capacity)
        tags.reserveCapacity(capacity)
    }

    /// The row with this hash that `isWanted` accepts.
    @inlinable package func row(with hash: QuickHash, where isWanted: (Int) -> Bool) -> Int? {
        let (tag, mask) = (UInt32(truncatingIfNeeded: hash.value), slots.count - 1)
        var place = Int(tag) & mask
        while slots[place].row >= 0 {
            if slots[place].tag == tag, isWanted(Int(slots[place].row)) { return Int(slots[place].row) }
            place = (place + 1) & mask
        }
        return nil
    }

    /// Adds a row after the last.
    @usableFromInline package mutating func append(_ hash: QuickHash) {
        if tags.count * 2 >= slots.count {
            slots = Self.freeSlots(forRows: slots.count)
            for row in tags.indices { enter(row) }
        }
        tags.append(UInt32(truncatingIfNeeded: hash.value))
        enter(tags.count - 1)
    }

    /// Removes a row, whose number then goes to the last one.
    @usableFromInline package mutating func remove(_ row: Int) {
        let mask = slots.count - 1
        var (gap, place) = (place(of: row), place(of: row))
        // A search stops at a free slot, so whatever was pushed past this one moves back.
        while true {
            place = (place + 1) & mask
            guard slots[place].row >= 0 else { break }
            guard (place - Int(slots[place].tag)) & mask >= (place - gap) & mask else { continue }
            (slots[gap], gap) = (slots[place], place)
        }
        slots[gap] = Slot()
        let last = tags.count - 1
        if row != last { (slots[self.place(of: last)].row, tags[row]) = (Int32(row), tags[last]) }
        tags.removeLast()
    }

    private static func freeSlots(forRows count: Int) -> [Slot] {
        var size = 2
        while size < count * 2 { size *= 2 }
        return [Slot](repeating: Slot(), count: size)
    }

    private mutating func enter(_ row: Int) {
        var place = Int(tags[row]) & (slots.count - 1)
        while slots[place].row >= 0 { place = (place + 1) & (slots.count - 1) }
        slots[place] = Slot(tag: tags[row], row: Int32(row))
    }

    private func place(of row: Int) -> Int {
        var place = Int(tags[row]) & (slots.count - 1)
        while slots[place].row != row { place = (place + 1) & (slots.count - 1) }
        return place
    }
}
