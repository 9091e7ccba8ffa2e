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

/// Reads whole contents for one worker.
package final class ContentReader {
    private let contents: ContentStore
    private let reader: PieceReader

    package init(_ contents: ContentStore) {
        self.contents = contents
        reader = PieceReader(contents)
    }

    package func read(_ content: Content, into receive: (ArraySlice<UInt8>) throws -> Void) throws {
        for piece in try contents.requirePieces(of: content) { try receive(reader.read(piece)) }
    }

    package func bytes(of content: Content) throws -> Bytes {
        var bytes: Bytes = []
        try read(content) { bytes += $0 }
        return bytes
    }

    /// The first piece. Nil if this device lacks the content.
    package func start(of content: Content) throws -> ArraySlice<UInt8>? {
        try contents.pieces(of: content).map { try $0.first.map(reader.read) ?? [] }
    }
}
