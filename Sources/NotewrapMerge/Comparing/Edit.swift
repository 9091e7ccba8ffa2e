/// The replacement of a run of the base's tokens. Either run may be empty.
struct Edit: Equatable {
    var old: Range<Int>
    var new: ArraySlice<Token>

    var start: Int { old.lowerBound }
    var end: Int { old.upperBound }
    var isInsertion: Bool { old.isEmpty }
    var isDeletion: Bool { new.isEmpty }
}

extension [Token] {
    /// This base's `range` after `edits`, which lie inside it, in order.
    func applying(_ edits: some Sequence<Edit>, in range: Range<Int>) -> [Token] {
        var result: [Token] = []
        var position = range.lowerBound
        for edit in edits {
            result += self[position..<edit.start]
            result += edit.new
            position = edit.end
        }
        result += self[position..<range.upperBound]
        return result
    }
}

extension Collection where Element: Equatable {
    /// Whether all of these occur in `other` in the same order, perhaps with more between them.
    func isSubsequence(of other: some Sequence<Element>) -> Bool {
        var rest = self[...]
        for token in other where token == rest.first { rest = rest.dropFirst() }
        return rest.isEmpty
    }
}
