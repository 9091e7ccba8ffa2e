/// A Markdown or Org table, cut into cells.
struct Table {
    struct Row {
        let line: Bytes
        /// What comes before the first cell: the indentation, and the first `|` if it has one.
        let opening: Bytes
        /// With their padding.
        let cells: [Bytes]
        let closing: Bytes
        /// `|`, or the `+` of an Org rule.
        let separator: UInt8

        /// Whether it is the hyphens under the header, or between Org's groups of rows.
        var isRule: Bool { line.contains(.hyphen) && line.allSatisfy { $0.isOne(of: "|+-:>") || $0.isSpace } }

        init(_ line: Bytes) {
            self.line = line
            let content = LineSyntax(line, dialect: .markdown).content
            var inner = content.dropFirst(content.first == .pipe ? 1 : 0)
            if inner.last == .pipe, inner.dropLast().last != .backslash { inner = inner.dropLast() }
            opening = line[..<inner.startIndex]
            closing = line[inner.endIndex...]
            separator = inner.contains(.plus) && inner.allSatisfy { $0 == .hyphen || $0 == .plus } ? .plus : .pipe
            var cells: [Bytes] = []
            var start = inner.startIndex
            for index in inner.indices where inner[index] == separator && inner[..<index].last != .backslash {
                cells.append(inner[start..<index])
                start = index + 1
            }
            self.cells = cells + [inner[start...]]
        }

        /// Without its padding. A short row has empty cells at its end.
        func value(_ column: Int) -> Bytes { column < cells.count ? cells[column].trimmed : [] }
    }

    /// The header first. There is at least one.
    let rows: [Row]

    var width: Int { rows[0].cells.count }

    /// Whether a row has cells that are in no column.
    var overflows: Bool { rows.contains { $0.cells.count > width } }

    init?(_ text: Bytes) {
        rows = text.lines.map { Row($0) }
        if rows.isEmpty { return nil }
    }

    /// What each row has in these columns. All rules are alike.
    func keys(in columns: [Int]) -> [Bytes] {
        rows.map { row in
            row.isRule ? [.hyphen] : Array(columns.map { row.value($0) }.joined(separator: [.pipe]))[...] + [.pipe]
        }
    }
}
