import NotewrapSupport
import NotewrapSystem

/// Carrying out the planner's decisions. Every writer's edits enter the index here: an app's, the folder's, and this
/// device's unsent ones after a pull.
package struct Reconciler {
    private struct Outcome {
        let id: NoteID
        /// What the index had before.
        let old: NoteVersion?
        /// Whether the writer made the note, rather than editing one that is gone, or bringing it from a lost branch.
        let isCreated: Bool
        var new: NoteVersion?
        var ancestry: Ancestry
    }

    let index: NoteIndex
    let contents: ContentStore
    let citations: Citations
    let wastebasket: Wastebasket
    let feed: Feed
    let deviceName: String
    let environment: Environment

    /// Merges the edits into the index, and adds the results to the outbox. The caller commits.
    ///
    /// - Returns: The conflict copies that it made.
    @discardableResult
    package func reconcile(_ edits: [Edit]) throws -> [NotePath] {
        guard !edits.isEmpty else { return [] }
        var conflicts: [NotePath?] = []
        var outcomes: [Outcome] = []
        var places: [NoteID: Int] = [:]
        var copies: [(version: NoteVersion, base: Content?)] = []
        let merger = ContentMerger(contents, observe: environment.observe)
        outcomes.reserveCapacity(edits.count)
        places.reserveCapacity(edits.count)
        try index.reserve(forChanges: edits.count)
        try index.outbox.reserve(edits.count)
        for edit in edits {
            let id = try index.resolve(edit.id)
            let place =
                try places[id]
                ?? {
                    let old = try index.version(of: id)
                    let isCreated = old == nil && edit.base == nil && !edit.isBaseInDoubt
                    outcomes.append(Outcome(id: id, old: old, isCreated: isCreated, new: old, ancestry: Ancestry()))
                    return outcomes.count - 1
                }()
            places[id] = place
            let edit = try mending(edit, &outcomes[place])
            if let copy = try decide(edit, &outcomes[place], merger) { copies.append((copy, edit.base?.content)) }
        }

        try merger.finish()
        outcomes.removeAll { NoteVersion.isSame($0.old, $0.new) && $0.ancestry.parents.isEmpty }
        try wastebasket.add(outcomes.compactMap(unsentLoss))
        if try !wastebasket.isEmpty {
            for outcome in outcomes where outcome.new != nil && !outcome.ancestry.isSuspect {
                try wastebasket.remove(outcome.id)
            }
        }

        // All that moves is lifted out first, so that notes can swap names.
        for outcome in outcomes where outcome.old != nil {
            try index.remove(outcome.id)
            try index.privateDeletions.noteChange(of: outcome.id, from: outcome.old, to: outcome.new)
        }
        for isStaying in [true, false] {
            for outcome in outcomes where (outcome.old?.path == outcome.new?.path) == isStaying {
                if let version = outcome.new,
                    let copy = try place(outcome.id, version, isCreated: outcome.isCreated, merger)
                {
                    conflicts.append(copy)
                }
                try index.recordChange(of: outcome.id, from: outcome.old, ancestry: outcome.ancestry)
            }
        }
        for (copy, base) in copies {
            let id: NoteID = environment.random.value()
            let obstacle = try index.obstacle(to: copy.path, kind: copy.kind) ?? copy.path
            conflicts.append(try placeAside(id, copy, from: obstacle))
            try index.recordChange(of: id, from: nil, ancestry: Ancestry(conflictBase: base?.hash))
        }
        try merger.finish()
        return conflicts.compactMap { $0 }
    }

    /// The note, if the outcome deletes or wipes a text of it that has not been sent.
    private func unsentLoss(in outcome: Outcome) throws -> NoteRecord? {
        guard let old = outcome.old, old.kind != .folder, outcome.new == nil || outcome.ancestry.isSuspect,
            let unsent = try index.outbox.get(outcome.id), unsent.base?.content != old.content,
            !unsent.ancestry.isSuspect
        else { return nil }
        return NoteRecord(id: outcome.id, version: old)
    }

    /// An edit of a damaged note is an edit of its last good content, and so writes the note anew.
    private func mending(_ edit: Edit, _ outcome: inout Outcome) throws -> Edit {
        guard let damaged = outcome.new?.content,
            case .damaged(let stored, let standIn)? = try citations.citation(of: outcome.id),
            stored.content == damaged
        else { return edit }
        let good = standIn ?? edit.base.flatMap { $0.content == damaged ? nil : $0.content } ?? .empty
        var mended = edit
        outcome.new?.content = good
        if edit.base?.content == damaged { mended.base?.content = good }
        if edit.new?.content == damaged, try !contents.isAtHand(damaged) { mended.new?.content = good }
        return mended
    }

    /// Updates the outcome, and returns the conflict copy if one is needed.
    private func decide(_ edit: Edit, _ outcome: inout Outcome, _ merger: ContentMerger) throws -> NoteVersion? {
        let (action, rule) = Planner.plan(base: edit.base, local: edit.new, remote: outcome.new)
        if let rule { environment.observe(.applied(rule)) }
        outcome.ancestry = outcome.ancestry.adding(edit.ancestry)
        switch action {
        case .delete: outcome.new = nil
        case .keep(let version):
            outcome.new = version
            // An edit that knew nothing of a deleted note's privacy must not bring it back for all to read.
            if rule == .editBeatsDelete, edit.base?.isPrivate == false, try index.privateDeletions.contains(outcome.id)
            {
                outcome.new?.isPrivate = true
            }
        case .mergeContents(let remote):
            outcome.new = remote
            guard var local = edit.new else { return nil }
            guard let merged = try merger.merge(edit, remote: remote, local: local.content) else {
                (local.path, local.conflictOf) = (remote.path, outcome.id)
                local.isPrivate = remote.isPrivate
                return local
            }
            // The other side is in history already, unless it too is an unsent change on this device.
            let parents = try (index.outbox.get(outcome.id) == nil ? [] : [remote.content]) + [local.content]
            outcome.ancestry = outcome.ancestry.adding(
                Ancestry(parents: parents.filter { $0 != merged }, drafts: [local.content.hash]))
            outcome.new?.content = merged
            outcome.new?.modified = max(local.modified, remote.modified)
            feed.add(.merge)
        }
        return nil
    }

    /// Returns the conflict copy, if the note had to become one.
    private func place(_ id: NoteID, _ version: NoteVersion, isCreated: Bool, _ merger: ContentMerger) throws
        -> NotePath?
    {
        guard let obstacle = try index.obstacle(to: version.path, kind: version.kind) else {
            try index.insert(id, version)
            return nil
        }
        let owner = try index.note(at: obstacle)
        if let owner, obstacle == version.path, owner.version.content == version.content,
            (owner.version.kind == .folder) == (version.kind == .folder)
        {
            environment.observe(.applied(.samePathSameBytes))
            try absorb(id, version, into: owner, as: version.content)
            return nil
        }
        let isOfFiles = obstacle == version.path && version.kind != .folder && owner?.version.kind ?? .folder != .folder
        if isOfFiles, let owner, obstacle == IgnoreFile.path {
            let both = try merger.mergeRules(base: nil, earlier: owner.version.content, later: version.content)
            try absorb(id, version, into: owner, as: both)
            feed.add(.merge)
            return nil
        }
        if isOfFiles, isCreated, let owner, let both = try merger.mergeCreated(owner.version, version) {
            environment.observe(.applied(.samePathMerged))
            let parents = try (index.outbox.get(owner.id) == nil ? [] : [owner.version.content]) + [version.content]
            try absorb(id, version, into: owner, as: both, parents: parents.filter { $0 != both && $0.size > 0 })
            feed.add(.merge)
            return nil
        }
        environment.observe(.applied(isOfFiles ? .samePathOtherBytes : .fileMeetsFolder))
        var copy = version
        copy.conflictOf = version.kind == .folder ? nil : owner?.id ?? id
        return try placeAside(id, copy, from: obstacle)
    }

    /// Makes two notes one, with this content. It is private if either was.
    private func absorb(
        _ id: NoteID, _ version: NoteVersion, into owner: NoteRecord, as content: Content, parents: [Content] = []
    ) throws {
        try index.aliases.set(id, owner.id)
        var merged = owner.version.with(content)
        merged.isPrivate = merged.isPrivate || version.isPrivate
        guard merged != owner.version || !parents.isEmpty else { return }
        try index.remove(owner.id)
        try index.insert(owner.id, merged)
        try index.recordChange(
            of: owner.id, from: owner.version, ancestry: Ancestry(parents: parents, hasAbsorbed: !parents.isEmpty))
    }

    /// Puts a note under a conflict name. `obstacle` is its path, or the folder above it that must be renamed.
    private func placeAside(_ id: NoteID, _ version: NoteVersion, from obstacle: NotePath) throws -> NotePath? {
        let date = environment.clock.today
        var copy = version
        for counter in 1... {
            let name = ConflictName(device: deviceName, date: date, counter: counter)
            copy.path = name.applied(to: version.path, at: obstacle, isFolder: version.kind == .folder)
            if try index.obstacle(to: copy.path, kind: copy.kind) == nil { break }
            if let twin = try index.note(at: copy.path), twin.version.matches(copy) {
                try index.aliases.set(id, twin.id)
                return nil
            }
        }
        try index.insert(id, copy)
        guard copy.kind != .folder else { return nil }
        feed.add(.conflict(copy: copy.path))
        return copy.path
    }
}
