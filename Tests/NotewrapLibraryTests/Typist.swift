import Notewrap

/// An editor with a cursor, and a user who types words that no one else does.
final class Typist {
    enum Habit: CaseIterable {
        /// Goes on with one line, as in a paragraph.
        case oneLine
        /// Starts new items of a list.
        case items
        /// Starts new plain lines, and now and then a new paragraph.
        case lines
    }

    let session: EditingSession
    private(set) var words: [String] = []
    private var buffer: [Unicode.Scalar]
    private var cursor: Int
    private var keys: [Unicode.Scalar] = []
    private var dice: Dice
    private let habit: Habit
    private let suffix: String

    init(_ session: EditingSession, after mark: String, habit: Habit, suffix: String, seed: UInt64) {
        self.session = session
        self.habit = habit
        self.suffix = suffix
        dice = Dice(state: seed)
        let text = session.text
        buffer = Array(text.unicodeScalars)
        cursor = text.firstRange(of: mark).map { text[..<$0.upperBound].unicodeScalars.count } ?? 0
    }

    var text: String { String(String.UnicodeScalarView(buffer)) }

    var isBetweenWords: Bool { keys.isEmpty }

    func press() {
        if keys.isEmpty { keys = nextKeys().reversed() }
        let key = keys.removeLast()
        if key == "\u{8}" {
            cursor -= 1
            buffer.remove(at: cursor)
        } else {
            buffer.insert(key, at: cursor)
            cursor += 1
        }
        session.textDidChange(text)
    }

    /// Reports each step, as a real text buffer does.
    func apply(_ edits: [TextEdit]) {
        cursor = edits.position(of: cursor, in: .unicodeScalars)
        for edit in edits {
            let range = edit.range(in: .unicodeScalars)
            buffer.removeSubrange(range)
            session.textDidChange(text)
            buffer.insert(contentsOf: edit.replacement.unicodeScalars, at: range.lowerBound)
            session.textDidChange(text)
        }
    }

    /// Both typists' words start alike, so their lines are often the same for a moment.
    private func nextKeys() -> [Unicode.Scalar] {
        let stems = ["the", "then", "milk", "café", "w", "заметка"]
        let word = "\(stems[dice.below(stems.count)])\(words.count)\(suffix)"
        words.append(word)
        let lineBreak = habit == .items ? "\n- " : dice.below(4) == 0 ? "\n\n" : "\n"
        let gap = habit == .oneLine || dice.below(3) > 0 ? " " : lineBreak
        return Array((gap + (dice.below(6) == 0 ? "xq\u{8}\u{8}" : "") + word).unicodeScalars)
    }
}
