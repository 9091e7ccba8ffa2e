import Dispatch
import NotewrapCrypto
import NotewrapRelay
import NotewrapSupport
import Synchronization

/// Blobs as objects in an S3-compatible store.
package final class S3BlobStore: BlobStore {
    private typealias WrongAnswer = S3Client.WrongAnswer

    /// How many requests one call has under way.
    private static let width: Int = 8

    private let client: S3Client
    private let address: S3Address
    private let pageSize: Int

    package init(_ settings: S3Client.Settings, pageSize: Int = 1000) {
        client = S3Client(settings)
        address = settings.address
        self.pageSize = pageSize
    }

    package var options: String { "--blobs \(address)" + (address.endpoint.map { " --s3-endpoint " + $0 } ?? "") }

    package var description: String { address.description }

    private var markerKey: String { address.prefix + "marker" }

    package func marker() throws -> Bytes? {
        try client.send(S3Request(method: "GET", target: markerKey)) { body throws(WrongAnswer) in
            guard S3Document(body, root: "Error") == nil else { throw WrongAnswer(reason: "it sent an error") }
            return body
        }
    }

    package func setMarker(_ marker: Bytes?) throws {
        try change(S3Request(method: marker == nil ? "DELETE" : "PUT", target: markerKey, body: marker.map(Blob.init)))
    }

    /// The store checks each body against the hash that was signed.
    package func put(_ objects: [(name: ObjectName, blob: Blob)]) throws {
        try change(objects.map { S3Request(method: "PUT", target: address.prefix + $0.name.path, body: $0.blob) })
    }

    package func get(_ name: ObjectName, hash: Digest) throws -> Bytes? {
        try client.send(S3Request(method: "GET", target: address.prefix + name.path)) { body throws(WrongAnswer) in
            guard Digest(of: body) == hash else { throw WrongAnswer(reason: "it sent wrong bytes for \(name.path)") }
            return body
        }
    }

    /// It would take a request for each object.
    package func hasLost(_ name: ObjectName, size: Int) -> Bool { false }

    package func remove(_ names: [ObjectName]) throws {
        try change(names.map { S3Request(method: "DELETE", target: address.prefix + $0.path) })
    }

    package func list(while visit: ([ObjectName]) throws -> Bool) throws {
        var token: String?
        var seen: Set<Digest> = []
        repeat {
            let page: (keys: [String], next: String?) = try page(after: token)
            let paths: [String] = page.keys.filter { $0.hasPrefix(address.prefix) }.map {
                String($0.dropFirst(address.prefix.count))
            }
            guard try visit(paths.compactMap(ObjectName.init(path:))) else { return }
            token = page.next
            guard seen.insert(Digest(of: Bytes((token ?? "").utf8))).inserted else {
                throw BlobStoreError("The listing of \(address) goes round in a circle.")
            }
        } while token != nil
    }

    private func page(after token: String?) throws -> (keys: [String], next: String?) {
        // In the order in which they are signed, since libcurl 7.88 does not sort them.
        let fields: KeyValuePairs<String, String?> = [
            "continuation-token": token, "list-type": "2", "max-keys": String(pageSize),
            "prefix": address.prefix.isEmpty ? nil : address.prefix,
        ]
        let query: [String] = fields.compactMap { name, value in value.map { name + "=" + S3Address.escaped($0) } }
        let request: S3Request = S3Request(method: "GET", target: "?" + query.joined(separator: "&"))
        let page: (keys: [String], next: String?)? = try client.send(request) { body throws(WrongAnswer) in
            guard let document = S3Document(body, root: "ListBucketResult") else {
                throw WrongAnswer(reason: "it sent no whole listing")
            }
            guard document.values(of: "IsTruncated") == ["true"] else { return (document.values(of: "Key"), nil) }
            guard let next = document.values(of: "NextContinuationToken").first, !next.isEmpty else {
                throw WrongAnswer(reason: "its listing breaks off, and does not say where to go on")
            }
            return (document.values(of: "Key"), next)
        }
        guard let page else { throw BlobStoreError("\(address) cannot be listed. Check --s3-endpoint.") }
        return page
    }

    private func change(_ request: S3Request) throws {
        // A success has no body. One that has is an error inside a 200, or a page of something that is not S3.
        let done: Void? = try client.send(request) { body throws(WrongAnswer) in
            guard body.allSatisfy({ $0 <= UInt8(ascii: " ") }) else { throw WrongAnswer(reason: "it did not confirm") }
        }
        guard done != nil || request.method == "DELETE" else {
            throw BlobStoreError("\(address) did not take an object. Check --s3-endpoint.")
        }
    }

    /// Several at a time, and no more once one has failed.
    private func change(_ requests: [S3Request]) throws {
        let work: Work = Work(requests)
        let group: DispatchGroup = DispatchGroup()
        // Serial queues get a thread each, however many others are waiting for the network.
        for _ in (0..<min(requests.count, Self.width)).dropFirst() {
            DispatchQueue(label: "relay-s3").async(group: group) { work.drain(self.change) }
        }
        work.drain(change)
        group.wait()
        if let failure = work.failure.withLock({ $0 }) { throw failure }
    }

    private final class Work: Sendable {
        let failure: Mutex<(any Error)?> = Mutex(nil)
        private let left: Mutex<[S3Request]>

        init(_ requests: [S3Request]) { left = Mutex(requests) }

        func drain(_ send: (S3Request) throws -> Void) {
            do {
                while let request = left.withLock({ $0.popLast() }) { try send(request) }
            } catch {
                left.withLock { $0 = [] }
                failure.withLock { $0 = error }
            }
        }
    }
}
