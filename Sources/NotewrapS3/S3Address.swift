import FoundationEssentials
import NotewrapRelay
import NotewrapSupport

/// A place in an S3-compatible store.
package struct S3Address: Sendable, CustomStringConvertible {
    let bucket: String
    /// Empty, or with a slash at its end.
    let prefix: String
    let region: String
    /// Nil for Amazon's own.
    let endpoint: String?

    /// - Parameter place: Such as `s3://bucket/prefix`.
    package init(_ place: String, endpoint: String?, region: String) throws {
        let names: [Substring] = place.dropFirst("s3://".count).split(separator: "/")
        // These need no escaping in a URL or in XML, which stores and versions of libcurl sign in different ways.
        guard place.hasPrefix("s3://"), !place.hasPrefix("s3:///"), place.utf8.count <= 900, let bucket = names.first,
            names.allSatisfy({ $0.utf8.allSatisfy(Self.isPlain) && $0 != "." && $0 != ".." })
        else {
            throw BlobStoreError(
                "A place for blobs is 'local' or s3://BUCKET/PREFIX, in up to 900 letters, digits and - _ . /.")
        }
        guard (1...63).contains(region.utf8.count), region.utf8.allSatisfy(Self.isPlain) else {
            throw BlobStoreError("AWS_REGION takes a name such as eu-west-1.")
        }
        self.bucket = String(bucket)
        prefix = names.dropFirst().map { $0 + "/" }.joined()
        self.region = region
        self.endpoint = try endpoint.map(Self.origin)
    }

    package var description: String { "s3://\(bucket)/\(prefix.dropLast())" }

    /// With a slash at its end. Amazon wants the bucket in the host's name, but has no certificate for one with a dot.
    package var bucketURL: String {
        if let endpoint { return "\(endpoint)/\(bucket)/" }
        let host: String = "s3.\(region).amazonaws.com" + (region.hasPrefix("cn-") ? ".cn" : "")
        return bucket.contains(".") ? "https://\(host)/\(bucket)/" : "https://\(bucket).\(host)/"
    }

    var isLoopback: Bool {
        ["127.0.0.1", "[::1]", "::1", "localhost"].contains(URLComponents(string: bucketURL)?.host)
    }

    /// Escapes all that a signature's canonical form does.
    static func escaped(_ text: String) -> String {
        text.utf8.map { isPlain($0) || $0 == UInt8(ascii: "~") ? [$0].text : "%" + [$0].hex.uppercased() }.joined()
    }

    private static func isPlain(_ byte: UInt8) -> Bool {
        let character: Character = Character(Unicode.Scalar(byte))
        return character.isASCII && (character.isLetter || character.isNumber || "-_.".contains(character))
    }

    /// The complaint does not quote it, since it may hold a key.
    private static func origin(_ endpoint: String) throws -> String {
        guard endpoint.utf8.count <= 2048,
            let parts = URLComponents(string: endpoint, encodingInvalidCharacters: false),
            ["http", "https"].contains(parts.scheme), parts.host?.isEmpty == false, parts.user == nil,
            parts.password == nil, parts.query == nil, parts.fragment == nil, ["", "/"].contains(parts.path)
        else {
            throw BlobStoreError(
                "--s3-endpoint takes an address such as https://s3.example.org:9000, with no keys, bucket or path.")
        }
        return String(endpoint.dropLast(parts.path.count))
    }
}
