/// A made-up note, and what two writers did to it.
struct EditedPair {
    private(set) var style: NoteStyle
    let base: NoteModel
    private(set) var sides: [NoteModel] = []
    private(set) var edits: [[NoteEdit]] = []

    private static let copies: [NoteEdit] = [.repeatHeading, .repeatCodeLine]
    private static let others: [NoteEdit] = NoteEdit.allCases.filter { !copies.contains($0) }

    init(seed: UInt64) {
        var composer = Composer(seed: seed)
        style = composer.style
        base = composer.note
        // Now and then both sides make the same edit first.
        let shared = composer.random.below(10) == 0 ? [Self.edit(&composer, base: base)] : []
        let start = composer.note
        // A copy of a line cannot be told from the line once the writer goes on to edit either, so it is all that
        // one side does.
        let copier = shared.isEmpty && composer.random.below(10) == 0 ? composer.random.below(2) : nil
        for side in 0..<2 {
            composer.note = start
            let own =
                side == copier
                ? [Self.edit(&composer, base: base, among: Self.copies)]
                : (0...composer.random.below(3)).map { _ in Self.edit(&composer, base: base) }
            edits.append(shared + own)
            composer.stamp()
            sides.append(composer.note)
        }
        // A habit that none of the three texts shows is none.
        let lists = ([base] + sides).flatMap { $0.parts.values }.filter { $0.kind == .list }
        if lists.allSatisfy({ $0.children.count < 2 }) { style.isLoose = false }
    }

    /// If both writers add to a list that has no other item, they may mean one list or two.
    var rightMerges: [NoteModel] {
        var apart = sides[1]
        for (id, part) in base.parts where part.kind == .list {
            let items = sides.map { Set($0.parts[id]?.children ?? []) }
            let isLost = items[0].intersection(items[1]).isDisjoint(with: part.children)
            guard isLost, items.allSatisfy({ !$0.isSubset(of: part.children) }) else { continue }
            apart.separate(items[1].subtracting(part.children), from: id, as: Int.max - id)
        }
        let readings = apart.parts.count == sides[1].parts.count ? [sides] : [sides, [sides[0], apart]]
        return readings.flatMap { RightMerge(base: base, sides: $0).notes }
    }

    private static func edit(_ composer: inout Composer, base: NoteModel, among edits: [NoteEdit] = others) -> NoteEdit
    {
        while true {
            let edit = composer.random.pick(edits)
            let before = composer.note
            if composer.apply(edit, sharing: base), !retypes(composer.note, base: base) { return edit }
            composer.note = before
        }
    }

    /// Whether a line was deleted, and typed again whole or with the same words in two places. That gives the very
    /// text that moving it, or replacing its other words, gives.
    private static func retypes(_ note: NoteModel, base: NoteModel) -> Bool {
        func lines(of note: NoteModel, notIn other: NoteModel) -> [[String?]] {
            note.parts.filter { other.parts[$0] == nil && $1.slots[.word(0)] != nil }.values.map { part in
                (0..<NoteModel.wordPlaces).map { part.slots[.word($0)] }
            }
        }
        let added = lines(of: note, notIn: base).filter { $0[0] != "phone:" }
        return lines(of: base, notIn: note).contains { old in
            added.contains { new in old == new || zip(old, new).count { $0 != nil && $0 == $1 } > 1 }
        }
    }
}
