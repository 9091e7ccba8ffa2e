import NotewrapStore
import NotewrapSupport

/// The first and last bytes of the names that some rule may match. Most names have neither, and need no closer look.
struct NameEnds: Sendable {
    private static let atStart: UInt8 = 1
    private static let atEnd: UInt8 = 2

    private var places: Bytes = Bytes(repeating: 0, count: 256)
    /// One bit for each pair of last bytes. One byte would not tell `.md` from `.crdownload`.
    private var pairs: [UInt64] = [UInt64](repeating: 0, count: 1024)
    /// One bit for each first and last byte that go with such a pair. It tells `common` from `workspace.json`.
    private var rims: [UInt64] = [UInt64](repeating: 0, count: 1024)

    /// Nil stands for any byte.
    mutating func add(first: UInt8?, beforeLast: UInt8? = nil, last: UInt8?) {
        if let beforeLast, let last {
            let pair = Self.pair(beforeLast, last)
            pairs[pair.word] |= pair.bit
            for byte in first.map({ $0...$0 }) ?? 0...255 {
                let rim = Self.pair(byte, last)
                rims[rim.word] |= rim.bit
            }
        } else if let last {
            places[Int(last)] |= Self.atEnd
        } else {
            for byte in first.map({ $0...$0 }) ?? 0...255 { places[Int(byte)] |= Self.atStart }
        }
    }

    mutating func add(_ other: NameEnds) {
        places = zip(places, other.places).map { $0 | $1 }
        pairs = zip(pairs, other.pairs).map { $0 | $1 }
        rims = zip(rims, other.rims).map { $0 | $1 }
    }

    /// - Parameter beforeLast: Any byte, for a name that has only one.
    func mayMatch(first: UInt8, beforeLast: UInt8, last: UInt8) -> Bool {
        let (pair, rim) = (Self.pair(beforeLast, last), Self.pair(first, last))
        return places[Int(first)] & Self.atStart != 0 || places[Int(last)] & Self.atEnd != 0
            || (pairs[pair.word] & pair.bit != 0 && rims[rim.word] & rim.bit != 0)
    }

    private static func pair(_ other: UInt8, _ last: UInt8) -> (word: Int, bit: UInt64) {
        (Int(other) << 2 | Int(last >> 6), 1 << UInt64(last & 63))
    }

    /// The first answer that `judge` gives, for the folders above the path from the top down, and then for the path.
    func first<Answer>(
        along path: NotePath, isDirectory: Bool, _ judge: (_ entry: ArraySlice<UInt8>, _ isDirectory: Bool) -> Answer?
    ) -> Answer? {
        let bytes = path.bytes
        var start = 0
        for end in 0...bytes.count where end == bytes.count || bytes[end] == .slash {
            if start < end, mayMatch(first: bytes[start], beforeLast: bytes[max(end - 2, start)], last: bytes[end - 1]),
                let answer = judge(bytes[..<end], isDirectory || end < bytes.count)
            {
                return answer
            }
            start = end + 1
        }
        return nil
    }
}

extension NameEnds {
    init(of rules: [IgnoreRules.Rule]) {
        self.init()
        for glob in rules.flatMap(\.name.spellings) {
            add(first: glob.first, beforeLast: glob.beforeLast, last: glob.last)
        }
        // A conflict copy of a name with no extension.
        add(first: nil, last: UInt8(ascii: ")"))
    }
}
