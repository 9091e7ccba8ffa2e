/// Tells whether one text may have been made from another.
package enum Traces {
    /// Looking for more lines than this is not worth its time.
    private static let lineLimit: Int = 64

    /// Whether `text` has, perhaps as part of a longer line, any line that `version` has and `base` has not.
    package static func ofLines(addedIn version: [UInt8], to base: [UInt8], areIn text: [UInt8]) -> Bool {
        func lines(_ bytes: [UInt8]) -> [ArraySlice<UInt8>] { bytes.split { $0 == .lineFeed || $0 == .carriageReturn } }
        let added = Set(lines(version)).subtracting(lines(base)).filter { !$0.allSatisfy({ $0.isSpace }) }
        return added.count > lineLimit
            || added.contains { line in text.indices.contains { text[$0...].starts(with: line) } }
    }
}
