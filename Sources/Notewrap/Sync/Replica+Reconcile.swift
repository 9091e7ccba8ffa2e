import NotewrapMerge
import NotewrapSupport
import NotewrapSystem

/// Carrying out the planner's decisions. Every writer's edits enter the index here: an app's, the folder's, and this
/// device's unsent ones after a pull.
extension Replica {
    private struct Outcome {
        let id: NoteID
        /// What the index had before.
        let old: NoteVersion?
        var new: NoteVersion?
        var ancestry: Ancestry
    }

    /// Merges the edits into the index, and adds the results to the outbox. The caller commits.
    package func reconcile(_ edits: [Edit]) throws {
        var outcomes: [Outcome] = []
        var places: [NoteID: Int] = [:]
        var copies: [NoteVersion] = []
        outcomes.reserveCapacity(edits.count)
        places.reserveCapacity(edits.count)
        for edit in edits {
            let id = try resolve(edit.id)
            let place =
                try places[id]
                ?? {
                    let old = try index.version(of: id)
                    outcomes.append(Outcome(id: id, old: old, new: old, ancestry: Ancestry()))
                    return outcomes.count - 1
                }()
            places[id] = place
            if let copy = try decide(edit, &outcomes[place]) { copies.append(copy) }
        }

        // All that moves is lifted out first, so that notes can swap names.
        outcomes.removeAll { NoteIndex.isSame($0.old, $0.new) && $0.ancestry.parents.isEmpty }
        for outcome in outcomes where outcome.old != nil { try index.remove(outcome.id) }
        for isStaying in [true, false] {
            for outcome in outcomes where (outcome.old?.path == outcome.new?.path) == isStaying {
                if let version = outcome.new { try place(outcome.id, version) }
                try index.recordChange(of: outcome.id, from: outcome.old, ancestry: outcome.ancestry)
            }
        }
        for copy in copies {
            let id: NoteID = environment.random.value()
            try placeAside(id, copy, from: index.obstacle(to: copy.path, kind: copy.kind) ?? copy.path)
            try index.recordChange(of: id, from: nil, ancestry: Ancestry())
        }
    }

    func resolve(_ id: NoteID) throws -> NoteID {
        guard try index.version(of: id) == nil, let twin = try index.aliases.get(id) else { return id }
        return try index.version(of: twin) == nil ? id : twin
    }

    /// Updates the outcome, and returns the conflict copy if one is needed.
    private func decide(_ edit: Edit, _ outcome: inout Outcome) throws -> NoteVersion? {
        let (action, rule) = Planner.plan(base: edit.base, local: edit.new, remote: outcome.new)
        if let rule { report.rules.append(rule) }
        outcome.ancestry = outcome.ancestry.adding(edit.ancestry)
        switch action {
        case .delete: outcome.new = nil
        case .keep(let version): outcome.new = version
        case .mergeContents(let remote):
            outcome.new = remote
            guard var local = edit.new else { return nil }
            guard let merged = try mergeText(of: edit, remote: remote, local: local.content) else {
                (local.path, local.conflictOf) = (remote.path, outcome.id)
                return local
            }
            // The other side is in history already, unless it too is an unsent change on this device.
            let parents = try (index.outbox.get(outcome.id) == nil ? [] : [remote.content]) + [local.content]
            outcome.ancestry = outcome.ancestry.adding(
                Ancestry(parents: parents.filter { $0 != merged }, drafts: [local.content.hash]))
            outcome.new?.content = merged
            outcome.new?.modified = max(local.modified, remote.modified)
            report.merged += 1
        }
        return nil
    }

    private func mergeText(of edit: Edit, remote: NoteVersion, local: Content) throws -> Content? {
        guard let base = edit.base?.content, max(base.size, remote.content.size, local.size) <= TextMerge.sizeLimit,
            try contents.pieces(of: base) != nil
        else {
            report.rules.append(.cannotMerge)
            return nil
        }
        switch TextMerge.merge(
            base: try contents.bytes(of: base), earlier: try contents.bytes(of: remote.content),
            later: try contents.bytes(of: local), name: remote.path.name, isBaseInDoubt: edit.isBaseInDoubt)
        {
        case .merged(let bytes, let method):
            report.rules.append(method == .words ? .mergedWords : method == .sameSpot ? .mergedSameSpot : .mergedLines)
            return try contents.add(bytes)
        case .conflict(let reason):
            let rules: [TextMerge.Reason: Planner.Rule] = [
                .sameWords: .sameWords, .notText: .notText, .structured: .structured, .frontMatterKey: .frontMatterKey,
            ]
            report.rules.append(rules[reason] ?? .cannotMerge)
            return nil
        }
    }

    /// Whether a text may have been made from one of these versions, rather than from the base that they came after.
    package func showsTraces(of versions: [Content], in text: Content, since base: Content) throws -> Bool {
        guard versions.count <= 32, (versions + [text, base]).allSatisfy({ $0.size <= 256 << 10 }) else { return true }
        let (text, base) = (try contents.bytes(of: text), try contents.bytes(of: base))
        return try versions.contains { try Traces.ofLines(addedIn: contents.bytes(of: $0), to: base, areIn: text) }
    }

    private func place(_ id: NoteID, _ version: NoteVersion) throws {
        guard let obstacle = try index.obstacle(to: version.path, kind: version.kind) else {
            return try index.insert(id, version)
        }
        let owner = try index.note(at: obstacle)
        if let owner, obstacle == version.path, owner.version.content == version.content,
            (owner.version.kind == .folder) == (version.kind == .folder)
        {
            report.rules.append(.samePathSameBytes)
            return try index.aliases.set(id, owner.id)
        }
        let isOfFiles = obstacle == version.path && version.kind != .folder && owner?.version.kind ?? .folder != .folder
        report.rules.append(isOfFiles ? .samePathOtherBytes : .fileMeetsFolder)
        var copy = version
        copy.conflictOf = version.kind == .folder ? nil : owner?.id ?? id
        try placeAside(id, copy, from: obstacle)
    }

    /// Puts a note under a conflict name. `obstacle` is its path, or the folder above it that must be renamed.
    private func placeAside(_ id: NoteID, _ version: NoteVersion, from obstacle: NotePath) throws {
        let date = timestamp(milliseconds: environment.clock.now).prefix(10)
        var copy = version
        for counter in 1... {
            let name = ConflictName(device: state.name, date: String(date), counter: counter)
            copy.path = name.applied(to: version.path, at: obstacle, isFolder: version.kind == .folder)
            if try index.obstacle(to: copy.path, kind: copy.kind) == nil { break }
            if let twin = try index.note(at: copy.path), twin.version.matches(copy) {
                return try index.aliases.set(id, twin.id)
            }
        }
        try index.insert(id, copy)
        if copy.kind != .folder { report.conflicts.append(copy.path) }
    }
}
