import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Stores contents as drafts for one worker: small ones packed together, large ones in chunks, none twice, and text apart
/// from attachments. They can be read once every writer has finished.
package final class PackWriter {
    private struct Pack {
        var data: Bytes = []
        var pieces: [(content: Content, offset: Int)] = []
    }

    /// Some of a large content, cut as far as more bytes could not move a cut.
    private struct Stretch {
        var chunks: [ArraySlice<UInt8>] = []
        var rest: ArraySlice<UInt8>
    }

    /// Stays in the processor's cache.
    private static let readSize: Int = 128 << 10

    private let contents: ContentStore
    private let sealer: Sealer
    private let firstKey: ContentKey
    private let isLasting: Bool
    private let leavesFiles: Bool
    private var chunker: Chunker?
    private var packs: [ContentKind: Pack] = [:]
    /// The drafts that have been made for the large content under way.
    private let chunkDrafts: Mutex<[(content: Content, blob: Digest)]> = Mutex([])

    init(contents: ContentStore, sealer: Sealer, firstKey: ContentKey, isLasting: Bool, leavesFiles: Bool) {
        self.contents = contents
        self.sealer = sealer
        self.firstKey = firstKey
        self.isLasting = isLasting
        self.leavesFiles = leavesFiles
    }

    /// Workers wait for each other after each stretch. But each may be reading a large file, so only a few get long ones.
    private var stretchSize: Int { (2...4).contains(contents.environment.workers) ? 8 << 20 : 4 << 20 }

    package func add(_ bytes: Bytes) throws -> Content { try add(startingWith: bytes, isWhole: true) { _ in [] } }

    /// `read` gives as many bytes as asked for, and fewer only at the end. It may be called on another thread.
    package func add(expecting size: Int, from read: (Int) throws -> Bytes) throws -> Content {
        let wanted = min(size, ContentKind.textLimit) + 1
        var start = try read(wanted)
        if start.count == wanted, wanted <= ContentKind.textLimit {
            start += try read(ContentKind.textLimit + 1 - wanted)
        }
        return try add(startingWith: start, isWhole: start.count <= ContentKind.textLimit, from: read)
    }

    package func finish() throws { for kind in ContentKind.allCases { try finish(kind) } }

    /// Stores a piece, or a text that a difference gave, whether or not the device already has it.
    package func place(_ bytes: ArraySlice<UInt8>, as content: Content, kind: ContentKind) throws {
        guard bytes.count <= Piece.sizeLimit else {
            let chunks = try cut(bytes, leaving: 0).chunks.map { ($0, Content(of: Bytes($0))) }
            for (bytes, chunk) in chunks { try place(bytes, as: chunk, kind: kind) }
            try finish(kind)
            return try contents.locations(of: kind) { try $0.place(content, at: .chunks(chunks.map(\.1))) }
        }
        if (packs[kind]?.data.count ?? 0) + bytes.count > Piece.sizeLimit { try finish(kind) }
        let offset = packs[kind]?.data.count ?? 0
        packs[kind, default: Pack()].pieces.append((content, offset))
        packs[kind, default: Pack()].data += bytes
    }

    /// Stores the start of an attachment's bytes as chunks, and returns them and what is left over.
    ///
    /// - Parameter tail: So many bytes must follow the start of a chunk, unless the attachment ends here.
    func addChunks(of bytes: Bytes, leaving tail: Int, hashingInto whole: SHA256) throws -> (
        chunks: [Content], rest: Bytes
    ) {
        let stretch = try cut(bytes[...], leaving: tail)
        return (try add(stretch.chunks, as: .attachment, hashingInto: whole) {}, Bytes(stretch.rest))
    }

    private func add(startingWith start: Bytes, isWhole: Bool, from read: (Int) throws -> Bytes) throws -> Content {
        let kind = ContentKind(of: start)
        let content: Content
        if start.count <= Piece.sizeLimit {
            content = Content(of: start)
            if try mustStore(content, as: kind) { try place(start[...], as: content, kind: kind) }
        } else {
            chunkDrafts.withLock { $0 = [] }
            do {
                content = try addChunks(startingWith: start, isWhole: isWhole, as: kind, from: read)
            } catch let error as SystemError {
                // The caller goes on with other files, which may need the room.
                try contents.abandon(chunkDrafts.withLock { $0 })
                throw error
            }
        }
        if leavesFiles, kind == .attachment {
            try contents.files.register(content, as: Appearance(of: start.prefix(Piece.sizeLimit)))
        }
        return content
    }

    private func addChunks(
        startingWith start: Bytes, isWhole: Bool, as kind: ContentKind, from read: (Int) throws -> Bytes
    )
        throws -> Content
    {
        let whole = SHA256()
        var chunks: [Content] = []
        var total = start.count
        var isAtEnd = isWhole
        var stretch = try cut(start[...], leaving: isAtEnd ? 0 : Piece.sizeLimit)
        // Two buffers take turns, since the kernel would have to clear the pages of each new one.
        var (window, spare): (Bytes, Bytes) = ([], [])
        while !stretch.chunks.isEmpty {
            let rest = stretch.rest
            var next = Stretch(rest: [])
            swap(&window, &spare)
            chunks += try add(stretch.chunks, as: kind, hashingInto: whole) {
                guard !isAtEnd else { return }
                window.removeAll(keepingCapacity: true)
                window.reserveCapacity(Piece.sizeLimit + stretchSize)
                window += rest
                for _ in 0..<stretchSize / Self.readSize where !isAtEnd {
                    let more = try read(Self.readSize)
                    isAtEnd = more.count < Self.readSize
                    total += more.count
                    window += more
                }
                guard total <= Content.sizeLimit else { throw VaultError.noteTooLarge }
                next = try cut(window[...], leaving: isAtEnd ? 0 : Piece.sizeLimit)
            }
            stretch = next
        }
        let content = Content(hash: whole.finish(), size: total)
        try contents.setChunks(chunks, of: content, as: kind)
        return content
    }

    private func cut(_ bytes: ArraySlice<UInt8>, leaving tail: Int) throws -> Stretch {
        let chunker = try chunker ?? Chunker(key: firstKey)
        self.chunker = chunker
        var stretch = Stretch(rest: bytes)
        while stretch.rest.count > tail {
            let count = chunker.cut(stretch.rest)
            stretch.chunks.append(stretch.rest.prefix(count))
            stretch.rest = stretch.rest.dropFirst(count)
        }
        return stretch
    }

    /// `meanwhile` and the hash of the whole are one job each, beside those that hash and seal each chunk.
    private func add(
        _ chunks: [ArraySlice<UInt8>], as kind: ContentKind, hashingInto whole: SHA256, meanwhile: () throws -> Void
    ) throws -> [Content] {
        try contents.environment.map(
            Array(-2..<chunks.count), with: {},
            { number, _ -> Content? in
                guard number < 0 else { return try addChunk(chunks[number], as: kind) }
                if number == -1 { try meanwhile() } else { for chunk in chunks { whole.update(chunk) } }
                return nil
            }
        ).compactMap { $0 }
    }

    private func addChunk(_ bytes: ArraySlice<UInt8>, as kind: ContentKind) throws -> Content {
        let content = Content(hash: bytes.withUnsafeBytes(Digest.init(of:)), size: bytes.count)
        if leavesFiles, kind == .attachment { try prepareUpload(of: bytes, as: content) }
        guard try mustStore(content, as: kind) else { return content }
        let draft = try contents.store(Bytes(bytes), pieces: [(content, 0)], as: kind, sealer: sealer)
        chunkDrafts.withLock { $0.append((content, draft.hash)) }
        return content
    }

    private func prepareUpload(of bytes: ArraySlice<UInt8>, as chunk: Content) throws {
        if let chute = contents.chute, try contents.checkedPlace(of: chunk) == nil,
            let piece = try chute.offer(bytes, as: chunk)
        {
            try contents.noteChecked([piece])
        } else {
            try contents.files.hashed.note(bytes, as: chunk)
        }
    }

    private func mustStore(_ content: Content, as kind: ContentKind) throws -> Bool {
        try (kind == .text || !leavesFiles) && contents.claim(content, as: kind)
    }

    private func finish(_ kind: ContentKind) throws {
        guard let pack = packs[kind] else { return }
        try contents.store(pack.data, pieces: pack.pieces, as: kind, sealer: sealer, lasting: isLasting)
        packs[kind] = nil
    }
}
