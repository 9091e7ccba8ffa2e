import NotewrapCrypto

/// Serves work that must be one transaction, and so cannot wait for the relay. When it asks for what is not here, the
/// transaction is undone, and begun again after the download.
final class DeferredSupplier: Supplier {
    private enum Wanted: Error {
        case bodies(after: Int, through: Int)
        case blobs([Digest])
    }

    private let downloader: Downloader
    /// Each download is tried once, so the work gets further every time.
    private var triedBodies: [Range<Int>] = []
    private var triedBlobs: Set<Digest> = []

    /// - Parameter fork: The last stored entry that the relay shares. Later ones come with what bodies there are.
    init(_ downloader: Downloader, fork: Int) {
        var limited = downloader
        limited.fork = fork
        self.downloader = limited
    }

    func supplying<Value>(_ transaction: () throws -> Value) throws -> Value {
        while true {
            do {
                return try transaction()
            } catch Wanted.bodies(let start, let end) {
                try downloader.fetchBodies(after: start, through: end)
                triedBodies.append(start..<end)
            } catch Wanted.blobs(let blobs) {
                try prefetch(blobs)
            }
        }
    }

    private func prefetch(_ blobs: [Digest]) throws {
        try downloader.fetchBlobs(blobs)
        triedBlobs.formUnion(blobs)
    }

    func fetchBodies(after start: Int, through last: Int) throws {
        let end = min(last, downloader.fork)
        guard start < end, !triedBodies.contains(where: { $0.lowerBound <= start && end <= $0.upperBound }),
            try downloader.log.entries.firstWithoutBody(after: start, through: end) != nil
        else { return }
        throw Wanted.bodies(after: start, through: end)
    }

    func fetchBlobs(_ blobs: [Digest]) throws -> [Digest] {
        let missing = try blobs.filter { try downloader.log.entries.blobSize($0) == nil }
        guard missing.allSatisfy(triedBlobs.contains) else {
            throw Wanted.blobs(missing.filter { !triedBlobs.contains($0) })
        }
        return missing
    }
}
