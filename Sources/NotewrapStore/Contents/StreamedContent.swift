import NotewrapCrypto
import NotewrapSupport

/// A content that comes bit by bit. It is stored a stretch at a time, each in a short transaction, so that no lock is held
/// while its source is slow. It is for one task at a time, which must keep its drafts from being swept.
package final class StreamedContent: @unchecked Sendable {
    /// Whatever fills a stretch is too long for a text.
    private static let stretch: Int = ContentKind.textLimit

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
        try contents.setChunks(chunks, of: content, as: .attachment)
        guard try contents.pieces(of: content) != nil else {
            throw VaultError(.failed, "The vault was rebuilt while the note was coming in. Write it again.")
        }
        return content
    }

    /// A cut is made only where more bytes could not move it.
    private func store(in contents: ContentStore, leaving tail: Int) throws {
        let added = try contents.makeWriter().addChunks(of: window, leaving: tail, hashingInto: whole)
        chunks += added.chunks
        window = added.rest
    }
}
