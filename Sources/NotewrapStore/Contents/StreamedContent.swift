import NotewrapCrypto
import NotewrapSupport

/// A content that comes bit by bit. It is stored a stretch at a time, each in a short transaction, so that no lock is held
/// while its source is slow. It is for one task at a time, which must keep its drafts from being swept.
package final class StreamedContent: @unchecked Sendable {
    private static let stretch: Int = 4 << 20

    private var window: Bytes = []
    private var chunks: [Content] = []
    private var size: Int = 0
    private let whole: SHA256 = SHA256()

    package init() {}

    /// How many bytes it can take before `store` must be called.
    package var room: Int { Self.stretch + Piece.sizeLimit - window.count }

    package func append(_ bytes: UnsafeRawBufferPointer) throws {
        size += bytes.count
        guard size <= Content.sizeLimit else { throw VaultError.noteTooLarge }
        window.append(contentsOf: bytes)
    }

    package func store(in contents: ContentStore) throws { try store(in: contents, leaving: Piece.sizeLimit) }

    package func finish(in contents: ContentStore) throws -> Content {
        guard !chunks.isEmpty else { return try contents.add(window) }
        try store(in: contents, leaving: 0)
        let content = Content(hash: whole.finish(), size: size)
        try contents.setChunks(chunks, of: content)
        guard try contents.pieces(of: content) != nil else {
            throw VaultError(.failed, "The vault was rebuilt while the note was coming in. Write it again.")
        }
        return content
    }

    /// A cut is made only where more bytes could not move it.
    private func store(in contents: ContentStore, leaving tail: Int) throws {
        let writer = try contents.makeWriter()
        var cut: [Bytes] = []
        var start = 0
        while window.count - start > tail {
            let end = start + (try writer.firstChunk(of: window[start...]))
            cut.append(Bytes(window[start..<end]))
            start = end
        }
        chunks += try writer.add(chunks: cut, hashingInto: whole)
        window.removeFirst(start)
    }
}
