/// The line breaks that one side put into a sentence, or took out of one. Nothing may be written at such a place.
struct Wrapping {
    /// The side's nodes that the base has on one line with the node before.
    let opened: [Int]
    /// The base's nodes that the side has on one line with the node before.
    let closed: [Int]

    var isChanged: Bool { !opened.isEmpty || !closed.isEmpty }

    init(base: Outline, revision: Revision) {
        opened = Self.breaks(in: revision.outline) { node in
            revision.origin(of: node).flatMap { revision.isReworded($0) ? base[$0].gist : nil }
        }
        closed = Self.breaks(in: base) { origin in
            revision.successor(of: origin).flatMap { revision.isReworded(origin) ? revision.outline[$0].gist : nil }
        }
    }

    /// The nodes whose first word follows, in the other version of either line, the last word of the node before.
    private static func breaks(in outline: Outline, counterpart: (Int) -> Bytes?) -> [Int] {
        outline.nodes.indices.dropFirst().filter { node in
            guard outline[node - 1].kind.isRunningText, outline[node].kind.isRunningText else { return false }
            let lines = [counterpart(node - 1), counterpart(node)].compactMap { $0 }
            guard !lines.isEmpty, let last = WordBag.words(in: outline[node - 1].gist).last,
                let first = WordBag.words(in: outline[node].gist).first
            else { return false }
            return lines.contains { line in
                let words = WordBag.words(in: line)
                return zip(words, words.dropFirst()).contains { $0 == last && $1 == first }
            }
        }
    }
}
