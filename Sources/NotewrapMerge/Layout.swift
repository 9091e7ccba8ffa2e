/// Merges the byte-order mark, line endings and final newline apart from the text, because editors change them unasked.
struct Layout {
    /// The versions without a byte-order mark, and with every line ended.
    let texts: Versions<[UInt8]>
    private let hasMark: Bool
    private let hasFinalNewline: Bool

    static let mark: [UInt8] = [0xEF, 0xBB, 0xBF]

    init(_ files: Versions<[UInt8]>) {
        hasMark = files.map { $0.starts(with: Self.mark) }.merged
        let bodies = files.map { $0.starts(with: Self.mark) ? Array($0.dropFirst(Self.mark.count)) : $0 }
        hasFinalNewline = bodies.map { $0.isEmpty || $0.last == .lineFeed }.merged

        let endings = bodies.map(Endings.init)
        let conversion = [endings.earlier, endings.later].first { side in
            (side == .lf || side == .crlf) && side != endings.base
        }
        let usual = conversion ?? (endings.base.isEmpty ? endings.earlier.union(endings.later) : endings.base)
        texts = bodies.map { body in
            var text = conversion.map { Self.convert(body, to: $0) } ?? body
            if let last = text.last, last != .lineFeed {
                // A lone CR at the very end is content, and must not be taken for half of the added ending.
                if usual == .crlf || last == .carriageReturn { text.append(.carriageReturn) }
                text.append(.lineFeed)
            }
            return text
        }
    }

    /// - Parameter isStart: False, like `isEnd`, for a part of the text that has more on that side.
    func restore(_ merged: [UInt8], isStart: Bool = true, isEnd: Bool = true) -> [UInt8] {
        var text = hasMark && isStart ? Self.mark + merged : merged
        if isEnd, !hasFinalNewline, text.last == .lineFeed {
            text.removeLast()
            if text.last == .carriageReturn { text.removeLast() }
        }
        return text
    }

    private static func convert(_ text: [UInt8], to ending: Endings) -> [UInt8] {
        var result: [UInt8] = []
        result.reserveCapacity(text.count)
        var start = 0
        while let feed = text[...].offset(of: .lineFeed, from: start) {
            let hasReturn = feed > start && text[feed - 1] == .carriageReturn
            result += text[start..<(hasReturn ? feed - 1 : feed)]
            if ending == .crlf { result.append(.carriageReturn) }
            result.append(.lineFeed)
            start = feed + 1
        }
        return result + text[start...]
    }
}

/// The line endings that occur in a text.
private struct Endings: OptionSet {
    let rawValue: UInt8

    static let lf = Endings(rawValue: 1)
    static let crlf = Endings(rawValue: 2)
}

extension Endings {
    init(_ text: [UInt8]) {
        var (start, hasLF, hasCRLF) = (0, false, false)
        while let feed = text[...].offset(of: .lineFeed, from: start) {
            if feed > start, text[feed - 1] == .carriageReturn { hasCRLF = true } else { hasLF = true }
            start = feed + 1
        }
        self = (hasLF ? Endings.lf : []).union(hasCRLF ? .crlf : [])
    }
}
