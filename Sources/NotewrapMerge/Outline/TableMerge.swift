/// Merges a table by column, by row and then by cell.
struct TableMerge {
    private struct Cell: Hashable {
        /// The hash of the row's cell in a column that both tables have.
        let row: UInt64?
        let value: Bytes
    }

    private let tables: Versions<Table>
    private let budget: Budget
    /// For each of a side's columns and rows, the base's.
    private let columnOrigins: Sides<[Int?]>
    private let rowMatches: Sides<(origins: [Int?], doubtful: Set<Int>, remnants: [[Bytes]])>

    private static let mostColumns: Int = 256
    /// Rows are told apart by this many bytes of a cell.
    private static let longestName: Int = 64

    init?(_ texts: Versions<Bytes>, budget: Budget) {
        guard let tables = texts.mapAll({ Table($0) }), !tables.contains(where: { $0.width > Self.mostColumns }),
            budget.spend(tables.all.reduce(0) { $0 + $1.width } * tables.all.reduce(0) { $0 + $1.rows.count }),
            let earlier = Self.columns(of: tables.earlier, in: tables.base, budget: budget),
            let later = Self.columns(of: tables.later, in: tables.base, budget: budget),
            !Self.mayHaveReplaced(earlier, facing: later, width: tables.base.width),
            !Self.mayHaveReplaced(later, facing: earlier, width: tables.base.width)
        else { return nil }
        self.tables = tables
        self.budget = budget
        let columnOrigins = Sides { $0 == .earlier ? earlier : later }
        self.columnOrigins = columnOrigins
        rowMatches = Sides { side in
            let kept = columnOrigins[side].indices.filter { columnOrigins[side][$0] != nil }
            let old = tables.base.keys(in: kept.compactMap { columnOrigins[side][$0] })
            let new = tables[side].keys(in: kept)
            let match = Matcher.match(items: Array(old.dropFirst()), Array(new.dropFirst()), budget: budget)
            let levelled = kept.count < tables.base.width ? Self.levelledRows(of: tables.base, old: old, new: new) : []
            let origins = [0] + match.origins.map { $0.map { $0 + 1 } }
            let named = Self.rowsKnownByName(
                in: tables[side], origins: origins, columns: columnOrigins[side], base: tables.base)
            let refilled = Self.refilledRows(
                in: tables[side], origins: origins, columns: columnOrigins[side], base: tables.base)
            let namesakes = Self.changedNamesakes(origins: origins, old: old, new: new, base: tables.base)
            let doubtful = Set(match.doubtful.map { $0 + 1 } + refilled + levelled + namesakes).subtracting(named)
            return (origins, doubtful, [[]] + match.remnants)
        }
    }

    /// The base's rows that are equal without the columns that a side deleted, if it changed the rows too.
    private static func levelledRows(of base: Table, old: [Bytes], new: [Bytes]) -> [Int] {
        if new.dropFirst().starts(with: old.dropFirst()) { return [] }
        var counts: [Bytes: Int] = [:]
        for key in old.dropFirst() { counts[key, default: 0] += 1 }
        return old.indices.dropFirst().filter { !base.rows[$0].isRule && counts[old[$0]] != 1 }
    }

    /// The base's rows that were changed, and have the first cell of a neighbour that is gone. Either may remain.
    private static func changedNamesakes(origins: [Int?], old: [Bytes], new: [Bytes], base: Table) -> [Int] {
        let kept = Set(origins.compactMap { $0 })
        return zip(origins, new).dropFirst().compactMap { origin, key in
            guard let origin, old[origin] != key else { return nil }
            let lost = [origin - 1, origin + 1].filter { base.rows.indices.contains($0) && !kept.contains($0) }
            return lost.contains { base.rows[$0].value(0) == base.rows[origin].value(0) } ? origin : nil
        }
    }

