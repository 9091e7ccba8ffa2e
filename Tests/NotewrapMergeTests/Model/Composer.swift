/// Makes up the words and parts of a note.
struct Composer {
    var random: SeededRandom
    let style: NoteStyle
    var note: NoteModel = NoteModel()
    private var lastID: Int = 0
    private var usedWords: Set<String> = []
    private var commonWords: [String] = []

    /// Items that stand under several parents of one note.
    static let routines: [String] = ["review", "call back", "pay the rent"]
    static let listKeys: [String] = ["tags", "aliases"]
    static let scalarKeys: [String] = ["title", "status", "author", "project", "due"]
    static let propertyKeys: [String] = ["id", "owner", "effort"]
    private static let months: [String] = ["Jan", "Feb", "Mar", "Oct"]
    private static let tags: [String] = ["home", "work", "idea", "draft", "travel", "книги", "\"to read\""]

    init(seed: UInt64) {
        random = SeededRandom(state: seed)
        style = NoteStyle(&random)
        commonWords = (0..<8).map { _ in rareWord() }
        let frontMatter = add(.frontMatter, to: NoteModel.root)
        if !style.isOrg, random.below(2) == 0 {
            for _ in 0...random.below(4) { addField(to: frontMatter) }
            if random.below(2) == 0 { add(.field, to: frontMatter, [.key: "modified", .stamp: "2026-01-01T08:00"]) }
        }
        fill(NoteModel.root)
        for _ in 0...random.below(3) {
            let section = addSection(to: NoteModel.root)
            if random.below(4) == 0 { addSection(to: section) }
        }
    }

    // MARK: Words

    /// A word that the note has nowhere else.
    mutating func rareWord() -> String {
        let letters: [Character] =
            switch style.script {
            case .latin: Array("abdefgiklmnoprstuvé")
            case .cyrillic: Array("абвгдежиклмнопрстуя")
            case .greek: Array("αβγδεζηθικλμνξοπρστ")
            case .arabic: Array("ابتجحدرسشصطعفقكلمنه")
            case .han: []
            }
        while true {
            let word =
                letters.isEmpty
                ? String((0..<2).map { _ in Character(Unicode.Scalar(0x4E00 + random.below(3000))!) })
                : String((0..<4 + random.below(4)).map { _ in random.pick(letters) })
            if usedWords.insert(word).inserted { return word }
        }
    }

    mutating func date() -> String { "\(10 + random.below(9)) \(random.pick(Self.months)) 2026" }

    /// Changes the day or the month.
    mutating func shifted(_ date: String) -> String {
        var parts = date.split(separator: " ")
        let index = random.below(2)
        parts[index] = self.date().split(separator: " ")[index]
        return parts.joined(separator: " ")
    }

    mutating func phrase(upTo count: Int) -> [NoteModel.Slot: String] {
        let length = 1 + random.below(count)
        let rare = random.below(length)
        var slots: [NoteModel.Slot: String] = [:]
        for place in 0..<length {
            slots[.word(place)] = place == rare || random.below(3) > 0 ? rareWord() : random.pick(commonWords)
        }
        if count > 3, style.script != .han, random.below(8) == 0 { slots[.word(length)] = date() }
        return slots
    }

    /// The words of an item, or of a line of text. No other line has just these.
    mutating func wording(isSentence: Bool) -> [NoteModel.Slot: String] {
        guard style.hasEverydayWords else { return phrase(upTo: isSentence ? 9 : 5) }
        let places = EverydayWords.places(isSentence: isSentence)
        while true {
            var slots: [NoteModel.Slot: String] = [:]
            for place in 0..<places.count - random.below(2) { slots[.word(place)] = random.pick(places[place]) }
            if claim(slots) { return slots }
        }
    }

    /// False if a line has had these words.
    mutating func claim(_ slots: [NoteModel.Slot: String]) -> Bool {
        let words = (0..<NoteModel.wordPlaces).compactMap { slots[.word($0)] }
        return usedWords.insert(words.joined(separator: " ")).inserted
    }

    // MARK: Parts

    /// Half of all additions are at the end, where two writers are likeliest to meet.
    mutating func position(in parent: Int) -> Int {
        random.below(2) == 0 ? .max : random.below(note[parent].children.count + 1)
    }

    /// - Parameter name: Makes it the same part as any other of that name under this parent.
    @discardableResult
    mutating func add(
        _ kind: NoteModel.Kind, to parent: Int, _ slots: [NoteModel.Slot: String] = [:], at position: Int = .max,
        name: Int? = nil
    ) -> Int {
        lastID += 1
        let id = name.map { -(abs(parent) * 64 + $0 + 1) * 2 - (parent < 0 ? 1 : 0) } ?? lastID
        guard note.parts[id] == nil else { return id }
        note[id] = NoteModel.Part(kind: kind, parent: parent, slots: slots)
        note.attach(id, to: parent, at: position)
        return id
    }

