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
        /// The format has a syntax that a merge could break.
        case structured
        /// The result would repeat a front-matter key, or push one out of the front matter.
        case frontMatterKey
        /// A version exceeds `sizeLimit`, or comparing them takes too many steps.
        case tooCostly
    }

    /// The size in bytes of the largest version that is merged.
    package static let sizeLimit: Int = 4 << 20

    /// - Parameters:
    ///   - base: The version that both sides started from.
    ///   - earlier: The side that was uploaded first. Where both add lines at one place, its lines come first.
    ///   - later: The other side.
    ///   - name: The file's name or path, by which structured formats are recognised.
    ///   - isBaseInDoubt: The sides may share edits that `base` lacks. Any new word that would come out twice is then
    ///     taken for one of those, and makes a conflict.
    package static func merge(
        base: [UInt8], earlier: [UInt8], later: [UInt8], name: [UInt8], isBaseInDoubt: Bool = false
    ) -> Outcome {
        if earlier == later || later == base { return .merged(earlier, .trivial) }
        if earlier == base { return .merged(later, .trivial) }

        let files = Versions(base: base, earlier: earlier, later: later)
        if files.contains(where: { $0.count > sizeLimit }) { return .conflict(.tooCostly) }
        if files.contains(where: { !$0.isText }) { return .conflict(.notText) }
        if StructuredFormat.matches(name: name) { return .conflict(.structured) }

        let layout = Layout(files)
        let texts = layout.texts
        if texts.contains(where: StructuredFormat.matches(content:)) { return .conflict(.structured) }
        // An emptied file is as likely an interrupted save as a wish to delete every line.
        let hadContent = !texts.base.isBlank
        if hadContent, texts.earlier.isBlank || texts.later.isBlank { return .conflict(.sameWords) }

        let budget = Budget(forBytes: base.count + earlier.count + later.count)
        var merge = LineMerge(texts, budget: budget)
        let result = merge.run()
        if budget.isSpent { return .conflict(.tooCostly) }
        guard let result, !(hadContent && result.isBlank) else { return .conflict(.sameWords) }
        guard FrontMatter.isSound(in: result, mergedFrom: texts) else { return .conflict(.frontMatterKey) }
        if isBaseInDoubt || (merge.method > .lines && merge.suggestsALaterBase),
            WordMerge(texts, budget: budget).repeatsAWord(in: result) || budget.isSpent
        {
            return .conflict(.sameWords)
        }
        let content = layout.restore(result)
        return content.isEmpty ? .conflict(.sameWords) : .merged(content, merge.method)
    }
}