    /// The base's rows that have other values in most of their cells. A word in another column is no likeness.
    private static func refilledRows(in table: Table, origins: [Int?], columns: [Int?], base: Table) -> [Int] {
        zip(table.rows, origins).dropFirst().compactMap { row, origin in
            guard let origin, !row.isRule else { return nil }
            let cells = columns.enumerated().compactMap { column, old in
                old.map { (old: base.rows[origin].value($0), new: row.value(column)) }
            }
            let filled = cells.filter { !$0.old.isEmpty }
            return 2 * filled.count { $0.new.starts(with: $0.old) } < filled.count ? origin : nil
        }
    }

    /// The base's rows that kept their place and their first cell, where no other row has that.
    private static func rowsKnownByName(in table: Table, origins: [Int?], columns: [Int?], base: Table) -> [Int] {
        guard let column = columns.firstIndex(of: 0) else { return [] }
        var counts: [Bytes: Int] = [:]
        for name in base.rows.map({ $0.value(0) }) + table.rows.map({ $0.value(column) }) {
            counts[name, default: 0] += 1
        }
        let order = origins.compactMap { $0 }
        let stayers = Set(zip(order, Ascent(order).certain).filter { $0.1 }.map { $0.0 })
        return zip(table.rows, origins).compactMap { row, origin in
            guard origin.map(stayers.contains) == true else { return nil }
            let name = row.value(column)
            return origin.flatMap { !name.isEmpty && counts[name] == 2 && base.rows[$0].value(0) == name ? $0 : nil }
        }
    }

    /// Finds each column in the base: by its header, or if that changed, by its cells. Nil if it finds none.
    private static func columns(of table: Table, in base: Table, budget: Budget) -> [Int?]? {
        let old = (0..<base.width).map { base.rows[0].value($0) }
        let new = (0..<table.width).map { table.rows[0].value($0) }
        if old == new { return old.indices.map { $0 } }
        var origins = new.map { name in
            old.count { $0 == name } == 1 && new.count { $0 == name } == 1 ? old.firstIndex(of: name) : nil
        }
        // A cell is evidence only in its own row, since columns of `yes` and `no` have the same values.
        let anchor = origins.firstIndex { $0 != nil }
        func values(_ table: Table, _ column: Int, by anchor: Int?) -> Set<Cell> {
            let rows = table.rows.dropFirst().filter { !$0.isRule && !$0.value(column).isEmpty }
            return Set(
                rows.map {
                    Cell(
                        row: anchor.map($0.value).map { Lexicon.hash($0.prefix(longestName)) }, value: $0.value(column))
                })
        }
        let oldAnchor = anchor.flatMap { origins[$0] }
        let lost = old.indices.filter { !origins.contains($0) }.map {
            (column: $0, values: values(base, $0, by: oldAnchor))
        }
        for column in new.indices where origins[column] == nil {
            guard budget.spend(lost.count * base.rows.count) else { return nil }
            let own = values(table, column, by: anchor)
            let shares = lost.map {
                (column: $0.column, common: $0.values.intersection(own).count, all: $0.values.count)
            }
            let inPlace = shares.filter { $0.column == column && 2 * $0.common >= max($0.all, own.count) }
            // The new column's other cells count against it, but for those in new rows.
            let cells = min(own.count, base.rows.count { !$0.isRule } - 1)
            let heirs = inPlace.isEmpty ? shares.filter { 2 * $0.common > max($0.all, cells) } : inPlace
            guard heirs.count == 1 else { continue }
            // Either of two new columns may be the old one.
            if origins.contains(heirs[0].column) { return nil }
            origins[column] = heirs[0].column
        }
        return origins.contains { $0 != nil } ? origins : nil
    }

    /// Whether a column that both sides lack may be one that a side renamed and rewrote.
    private static func mayHaveReplaced(_ own: [Int?], facing other: [Int?], width: Int) -> Bool {
        own.contains(nil) && (0..<width).contains { !own.contains($0) && !other.contains($0) }
    }

