import NotewrapSupport

/// What a file's first bytes look like, which is enough to notice that it has been wiped or overwritten with noise.
package enum Appearance: Sendable {
    /// Empty, or nothing but NULs.
    case blank
    case text
    case database
    case binary

    package static let databaseHeader: Bytes = Bytes("SQLite format 3\0".utf8)
    private static let sampleSize: Int = 512

    package init(of start: ArraySlice<UInt8>) {
        self = start.withUnsafeBufferPointer { all in
            let sample = UnsafeBufferPointer(rebasing: all.prefix(Self.sampleSize))
            var controls = 0
            var high = 0
            for byte in sample {
                if byte >= 0x80 { high += 1 }
                if byte < 0x20, !(0x07...0x0d).contains(byte), byte != 0x1b { controls += 1 }
            }
            // A file that a crash cut short often ends in NULs.
            if controls == 0, high * 3 <= sample.count, all.last ?? 0 != 0 { return .text }
            if all.allSatisfy({ $0 == 0 }) { return .blank }
            if sample.starts(with: Self.databaseHeader) { return .database }
            if sample.starts(with: [0xff, 0xfe]) || sample.starts(with: [0xfe, 0xff]) { return .text }
            guard !sample.contains(0), all.last != 0 else { return .binary }
            // The sample may end inside a character.
            let cuts = all.count > sample.count ? 0...3 : 0...0
            return cuts.contains { String(validating: sample.dropLast($0), as: UTF8.self) != nil } ? .text : .binary
        }
    }

    /// Whether a file that went from `old` to this has lost what it held.
    package func isDamage(to old: Appearance) -> Bool { self == .blank ? old != .blank : old == .text && self != .text }
}
