import CZstd
import NotewrapSupport

/// A text that is stored as a patch: zstd of it, with an earlier text as the prefix.
package struct Difference: Hashable, Sendable, BinaryCodable {
    /// How many of a note's versions in a row may be differences.
    package static let chainLimit: Int = 100
    /// A shorter text fits an entry's padding about as well as its patch does.
    package static let shortestText: Int = 4096

    package let base: Content
    package let result: Content
    /// Where the patch is: in a blob or an entry.
    package let container: Container
    package let offset: Int
    package let patchSize: Int

    package init(base: Content, result: Content, container: Container, offset: Int, patchSize: Int) {
        self.base = base
        self.result = result
        self.container = container
        self.offset = offset
        self.patchSize = patchSize
    }

    package var piece: Piece { Piece(content: result, container: .difference(self), offset: 0) }

    /// Nil unless it is much smaller than the text would be by itself.
    package static func patch(from base: Bytes, to text: Bytes) -> Bytes? {
        guard let context = ZSTD_createCCtx() else { return nil }
        defer { ZSTD_freeCCtx(context) }
        // The window has to reach from the end of the text back to the start of the base.
        let windowLog = Int.bitWidth - (base.count + text.count).leadingZeroBitCount
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, Int32(windowLog))
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1)
        let room = text.count / 8
        let patch = base.withUnsafeBytes { prefix in
            Bytes(unsafeUninitializedCapacity: room) { buffer, count in
                ZSTD_CCtx_refPrefix(context, prefix.baseAddress, prefix.count)
                let result = ZSTD_compress2(context, buffer.baseAddress, room, text, text.count)
                count = ZSTD_isError(result) == 0 ? result : 0
            }
        }
        return patch.isEmpty ? nil : patch
    }

    /// The caller checks the hash of what comes out.
    ///
    /// - Parameter data: All that `container` holds.
    package func applied(to text: Bytes, patchIn data: Bytes) throws -> Bytes {
        guard offset + patchSize <= data.count else { throw FormatError("a patch lies outside its container") }
        guard let context = ZSTD_createDCtx() else { throw VaultError(.failed, "Notewrap has run out of memory.") }
        defer { ZSTD_freeDCtx(context) }
        let patch = Bytes(data[offset..<offset + patchSize])
        let output = text.withUnsafeBytes { prefix in
            Bytes(unsafeUninitializedCapacity: result.size) { buffer, count in
                ZSTD_DCtx_refPrefix(context, prefix.baseAddress, prefix.count)
                let size = ZSTD_decompressDCtx(context, buffer.baseAddress, result.size, patch, patch.count)
                count = ZSTD_isError(size) == 0 ? size : 0
            }
        }
        guard output.count == result.size else { throw FormatError("a patch does not fit its base") }
        return output
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            base: reader.value(), result: reader.value(), container: Container(from: &reader, isPlain: true),
            offset: reader.number(), patchSize: reader.number(max: BlobReference.sizeLimit))
        guard [base, result].allSatisfy({ (1...ContentKind.textLimit).contains($0.size) }) else {
            throw FormatError("a difference is between texts that are empty or too long")
        }
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(base)
        writer.value(result)
        writer.value(container)
        writer.number(offset)
        writer.number(patchSize)
    }
}
