/// A made-up note, and what two writers did to it.
struct EditedPair {
    let style: NoteStyle
    let base: NoteModel
    private(set) var sides: [NoteModel] = []
    private(set) var edits: [[NoteEdit]] = []

    init(seed: UInt64) {
        var composer = Composer(seed: seed)
        style = composer.style
        base = composer.note
        // Now and then both sides make the same edit first.
        let shared = composer.random.below(10) == 0 ? [Self.edit(&composer, base: base)] : []
        let start = composer.note
        for _ in 0..<2 {
            composer.note = start
            edits.append(shared + (0...composer.random.below(3)).map { _ in Self.edit(&composer, base: base) })
            composer.stamp()
            sides.append(composer.note)
        }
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

    private static func edit(_ composer: inout Composer, base: NoteModel) -> NoteEdit {
        while true {
            let edit = composer.random.pick(NoteEdit.allCases)
            let before = composer.note
            if composer.apply(edit, sharing: base), !retypes(composer.note, base: base) { return edit }
            composer.note = before
        }
    }

    /// Whether an item was deleted and typed again elsewhere. That gives the very text that moving it gives.
    private static func retypes(_ note: NoteModel, base: NoteModel) -> Bool {
        func routines(of note: NoteModel, notIn other: NoteModel) -> Set<String> {
            Set(note.parts.compactMap { other.parts[$0] == nil ? $1.slots[.word(0)] : nil }).intersection(
                Composer.routines)
        }
        return !routines(of: note, notIn: base).isDisjoint(with: routines(of: base, notIn: note))
    }
}
