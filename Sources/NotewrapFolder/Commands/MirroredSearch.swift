import Notewrap
import NotewrapSupport

/// What a search found, in the order of the paths.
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
            var result = SearchResult()
            for (note, lines) in zip(notes, findings) {
                result.hits += (lines ?? []).map { (note.version.path, $0) }
                if lines == nil { result.tooLarge.append(note.version.path) }
                if note.version.content.size > ContentKind.textLimit, try !store.contents.isAtHand(note.version.content)
                {
                    result.unfetched.append(note.version.path)
                }
            }
            return result
        }
    }
}
