import NotewrapCrypto

/// A body or a blob that the log names, and that is not to be had.
package struct Unavailable: Error {
    package let reason: String

    package init(entry sequence: Int) { reason = "entry \(sequence) has no body" }
    package init(blob: Digest) { reason = "blob \(blob.description.prefix(12)) is missing or altered" }
}

/// Brings what a `BlobSource` lacks, as far as it can.
package protocol Supplier {
    func fetchBodies(after start: Int, through end: Int) throws
    /// Returns those that are still lacking afterwards.
    @discardableResult
    func fetchBlobs(_ blobs: [Digest]) throws -> [Digest]
}

extension Supplier {
    package func requireBlobs(_ blobs: [Digest]) throws {
        if let missing = try fetchBlobs(blobs).first { throw Unavailable(blob: missing) }
    }
}