    /// Nil for a conflict.
    func run() -> Merged? {
        let headers = tables.map { table in (0..<table.width).map { table.rows[0].value($0) } }
        let columns = ListMerge(origins: columnOrigins, keys: headers, budget: budget)?
            .run(isOrdered: true) { isUntouched(column: $1, at: $2, by: $0) }
        guard let columns, !columns.isEmpty else { return nil }
        let isReshaped = columns != (0..<tables.base.width).map { Positions(base: $0, earlier: $0, later: $0) }
        if isReshaped, tables.contains(where: { $0.overflows }) { return nil }

        let common = columns.filter { $0.earlier != nil && $0.later != nil }
        let keys = Versions(
            base: tables.base.keys(in: []), earlier: tables.earlier.keys(in: common.compactMap { $0.earlier }),
            later: tables.later.keys(in: common.compactMap { $0.later }))
        let rows = ListMerge(origins: Sides { rowMatches[$0].origins }, keys: keys, budget: budget)?
            .run(isOrdered: true) { isUntouched(row: $1, at: $2, by: $0) && !rowMatches[$0].doubtful.contains($1) }
        guard let rows, !repeatsARow(rows, keys: keys), !movesAReplacedRow(), !mayKeepADeletedRow(),
            !splitsNewRows(rows), !addsBesideARowAdrift()
        else { return nil }
        var text: [UInt8] = []
        for row in rows {
            guard let line = line(row, columns: columns, isReshaped: isReshaped) else { return nil }
            text += line
        }
        let hasRule = !tables.contains { $0.rows.dropFirst().first?.isRule != true }
        guard !hasRule || Table(text[...])?.rows.dropFirst().first?.isRule == true else { return nil }
        return Merged(text: text, method: .lines)
    }

    /// Whether one side added what the other side wrote in an old row's place, which may be the same new row.
    private func repeatsARow(_ rows: [Positions], keys: Versions<[Bytes]>) -> Bool {
        Side.allCases.contains { side in
            let added = Set(
                rows.compactMap { $0.base == nil && $0[side.other] == nil ? $0[side] : nil }.map { keys[side][$0] })
            return rows.contains { row in
                guard let old = row.base, let own = row[side.other] else { return false }
                return added.contains(keys[side.other][own]) && !isUntouched(row: old, at: own, by: side.other)
            }
        }
    }

    /// Whether both sides lost a row, and one of them may instead have moved and changed it.
    private func mayKeepADeletedRow() -> Bool {
        let kept = Set((rowMatches.earlier.origins + rowMatches.later.origins).compactMap { $0 })
        return zip(rowMatches.earlier.remnants, rowMatches.later.remnants).enumerated().contains { row, remnants in
            !kept.contains(row) && remnants.0 != remnants.1
        }
    }

    /// Whether a row came between two that a side may have written together, one of them in an old row's place.
    private func splitsNewRows(_ rows: [Positions]) -> Bool {
        Side.allCases.contains { side in
            let isOwn = rows.map { row in
                row[side] != nil && row.base.map(rowMatches[side].doubtful.contains) ?? (row[side.other] == nil)
            }
            let own = rows.indices.filter { isOwn[$0] }
            return zip(own, own.dropFirst()).contains { first, second in
                second > first + 1 && rows[first][side].map { $0 + 1 } == rows[second][side]
                    && (rows[first].base != nil || rows[second].base != nil)
            }
        }
    }

    /// Whether a side added a row beside one whose place on the other side is unknown. That one is in doubt, and has
    /// passed another row or has a new neighbour that may be the old row.
    private func addsBesideARowAdrift() -> Bool {
        func besideNewRows(_ origins: [Int?]) -> [Int] {
            zip(origins, origins.dropFirst()).compactMap { $0 == nil ? $1 : $1 == nil ? $0 : nil }
        }
        return Side.allCases.contains { side in
            let match = rowMatches[side]
            let order = match.origins.compactMap { $0 }
            let ascent = Ascent(order)
            let passers = ascent.longest.filter { !ascent.certain[$0] }.map { order[$0] }
            let adrift = match.doubtful.intersection(passers + besideNewRows(match.origins))
            return !adrift.isDisjoint(with: besideNewRows(rowMatches[side.other].origins))
        }
    }

