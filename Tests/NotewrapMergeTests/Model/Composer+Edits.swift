enum NoteEdit: CaseIterable {
    case addItem, addChild, addContinuation, addProperty, tick, deleteItem, moveItem, reorderItem, indent, outdent
    case replaceWord, replaceLastWord, appendWord, changeDate, replaceLine
    case addSection, deleteSection, moveSection, moveToNewSection, repeatHeading, schedule
    case addParagraph, addLine, addEntry, deleteLine, deleteBlock, moveBlock
    case addCode, addCodeLine, repeatCodeLine
    case addTable, addRow, deleteRow, moveRow, editCell, addColumn, deleteColumn, moveColumn
    case addKey, deleteKey, setValue, addTag, deleteTag
}

extension Composer {
    /// Makes the edit to a part that `base` has too. Returns false if there is no part for it.
    mutating func apply(_ edit: NoteEdit, sharing base: NoteModel) -> Bool {
        let targets = note.subtree().filter { base.parts[$0] != nil && suits(edit, $0, base: base) }
        guard !targets.isEmpty else { return false }
        let id = random.pick(targets)
        let part = note[id]
        let place = position(in: id)
        func peers(_ kinds: NoteModel.Kind...) -> [Int] {
            let own = note.subtree(id)
            return note.subtree().filter { kinds.contains(note[$0].kind) && base.parts[$0] != nil && !own.contains($0) }
        }
        switch edit {
        case .addItem, .addChild: for _ in 0...random.below(2) { addItem(to: id, at: place) }
        case .addContinuation: add(.continuation, to: id, wording(isSentence: true))
        case .addProperty: addProperty(to: id)
        case .tick: note[id].slots[.tick] = part.kind == .item ? "[x]" : "DONE"
        case .moveItem: move(id, to: random.pick(peers(.list, .item)))
        case .reorderItem, .moveRow, .moveColumn, .moveSection: move(id, to: part.parent)
        case .moveBlock: move(id, to: random.pick(peers(.section, .note)))
        case .indent:
            let above = note.children(of: part.parent, .item).prefix { $0 != id }
            guard let parent = above.last, base.parts[parent] != nil else { return false }
            move(id, to: parent, at: .max)
        case .outdent:
            let outer = note[part.parent].parent
            move(id, to: outer, at: note[outer].children.prefix { $0 != part.parent }.count + 1)
        case .moveToNewSection:
            let section = add(.section, to: NoteModel.root, phrase(upTo: 2))
            move(id, to: add(.list, to: section))
            if part.slots[.tick] != nil { note[id].slots[.tick] = "[x]" }
        case .replaceWord: return replaceWord(of: id, at: random.below(3))
        case .replaceLastWord:
            return replaceWord(of: id, at: (0..<NoteModel.wordPlaces).last { part.slots[.word($0)] != nil } ?? 0)
        case .appendWord:
            let isEveryday = EverydayWords.alternatives(to: part.slots[.word(0)] ?? "") != nil
            note[id].slots[.word(NoteModel.wordPlaces - 1)] =
                isEveryday ? random.pick(EverydayWords.endings) : rareWord()
        case .replaceLine:
            var slots = wording(isSentence: part.kind != .item)
            slots[.tick] = part.slots[.tick]
            add(part.kind, to: part.parent, slots, at: index(of: id))
            note.delete(id)
        case .repeatHeading, .repeatCodeLine:
            add(part.kind, to: part.parent, part.slots, at: index(of: id) + random.below(2))
        case .changeDate:
            guard let (slot, date) = part.slots.first(where: { $0.value.hasSuffix(" 2026") }) else { return false }
            note[id].slots[slot] = shifted(date)
        case .addSection: addSection(to: id, at: place)
        case .schedule: addPlanning(to: id)
        case .addParagraph: addParagraph(to: id, at: place)
        case .addLine: add(.line, to: id, wording(isSentence: true), at: place)
        case .addEntry: addEntry(to: id)
        case .addCode: addCode(to: id, at: place)
        case .addCodeLine: addCodeLine(to: id, at: place)
        case .addTable: addTable(to: id, at: place)
        case .addRow: addRow(to: id, at: place)
        case .editCell:
            note[id].slots[.cell(column: random.pick(note.children(of: part.parent, .column)))] = rareWord()
        case .addColumn:
            let column = add(.column, to: id, phrase(upTo: 1), at: place)
            for row in note.children(of: id, .row) { note[row].slots[.cell(column: column)] = rareWord() }
        case .deleteColumn:
            for row in note.children(of: part.parent, .row) { note[row].slots[.cell(column: id)] = nil }
            note.delete(id)
        case .addKey: addField(to: id)
        case .setValue: note[id].slots[.value] = part.kind == .planning ? "2026-02-1\(random.below(9))" : rareWord()
        case .addTag: addValue(to: id)
        case .deleteItem, .deleteSection, .deleteLine, .deleteBlock, .deleteRow, .deleteKey, .deleteTag: note.delete(id)
        }
        return true
    }

