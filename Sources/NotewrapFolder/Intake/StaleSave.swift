import NotewrapStore
import NotewrapSupport

/// A save by an editor that still has the text from before sync replaced the file.
enum StaleSave {
    /// Larger files are not looked into.
    static let sizeLimit: Int = 4 << 20

    private static let second: Int64 = 1_000_000_000

    /// An access time that shows that nothing has read a file. It is older than the file, so the first read renews it.
    static func unreadTime(at milliseconds: Int64) -> Int64 { (milliseconds / 1000 - 2) * second - 1 }

    static func isUnreadTime(_ accessed: Int64) -> Bool { accessed % second == second - 1 }

    /// Whether `saved` was made from `earlier`, given that nothing has read `replacement`. A line that was appended
    /// blindly was not, and nor was a wholly new text.
    static func isMade(from earlier: Bytes, notFrom replacement: Bytes, saved: Bytes) -> Bool {
        let (old, unread, new) = (lines(of: earlier), lines(of: replacement), lines(of: saved))
        guard !new.isEmpty, unread.subtracting(old).isDisjoint(with: new) else { return false }
        if !old.subtracting(unread).isDisjoint(with: new) { return true }
        guard !unread.isSubset(of: old), !saved.starts(with: replacement) else { return false }
        let words = Self.words(of: earlier)
        return !old.isDisjoint(with: new) || words.intersection(Self.words(of: saved)).count * 2 >= words.count
    }

    private static func lines(of text: Bytes) -> Set<ArraySlice<UInt8>> {
        Set(text.split { $0 == .lineFeed || $0 == .carriageReturn })
    }

    private static func words(of text: Bytes) -> Set<ArraySlice<UInt8>> { Set(text.split { $0 <= .space }) }
}
