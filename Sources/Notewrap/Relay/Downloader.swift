import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Gets the bodies and blobs of entries whose headers have been verified.
package struct Downloader: Supplier {
    let link: RelayLink
    let log: VerifiedLog
    let contents: ContentStore
    let environment: Environment
    /// The last entry that the relay is known to share, if its log has forked from this device's.
    var fork: Int = .max

    package func fetchBodies(after start: Int, through end: Int) throws {
        let head = min(log.chain.head.sequence, fork)
        var done = start
        while let first = try log.entries.firstWithoutBody(after: done, through: min(end, head)) {
            let page = try link.client().readLog(
                LogRequest(from: first, bodiesFrom: 0, slotsHeld: log.chain.keyringEntry.hash, waitSeconds: 0))
            let entries = Array(page.entries.prefix(head - first + 1))
            guard !entries.isEmpty else { return }
            try check(entries, from: first)
            try log.entries.fill(entries)
            done = first + entries.count - 1
        }
    }

    @discardableResult
    package func fetchBlobs(_ blobs: [Digest]) throws -> [Digest] {
        var seen: Set<Digest> = []
        let wanted = try blobs.filter { try seen.insert($0).inserted && log.entries.blobSize($0) == nil }
        guard !wanted.isEmpty else { return [] }
        var missing: [Digest] = []
        var count = 0
        var bytes = 0
        defer { contents.forget() }
        try environment.progress.measuring(.downloading, total: 0) {
            try link.client().download(
                wanted,
                receive: { hash, blob in
                    try contents.receive(blob, hash: hash)
                    count += 1
                    bytes += blob.count
                    environment.progress.advance(by: blob.count, remaining: bytes / count * (wanted.count - count))
                }, damaged: { missing.append($0) })
        }
        return missing
    }

    private func check(_ entries: [Entry], from first: Int) throws {
        // Their headers may have been taken on a later signer's word, which is not enough to apply them.
        let changes = entries.filter { $0.header.kind == .change && $0.body != nil }.map(\.header)
        let forged = try environment.map(changes, with: {}, { header, _ in header.isSigned ? nil : header.sequence })
        if let sequence = forged.compactMap({ $0 }).first {
            throw VaultError.relayDamaged("entry \(sequence) has a wrong signature")
        }
        for (sequence, entry) in zip(first..., entries) {
            guard try log.entries.hash(at: sequence) == entry.header.hash else { throw VaultError.forked }
            guard let body = entry.body else { continue }
            guard body.count <= Limits.body || !entry.header.kind.isSealed, Digest(of: body) == entry.header.bodyHash
            else { throw VaultError.relayDamaged("entry \(sequence) has a body that was altered") }
        }
    }
}
