/// A note as its writer thinks of it. Every part has an identity that the text does not show.
struct NoteModel {
    enum Kind {
        case note, frontMatter, field, value, section, planning, drawer, property
        case paragraph, line, list, item, continuation, code, table, column, row

        /// Siblings of a lower rank come first.
        var rank: Int {
            switch self {
            case .frontMatter, .planning, .column, .property: 0
            case .drawer, .continuation: 1
            case .section: 3
            default: 2
            }
        }
    }

    /// What can be changed apart from the rest of a part.
    enum Slot: Hashable {
        case word(Int)
        case cell(column: Int)
        case key, value, stamp, tick
    }

    struct Part {
        let kind: Kind
        var parent: Int
        var slots: [Slot: String]
        var children: [Int] = []
    }

    static let root: Int = 0
    /// A line has this many places for words.
    static let wordPlaces: Int = 12

    var parts: [Int: Part] = [root: Part(kind: .note, parent: root, slots: [:])]

    subscript(id: Int) -> Part {
        get { parts[id]! }
        set { parts[id] = newValue }
    }

    /// The part and all under it, in the note's order.
    func subtree(_ id: Int = root) -> [Int] { [id] + self[id].children.flatMap { subtree($0) } }

    func children(of id: Int, _ kind: Kind) -> [Int] { self[id].children.filter { self[$0].kind == kind } }

    func depth(of id: Int) -> Int { id == Self.root ? 0 : 1 + depth(of: self[id].parent) }

    /// The children that the text shows.
    func shown(under id: Int) -> [Int] {
        parts[id]?.children.filter { child in
            ![.frontMatter, .drawer, .list, .paragraph].contains(self[child].kind) || !self[child].children.isEmpty
        } ?? []
    }

    /// Puts a part under a parent, as near to `position` as its rank allows.
    mutating func attach(_ id: Int, to parent: Int, at position: Int) {
        let ranks = self[parent].children.map { self[$0].kind.rank }
        let rank = self[id].kind.rank
        let place = min(max(position, ranks.count { $0 < rank }), ranks.count { $0 <= rank })
        self[parent].children.insert(id, at: place)
        self[id].parent = parent
    }

    /// Gives some of a list's items to a new list in its place.
    mutating func separate(_ items: Set<Int>, from id: Int, as new: Int) {
        self[new] = self[id]
        self[id].children.removeAll(where: items.contains)
        self[new].children.removeAll { !items.contains($0) }
        for item in self[new].children { self[item].parent = new }
        attach(new, to: self[id].parent, at: self[self[id].parent].children.prefix { $0 != id }.count)
    }

    mutating func detach(_ id: Int) { self[self[id].parent].children.removeAll { $0 == id } }

    mutating func delete(_ id: Int) {
        detach(id)
        for gone in subtree(id) { parts[gone] = nil }
    }
}
