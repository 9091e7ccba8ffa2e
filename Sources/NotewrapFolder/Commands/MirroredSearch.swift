import Notewrap
import NotewrapSupport

/// What a search found.
package struct SearchResult: Sendable {
    package fileprivate(set) var hits: [(path: NotePath, match: SearchPattern.Match)] = []
    /// The notes that were over the size limit, and were not searched.
    package fileprivate(set) var tooLarge: [NotePath] = []
    /// The notes that are too long to count as text, and whose content is not on this device.
    package fileprivate(set) var unfetched: [NotePath] = []
}

/// Searches the notes, with the folder's changes taken in.
package struct MirroredSearch {
    private let vault: Vault

    package init(_ vault: Vault) { self.vault = vault }

    /// Searches until it has found at least `limit` lines.
    ///
    /// - Throws: ``PathRefusal/noSuchFolder(_:)``.
    package func search(for pattern: SearchPattern, under folder: NotePath?, limit: Int) async throws
        -> Reported<SearchResult>
    {
        try await vault.mirrored { store in
            if let folder, try store.index.note(at: folder) == nil, try !store.index.hasChildren(folder) {
                throw PathRefusal.noSuchFolder(folder)
            }
            let notes = try store.notebook.files(under: folder)
            let findings = try store.bulkReader.search(notes, for: pattern, linesInEach: limit, total: limit)
            return try SearchResult(notes, findings, in: store)
        }
    }

    /// The same in the deleted notes, the latest first.
    package func searchDeleted(for pattern: SearchPattern, under folder: NotePath?, limit: Int) async throws
        -> Reported<SearchResult>
    {
        try await vault.mirrored(history: [.all]) { store in
            let graves = try store.graveyard.all(under: folder)
            let findings = try store.graveyard.search(
                graves, for: pattern, with: store.bulkReader, linesInEach: limit, total: limit)
            return try SearchResult(graves.map(\.note), findings, in: store)
        }
    }
}

extension SearchResult {
    fileprivate init(_ notes: [NoteRecord], _ findings: [[SearchPattern.Match]?], in store: Store) throws {
        for (note, lines) in zip(notes, findings) {
            hits += (lines ?? []).map { (note.version.path, $0) }
            if lines == nil { tooLarge.append(note.version.path) }
            if note.version.content.size > ContentKind.textLimit, try !store.contents.isAtHand(note.version.content) {
                unfetched.append(note.version.path)
            }
        }
    }
}
