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

/// Something sealed that holds contents end to end.
package enum Container: Hashable, Sendable, BinaryCodable {
    case blob(BlobReference)
    /// The data inside the body of the change with this sequence number.
    case entry(Int)

    package var blob: BlobReference? { if case .blob(let blob) = self { blob } else { nil } }

    package init(from reader: inout ByteReader) throws {
        self = try reader.flag() ? .entry(try reader.number()) : .blob(try reader.value())
    }

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .blob(let reference):
            writer.flag(false)
            writer.value(reference)
        case .entry(let sequence):
            writer.flag(true)
            writer.number(sequence)
        }
    }
}

/// A small content, or one chunk of a large one, and where it is.
package struct Piece: Equatable, Sendable {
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

/// A content with its pieces: none if it is empty, one up to `Piece.sizeLimit`, else two or more.
package struct StoredContent: Equatable, Sendable {
    package var content: Content
    package var pieces: [Piece]

    package init(content: Content, pieces: [Piece]) { (self.content, self.pieces) = (content, pieces) }
}
