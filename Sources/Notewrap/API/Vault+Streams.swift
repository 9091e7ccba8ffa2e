import FoundationEssentials
import NotewrapSupport
import NotewrapSystem

/// One version of a note, in pieces of under 1 MiB. It stays whole whatever happens to the note meanwhile. Only if a
/// mirrored attachment changes before it was ever sent does the stream throw instead.
///
/// While any stream is kept, the vault gives back no room on the disk. So let go of it when you have read it.
public struct NoteStream: AsyncSequence, Sendable {
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let stream: NoteStream
        fileprivate var rest: ArraySlice<ContentPart>

        public mutating func next() async throws -> Data? {
            guard let piece = rest.first else { return nil }
            let bytes = try await stream.vault.read { Data(try ContentReader($0.contents).bytes(of: piece)) }
            rest.removeFirst()
            return bytes
        }
    }

    /// The version that it gives.
    public let info: NoteInfo
    fileprivate let vault: Vault
    fileprivate let pieces: [ContentPart]
    fileprivate let hold: File

    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(stream: self, rest: pieces[...]) }
}

extension Vault {
    /// Reads a note of any size, piece by piece.
    public func stream(_ path: NotePath) async throws -> NoteStream {
        // The cache makes room only while no stream is held.
        try await fetch(path)
        let hold = try await holdDrafts()
        return try await read { store in
            let note = try store.notebook.file(at: path)
            return NoteStream(
                info: NoteInfo(note, origin: try store.origin), vault: self,
                pieces: try ContentReader(store.contents).parts(of: note.version.content), hold: hold)
        }
    }

    /// As ``write(_:to:basedOn:)``, for a note of up to 16 GiB that comes piece by piece.
    ///
    /// Other writes and syncs go on meanwhile. The note changes only at the end: if `source` throws, or the task is
    /// cancelled, the old note stays, and that error is passed on.
    @discardableResult
    public func write<Source: AsyncSequence & Sendable>(
        contentsOf source: Source, to path: NotePath, basedOn: NoteRevision? = nil
    ) async throws -> NoteInfo where Source.Element == Data {
        try await read { try $0.scribe.vet(path, from: basedOn?.base) }
        // A vault sweeps after a write, which it cannot do once this stream holds the drafts.
        try await write { try $0.log.requireWritable() }
        let hold = try await holdDrafts()
        defer { withExtendedLifetime(hold) {} }
        let content = StreamedContent()
        for try await var data in source {
            while !data.isEmpty {
                let count = min(content.room, data.count)
                try data.prefix(count).withUnsafeBytes(content.append)
                data = data.dropFirst(count)
                if content.room == 0 { try await write { try content.store(in: $0.contents) } }
            }
        }
        // A cancelled source may end as if it were whole.
        try Task.checkCancellation()
        return try await change { store in
            try store.feed.noteTold()
            return try store.scribe.write(content.finish(in: store.contents), to: path, basedOn: basedOn)
        }
    }

    package func holdDrafts() async throws -> File {
        try await Worker().run { try self.directory.files.holdDrafts($0) }
    }
}
