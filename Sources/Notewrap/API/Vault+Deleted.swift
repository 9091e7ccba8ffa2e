import FoundationEssentials
import NotewrapSupport

/// A note that was deleted, and can be brought back.
public struct DeletedNote: Identifiable, Equatable, Sendable {
    public let id: Note.ID
    /// Where it was.
    public let path: NotePath
    /// Of its last text, in bytes.
    public let size: Int
    /// The device that deleted it chose this: escape it before showing it.
    public let deviceName: String
    /// By that device's clock. It may be nil until a deletion on this device has been sent.
    public let deleted: Date?
    fileprivate var record: NoteRecord?

    /// For previews and tests.
    public init(id: Note.ID = Note.ID(), path: NotePath, size: Int = 0, deviceName: String = "", deleted: Date? = nil) {
        self.id = id
        self.path = path
        self.size = size
        self.deviceName = deviceName
        self.deleted = deleted
    }

    fileprivate func requireRecord() throws -> NoteRecord {
        guard let record else { throw VaultError.notFound(path) }
        return record
    }
}

extension Vault {
    /// The deleted notes, the latest first, without the conflict copies that were settled.
    ///
    /// A note is there until history is pruned. One whose last text was never sent is there only on this device, for 30
    /// days. A device that joined from a checkpoint first downloads the older history; offline, it lists what it has.
    public func deletedNotes() async throws -> [DeletedNote] {
        try await fetchHistory([.all])
        return try await read { store in
            try store.graveyard.all().map { grave in
                var note = DeletedNote(
                    id: Note.ID(grave.note.id), path: grave.note.version.path, size: grave.note.version.content.size,
                    deviceName: grave.device, deleted: grave.time.map(Date.init(milliseconds:)))
                note.record = grave.note
                return note
            }
        }
    }

    /// Reads a deleted note's last text into memory.
    public func content(of note: DeletedNote) async throws -> Data {
        try await read { Data(try $0.graveyard.text(of: note.requireRecord())) }
    }

    /// Brings a note back under its ID, where it was or at another path. If it is back already, nothing changes.
    ///
    /// - Throws: ``VaultError/Code/pathTaken`` if something is in the way.
    @discardableResult
    public func undelete(_ note: DeletedNote, to path: NotePath? = nil) async throws -> NoteInfo {
        try await change { store in
            NoteInfo(
                try store.graveyard.undelete(note.requireRecord(), to: path ?? note.path), origin: try store.origin)
        }
    }
}
