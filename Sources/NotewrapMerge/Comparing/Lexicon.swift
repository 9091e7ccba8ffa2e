/// A line or a word, as its number in a `Lexicon`.
typealias Token = Int

/// Numbers distinct byte strings, so that comparing two lines or words is comparing two integers.
///
/// `Dictionary` would do, but its seeded hash is several times slower and its collisions cannot be counted.
struct Lexicon {
    private var storage: [UInt8] = []
    private var entries: [(start: Int, end: Int, hash: UInt64)] = []
    private var slots = [Token](repeating: -1, count: 32)
    private let budget: Budget

    init(budget: Budget) {
        self.budget = budget
        entries.reserveCapacity(slots.count / 2)
    }

    var count: Int { entries.count }

    subscript(token: Token) -> ArraySlice<UInt8> { storage[entries[token].start..<entries[token].end] }

    func isBlank(_ line: Token) -> Bool { self[line].isBlank }
    func hasContent(_ line: Token) -> Bool { self[line].hasContent }

    func text(of tokens: some Sequence<Token>) -> [UInt8] {
        var text: [UInt8] = []
        for token in tokens { text += self[token] }
        return text
    }

    /// Splits `text` into lines, each with its ending.
    mutating func lines(of text: [UInt8]) -> [Token] {
        storage.reserveCapacity(text.count)
        return text[...].lines.map { token(for: $0) }
    }

    /// Once the budget is spent, equal strings may get different numbers, but never the reverse.
    mutating func token(for bytes: ArraySlice<UInt8>) -> Token {
        let hash = Self.hash(bytes)
        var slot = home(of: hash)
        while slots[slot] >= 0 {
            let token = slots[slot]
            if entries[token].hash == hash {
                if self[token] == bytes { return token }
                budget.spend(bytes.count)
            }
            guard budget.spend(1) else { break }
            slot = (slot + 1) & (slots.count - 1)
        }
        slots[slot] = entries.count
        entries.append((storage.count, storage.count + bytes.count, hash))
        storage += bytes
        if entries.count * 2 > slots.count { grow() }
        return entries.count - 1
    }

    private func home(of hash: UInt64) -> Int {
        Int(truncatingIfNeeded: (hash &* 0x9E37_79B9_7F4A_7C15) >> 33) & (slots.count - 1)
    }

    private mutating func grow() {
        slots = [Token](repeating: -1, count: slots.count * 4)
        for token in entries.indices {
            var slot = home(of: entries[token].hash)
            while slots[slot] >= 0, budget.spend(1) { slot = (slot + 1) & (slots.count - 1) }
            slots[slot] = token
        }
    }

    /// FNV-1a.
    static func hash(_ slice: ArraySlice<UInt8>) -> UInt64 {
        slice.withUnsafeBufferPointer { buffer in
            guard let bytes = buffer.baseAddress else { return 0 }
            var hash: UInt64 = 0xCBF2_9CE4_8422_2325
            let end = buffer.count
            var index = 0
            while index < end {
                hash = (hash ^ UInt64(bytes[index])) &* 0x100_0000_01B3
                index += 1
            }
            return hash
        }
    }
}
