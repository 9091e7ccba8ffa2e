/// Merges two edited versions of a note against the version that both started from.
///
/// ```swift
/// switch TextMerge.merge(base: base, earlier: remote, later: local, name: name) {
/// case .merged(let content, _): save(content)
/// case .conflict: keepBoth()
/// }
/// ```
///
/// The outcome depends on the arguments alone. Whatever is in doubt is a conflict, since a conflict copy loses nothing.
package enum TextMerge {
    package enum Outcome: Equatable, Sendable {
        case merged([UInt8], Method)
        case conflict(Reason)
    }

    /// The deepest rule that a merge needed, from the shallowest to the deepest.
    package enum Method: CaseIterable, Comparable, Sendable {
        /// One side changed nothing, or both are the same.
        case trivial
        /// The sides changed different lines, or the same lines in the same way.
        case lines
        /// Both sides added lines at one place.
        case sameSpot
        /// The sides changed different words of one line.
        case words
    }

    package enum Reason: CaseIterable, Sendable {
        /// The edits overlap, or combining them would blank the note, undo an edit or repeat one.
        case sameWords
        /// A version is not UTF-8, or holds a NUL.
        case notText
        /// The format has a syntax that a merge could break, or both sides changed one value of a JSON file.
        case structured
        /// The sides gave one key of the front matter different values, or the front matter cannot be read.
        case frontMatterKey
        /// A version exceeds `sizeLimit` or `lineLimit`, or comparing them takes too many steps.
        case tooCostly
    }

    /// The size in bytes of the largest version that is merged.
    package static let sizeLimit: Int = 4 << 20

    /// The most lines in a version that is merged. Each takes some hundred bytes of memory.
    package static let lineLimit: Int = 100_000

    /// No merge writes more, though indenting many lines under a deep one could.
    static let resultLimit: Int = 3 * sizeLimit

    /// - Parameters:
    ///   - base: The version that both sides started from.
    ///   - earlier: The side that was uploaded first. Where both add lines at one place, its lines come first.
    ///   - later: The other side.
    ///   - name: The file's name or path, by which its format is recognised.
    ///   - isBaseInDoubt: The sides may share edits that `base` lacks. Any new word that would come out twice is then
    ///     taken for one of those, and makes a conflict.
    package static func merge(
        base: [UInt8], earlier: [UInt8], later: [UInt8], name: [UInt8], isBaseInDoubt: Bool = false
    ) -> Outcome {
        if earlier == later || later == base { return .merged(earlier, .trivial) }
        if earlier == base { return .merged(later, .trivial) }

        return merge(Versions(base: base, earlier: earlier, later: later), name: name) { texts, format, budget in
            // An emptied file is as likely an interrupted save as a wish to delete every line.
            if !texts.base.isBlank, texts.earlier.isBlank || texts.later.isBlank { return .conflict(.sameWords) }
            let outcome = merge(texts, as: format, budget: budget)
            guard case .merged(let text, let method) = outcome else { return outcome }
            let isInDoubt = isBaseInDoubt || (method > .lines && WordAudit.suggestsALaterBase(texts))
            let repeatsAWord = isInDoubt && WordMerge(texts, budget: budget).repeatsAWord(in: text)
            return repeatsAWord ? .conflict(.sameWords) : outcome
        }
    }

    /// Merges two files that were created under one name. They are one note if either is empty, or if they clearly
    /// share a template. Nil if they are two notes.
    package static func mergeCreated(earlier: [UInt8], later: [UInt8], name: [UInt8]) -> [UInt8]? {
        if earlier == later || later.isEmpty { return earlier }
        if earlier.isEmpty { return later }

        let outcome = merge(Versions(base: [], earlier: earlier, later: later), name: name) { texts, format, budget in
            let isEmpty = Sides { texts[$0].isBlank || (format == .json && texts[$0][...].trimmed.equals("{}")) }
            if texts.later.isBlank || (isEmpty.later && !isEmpty.earlier) { return .merged(texts.earlier, .trivial) }
            if isEmpty.earlier { return .merged(texts.later, .trivial) }
            guard case .note(let dialect) = format,
                let versions = Template(Sides { texts[$0][...] }, dialect: dialect, budget: budget).versions()
            else { return .conflict(.sameWords) }
            return merge(versions, as: format, budget: budget)
        }
        guard case .merged(let text, _) = outcome else { return nil }
        return text
    }

    /// Checks the limits, and merges the layout around what `mergeTexts` makes of the texts.
    private static func merge(
        _ files: Versions<[UInt8]>, name: [UInt8], _ mergeTexts: (Versions<[UInt8]>, Format, Budget) -> Outcome
    ) -> Outcome {
        if files.contains(where: { $0.count > sizeLimit }) { return .conflict(.tooCostly) }
        if files.contains(where: { $0.count { $0 == .lineFeed } > lineLimit }) { return .conflict(.tooCostly) }
        if files.contains(where: { !$0.isText }) { return .conflict(.notText) }
        let layout = Layout(files)
        let budget = Budget(forBytes: files.all.reduce(0) { $0 + $1.count })
        let outcome = mergeTexts(layout.texts, Format(name: name, texts: layout.texts.all.map { $0[...] }), budget)
        if budget.isSpent { return .conflict(.tooCostly) }
        guard case .merged(let text, let method) = outcome else { return outcome }
        let content = layout.restore(text)
        let isBlanked = content.isEmpty || (text.isBlank && !layout.texts.base.isBlank)
        return isBlanked ? .conflict(.sameWords) : .merged(content, method)
    }

    private static func merge(_ texts: Versions<[UInt8]>, as format: Format, budget: Budget) -> Outcome {
        switch format {
        case .opaque:
            return .conflict(.structured)
        case .json:
            return JSONMerge(budget: budget).run(texts.map { $0[...] }).map { .merged($0, .lines) }
                ?? .conflict(.structured)
        case .records, .lines:
            let headers = texts.map { $0.prefix { $0 != .lineFeed } }
            if format == .records, headers.contains(where: { $0 != headers.base }) { return .conflict(.structured) }
            return LineMerge.merge(texts, budget: budget).map { .merged($0.text, $0.method) } ?? .conflict(.sameWords)
        case .note(let dialect):
            return merge(note: texts, dialect: dialect, budget: budget)
        }
    }

    private static func merge(note texts: Versions<[UInt8]>, dialect: LineSyntax.Dialect, budget: Budget) -> Outcome {
        let parts = texts.map { FrontMatter.split($0[...]) }
        guard let head = FrontMatter.merge(parts.map { $0.frontMatter }, budget: budget) else {
            return .conflict(.frontMatterKey)
        }
        let bodies = parts.map { $0.body }
        guard let body = OutlineMerge.merge(bodies, dialect: dialect, budget: budget) ?? Typing.merge(bodies) else {
            return .conflict(.sameWords)
        }
        let text = head + body.text
        guard FrontMatter.split(text[...]).body.count == body.text.count else { return .conflict(.frontMatterKey) }
        return WordAudit(texts, merged: text).splitsAWord ? .conflict(.sameWords) : .merged(text, body.method)
    }
}

/// A merged part of a file, and the deepest rule that it needed.
struct Merged {
    let text: [UInt8]
    let method: TextMerge.Method
}