    /// Does what a plugin does on saving.
    mutating func stamp() {
        for id in note.subtree() where note[id].slots[.stamp] != nil {
            note[id].slots[.stamp] = "2026-0\(2 + random.below(3))-1\(random.below(9))T1\(random.below(9)):30"
        }
    }

    private func index(of id: Int) -> Int { note[note[id].parent].children.prefix { $0 != id }.count }

    /// Returns false if that gave the words of another line.
    private mutating func replaceWord(of id: Int, at place: Int) -> Bool {
        let alternatives = note[id].slots[.word(place)].flatMap(EverydayWords.alternatives)
        note[id].slots[.word(place)] = alternatives.map { random.pick($0) } ?? rareWord()
        return claim(note[id].slots)
    }

    private mutating func move(_ id: Int, to parent: Int, at place: Int? = nil) {
        note.detach(id)
        let place = place ?? position(in: parent)
        note.attach(id, to: parent, at: place)
    }

    /// Leaves out what no reader of the texts could follow: a line that keeps none of its words, one of two equal
    /// lines that goes elsewhere, or a new section in the place of an old one whose items it takes.
    private func suits(_ edit: NoteEdit, _ id: Int, base: NoteModel) -> Bool {
        let part = note[id]
        let kind = part.kind
        let siblings = note.children(of: part.parent, kind).count
        let isUnchanged = part.slots == base[id].slots
        switch edit {
        case .addItem: return kind == .list
        case .addChild, .addContinuation, .deleteItem, .reorderItem: return kind == .item
        case .moveItem, .indent, .moveToNewSection, .outdent:
            let isRoutine = Self.routines.contains(part.slots[.word(0)] ?? "")
            return kind == .item && !isRoutine && (edit != .outdent || note[part.parent].kind == .item)
        case .addProperty: return kind == (style.isOrg ? .drawer : .item)
        case .tick: return part.slots[.tick] == "[ ]" || part.slots[.tick] == "TODO"
        case .replaceWord: return isUnchanged && part.slots[.word(2)]?.hasSuffix(" 2026") == false
        case .replaceLastWord:
            return isUnchanged && part.slots[.word(2)] != nil && !part.slots.values.contains { $0.hasSuffix(" 2026") }
        case .replaceLine:
            let oldLines = note[part.parent].children.count { base.parts[$0] != nil }
            return [.item, .continuation].contains(kind) || (note[part.parent].kind == .paragraph && oldLines > 1)
        case .repeatHeading: return kind == .section
        case .repeatCodeLine: return note[part.parent].kind == .code
        case .appendWord: return isUnchanged && part.slots[.word(0)] != nil
        case .changeDate:
            return isUnchanged
                && part.slots.values.contains { $0.hasSuffix(" 2026") }
        case .addSection: return kind == .note || (kind == .section && part.parent == NoteModel.root)
        case .moveSection: return kind == .section && siblings > 1
        case .deleteSection:
            let isRenamed = base.subtree(id).contains { note.parts[$0].map { base.parts[$0.parent] == nil } == true }
            return kind == .section && siblings > 1 && !isRenamed
        case .schedule: return style.isOrg && kind == .section
        case .addParagraph, .addCode, .addTable: return kind == .section || kind == .note
        case .addLine, .addEntry: return kind == .paragraph
        case .deleteLine: return kind == .continuation || (kind == .line && siblings > 1)
        case .deleteBlock, .moveBlock: return kind == .paragraph || kind == .code || kind == .table
        case .addCodeLine: return kind == .code
        case .addRow, .addColumn: return kind == .table
        case .deleteRow, .moveRow: return kind == .row && siblings > 1
        case .editCell: return kind == .row && isUnchanged
        case .deleteColumn: return kind == .column && siblings > 2
        case .moveColumn: return kind == .column
        case .addKey: return kind == .frontMatter && !style.isOrg
        case .deleteKey: return kind == .field && siblings > 1
        case .setValue: return part.slots[.value] != nil && kind != .value
        case .addTag: return Self.listKeys.contains(part.slots[.key] ?? "")
        case .deleteTag: return kind == .value
        }
    }
}
