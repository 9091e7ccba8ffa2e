/// The lines that mark a clash in a text. They have Git's form, which editors know.
struct ClashMarkers {
    private static let usualLength: Int = 7

    /// One that none of the note's own lines has, so that a heading's underline is never taken for a marker.
    private let length: Int
    private let lineEnding: [UInt8]

    init(avoiding texts: [[UInt8]]) {
        let lines: [Bytes] = texts.flatMap { $0[...].lines }
        let used: Set<Int> = Set(lines.map { Self.markerLength(of: $0) })
        var length: Int = Self.usualLength
        while used.contains(length) { length += 1 }
        self.length = length
        lineEnding = lines.first { $0.last == .lineFeed }.map { Array($0.lineEnding) } ?? [.lineFeed]
    }

    func around(_ first: (text: [UInt8], label: [UInt8]), _ second: (text: [UInt8], label: [UInt8])) -> [UInt8] {
        var text: [UInt8] = marker("<", label: first.label)
        text += ended(first.text)
        text += marker("=", label: [])
        text += ended(second.text)
        return text + marker(">", label: second.label)
    }

    /// From 1.
    func firstLine(in text: [UInt8]) -> Int? {
        text[...].lines.firstIndex { Self.markerLength(of: $0) == length }.map { $0 + 1 }
    }

    private func marker(_ sign: Unicode.Scalar, label: [UInt8]) -> [UInt8] {
        let run: [UInt8] = [UInt8](repeating: UInt8(ascii: sign), count: length)
        guard !label.isEmpty else { return run + lineEnding }
        let oneLine: [UInt8] = label.map { $0 < .space ? .space : $0 }
        return run + [.space] + oneLine + lineEnding
    }

    private func ended(_ text: [UInt8]) -> [UInt8] { text.isEmpty || text.last == .lineFeed ? text : text + lineEnding }

    /// How many of one marker's sign the line starts with. An editor may have put blanks or a byte-order mark first.
    private static func markerLength(of line: Bytes) -> Int {
        let text: Bytes = line.dropFirst(line.starts(with: Layout.mark) ? Layout.mark.count : 0).trimmed
        guard let sign = text.first, sign.isOne(of: "<=>") else { return 0 }
        return text.prefix { $0 == sign }.count
    }
}
