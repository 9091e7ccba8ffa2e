import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A verified log with its blobs and keys: a device's own, or a backup's. Workers may share it.
package protocol BlobSource {
    func item(_ sequence: Int) throws -> LogItem?
    /// As it is stored.
    func sealedBlob(_ hash: Digest) throws -> Bytes?
    /// The first entry that added the blob to the vault.
    func entry(naming blob: Digest) throws -> Int?
    func sealer(epoch: Int) throws -> Sealer
    /// Where a text is that a difference starts from.
    func pieces(ofBase text: Content) throws -> [Piece]?
    var recentTexts: RecentTexts { get }
}

extension BlobSource {
    /// - Throws: `FormatError` or `CryptoError` if its writer made it wrongly; `VaultError` if the disk damaged it.
    package func open(_ container: Container) throws -> Bytes {
        switch container {
        case .entry(let sequence):
            guard let item = try item(sequence), item.entry.header.kind == .change else {
                throw FormatError("entry \(sequence) holds no content")
            }
            return try (body(of: item) as ChangeBody).data
        case .blob(let blob), .attachment(let blob):
            let sealer = try sealer(epoch: blob.epoch)
            return try blamingDisk(unless: sealedBlob(blob.hash), hasHash: blob.hash) {
                try sealer.open($0, blob: blob)
            }
        case .difference(let difference): return try recentTexts[difference.result] ?? result(of: difference)
        case .nowhere: throw FormatError("a content has no place")
        }
    }

    /// Applies a difference, and those that it rests on, and checks what comes out.
    package func result(of difference: Difference) throws -> Bytes {
        var chain = [difference]
        var text: Bytes?
        while text == nil, let base = chain.last?.base {
            text = recentTexts[base]
            guard text == nil else { break }
            guard chain.count <= LocationTable.depthLimit, let pieces = try pieces(ofBase: base) else {
                throw FormatError("the text that a difference starts from is missing")
            }
            if case .difference(let earlier)? = pieces.first?.container {
                chain.append(earlier)
            } else {
                text = try pieces.reduce(into: []) { $0 += try $1.slice(of: open($1.container)) }
            }
        }
        let result = try chain.reversed().reduce(text ?? []) { try $1.applied(to: $0, patchIn: open($1.container)) }
        guard Content(of: result) == difference.result else { throw FormatError("a content has a wrong hash") }
        recentTexts.add(result, as: difference.result)
        return result
    }

    /// Opens a change as a `ChangeBody`, or a checkpoint as a `CheckpointBody`.
    func body<Body: BinaryCodable>(of item: LogItem) throws -> Body {
        let sealer = try sealer(epoch: item.epoch)
        let header = item.entry.header
        return try blamingDisk(unless: item.entry.body, hasHash: header.bodyHash) {
            try Body(
                decoding: sealer.open(
                    $0, as: header.kind == .change ? .change : .checkpoint, id: header.writeID,
                    limit: ChangeBody.sizeLimit))
        }
    }

    /// What does not open was either written wrongly or damaged here. Only the first may be held against its writer.
    private func blamingDisk<Value>(unless sealed: Bytes?, hasHash hash: Digest, _ open: (Bytes) throws -> Value) throws
        -> Value
    {
        guard let sealed else { throw VaultError.stateDamaged("a blob or an entry is missing from it") }
        do {
            return try open(sealed)
        } catch  where Digest(of: sealed) != hash {
            throw VaultError.stateDamaged("a blob or an entry in it has changed")
        }
    }
}
