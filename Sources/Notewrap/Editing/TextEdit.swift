import NotewrapMerge
import NotewrapSupport

/// One replacement in an editor's text.
///
/// Edits come in an array, from the end of the text towards its start. Apply them in that order: each range is then
/// right as it stands.
public struct TextEdit: Equatable, Sendable {
    /// What an editor counts its positions in.
    public enum Unit: Sendable {
        /// Bytes.
        case utf8
        /// As in `NSRange`, Qt and JavaScript.
        case utf16
        /// What GTK calls characters.
        case unicodeScalars
    }

    /// A place in a text, in each unit.
    private struct Position: Equatable {
        var utf8: Int = 0
        var utf16: Int = 0
        var scalars: Int = 0

        subscript(unit: Unit) -> Int { unit == .utf8 ? utf8 : unit == .utf16 ? utf16 : scalars }

        func advanced(over bytes: some Sequence<UInt8>) -> Position {
            var next = self
            for byte in bytes {
                next.utf8 += 1
                guard !UTF8.isContinuation(byte) else { continue }
                next.scalars += 1
                next.utf16 += byte >= Self.firstOfFourBytes ? 2 : 1
            }
            return next
        }

        private static let firstOfFourBytes: UInt8 = 0xf0
    }

    /// What takes the range's place. It is empty for a deletion.
    public let replacement: String
    private let start: Position
    private let end: Position
    /// It puts whole lines before a line, so a cursor at that line's start goes along with it.
    fileprivate let pushesLine: Bool

    /// What it replaces. It is empty for an insertion.
    public func range(in unit: Unit) -> Range<Int> { start[unit]..<end[unit] }

    /// The edits that turn one text into another, as a session would give them.
    public static func edits(from old: String, to new: String) -> [TextEdit] {
        edits(from: Bytes(old.utf8), to: Bytes(new.utf8))
    }

    static func edits(from old: Bytes, to new: Bytes) -> [TextEdit] {
        var place = Position()
        let edits = RangedDiff.replacements(from: old, to: new).map { part in
            let start = place.advanced(over: old[place.utf8..<part.old.lowerBound])
            place = start.advanced(over: old[part.old])
            let isAtLineStart = old[..<start.utf8].last ?? .lineFeed == .lineFeed
            return TextEdit(
                replacement: String(decoding: new[part.new], as: UTF8.self), start: start, end: place,
                pushesLine: isAtLineStart && part.old.isEmpty && new[part.new].last == .lineFeed)
        }
        return edits.reversed()
    }

    fileprivate func length(in unit: Unit) -> Int { Position().advanced(over: replacement.utf8)[unit] }
}

extension [TextEdit] {
    /// The text after these edits. It must be the one that they were made for.
    public func applied(to text: String) -> String {
        var bytes = Bytes(text.utf8)
        for edit in self {
            bytes.replaceSubrange(edit.range(in: .utf8).clamped(to: bytes.indices), with: edit.replacement.utf8)
        }
        return bytes.text
    }

    /// Where a cursor, or an end of a selection, belongs after these edits. What is inserted right at it comes after it,
    /// so that its user goes on typing where they were.
    public func position(of offset: Int, in unit: TextEdit.Unit) -> Int {
        reduce(offset) { offset, edit in
            let range = edit.range(in: unit)
            guard offset > range.lowerBound || (offset == range.lowerBound && edit.pushesLine) else { return offset }
            let length = edit.length(in: unit)
            return Swift.min(Swift.max(offset, range.upperBound) - range.count, .max - length) + length
        }
    }
}
