import NotewrapCrypto
import NotewrapSupport

/// The text of a key file: a header line, then a line of ID and entry for each key.
package struct KeyFileFormat: Sendable {
    /// An entry is kept as it was read, so that a damaged one is written back unchanged.
    package struct Line: Sendable, Equatable {
        package let id: Int
        let entry: Bytes
    }

    static let sizeLimit: Int = 1 << 20
    private static let checksumSize: Int = 8

    let provider: String
    let namespace: String

    package init(provider: String, namespace: String) {
        self.provider = provider
        self.namespace = namespace
    }

    private var header: Bytes { Bytes("notewrap-keys 1 \(provider) \(namespace)".utf8) }

    /// The store that the header names.
    static func providerName(in contents: Bytes) throws -> String {
        let words = contents.prefix { $0 != .lineFeed }.split(separator: .space, maxSplits: 3).map { Bytes($0).text }
        if words.count > 1, words[0] == "notewrap-keys", let version = Int(words[1]), version > 1 {
            throw FormatError(version: version, of: "it", known: 1)
        }
        guard words.count == 4, words[0] == "notewrap-keys" else { throw FormatError("it is damaged") }
        return words[2]
    }

    package func parse(_ contents: Bytes) throws -> [Line] {
        let rows = contents.split(separator: .lineFeed, omittingEmptySubsequences: false)
        guard try Self.providerName(in: contents) == provider, rows.count >= 3, rows[0] == header[...],
            rows[rows.count - 1].isEmpty
        else {
            throw FormatError("it is damaged, or belongs to another store")
        }
        let lines: [Line] = try rows.dropFirst().dropLast().map { row in
            let digits = Bytes(row.prefix { $0 != .space }).text
            guard let id = Int(digits), id > 0, row.starts(with: "\(id) ".utf8) else {
                throw FormatError("a line has no ID")
            }
            return Line(id: id, entry: Bytes(row.dropFirst(digits.utf8.count + 1)))
        }
        guard Set(lines.map(\.id)).count == lines.count else { throw FormatError("it repeats an ID") }
        return lines
    }

    package func text(of lines: [Line]) -> Bytes {
        ([header] + lines.map { Bytes("\($0.id) ".utf8) + $0.entry }).flatMap { $0 + [.lineFeed] }
    }

    package func binding(_ id: Int) -> Bytes { labelled("storage-key", [Bytes(namespace.utf8), id.encoded]) }

    /// The checksum is no defence. It keeps damage from being reported as a wrong passphrase or another TPM.
    package func line(id: Int, wrapped: Bytes) -> Line {
        let checksum = Digest(of: binding(id) + wrapped).bytes.prefix(Self.checksumSize)
        return Line(id: id, entry: Bytes((wrapped + checksum).base64URL.utf8))
    }

    /// Nil if the line is damaged or out of place.
    package func wrapped(in line: Line) -> Bytes? {
        guard let wrapped = Bytes(base64URL: line.entry.text)?.dropLast(Self.checksumSize) else { return nil }
        return self.line(id: line.id, wrapped: Bytes(wrapped)) == line ? Bytes(wrapped) : nil
    }
}
