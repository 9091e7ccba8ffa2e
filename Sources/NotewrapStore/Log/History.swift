import NotewrapProtocol
import NotewrapSupport

/// The past, replayed from the log. A revision is the number of an entry, and names the whole vault after it.
///
/// It has what is on this device. `lacks` says whether a replay from the relay would add to that.
package struct History {
    /// How much of the past a question is about.
    package enum Need: Sendable {
        /// As much as there is.
        case all
        case revision(Int)
    }

    let entries: LocalLog
    let contents: ContentStore
    let state: Cell<Coverage>
    let errand: Errand

    package var coverage: Coverage { state.value }

    package func lacks(_ need: Need) -> Bool {
        guard case .revision(let revision) = need else { return !coverage.isWhole }
        return !coverage.isWhole && coverage.gap(hiding: revision) != nil && revision >= coverage.cut
    }

    /// Visits the valid changes that have been applied, oldest first. A gap comes as one change at its end, under its
    /// checkpoint's header, that lists every note.
    package func replay(after start: Int = 0, through last: Int, _ visit: (Header, Manifest, Int64) throws -> Void)
        throws
    {
        let rejected = Set(coverage.rejected)
        let end = min(last, coverage.applied)
        func changes(after start: Int, through end: Int) throws {
            try entries.forEach(after: start, through: end) { item in
                guard item.entry.header.kind == .change, !rejected.contains(item.sequence) else { return }
                try errand.cancellation.check()
                let statement = try Statement(of: item, in: contents)
                try visit(item.entry.header, statement.manifest, statement.time)
            }
        }
        var done = start
        for gap in coverage.gaps where gap.end > start {
            try changes(after: done, through: min(gap.start, end))
            guard gap.end <= end else { return }
            guard let item = try entries.item(gap.checkpoint) else {
                throw VaultError.stateDamaged("its log has a gap")
            }
            var header = item.entry.header
            header.sequence = gap.end
            done = gap.end
            let statement = try Statement(of: item, in: contents)
            let deletions = gap.removed.map { Change(id: $0, version: nil, pieces: []) }
            var manifest = statement.manifest
            manifest.changes += deletions
            try visit(header, manifest, statement.time)
        }
        try changes(after: done, through: end)
    }

    package func snapshot(at revision: Int) throws -> [NoteID: NoteVersion] {
        guard (0...coverage.applied).contains(revision) else {
            throw VaultError(
                .notFound, "There is no revision \(revision) on this device. The latest is \(coverage.applied).")
        }
        if let gap = coverage.gap(hiding: revision) {
            let reason = revision < coverage.cut ? "has been pruned" : "is lost from the relay"
            throw VaultError(
                .notFound, "Revision \(revision) \(reason). The next that is left is \(max(gap.end, coverage.cut)).")
        }
        return try knownSnapshot(at: revision)
    }

    /// For a revision in a gap, it gives the state before the gap.
    package func knownSnapshot(at revision: Int) throws -> [NoteID: NoteVersion] {
        var notes: [NoteID: NoteVersion] = [:]
        try replay(through: revision) { _, manifest, _ in
            for change in manifest.changes { notes[change.id] = change.version }
        }
        return notes
    }
}
