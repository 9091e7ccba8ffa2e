/// Finds the template from which two notes of one name were made.
struct Template {
    /// Two people do not write so many words in a row alike by chance.
    private static let phraseLength: Int = 5
    /// Less is enough where the notes share whole sentences too.
    private static let shortPhraseLength: Int = 3

    private let notes: Sides<Outline>
    private let frontMatters: Sides<FrontMatter?>
    private let matching: Matching

    init(_ texts: Sides<Bytes>, dialect: LineSyntax.Dialect, budget: Budget) {
        let parts = Sides { FrontMatter.split(texts[$0]) }
        frontMatters = Sides { parts[$0].frontMatter }
        notes = Sides { OutlineParser.parse(parts[$0].body, dialect: dialect) }
        matching = Matcher.match(notes.earlier, notes.later, budget: budget)
    }

    /// The template and the two notes, or nil unless they clearly have one. It has no front matter, which merges by key.
    func versions() -> Versions<[UInt8]>? {
        var isShared = Sides { Array(repeating: false, count: notes[$0].nodes.count) }
        isShared.earlier[Outline.root] = true
        isShared.later[Outline.root] = true
        var lines: [Outline.Node] = []
        var hasVariants = false
        for first in notes.earlier.nodes.indices.dropFirst() {
            guard let second = matching.successors[first] else { continue }
            let pair = Sides { $0 == .earlier ? notes.earlier[first] : notes.later[second] }
            guard isShared.earlier[pair.earlier.parent], matching.successors[pair.earlier.parent] == pair.later.parent
            else {
                // The same line under different headings was moved, so one note is a later state of the other.
                if pair.earlier.gist == pair.later.gist { hasVariants = true }
                continue
            }
            guard let blank = unfilled(pair) else {
                if pair.earlier.fieldName != nil, pair.earlier.fieldName == pair.later.fieldName { return nil }
                if !matching.doubtful.contains(first) { hasVariants = true }
                continue
            }
            isShared.earlier[first] = true
            isShared.later[second] = true
            lines.append(blank)
        }
        // Two copies of one old note share sentences too, and there a line that differs was edited, not added.
        let sharesSentences = lines.contains { !Self.isFrame($0) && !$0.gist.isEmpty }
        if sharesSentences, hasVariants || hasRenamedKey { return nil }
        let length = sharesSentences ? Self.shortPhraseLength : Self.phraseLength
        guard isClear(lines, isShared: isShared), !repeatsAPhrase(of: length, outside: isShared) else { return nil }
        return Versions(
            base: lines.flatMap { $0.whole }, earlier: text(of: .earlier, isShared: isShared),
            later: text(of: .later, isShared: isShared))
    }

    /// Whether each note has a key of its own with the same value.
    private var hasRenamedKey: Bool {
        let values = Sides { side in
            let others = Set(fields(of: side.other).map { $0.key })
            return Set(fields(of: side).filter { !others.contains($0.key) }.map { ($0.inline + $0.nested).trimmed })
        }
        return values.earlier.contains { !$0.isEmpty && values.later.contains($0) }
    }

    private func fields(of side: Side) -> [Field] {
        frontMatters[side].flatMap { Field.all(in: $0.content, syntax: $0.syntax) } ?? []
    }

    /// Whether a line of each note's own is an edit of one sentence. A merge would say it twice.
    private func repeatsAPhrase(of length: Int, outside isShared: Sides<[Bool]>) -> Bool {
        let lines = Sides { side in
            let own = notes[side].nodes.indices.filter { !isShared[side][$0] }.map { notes[side][$0] }
            // A heading that has had a word put before it is no heading, and has its marks among its words.
            return own.map { $0.kind.isHeading ? $0.text : $0.gist }
        }
        // A shorter phrase counts if it is a whole line.
        return (Self.shortPhraseLength...length).contains { count in
            let phrases = Sides { side in lines[side].map { Self.phrases(of: count, in: $0) } }
            return Side.allCases.contains { side in
                let telling = phrases[side].filter { count == length || $0.count == 1 }
                return !Set(telling.joined()).isDisjoint(with: phrases[side.other].joined())
            }
        }
    }

    private static func phrases(of length: Int, in line: Bytes) -> [Bytes] {
        let words = line.split { $0.isSpace }
        return zip(words, words.dropFirst(length - 1)).map { line[$0.startIndex..<$1.endIndex] }
    }

    /// A note without the empty bullets in whose place the other note has writing.
    private func text(of side: Side, isShared: Sides<[Bool]>) -> [UInt8] {
        let (own, other) = (notes[side], notes[side.other])
        let counterparts = side == .earlier ? matching.successors : matching.origins
        let written = Set(
            other.nodes.indices.filter { !isShared[side.other][$0] && !other[$0].gist.isEmpty }.map { other[$0].parent }
        )
        let kept = own.nodes.indices.filter { node in
            let isPlaceholder = own[node].kind == .item && own[node].gist.isEmpty && own.children[node].isEmpty
            return isShared[side][node] || !isPlaceholder
                || counterparts[own[node].parent].map(written.contains) != true
        }
        return (frontMatters[side]?.text ?? []) + kept.flatMap { own[$0].whole }
    }

    /// The line as the template had it: the same in both, or in one not yet ticked or filled in.
    private func unfilled(_ pair: Sides<Outline.Node>) -> Outline.Node? {
        if pair.earlier.text.trimmed == pair.later.text.trimmed {
            return pair.earlier.gap.count <= pair.later.gap.count ? pair.earlier : pair.later
        }
        return Side.allCases.first { side in
            let (own, other) = (pair[side], pair[side.other])
            if own.kind == .table { return other.text.starts(with: own.text) }
            if own.isLabel { return other.text.starts(with: own.text.trimmed) }
            return own.gist == other.gist && (own.mark.ends(with: "[ ]") || own.mark.ends(with: "TODO"))
        }.map { pair[$0] }
    }

    private static func isFrame(_ node: Outline.Node) -> Bool {
        node.kind.isHeading || node.isLabel || node.kind == .property || node.kind == .table
    }

    /// A template is at least half of the headings of each note, and more than a title that the name explains.
    private func isClear(_ lines: [Outline.Node], isShared: Sides<[Bool]>) -> Bool {
        let frame = lines.filter(Self.isFrame)
        let keys = Sides { Set(fields(of: $0).map { $0.key }) }
        let marks = frame.count + keys.earlier.intersection(keys.later).count
        let bare = Side.allCases.filter { side in
            notes[side].nodes.indices.allSatisfy { isShared[side][$0] || notes[side][$0].gist.isEmpty }
        }
        let isEmpty = bare.contains { frontMatters[$0] == nil && lines.allSatisfy { $0.gist.isEmpty } }
        if !bare.isEmpty { return marks > 0 || isEmpty }
        let headings = frame.count { $0.kind.isHeading }
        let isMost = Side.allCases.allSatisfy { 2 * headings >= notes[$0].nodes.count { $0.kind.isHeading } }
        let isMoreThanTitle = frame.contains { $0.kind != .heading(level: 1) || $0.gist.count { $0.isDigit } >= 5 }
        return isMost && (frame.count > 1 || isMoreThanTitle || (!frame.isEmpty && marks > 1))
    }
}
