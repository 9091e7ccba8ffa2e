import NotewrapCrypto
import NotewrapSupport

/// What one kind of link carries, beside the way to the relay.
package protocol LinkDetails: BinaryCodable, Sendable {
    /// The word after `notewrap:`.
    static var kind: String { get }
}

package struct InviteDetails: LinkDetails, Equatable {
    package static let kind: String = "invite"

    package let code: String

    package init(code: String) { self.code = code }

    package init(from reader: inout ByteReader) throws { code = try reader.text(max: 256) }

    package func write(to writer: inout ByteWriter) { writer.text(code) }
}

package enum LinkProblem: Error, Equatable {
    case notALink
    /// It is cut short, or a character has changed.
    case damaged
    /// It is whole, but for something else.
    case otherKind
    case newer
}

/// One line of text that leads a device to a relay. It is a secret.
package struct Link<Details: LinkDetails>: Sendable {
    package static var textLimit: Int { 8192 }
    private static var scheme: String { "notewrap" }
    private static var version: UInt8 { 1 }
    private static var checkSize: Int { 4 }
    private static var quotes: String { "\"'`<>‘’“”„«»" }

    package let url: String
    /// Nil if an authority vouches for the relay.
    package let pin: KeyPin?
    /// Seconds since 1970.
    package let expires: Int
    package let details: Details

    package init(url: String, pin: KeyPin?, expires: Int, details: Details) {
        self.url = url
        self.pin = pin
        self.expires = expires
        self.details = details
    }

    /// Case and blanks do not count: a QR code holds capitals best, and mail breaks long lines. Nor does the
    /// punctuation that a sentence or a quoted reply puts around it, or a web client's address before a `#`.
    ///
    /// - Throws: `LinkProblem`.
    package init(_ text: String) throws {
        guard Self.isMeant(by: text) else { throw LinkProblem.notALink }
        let parts: [Bytes] = Self.letters(of: text).split(separator: UInt8(ascii: ":")).map { Bytes($0) }
        guard text.utf8.count <= Self.textLimit, parts.count == 3, let bytes = CrockfordBase32.decode(parts[2]) else {
            throw LinkProblem.damaged
        }
        let kind: String = parts[1].text.lowercased()
        let body: Bytes = Bytes(bytes.dropLast(Self.checkSize))
        guard bytes == body + Self.check(of: body, kind: kind) else { throw LinkProblem.damaged }
        guard kind == Details.kind else { throw LinkProblem.otherKind }
        var reader: ByteReader = ByteReader(body)
        do {
            let version: UInt8 = try reader.byte()
            guard version == Self.version else { throw version > Self.version ? LinkProblem.newer : .damaged }
            self.init(
                url: try reader.text(max: Limits.url), pin: try reader.optional(),
                expires: try reader.number(max: 1 << 37),
                details: try reader.value())
            try reader.finish()
        } catch is FormatError {
            throw LinkProblem.damaged
        }
    }

    /// Whether the text starts as a link of any kind does. `notewrap:8484` is a host and a port.
    package static func isMeant(by text: String) -> Bool {
        let start: Bytes = letters(of: text)
        let prefix: Bytes = Bytes((scheme.uppercased() + ":").utf8)
        return start.starts(with: prefix) && start.dropFirst(prefix.count).first.map("0123456789".utf8.contains) != true
    }

    /// Whether the text starts as a link of this kind does.
    package static func namesItsKind(_ text: String) -> Bool {
        letters(of: text).starts(with: "\(scheme):\(Details.kind):".uppercased().utf8)
    }

    /// Whether the text is all of a link, of any kind or version.
    package static func isWhole(_ text: String) -> Bool {
        do {
            _ = try Self(text)
            return true
        } catch {
            return [LinkProblem.otherKind, .newer].contains { $0 == error as? LinkProblem }
        }
    }

    /// How many characters the text has, if it could be a later line of a link.
    package static func length(ofPiece text: String) -> Int? {
        let piece: Bytes = letters(of: text)
        return !piece.isEmpty && piece.allSatisfy(\.isASCIILetterOrDigit) ? piece.count : nil
    }

    package var body: Bytes {
        ByteWriter.build { writer in
            writer.byte(Self.version)
            writer.text(url)
            writer.optional(pin)
            writer.number(expires)
            writer.value(details)
        }
    }

    package var text: String {
        let letters: String = CrockfordBase32.encode(body + Self.check(of: body, kind: Details.kind))
        return "\(Self.scheme):\(Details.kind):\(letters)"
    }

    private static func letters(of text: String) -> Bytes {
        var letters: String = String(text.prefix(textLimit)).filter { !$0.isWhitespace && !quotes.contains($0) }
        while letters.last == "." { letters.removeLast() }
        let bytes: Bytes = Bytes(letters.uppercased().utf8)
        let isAddress: Bool = ["HTTP://", "HTTPS://"].contains { bytes.starts(with: $0.utf8) }
        guard isAddress, let mark = bytes.firstIndex(of: UInt8(ascii: "#")) else { return bytes }
        return Bytes(bytes[(mark + 1)...])
    }

    private static func check(of body: Bytes, kind: String) -> Bytes {
        Bytes(Digest(of: labelled("link", [Bytes(kind.utf8), body])).bytes.prefix(checkSize))
    }
}

package typealias InviteLink = Link<InviteDetails>
