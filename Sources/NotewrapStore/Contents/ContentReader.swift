import NotewrapSupport

/// Reads pieces for one worker, and keeps the last few containers open.
package final class PieceReader {
    private let source: any BlobSource
    private var recent: [(container: Container, data: Bytes)] = []

    package init(_ source: any BlobSource) { self.source = source }

    package func read(_ piece: Piece) throws -> ArraySlice<UInt8> {
        if let known = recent.last(where: { $0.container == piece.container }) {
            return try piece.slice(of: known.data)
        }
        let data = try source.open(piece.container)
        recent = recent.suffix(5) + [(piece.container, data)]
        return try piece.slice(of: data)
    }
}

/// A content that is not on this device. The relay may have it.
package struct Unfetched: Error {
    package let content: Content
}

/// A stretch of a content that is small enough to hold in memory.
package struct ContentPart: Sendable {
    fileprivate let whole: Content
    /// The small content, chunk or text that it is in, and where that starts in the whole.
    fileprivate let chunk: Content
    fileprivate let offset: Int
    fileprivate let range: Range<Int>
}

/// Reads contents for one worker, from the database or else from the folder.
package final class ContentReader {
    private let contents: ContentStore
    private let reader: PieceReader

    package init(_ contents: ContentStore) {
        self.contents = contents
        reader = PieceReader(contents)
    }

    /// Hands over the content chunk by chunk, for as long as `receive` returns true.
    ///
    /// - Throws: `Unfetched`, perhaps midway.
    package func read(_ content: Content, while receive: (ArraySlice<UInt8>) throws -> Bool) throws {
        if let pieces = try contents.pieces(of: content) {
            for piece in pieces { guard try receive(reader.read(piece)) else { return } }
        } else {
            for part in try parts(of: content) { guard try receive(bytes(of: part)) else { return } }
        }
    }

    package func read(_ content: Content, into receive: (ArraySlice<UInt8>) throws -> Void) throws {
        try read(
            content,
            while: {
                try receive($0)
                return true
            })
    }

    package func bytes(of content: Content) throws -> Bytes {
        var bytes: Bytes = []
        try read(content, into: { bytes += $0 })
        return bytes
    }

    /// The first piece. Nil if this device lacks the content.
    package func start(of content: Content) throws -> ArraySlice<UInt8>? {
        do {
            return try parts(of: content).first.map(bytes) ?? []
        } catch is Unfetched {
            return nil
        }
    }

    /// For a reader that takes its time, and holds no transaction meanwhile.
    package func parts(of content: Content) throws -> [ContentPart] {
        let stored = try contents.pieces(of: content)?.map(\.content)
        guard let chunks = try stored ?? (contents.files.has(content) ? contents.chunks(ofAttachment: content) : nil)
        else {
            throw Unfetched(content: content)
        }
        var offset = 0
        return chunks.flatMap { chunk in
            defer { offset += chunk.size }
            return stride(from: 0, to: chunk.size, by: Piece.sizeLimit).map {
                ContentPart(
                    whole: content, chunk: chunk, offset: offset, range: $0..<min($0 + Piece.sizeLimit, chunk.size))
            }
        }
    }

    package func bytes(of part: ContentPart) throws -> ArraySlice<UInt8> {
        let stored = try contents.pieces(of: part.chunk)?.reduce(into: Bytes()) { $0 += try reader.read($1) }
        guard let chunk = try stored ?? contents.files.chunk(part.chunk, at: part.offset, of: part.whole) else {
            throw Unfetched(content: part.whole)
        }
        return chunk[part.range]
    }
}
