/// Decides what becomes of one note that two sides may both have changed. It is pure, and never looks at a clock.
package enum Planner {
    package enum Action: Equatable {
        case delete
        case keep(NoteVersion)
        /// Both sides changed the content. The version has the remote one, which keeps the name if they cannot merge.
        case mergeContents(NoteVersion)
    }

    /// The rows of the merge table, for reports and for tests that must show each was met.
    package enum Rule: String, CaseIterable, Sendable {
        case sameEdit, editBeatsDelete, editFollowsRename, renamedDifferently
        case mergedLines, mergedSameSpot, mergedWords, sameWords, notText, structured, frontMatterKey, cannotMerge
        case samePathSameBytes, samePathMerged, samePathOtherBytes, fileMeetsFolder, mergedRules
    }

    /// `remote` is the side that was stored first. Nil stands for a note that does not exist.
    package static func plan(base: NoteVersion?, local: NoteVersion?, remote: NoteVersion?) -> (Action, Rule?) {
        func take(_ version: NoteVersion?) -> Action { version.map(Action.keep) ?? .delete }
        if NoteVersion.isSame(local, base) { return (take(remote), nil) }
        if NoteVersion.isSame(remote, base) { return (take(local), nil) }
        if NoteVersion.isSame(local, remote) { return (take(remote), .sameEdit) }
        guard let local, let remote else { return (take(local ?? remote), .editBeatsDelete) }

        var result = remote
        var rule: Rule?
        if local.path != remote.path {
            let isRenamedTwice = local.path != base?.path && remote.path != base?.path
            rule = isRenamedTwice ? .renamedDifferently : .editFollowsRename
            if remote.path == base?.path { result.path = local.path }
        }
        if remote.kind == base?.kind { result.kind = local.kind }
        if remote.isPrivate == base?.isPrivate ?? false { result.isPrivate = local.isPrivate }
        if remote.conflictOf == base?.conflictOf { result.conflictOf = local.conflictOf }
        guard local.content != base?.content, local.content != remote.content else { return (.keep(result), rule) }
        guard remote.content == base?.content else { return (.mergeContents(result), rule) }
        (result.content, result.modified) = (local.content, local.modified)
        return (.keep(result), rule)
    }
}
