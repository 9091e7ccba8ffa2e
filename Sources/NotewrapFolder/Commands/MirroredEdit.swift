import Notewrap
import NotewrapSupport
import NotewrapSystem

/// What an edit starts from.
package struct EditBase: Sendable {
    package let path: NotePath
    /// Empty for a new note.
    package let text: Bytes
    fileprivate let note: NoteRecord?
}

/// The two ends of an edit in the user's editor.
package struct MirroredEdit {
    private let vault: Vault

    package init(_ vault: Vault) { self.vault = vault }

    /// Reads a note for an editor, or makes sure that one can be created at the path.
    ///
    /// - Throws: `PathRefusal`.
    package func beginEdit(of path: NotePath, sizeLimit: Int) async throws -> Reported<EditBase> {
        try await vault.mirrored { store in
            try store.log.requireWritable()
            if let problem = path.problem { throw PathRefusal.invalid(path, problem: problem) }
            try store.requireShownInFolder([path])
            if let note = try store.index.note(at: path), note.version.kind != .folder {
                guard note.version.content.size <= sizeLimit else { throw PathRefusal.tooLarge(path, limit: sizeLimit) }
                return EditBase(path: path, text: try store.contents.bytes(of: note.version.content), note: note)
            }
            if let obstacle = try store.index.obstacle(to: path, kind: .file) {
                throw obstacle == path ? PathRefusal.isFolder(path) : .insideNote(path, note: obstacle)
            }
            try Self.requireNoFileMeant(by: path, in: store)
            return EditBase(path: path, text: [], note: nil)
        }
    }

    /// Merges the text with whatever has arrived since the edit began.
    ///
    /// - Returns: The note that holds the text, which may have moved or be a conflict copy.
    package func finishEdit(_ base: EditBase, with text: Bytes) async throws -> Reported<NotePath> {
        try await vault.mirrored { store in
            // The merge needs the text that the edit started from, which may be gone if it was never sent.
            if base.note != nil { _ = try store.contents.add(base.text) }
            return try store.notebook.write(store.contents.add(text), to: base.path, base: base.note).version.path
        }
    }

    /// Someone in a subfolder who names a file there does not want a new note at the top.
    private static func requireNoFileMeant(by path: NotePath, in store: Store) throws {
        let here = Bytes((resolvedPath(".") + "/").utf8) + path.bytes
        guard let folder = store.attachment.path, here.starts(with: folder + "/".utf8),
            let meant = try store.index.note(at: NotePath(bytes: Bytes(here.dropFirst(folder.count + 1))))
        else { return }
        throw PathRefusal.probablyMeant(meant.version.path)
    }
}