    private func movesAReplacedRow() -> Bool {
        Side.allCases.contains { side in
            let order = rowMatches[side].origins.compactMap { $0 }
            let isInDoubt = order.map(rowMatches[side.other].doubtful.contains)
            // Any new row may be the one in doubt, and would not take part in a swap.
            let hasNewRows = rowMatches[side.other].origins.contains(nil)
            return zip(isInDoubt, Ascent(order).stayers { isInDoubt[$0] && !hasNewRows }).contains { $0 && !$1 }
        }
    }

    private func isUntouched(column: Int, at own: Int, by side: Side) -> Bool {
        zip(tables[side].rows, rowMatches[side].origins).allSatisfy { row, origin in
            let sure = origin.flatMap { rowMatches[side].doubtful.contains($0) ? nil : $0 }
            return row.isRule || row.value(own) == sure.map { tables.base.rows[$0].value(column) } ?? []
        }
    }

    private func isUntouched(row: Int, at own: Int, by side: Side) -> Bool {
        let (old, new) = (tables.base.rows[row], tables[side].rows[own])
        if old.isRule, new.isRule { return true }
        return new.cells.dropFirst(tables[side].width).elementsEqual(old.cells.dropFirst(tables.base.width))
            && columnOrigins[side].enumerated().allSatisfy { new.value($0) == $1.map { old.value($0) } ?? [] }
    }

    /// Whether a side changed a row that on the other side may be another.
    private func editsARowInDoubt(_ position: Positions) -> Bool {
        Side.allCases.contains { side in
            guard let old = position.base, let own = position[side] else { return false }
            return rowMatches[side.other].doubtful.contains(old) && !isUntouched(row: old, at: own, by: side)
        }
    }

    private func line(_ position: Positions, columns: [Positions], isReshaped: Bool) -> Bytes? {
        let rows = tables.map { $0.rows }.at(position)
        if !isReshaped, let line = rows.earlier?.line, line == rows.later?.line { return line }
        if editsARowInDoubt(position) { return nil }
        if !isReshaped, let line = rows.map({ $0?.line }).agreed ?? nil { return line }
        guard let model = rows.earlier ?? rows.later,
            !rows.contains(where: { ($0?.isRule ?? model.isRule) != model.isRule })
        else { return nil }
        if Side.allCases.contains(where: { rows[$0]?.cells.count ?? 0 > tables[$0].width }) { return nil }
        var cells: [Bytes] = []
        for column in columns {
            func cell(_ row: Table.Row?, _ column: Int?) -> Bytes? {
                guard let row, let column else { return nil }
                return column < row.cells.count ? row.cells[column] : [.space]
            }
            let versions = Versions(
                base: cell(rows.base, column.base), earlier: cell(rows.earlier, column.earlier),
                later: cell(rows.later, column.later))
            guard let cell = merge(cell: versions, isRule: model.isRule) else { return nil }
            cells.append(cell)
        }
        let opening = rows.map { $0?.opening }.preferred() ?? []
        let closing = rows.map { $0?.closing }.preferred() ?? []
        // Without the outer bars, an empty cell at either end would vanish and shift the others.
        if cells[0].isBlank && !opening.contains(.pipe) { return nil }
        // An Org rule of one column has no `+` to tell it by.
        let separator: UInt8 = rows.contains { $0?.separator == .plus } ? .plus : .pipe
        return opening + cells.joined(separator: [separator]) + closing
    }

    private func merge(cell: Versions<Bytes?>, isRule: Bool) -> Bytes? {
        guard let earlier = cell.earlier, let later = cell.later else {
            return cell.earlier ?? cell.later ?? Array((isRule ? "---" : "  ").utf8)[...]
        }
        let padded = Versions(base: cell.base ?? [], earlier: earlier, later: later)
        if let agreed = padded.agreed { return agreed }
        // A side that only lined the table up changed nothing.
        let values = padded.map { cell in isRule ? Self.alignment(of: cell) : cell.trimmed }
        if let value = values.agreed { return value == values.earlier ? earlier : later }
        guard !isRule, let words = WordMerge.merge(phrase: values, budget: budget) else { return nil }
        return [.space] + words + [.space]
    }

    private static func alignment(of rule: Bytes) -> Bytes { rule.trimmed.prefix(1) + rule.trimmed.suffix(1) }
}
