import NotewrapMerge
import NotewrapSupport

/// What an editing session knows: the app's text, the base that it was made from, and what the vault had at the last look.
/// Both the text and the stored note descend from the base, so either can be merged into the other at any time.
struct Sheet {
    /// What a session takes to the vault.
    struct Errand: Sendable {
        let base: Base
        let baseText: Bytes
        /// Nil to look and not to save.
        let typed: String?
        /// What need not be read again.
        let known: Content?
        fileprivate let keystroke: Int
        fileprivate let intake: Int
    }

    /// What it brings back.
    struct Finding: Sendable {
        var base: Base
        var baseText: Bytes
        /// Nil if it is deleted.
        var note: NoteRecord?
        /// Nil if it is the known one, or is no text.
        var text: Bytes?
        var isText: Bool = true
        var conflicts: [Conflict] = []
    }

    private(set) var typed: String
    private(set) var note: NoteRecord?
    private(set) var conflicts: [Conflict]
    private(set) var base: Base
    private var baseText: Bytes
    /// Nil if the note is deleted, or is no longer text.
    private var storedText: Bytes?
    /// These count the app's texts: all of them, and those up to the last that is in the vault.
    private var keystroke: Int = 0
    private var savedKeystroke: Int = 0
    /// Counts the times that stored changes were taken into the text.
    private var intake: Int = 0
    private var isSaving: Bool = false

    init(_ first: Finding) {
        typed = first.baseText.text
        note = first.note
        conflicts = first.conflicts
        base = first.base
        baseText = first.baseText
        storedText = first.baseText
    }

    var isSaved: Bool { savedKeystroke == keystroke }

    var isNoLongerText: Bool { note != nil && storedText == nil }

    var size: Int { baseText.count }

    mutating func type(_ text: String) {
        typed = text
        keystroke += 1
    }

    mutating func beginErrand(saving: Bool) -> Errand {
        // An editor that has applied edits hands back the very text that is stored.
        if saving, typed.utf8.count == baseText.count, typed.utf8.elementsEqual(baseText) { savedKeystroke = keystroke }
        isSaving = saving && !isSaved
        return Errand(
            base: base, baseText: baseText, typed: isSaving ? typed : nil,
            known: storedText == nil ? nil : note?.version.content, keystroke: keystroke, intake: intake)
    }

    /// Returns false if the base has moved on meanwhile, so that the look must be taken again.
    mutating func finish(_ errand: Errand, with finding: Finding?) -> Bool {
        isSaving = false
        guard let finding, errand.intake == intake else { return false }
        if errand.typed != nil { savedKeystroke = errand.keystroke }
        base = finding.base
        baseText = finding.baseText
        note = finding.note
        conflicts = finding.conflicts
        storedText = finding.note != nil && finding.isText ? finding.text ?? storedText : nil
        return true
    }

    /// Merges what is stored into the text. There are no edits while a save is under way, since that is about to move the
    /// base; nor if they clash with what has been typed, which the next save then sets aside.
    mutating func takeEdits() -> [TextEdit] {
        guard !isSaving, let note, let storedText, note.version.content != base.note.version.content else { return [] }
        let mine = Bytes(typed.utf8)
        let outcome = TextMerge.merge(base: baseText, earlier: storedText, later: mine, name: note.version.path.name)
        guard case .merged(let merged, _) = outcome else { return [] }
        base = Base(note, origin: base.origin)
        baseText = storedText
        typed = merged.text
        intake += 1
        return TextEdit.edits(from: mine, to: merged)
    }
}

extension Sheet.Errand {
    static let sizeLimit: Int = 16 << 20

    /// Saves the text if there is a new one, and sees what has become of the note.
    func run(in store: Store) throws -> Sheet.Finding {
        let scribe = try store.scribe
        var found = Sheet.Finding(base: try scribe.following(scribe.returning(base)), baseText: baseText)
        if let text = typed.map({ Bytes($0.utf8) }) {
            try store.feed.noteTold()
            // A prune, or a sweep of texts that were never sent, may have taken the base.
            if try store.contents.pieces(of: base.note.version.content) == nil { _ = try store.contents.add(baseText) }
            found.base = try scribe.write(store.contents.add(text), from: found.base).base
            found.baseText = text
        }
        try found.look(in: store, knowing: known)
        return found
    }
}

extension Sheet.Finding {
    init(opening note: NoteRecord, in store: Store) throws {
        self.init(base: Base(note, origin: try store.origin), baseText: [])
        guard let text = try Self.text(note.version.content, in: store) else {
            throw Self.noText(at: note.version.path)
        }
        baseText = text
        try look(in: store, knowing: nil)
    }

    static func noText(at path: NotePath) -> VaultError {
        VaultError(
            .invalidInput,
            "\(path) is not UTF-8 text of at most \(Sheet.Errand.sizeLimit >> 20) MiB. Read and write it as bytes.")
    }

    fileprivate mutating func look(in store: Store, knowing known: Content?) throws {
        note = try store.index.record(of: base.note.id)
        guard let note else { return }
        // It is there that the note comes back, should it be deleted.
        base.note = NoteRecord(id: note.id, version: note.version.with(base.note.version.content))
        base.merged = note.version.content == base.note.version.content ? nil : note.version.content
        conflicts = try store.notebook.conflicts().filter { $0.copy.id == note.id || $0.note?.id == note.id }
            .map(Conflict.init)
        guard note.version.content != known else { return }
        text = base.merged == nil ? baseText : try Self.text(note.version.content, in: store)
        isText = text != nil
    }

    private static func text(_ content: Content, in store: Store) throws -> Bytes? {
        guard content.size <= Sheet.Errand.sizeLimit else { return nil }
        let bytes = try store.contents.bytes(of: content)
        return bytes.contains(0) || String(validating: bytes, as: UTF8.self) == nil ? nil : bytes
    }
}
