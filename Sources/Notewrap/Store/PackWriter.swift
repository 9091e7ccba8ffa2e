import NotewrapCrypto
import NotewrapSupport

/// Stores contents as drafts for one worker: small ones packed together, large ones in chunks, none twice.
/// They can be read once every writer has finished.
package final class PackWriter {
    private let contents: ContentStore
    private let sealer: Sealer
    private let firstKey: ContentKey
    private let isLasting: Bool
    private var chunker: Chunker?
    private var pack: Bytes = []
    private var packed: [(content: Content, offset: Int)] = []

    init(contents: ContentStore, sealer: Sealer, firstKey: ContentKey, isLasting: Bool) {
        self.isLasting = isLasting

        (self.contents, self.sealer, self.firstKey) = (contents, sealer, firstKey)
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

        let chunker = try chunker ?? Chunker(key: firstKey)
        self.chunker = chunker
        let whole = SHA256()
        var chunks: [Content] = []
        var (total, isAtEnd) = (0, false)
        while !window.isEmpty {
            let chunk = Bytes(window.prefix(chunker.cut(window)))
            total += chunk.count
            guard total <= Content.sizeLimit else { throw VaultError.noteTooLarge }
            whole.update(chunk[...])
            chunks.append(try addPiece(chunk, alone: true))
            window.removeFirst(chunk.count)
            if !isAtEnd {
                let more = try read(chunk.count)
                isAtEnd = more.count < chunk.count
                window += more
            }
        }
        let content = Content(hash: whole.finish(), size: total)
        try contents.setChunks(chunks, of: content)
        return content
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
            try contents.store(bytes, pieces: [(content, 0)], sealer: sealer)
        } else {
            try place(bytes[...], as: content)
        }
        return content
    }
}

/// Cuts large contents where their bytes say so, which keeps most chunks the same after an insertion.
///
/// The table is keyed by the vault's first content key, so cut points differ from vault to vault.
struct Chunker {
    private static let shortest: Int = 256 << 10
    private static let boundaryBits: UInt64 = 18

    private let table: [UInt64]

    init(key: ContentKey) throws {
        table = try HKDF.sha256(key.secret, info: labelled("chunker", []), count: 256 * 8).withUnsafeBytes { bytes in
            (0..<256).map { UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: $0 * 8, as: UInt64.self)) }
        }
    }

    /// The length of the first chunk.
    func cut(_ window: Bytes) -> Int {
        let end = min(window.count, Piece.sizeLimit)
        guard end > Self.shortest else { return end }
        return window.withUnsafeBufferPointer { bytes in
            table.withUnsafeBufferPointer { table in
                var hash: UInt64 = 0
                for position in Self.shortest - 64..<end {
                    hash = hash << 1 &+ table[Int(bytes[position])]
                    if hash >> (64 - Self.boundaryBits) == 0, position >= Self.shortest { return position + 1 }
                }
                return end
            }
        }
    }
}
