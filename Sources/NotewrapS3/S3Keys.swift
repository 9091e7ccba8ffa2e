import NotewrapRelay

/// What signs requests. They come from the operator alone: nothing here asks a metadata service.
package struct S3Keys: Sendable {
    let id: String
    let secret: String
    let sessionToken: String?

    package init(id: String, secret: String, sessionToken: String? = nil) throws {
        let given: [String: String?] = [
            "AWS_ACCESS_KEY_ID": id, "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": sessionToken,
        ]
        for (name, value) in given where value?.utf8.allSatisfy(Self.isVisible) == false {
            throw BlobStoreError("\(name) has a space, a line break or a character that is not ASCII. Set it anew.")
        }
        self.id = id
        self.secret = secret
        self.sessionToken = sessionToken
    }

    private static func isVisible(_ byte: UInt8) -> Bool { byte > UInt8(ascii: " ") && byte <= UInt8(ascii: "~") }

    func areQuoted(by text: String) -> Bool {
        // A very short key, as a test store has, is part of many words.
        [id, secret, sessionToken ?? ""].contains { $0 == text || ($0.count >= 8 && text.contains($0)) }
    }
}
