/// Counts the words of a whole merge, to catch what no matching of lines can see.
struct WordAudit {
    private struct Count {
        var inputs: Versions<Int32> = Versions(base: 0, earlier: 0, later: 0)
        var merged: Int32 = 0
    }

    private var counts: [WordBag.Word: Count] = [:]

    init(_ texts: Versions<[UInt8]>, merged: [UInt8]) {
        for word in WordBag.words(in: texts.base[...]) { counts[word, default: Count()].inputs.base += 1 }
        for word in WordBag.words(in: texts.earlier[...]) { counts[word, default: Count()].inputs.earlier += 1 }
        for word in WordBag.words(in: texts.later[...]) { counts[word, default: Count()].inputs.later += 1 }
        for word in WordBag.words(in: merged[...]) { counts[word, default: Count()].merged += 1 }
    }

    /// Whether a word that each version has once is there twice: both sides moved it, to different places.
    var splitsAWord: Bool {
        counts.values.contains { $0.merged > 1 && $0.inputs == Versions(base: 1, earlier: 1, later: 1) }
    }

    /// Whether both sides look to have come from a later text than the base, as when one file was put in the note's
    /// place on both: they share no line with the base, or have dropped the same line and gained the same line.
    static func suggestsALaterBase(_ texts: Versions<[UInt8]>) -> Bool {
        let filled = texts.map {
            Set($0[...].lines.filter { $0.hasContent }.map { LineSyntax($0, dialect: .markdown).gist })
        }
        let dropped = filled.base.subtracting(filled.earlier).subtracting(filled.later)
        let gained = filled.earlier.intersection(filled.later).subtracting(filled.base)
        return !dropped.isEmpty && (dropped.count == filled.base.count || !gained.isEmpty)
    }
}
