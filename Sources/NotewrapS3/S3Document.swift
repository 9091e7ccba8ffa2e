import NotewrapSupport

/// As much XML as S3's answers need: the texts of elements that have no attributes and no children.
/// Foundation's parser would bring libxml2 and ICU into the relay's image.
package struct S3Document {
    private static let entities: [String: String] = ["amp": "&", "lt": "<", "gt": ">", "quot": "\"", "apos": "'"]

    /// Each starts just after a `<`.
    private let pieces: [ArraySlice<UInt8>]

    /// Nil unless it is a whole document with this root. An answer with status 200 may break off.
    package init?(_ bytes: Bytes, root: String) {
        pieces = bytes.split(separator: UInt8(ascii: "<")).filter { $0.contains(UInt8(ascii: ">")) }
        let first: ArraySlice<UInt8>? = pieces.first { !$0.starts(with: "?".utf8) }
        guard let first, first.starts(with: (root + ">").utf8) || first.starts(with: (root + " ").utf8),
            pieces.last?.starts(with: "/\(root)>".utf8) == true
        else { return nil }
    }

    package func values(of name: String) -> [String] {
        let tag: Bytes = Bytes((name + ">").utf8)
        return pieces.filter { $0.starts(with: tag) }.map { Self.unescaped($0.dropFirst(tag.count)) }
    }

    private static func unescaped(_ text: ArraySlice<UInt8>) -> String {
        let parts: [ArraySlice<UInt8>] = text.split(separator: UInt8(ascii: "&"), omittingEmptySubsequences: false)
        let rest: [String] = parts.dropFirst().map { part in
            guard let end = part.firstIndex(of: UInt8(ascii: ";")), let meaning = entity(Bytes(part[..<end]).text)
            else { return "&" + Bytes(part).text }
            return meaning + Bytes(part[(end + 1)...]).text
        }
        return Bytes(parts.first ?? []).text + rest.joined()
    }

    private static func entity(_ name: String) -> String? {
        guard name.hasPrefix("#") else { return entities[name] }
        let number: UInt32? = name.hasPrefix("#x") ? UInt32(name.dropFirst(2), radix: 16) : UInt32(name.dropFirst())
        return number.flatMap(Unicode.Scalar.init).map(String.init)
    }
}
