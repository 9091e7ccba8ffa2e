import NotewrapStore
import NotewrapSupport

/// The first and last bytes of the names that some rule may match. Most names have neither, and need no closer look.
struct NameEnds: Sendable {
    private static let atStart: UInt8 = 1
    private static let atEnd: UInt8 = 2

    private var places: Bytes = Bytes(repeating: 0, count: 256)

    /// Nil stands for any byte.
    mutating func add(first: UInt8?, last: UInt8?) {
        if let last {
            places[Int(last)] |= Self.atEnd
        } else {
            for byte in first.map({ $0...$0 }) ?? 0...255 { places[Int(byte)] |= Self.atStart }
        }
    }

    mutating func add(_ other: NameEnds) { places = zip(places, other.places).map { $0 | $1 } }

    func mayMatch(first: UInt8, last: UInt8) -> Bool {
        places[Int(first)] & Self.atStart != 0 || places[Int(last)] & Self.atEnd != 0
    }

    /// The first answer that `judge` gives, for the folders above the path from the top down, and then for the path.
    func first<Answer>(
        along path: NotePath, isDirectory: Bool, _ judge: (_ entry: ArraySlice<UInt8>, _ isDirectory: Bool) -> Answer?
    ) -> Answer? {
        let bytes = path.bytes
        var start = 0
        for end in 0...bytes.count where end == bytes.count || bytes[end] == .slash {
            if start < end, mayMatch(first: bytes[start], last: bytes[end - 1]),
                let answer = judge(bytes[..<end], isDirectory || end < bytes.count)
            {
                return answer
            }
            start = end + 1
        }
        return nil
    }
}
