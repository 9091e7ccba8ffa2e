/// What one side put into a folder while the other moved that folder. It follows the folder.
struct Stragglers {
    /// What each note that the pull changed was before it.
    private var origins: [NoteID: NoteVersion?] = [:]

    mutating func noteArrival(of id: NoteID, from old: NoteVersion?) {
        if origins[id] == nil { origins[id] = .some(old) }
    }

    /// The unsent edits with their paths put right, and a move for each arrival that an unsent move left behind.
    ///
    /// - Parameter index: Has the log's state, without the unsent edits.
    func following(_ edits: [Edit], in index: NoteIndex) throws -> [Edit] {
        func changesFolder(_ old: NoteVersion?, _ new: NoteVersion?) -> Bool {
            guard let folder = old?.path.parent, let new else { return false }
            return folder != new.path.parent
        }
        guard !origins.isEmpty,
            try edits.contains(where: { changesFolder($0.base, $0.new) })
                || origins.contains(where: { try changesFolder($0.value, index.version(of: $0.key)) })
        else { return edits }
        let theirs = try index.versions()
        var before = theirs
        for (id, old) in origins { before[id] = old }
        var ours = before
        for edit in edits { ours[edit.id] = edit.new }

        let theirMoves = FolderMoves(before: before, after: theirs)
        let ourMoves = FolderMoves(before: before, after: ours)
        let edited = Set(edits.map(\.id))
        let own = edits.map { edit in
            var following = edit
            following.new = Self.moved(edit.new, since: edit.base, by: theirMoves) ?? edit.new
            return following
        }
        return own
            + origins.keys.sorted().filter { !edited.contains($0) }.compactMap { id in
                Self.moved(theirs[id], since: before[id], by: ourMoves).map { Edit(id: id, base: theirs[id], new: $0) }
            }
    }

    private static func moved(_ new: NoteVersion?, since old: NoteVersion?, by moves: FolderMoves) -> NoteVersion? {
        guard var version = new, version.path != old?.path,
            let path = version.kind == .folder ? moves.target(of: version.path) : moves.destination(of: version.path),
            path.problem == nil
        else { return nil }
        version.path = path
        return version
    }
}
