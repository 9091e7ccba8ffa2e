import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A body or a blob that the log names, and that the relay does not give.
struct Unavailable: Error {
    let reason: String

    init(entry sequence: Int) { reason = "entry \(sequence) has no body" }
    init(blob: Digest) { reason = "blob \(blob.description.prefix(12)) is missing or altered" }
}

/// Getting the bodies and blobs of entries whose headers have been verified.
extension Replica {
    /// Downloads what the relay has of these entries. Whoever needs the rest finds that it is `Unavailable`.
    func download(after start: Int, through end: Int) throws {
        try downloadBodies(after: start, through: end)
        try downloadBlobs(log.namedBlobs(after: start, through: end))
    }

    func downloadBodies(after start: Int, through end: Int) throws {
        var done = start
        while let first = try log.firstWithoutBody(after: done, through: end) {
            let page = try client().readLog(
                LogRequest(from: first, bodiesFrom: 0, slotsHeld: state.chain.keyringEntry.hash, waitSeconds: 0))
            let entries = page.entries.prefix(state.chain.head.sequence - first + 1)
            guard !entries.isEmpty else { return }
            // Their headers may have been taken on a later signer's word, which is not enough to apply them.
            let changes = entries.filter { $0.header.kind == .change && $0.body != nil }.map(\.header)
            if let forged = try environment.map(
                changes, with: {}, { header, _ in header.isSigned ? nil : header.sequence }
            ).compactMap({ $0 }).first {
                throw VaultError.relayDamaged("entry \(forged) has a wrong signature")
            }
            try log.database.write(durable: false) {
                for (sequence, entry) in zip(first..., entries) {
                    guard try log.hash(at: sequence) == entry.header.hash else { throw VaultError.forked }
                    guard let body = entry.body else { continue }
                    guard body.count <= Limits.body || !entry.header.kind.isSealed,
                        Digest(of: body) == entry.header.bodyHash
                    else { throw VaultError.relayDamaged("entry \(sequence) has a body that was altered") }
                    try log.setBody(body, at: sequence)
                }
            }
            done = first + entries.count - 1
        }
    }

    /// Returns the blobs that this device still lacks afterwards.
    @discardableResult
    func downloadBlobs(_ blobs: [Digest]) throws -> [Digest] {
        var seen: Set<Digest> = []
        let wanted = try blobs.filter { try seen.insert($0).inserted && log.blobSize($0) == nil }
        guard !wanted.isEmpty else { return [] }
        var (missing, count, bytes): ([Digest], Int, Int) = ([], 0, 0)
        defer { contents.forget() }
        try environment.progress.measuring(.downloading, total: 0) {
            try client().download(
                wanted,
                receive: { [contents, environment] hash, blob in
                    try contents.receive(blob, hash: hash)
                    (count, bytes) = (count + 1, bytes + blob.count)
                    environment.progress.advance(by: blob.count, remaining: bytes / count * (wanted.count - count))
                }, damaged: { missing.append($0) })
        }
        return missing
    }

    func requireBlobs(_ blobs: [Digest]) throws {
        if let missing = try downloadBlobs(blobs).first { throw Unavailable(blob: missing) }
    }
}
