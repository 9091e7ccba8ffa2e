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
    /// The ID of the device that deleted it.
    public var deviceID: String = ""
    /// The revision that deleted it. Nil until the deletion has been sent.
    public var revision: Int?
    fileprivate var record: NoteRecord?

    /// For previews and tests.
    public init(id: Note.ID = Note.ID(), path: NotePath, size: Int = 0, deviceName: String = "", deleted: Date? = nil) {
        self.id = id
        self.path = path
        self.size = size
        self.deviceName = deviceName
        self.deleted = deleted
    }

    package init(_ grave: Graveyard.Grave) {
        self.init(
            id: Note.ID(grave.note.id), path: grave.note.version.path, size: grave.note.version.content.size,
            deviceName: grave.device, deleted: grave.time.map(Date.init(milliseconds:)))
        deviceID = grave.deviceID
        revision = grave.revision
        record = grave.note
    }

    fileprivate func requireRecord() throws -> NoteRecord {
        guard let record else { throw VaultError.notFound(path) }
        return record
    }
}

/// A deleted note that a search has found.
public struct DeletedSearchHit: Identifiable, Equatable, Sendable {
    public let note: DeletedNote
    /// Empty if only the note's path has the text.
    public let lines: [SearchHit.Line]

    /// For previews and tests.
    public init(note: DeletedNote, lines: [SearchHit.Line]) {
        self.note = note
        self.lines = lines
    }

    public var id: Note.ID { note.id }
}

extension Vault {
    /// The deleted notes, the latest first, without the conflict copies that were settled.
    ///
    /// A note is there until history is pruned. One whose last text was never sent is there only on this device, for 30
    /// days. A device that joined from a checkpoint first downloads the older history; offline, it lists what it has.
    public func deletedNotes() async throws -> [DeletedNote] { try await deletedNotes(since: .distantPast) }

    /// Those that were deleted at that time or later, and those whose deletion has no time yet.
    public func deletedNotes(since start: Date) async throws -> [DeletedNote] {
        try await fetchHistory([.all])
        return try await read { try $0.graveyard.all(since: start).map(DeletedNote.init) }
    }

    /// As ``search(_:under:matchingCase:linesInEach:)``, in the last texts of ``deletedNotes()``, and in their order.
    public func searchDeleted(
        _ text: String, under folder: NotePath? = nil, matchingCase: Bool = false, linesInEach: Int = 3
    ) async throws -> [DeletedSearchHit] {
        let pattern = try Self.pattern(for: text, matchingCase: matchingCase, linesInEach: linesInEach)
        try await fetchHistory([.all])
        return try await read { store in
            let graves = try store.graveyard.all(under: folder)
            guard !text.isEmpty else { return graves.map { DeletedSearchHit(note: DeletedNote($0), lines: []) } }
            let findings = try store.graveyard.search(
                graves, for: pattern, with: store.bulkReader, linesInEach: linesInEach)
            return zip(graves, findings).compactMap { grave, found in
                let lines = (found ?? []).map { SearchHit.Line(number: $0.line, text: $0.text.text) }
                let isInPath = !pattern.matches(in: grave.note.version.path.bytes, limit: 1).isEmpty
                return lines.isEmpty && !isInPath ? nil : DeletedSearchHit(note: DeletedNote(grave), lines: lines)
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
