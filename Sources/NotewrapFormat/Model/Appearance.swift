import NotewrapSupport

/// What a file's first bytes look like, which is enough to notice that it has been wiped or overwritten with noise.
package enum Appearance: UInt8, Sendable {
    /// Nothing but NULs and white space.
    case blank
    case text
    /// A picture, recording, document, archive or database of a well-known kind.
    case recognised
    case binary

    package static let databaseHeader: Bytes = Bytes("SQLite format 3\0".utf8)
    private static let sampleSize: Int = 512
    private static let signatures: [Bytes] =
        [[0x89] + "PNG".utf8, [0xff, 0xd8, 0xff], [0x1a, 0x45, 0xdf, 0xa3], databaseHeader]
        + ["GIF8", "%PDF", "PK\u{3}\u{4}", "RIFF", "OggS", "ID3", "fLaC"].map { Bytes($0.utf8) }

    package init(of start: ArraySlice<UInt8>) {
        self = start.withUnsafeBufferPointer { all in
            let sample = UnsafeBufferPointer(rebasing: all.prefix(Self.sampleSize))
            var controls = 0
            var high = 0
            for byte in sample {
                if byte >= 0x80 { high += 1 }
                if byte < 0x20, !(0x07...0x0d).contains(byte), byte != 0x1b { controls += 1 }
            }
            if all.allSatisfy({ $0 <= .space }) { return .blank }
            // A file that a crash cut short often ends in NULs.
            if controls == 0, high * 3 <= sample.count, all.last ?? 0 != 0 { return .text }
            if Self.signatures.contains(where: sample.starts) || sample.dropFirst(4).starts(with: "ftyp".utf8) {
                return .recognised
            }
            if sample.starts(with: [0xff, 0xfe]) || sample.starts(with: [0xfe, 0xff]) { return .text }
            guard !sample.contains(0), all.last != 0 else { return .binary }
            // The sample may end inside a character.
            let cuts = all.count > sample.count ? 0...3 : 0...0
            return cuts.contains { String(validating: sample.dropLast($0), as: UTF8.self) != nil } ? .text : .binary
        }
    }

    /// Whether a file that went from `old` to this has lost what it held.
    package func isDamage(to old: Appearance) -> Bool {
        switch self {
        case .blank: old != .blank
        case .binary: old == .text || old == .recognised
        case .text, .recognised: false
        }
    }
}