    mutating func addField(to frontMatter: Int) {
        let keys = Self.listKeys + Self.scalarKeys
        let name = random.below(keys.count)
        var slots: [NoteModel.Slot: String] = [.key: keys[name]]
        if name >= Self.listKeys.count { slots[.value] = keys[name] == "due" ? date() : rareWord() + " " + rareWord() }
        let field = add(.field, to: frontMatter, slots, at: position(in: frontMatter), name: name)
        if name < Self.listKeys.count { for _ in 0...random.below(2) { addValue(to: field) } }
    }

    mutating func addValue(to field: Int) {
        let name = random.below(Self.tags.count)
        add(.value, to: field, [.value: Self.tags[name]], name: name)
    }

    mutating func addProperty(to parent: Int) {
        let name = random.below(Self.propertyKeys.count)
        add(.property, to: parent, [.key: Self.propertyKeys[name], .value: rareWord()], name: name)
    }

    mutating func addPlanning(to section: Int) {
        add(.planning, to: section, [.value: "2026-01-1\(random.below(3))"], name: 0)
    }

    @discardableResult
    mutating func addSection(to parent: Int, at position: Int = .max) -> Int {
        var slots = phrase(upTo: 3)
        if style.isOrg, random.below(2) == 0 { slots[.tick] = "TODO" }
        let section = add(.section, to: parent, slots, at: position)
        if style.isOrg {
            if random.below(3) == 0 { addPlanning(to: section) }
            let drawer = add(.drawer, to: section)
            if random.below(3) == 0 { addProperty(to: drawer) }
        }
        fill(section)
        return section
    }

    private mutating func fill(_ section: Int) {
        if random.below(3) == 0 { addParagraph(to: section) }
        let list = add(.list, to: section)
        for _ in 0..<random.below(section == NoteModel.root ? 2 : 5) { addItem(to: list) }
        if random.below(4) == 0 { addRoutine(to: list) }
        if random.below(5) == 0 { addTable(to: section) }
        if random.below(8) == 0 { addCode(to: section) }
        if random.below(4) == 0 { addParagraph(to: section) }
    }

    mutating func addItem(to parent: Int, at position: Int = .max) {
        var slots = wording(isSentence: false)
        if random.below(2) == 0 { slots[.tick] = "[ ]" }
        let item = add(.item, to: parent, slots, at: position)
        if random.below(8) == 0 { add(.continuation, to: item, wording(isSentence: true)) }
        if !style.isOrg, random.below(10) == 0 { addProperty(to: item) }
        guard note.depth(of: item) < 5, random.below(4) == 0 else { return }
        for _ in 0...random.below(2) { addItem(to: item) }
    }

    private mutating func addRoutine(to list: Int) {
        add(.item, to: list, [.tick: "[ ]", .word(0): random.pick(Self.routines)], at: position(in: list))
    }

    mutating func addParagraph(to section: Int, at position: Int = .max) {
        let paragraph = add(.paragraph, to: section, at: position)
        for _ in 0...random.below(3) { add(.line, to: paragraph, wording(isSentence: true)) }
    }

    /// Three lines, of which every such entry has the second.
    mutating func addEntry(to paragraph: Int) {
        for word in [rareWord(), "phone:", rareWord()] { add(.line, to: paragraph, [.word(0): word]) }
    }

    mutating func addCode(to section: Int, at position: Int = .max) {
        let code = add(.code, to: section, at: position)
        for _ in 0...random.below(3) { addCodeLine(to: code) }
    }

    /// Some look like headings, items or rows.
    mutating func addCodeLine(to code: Int, at position: Int = .max) {
        var slots = phrase(upTo: 3)
        slots[.tick] = random.pick(["#", "-", "|", "echo", "echo"])
        add(.line, to: code, slots, at: position)
    }

    mutating func addTable(to section: Int, at position: Int = .max) {
        let table = add(.table, to: section, at: position)
        for _ in 0..<2 + random.below(2) { add(.column, to: table, phrase(upTo: 1)) }
        for _ in 0...random.below(3) { addRow(to: table) }
    }

    mutating func addRow(to table: Int, at position: Int = .max) {
        var slots: [NoteModel.Slot: String] = [:]
        for (index, column) in note.children(of: table, .column).enumerated() {
            slots[.cell(column: column)] = index > 1 && random.below(2) == 0 ? random.pick(["yes", "no"]) : rareWord()
        }
        add(.row, to: table, slots, at: position)
    }
}
