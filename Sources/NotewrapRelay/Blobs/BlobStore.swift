import NotewrapCrypto
import NotewrapSupport

/// A place for blobs' bytes outside the database. The database stays the record of what exists.
package protocol BlobStore: Sendable {
    /// The options that choose this place, as an operator would give them. The database remembers it.
    var options: String { get }
    /// What to call it in a message.
    var description: String { get }

    /// What ties this place to one database. Nil if there is none.
    func marker() throws -> Bytes?
    /// Durably. Nil removes it.
    func setMarker(_ marker: Bytes?) throws
    /// Once it returns, every one of them survives a power cut. After a failure, any may be there in part.
    func put(_ objects: [(name: ObjectName, blob: Blob)]) throws
    /// Nil if there is no such object.
    ///
    /// - Parameter hash: What the bytes should hash to, for a store that gets them over a network.
    func get(_ name: ObjectName, hash: Digest) throws -> Bytes?
    /// Whether the object is gone or has another size, as far as that is cheap to tell for a thousand at a time.
    func hasLost(_ name: ObjectName, size: Int) throws -> Bool
    /// An object that is not there counts as removed.
    func remove(_ names: [ObjectName]) throws
    /// Visits every object, some at a time, for as long as `visit` returns true. Whatever else is there is passed over.
    func list(while visit: ([ObjectName]) throws -> Bool) throws
}

extension BlobStore {
    func isEmpty() throws -> Bool {
        var isEmpty: Bool = true
        try list { names in
            isEmpty = names.isEmpty
            return isEmpty
        }
        return isEmpty
    }
}

package struct Blob: Sendable {
    package let data: ArraySlice<UInt8>
    package let hash: Digest

    package init(_ data: Bytes) { self.init(slice: data[...]) }

    init(slice: ArraySlice<UInt8>) {
        data = slice
        hash = slice.withUnsafeBytes(Digest.init(of:))
    }
}

/// Never holds a key.
package struct BlobStoreError: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}
