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
        /// Whether the writer made the note, rather than editing one that is gone.
        let isCreated: Bool
        var new: NoteVersion?
        var ancestry: Ancestry
    }

    /// Merges the edits into the index, and adds the results to the outbox. The caller commits.
    package func reconcile(_ edits: [Edit]) throws {
        var outcomes: [Outcome] = []
        var places: [NoteID: Int] = [:]
        var copies: [NoteVersion] = []
        let shelf = TextShelf(contents)
        outcomes.reserveCapacity(edits.count)
        places.reserveCapacity(edits.count)
        for edit in edits {
            let id = try resolve(edit.id)
            let place =
                try places[id]
                ?? {
                    let old = try index.version(of: id)
                    let isCreated = old == nil && edit.base == nil
                    outcomes.append(Outcome(id: id, old: old, isCreated: isCreated, new: old, ancestry: Ancestry()))
                    return outcomes.count - 1
                }()
            places[id] = place
            if let copy = try decide(edit, &outcomes[place], shelf) { copies.append(copy) }
        }

        try shelf.finish()
        outcomes.removeAll { NoteIndex.isSame($0.old, $0.new) && $0.ancestry.parents.isEmpty }
        try wastebasket.add(outcomes.compactMap(unsentLoss), room: store.database.room)
        if try !wastebasket.isEmpty {
            for outcome in outcomes where outcome.new != nil && !outcome.ancestry.isSuspect {
                try wastebasket.remove(outcome.id)
            }
        }

        // All that moves is lifted out first, so that notes can swap names.
        for outcome in outcomes where outcome.old != nil { try index.remove(outcome.id) }
        for isStaying in [true, false] {
            for outcome in outcomes where (outcome.old?.path == outcome.new?.path) == isStaying {
                if let version = outcome.new { try place(outcome.id, version, isCreated: outcome.isCreated, shelf) }
                try index.recordChange(of: outcome.id, from: outcome.old, ancestry: outcome.ancestry)
            }
        }
        for copy in copies {
            let id: NoteID = environment.random.value()
            try placeAside(id, copy, from: index.obstacle(to: copy.path, kind: copy.kind) ?? copy.path)
            try index.recordChange(of: id, from: nil, ancestry: Ancestry())
        }
        try shelf.finish()
    }

    /// The note, if the outcome deletes or wipes a text of it that has not been sent.
    private func unsentLoss(in outcome: Outcome) throws -> NoteRecord? {
        guard let old = outcome.old, old.kind != .folder, outcome.new == nil || outcome.ancestry.isSuspect,
            let unsent = try index.outbox.get(outcome.id), unsent.base?.content != old.content,
            !unsent.ancestry.isSuspect
        else { return nil }
        return NoteRecord(id: outcome.id, version: old)
    }

    package func resolve(_ id: NoteID) throws -> NoteID {
        guard try index.version(of: id) == nil, let twin = try index.aliases.get(id) else { return id }
        return try index.version(of: twin) == nil ? id : twin
    }

    /// Updates the outcome, and returns the conflict copy if one is needed.
    private func decide(_ edit: Edit, _ outcome: inout Outcome, _ shelf: TextShelf) throws -> NoteVersion? {
        let (action, rule) = Planner.plan(base: edit.base, local: edit.new, remote: outcome.new)
        if let rule { report.rules.append(rule) }
        outcome.ancestry = outcome.ancestry.adding(edit.ancestry)
        switch action {
        case .delete: outcome.new = nil
        case .keep(let version): outcome.new = version
        case .mergeContents(let remote):
            outcome.new = remote
            guard var local = edit.new else { return nil }
            guard let merged = try mergeText(of: edit, remote: remote, local: local.content, shelf) else {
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

    private func mergeText(of edit: Edit, remote: NoteVersion, local: Content, _ shelf: TextShelf) throws -> Content? {
        if remote.path == IgnoreFile.path {
            return try mergeRules(base: edit.base?.content, earlier: remote.content, later: local, shelf)
        }
        guard let base = edit.base?.content, max(base.size, remote.content.size, local.size) <= TextMerge.sizeLimit,
            try shelf.has(base)
        else {
            report.rules.append(.cannotMerge)
            return nil
        }
        switch TextMerge.merge(
            base: try shelf.bytes(of: base), earlier: try shelf.bytes(of: remote.content),
            later: try shelf.bytes(of: local), name: remote.path.name, isBaseInDoubt: edit.isBaseInDoubt)
        {
        case .merged(let bytes, let method):
            report.rules.append(method == .words ? .mergedWords : method == .sameSpot ? .mergedSameSpot : .mergedLines)
            return try shelf.add(bytes)
        case .conflict(let reason):
            let rules: [TextMerge.Reason: Planner.Rule] = [
                .sameWords: .sameWords, .notText: .notText, .structured: .structured, .frontMatterKey: .frontMatterKey,
            ]
            report.rules.append(rules[reason] ?? .cannotMerge)
            return nil
        }
    }

    /// A side that is too long to be used gives way to the other.
    private func mergeRules(base: Content?, earlier: Content, later: Content, _ shelf: TextShelf) throws -> Content {
        guard earlier.size <= IgnoreFile.sizeLimit else { return later }
        guard later.size <= IgnoreFile.sizeLimit else { return earlier }
        report.rules.append(.mergedRules)
        let old = try base.flatMap { try $0.size <= IgnoreFile.sizeLimit && shelf.has($0) ? shelf.bytes(of: $0) : nil }
        return try shelf.add(
            IgnoreFile.merge(base: old ?? [], earlier: shelf.bytes(of: earlier), later: shelf.bytes(of: later)))
    }

    /// Whether a text may have been made from one of these versions, rather than from the base that they came after.
    package func showsTraces(of versions: [Content], in text: Content, since base: Content) throws -> Bool {
        guard versions.count <= 32, (versions + [text, base]).allSatisfy({ $0.size <= 256 << 10 }) else { return true }
        let (text, base) = (try contents.bytes(of: text), try contents.bytes(of: base))
        return try versions.contains { try Traces.ofLines(addedIn: contents.bytes(of: $0), to: base, areIn: text) }
    }

    private func place(_ id: NoteID, _ version: NoteVersion, isCreated: Bool, _ shelf: TextShelf) throws {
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
        if isOfFiles, let owner, obstacle == IgnoreFile.path {
            let both = try mergeRules(base: nil, earlier: owner.version.content, later: version.content, shelf)
            return try absorb(id, into: owner, as: both)
        }
        if isOfFiles, isCreated, let owner, let both = try mergeCreated(owner.version, version, shelf) {
            report.rules.append(.samePathMerged)
            let parents = try (index.outbox.get(owner.id) == nil ? [] : [owner.version.content]) + [version.content]
            return try absorb(id, into: owner, as: both, parents: parents.filter { $0 != both && $0.size > 0 })
        }
        report.rules.append(isOfFiles ? .samePathOtherBytes : .fileMeetsFolder)
        var copy = version
        copy.conflictOf = version.kind == .folder ? nil : owner?.id ?? id
        try placeAside(id, copy, from: obstacle)
    }

    /// The content of two files of one name, if one is empty or they share a template.
    private func mergeCreated(_ earlier: NoteVersion, _ later: NoteVersion, _ shelf: TextShelf) throws -> Content? {
        guard earlier.conflictOf == nil, later.conflictOf == nil else { return nil }
        if later.content.size == 0 { return earlier.content }
        if earlier.content.size == 0 { return later.content }
        guard max(earlier.content.size, later.content.size) <= TextMerge.sizeLimit else { return nil }
        return try TextMerge.mergeCreated(
            earlier: shelf.bytes(of: earlier.content), later: shelf.bytes(of: later.content), name: earlier.path.name
        ).map(shelf.add)
    }

    /// Makes two notes one, with this content.
    private func absorb(_ id: NoteID, into owner: NoteRecord, as content: Content, parents: [Content] = []) throws {
        var merged = owner.version
        merged.content = content
        try index.remove(owner.id)
        try index.insert(owner.id, merged)
        try index.recordChange(of: owner.id, from: owner.version, ancestry: Ancestry(parents: parents))
        try index.aliases.set(id, owner.id)
        report.merged += 1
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
