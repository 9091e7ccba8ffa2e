import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// All that is needed to fetch a blob and open it.
package struct BlobReference: Hashable, Sendable, BinaryCodable {
    /// The most that one blob may hold once it is decompressed.
    package static let sizeLimit: Int = 4 << 20

    /// Of the ciphertext.
    package var hash: Digest
    /// Bound into the sealing context.
    package var id: RandomID
    package var epoch: Int
    /// Of the plaintext.
    package var size: Int

    package init(hash: Digest, id: RandomID, epoch: Int, size: Int) {
        (self.hash, self.id, self.epoch, self.size) = (hash, id, epoch, size)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(
            hash: try reader.value(), id: try reader.value(), epoch: try reader.number(),
            size: try reader.number(max: Self.sizeLimit))
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(hash)
        writer.value(id)
        writer.number(epoch)
        writer.number(size)
    }
}

/// A small content, or one chunk of a large one, and where it is.
package struct Piece: Hashable, Sendable {
    /// Even if it does not compress, this much fits in a blob.
    package static let sizeLimit: Int = 896 << 10
    /// The least that a chunk holds, unless it is the last.
    package static let smallestChunk: Int = 64 << 10

    package var content: Content
    package var container: Container
    package var offset: Int

    package init(content: Content, container: Container, offset: Int) {
        (self.content, self.container, self.offset) = (content, container, offset)
    }

    package func slice(of data: Bytes) throws -> ArraySlice<UInt8> {
        guard offset + content.size <= data.count else { throw FormatError("a piece lies outside its container") }
        return data[offset..<offset + content.size]
    }
}

extension Piece: BinaryCodable {
    package init(from reader: inout ByteReader) throws {
        self.init(content: try reader.value(), container: try reader.value(), offset: try reader.number())
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(content)
        writer.value(container)
        writer.number(offset)
    }
}

/// A content with its pieces: none if it is empty; one up to `Piece.sizeLimit`, or if it is a difference or has no place;
/// else two or more.
package struct StoredContent: Hashable, Sendable, BinaryCodable {
    package var content: Content
    package var pieces: [Piece]

    package init(content: Content, pieces: [Piece]) { (self.content, self.pieces) = (content, pieces) }

    /// A content that its writer could not give a place.
    package init(unplaced content: Content) {
        self.init(content: content, pieces: [Piece(content: content, container: .nowhere, offset: 0)])
    }

    package var isUnplaced: Bool { pieces.first?.container == .nowhere }

    /// Whether a reader leaves it on the relay until it is wanted.
    package var isAttachment: Bool { pieces.first?.container.isAttachment == true }

    package var blobs: [Digest] { pieces.compactMap(\.container.holder.blob?.hash) }

    /// The same places, which format 1 gave without saying what they hold.
    package var asAttachment: StoredContent {
        let marked = pieces.map { piece in
            Piece(
                content: piece.content, container: piece.container.blob.map(Container.attachment) ?? piece.container,
                offset: piece.offset)
        }
        return StoredContent(content: content, pieces: marked)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(content: try reader.value(), pieces: try reader.list())
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(content)
        writer.list(pieces)
    }
}
