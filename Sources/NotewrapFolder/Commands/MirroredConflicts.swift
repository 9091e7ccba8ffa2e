import Notewrap
import NotewrapSupport

/// A conflict as it was when it was put before the user.
package struct ShownConflict: Sendable {
    package let conflict: Conflict
    /// Nil unless the copy, and the note if there is one, are text.
    package let sides: ConflictSides?
    fileprivate let contents: [Content?]

    fileprivate init(_ found: (copy: NoteRecord, note: NoteRecord?), in store: Store) throws {
        conflict = Conflict(found)
        contents = [found.copy.version.content, found.note?.version.content]
        let isText = try contents.compactMap(\.self).allSatisfy { try store.contents.pieces(of: $0, as: .text) != nil }
        sides = isText ? try ConflictSides(found, in: store) : nil
    }
}

/// Conflicts, with the folder's changes taken in, and with what the user should be told on the way.
package struct MirroredConflicts {
    private let vault: Vault

    package init(_ vault: Vault) { self.vault = vault }

    /// All of them, or those of one note or copy.
    package func list(at path: NotePath?) async throws -> Reported<[Conflict]> {
        try await vault.mirrored {
            try (path.map($0.notebook.conflicts(at:)) ?? $0.notebook.conflicts()).map(Conflict.init)
        }
    }

    /// Reads its texts, as of the last look at the folder. Nil if it has been settled meanwhile.
    package func show(_ conflict: Conflict) async throws -> ShownConflict? {
        try await vault.read { store in try Self.find(conflict, in: store).map { try ShownConflict($0, in: store) } }
    }

    package func requireWritable() async throws { try await vault.read { try $0.log.requireWritable() } }

    package func keep(at path: NotePath, copy isCopyKept: Bool) async throws -> SyncReport {
        try await vault.mirrored { try $0.notebook.settleConflict(at: path, keepingCopy: isCopyKept) }.report
    }

    /// False, with nothing changed, if a side is no longer what the user saw.
    package func keep(_ shown: ShownConflict, copy isCopyKept: Bool) async throws -> Reported<Bool> {
        try await vault.mirrored { store in
            guard let (copy, note) = try Self.find(shown.conflict, in: store),
                [copy.version.content, note?.version.content] == shown.contents
            else { return false }
            try store.notebook.settleConflict(at: copy.version.path, keepingCopy: isCopyKept)
            return true
        }
    }

    /// As ``Vault/keepBothSides(ofConflictAt:)``.
    package func keepBoth(at path: NotePath) async throws -> Reported<[NotePath]> {
        try await vault.mirrored { try $0.notebook.keepBothSides(at: path) }
    }

    /// As ``Vault/resolveConflict(_:with:)``.
    package func settle(_ sides: ConflictSides, with text: Bytes) async throws -> Reported<NoteInfo> {
        try await vault.mirrored { try sides.settle(with: text, in: $0) }
    }

    private static func find(_ conflict: Conflict, in store: Store) throws -> (copy: NoteRecord, note: NoteRecord?)? {
        guard let copy = try store.index.record(of: conflict.id.value), let original = copy.version.conflictOf else {
            return nil
        }
        return (copy, original == copy.id ? nil : try store.index.record(of: original))
    }
}
