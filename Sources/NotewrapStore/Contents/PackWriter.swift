import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Stores contents as drafts for one worker: small ones packed together, large ones in chunks, none twice.
/// They can be read once every writer has finished.
package final class PackWriter {
    private static let chunksAtOnce: Int = 8

    private let contents: ContentStore
    private let sealer: Sealer
    private let firstKey: ContentKey
    private let isLasting: Bool
    private var chunker: Chunker?
    private var pack: Bytes = []
    private var packed: [(content: Content, offset: Int)] = []
    /// The drafts that have been made for the large content under way.
    private let chunkDrafts: Mutex<[(content: Content, blob: Digest)]> = Mutex([])

    init(contents: ContentStore, sealer: Sealer, firstKey: ContentKey, isLasting: Bool) {
        (self.contents, self.sealer, self.firstKey, self.isLasting) = (contents, sealer, firstKey, isLasting)
    }

    package func add(_ bytes: Bytes) throws -> Content {
        guard bytes.count > Piece.sizeLimit else { return try addPiece(bytes, alone: false) }
        var rest = bytes[...]
        return try add(expecting: bytes.count) { count in
            defer { rest = rest.dropFirst(count) }
            return Bytes(rest.prefix(count))
        }
    }

    /// `read` gives as many bytes as asked for, and fewer only at the end.
    package func add(expecting size: Int, from read: (Int) throws -> Bytes) throws -> Content {
        let wanted = min(size, Piece.sizeLimit) + 1
        var window = try read(wanted)
        if window.count == wanted, wanted <= Piece.sizeLimit { window += try read(Piece.sizeLimit + 1 - wanted) }
        guard window.count > Piece.sizeLimit else { return try addPiece(window, alone: false) }
        chunkDrafts.withLock { $0 = [] }
        do {
            return try addChunks(startingWith: window, from: read)
        } catch let error as SystemError {
            // The caller goes on with other files, which may need the room.
            try contents.abandon(chunkDrafts.withLock { $0 })
            throw error
        }
    }

    private func addChunks(startingWith start: consuming Bytes, from read: (Int) throws -> Bytes) throws -> Content {
        var window = start
        let whole = SHA256()
        var chunks: [Content] = []
        var (total, isAtEnd) = (0, false)
        while !window.isEmpty {
            var cut: [Bytes] = []
            while !window.isEmpty, cut.count < Self.chunksAtOnce {
                let count = try firstChunk(of: window[...])
                cut.append(Bytes(window.prefix(count)))
                total += count
                guard total <= Content.sizeLimit else { throw VaultError.noteTooLarge }
                window.removeFirst(count)
                if !isAtEnd {
                    let more = try read(count)
                    isAtEnd = more.count < count
                    window += more
                }
            }
            chunks += try add(chunks: cut, hashingInto: whole)
        }
        let content = Content(hash: whole.finish(), size: total)
        try contents.setChunks(chunks, of: content)
        return content
    }

    /// The length of a large content's next chunk. Unless the content ends there, `rest` must be longer than a piece.
    func firstChunk(of rest: ArraySlice<UInt8>) throws -> Int {
        let chunker = try chunker ?? Chunker(key: firstKey)
        self.chunker = chunker
        return chunker.cut(rest)
    }

    /// The hash of the whole is one job, beside those that hash and seal each chunk.
    func add(chunks: [Bytes], hashingInto whole: SHA256) throws -> [Content] {
        try contents.environment.map(
            [nil] + chunks.map(Optional.some), with: {},
            { chunk, _ -> Content? in
                if let chunk { return try addPiece(chunk, alone: true) }
                for chunk in chunks { whole.update(chunk[...]) }
                return nil
            }
        ).compactMap { $0 }
    }

    package func finish() throws {
        guard !packed.isEmpty else { return }
        try contents.store(pack, pieces: packed, sealer: sealer, lasting: isLasting)
        pack.removeAll(keepingCapacity: true)
        packed = []
    }

    /// Stores a piece whether or not the device already has it.
    func place(_ bytes: ArraySlice<UInt8>, as content: Content) throws {
        if pack.count + bytes.count > Piece.sizeLimit { try finish() }
        packed.append((content, pack.count))
        pack += bytes
    }

    private func addPiece(_ bytes: Bytes, alone: Bool) throws -> Content {
        let content = Content(of: bytes)
        guard try contents.claim(content) else { return content }
        if alone {
            let draft = try contents.store(bytes, pieces: [(content, 0)], sealer: sealer)
            chunkDrafts.withLock { $0.append((content, draft.hash)) }
        } else {
            try place(bytes[...], as: content)
        }
        return content
    }
}
