import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Puts this device's entries on the log: the relay's first, and then its own.
struct Appender {
    /// Blobs of up to this size in all go with the entry, in the same request.
    private static let rideLimit: Int = 256 << 10

    let link: RelayLink
    let log: VerifiedLog
    let sending: Sending
    let maker: EntryMaker
    let uploader: Uploader
    let downloader: Downloader
    let applier: LogApplier

    /// The blobs that the manifest's entry must add. One header names only so many, so any more go ahead in entries
    /// that change nothing.
    func announceBlobs(of manifest: Manifest) throws -> [Digest] {
        var containers: [Container] = []
        for change in manifest.changes {
            change.forEachPiece { if containers.last != $0.container { containers.append($0.container) } }
        }
        let cited: [Digest] = containers.grouped { $0 }.compactMap(\.key.holder.blob?.hash)
        var blobs: [Digest] = try log.entries.inOneRead {
            try cited.filter { try log.entries.entry(naming: $0) == nil }
        }
        while blobs.count > Limits.blobsInEntry / 2 {
            try append(Manifest(changes: []), data: [], blobs: Array(blobs.prefix(Limits.blobsInEntry)))
            blobs = Array(blobs.dropFirst(Limits.blobsInEntry))
        }
        return blobs
    }

    /// - Parameter afterUpload: May still stop the entry, if its blobs had to go ahead of it.
    func append(_ manifest: Manifest, data: Bytes, blobs: [Digest], afterUpload: () throws -> Void = {}) throws {
        let body = try maker.body(of: manifest, data: data, advice: "Undo some renames, sync, and go on.")
        let entry = try maker.change(body, blobs: blobs)
        let request = try request(for: [entry])
        if request.blobs.count < entry.header.blobs.count { try afterUpload() }
        try expecting(entry) { try link.client().append(request) }
    }

    /// Appends a manifest that cites no content and fits in an entry, by the route that a full account has left.
    func appendDeletion(_ manifest: Manifest) throws {
        let entry = try maker.change(maker.body(of: manifest))
        try expecting(entry) { try link.client().appendDeletion(entry) }
    }

    /// Appends entries that change no note, all or none.
    func submit(_ entries: [Entry]) throws {
        try link.client().append(request(for: entries))
        try take(entries)
    }

    /// Uploads the blobs that are too large to go in the request. Those that are not here went up from the folder.
    private func request(for entries: [Entry]) throws -> AppendRequest {
        let named: [Digest] = try log.entries.inOneRead {
            try entries.flatMap(\.header.blobs).filter { try log.entries.blobSize($0) != nil }
        }
        guard try named.reduce(0, { try $0 + (log.entries.blobSize($1) ?? 0) }) > Self.rideLimit else {
            return AppendRequest(entries: entries, slots: [], blobs: try named.compactMap(log.entries.blob))
        }
        try uploader.upload(named)
        return AppendRequest(entries: entries, slots: [], blobs: [])
    }

    private func expecting(_ entry: Entry, _ send: () throws -> Void) throws {
        try sending.expect(entry)
        do {
            try send()
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            try sending.forget(entry)
            throw refusal
        }
        try take([entry])
    }

    private func take(_ entries: [Entry]) throws {
        try log.accept(entries)
        try applier.apply(from: downloader)
    }
}
