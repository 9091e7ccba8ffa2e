import NotewrapSupport

/// An account's name in lower case. It is ASCII, so that every client folds it the same way.
package struct AccountName: Hashable, Sendable, BinaryCodable {
    package static let rule: String = "An account's name has 1 to 128 characters: letters a-z, digits and . _ - + @"
    package static let lengthLimit: Int = 128
    /// For a vault that has no account yet.
    package static let standIn: AccountName = AccountName(unchecked: "local")

    package let text: String

    package init?(_ name: String) {
        guard (1...Self.lengthLimit).contains(name.utf8.count), name.utf8.allSatisfy(Self.allows) else { return nil }
        text = name.lowercased()
    }

    private init(unchecked text: String) { self.text = text }

    package static func allows(_ byte: UInt8) -> Bool { byte.isASCIILetterOrDigit || "-_.+@".utf8.contains(byte) }

    package var bytes: Bytes { Bytes(text.utf8) }

    package init(from reader: inout ByteReader) throws {
        let text = try reader.text(max: Self.lengthLimit)
        guard let name = AccountName(text), name.text == text else { throw FormatError("the account name is invalid") }
        self = name
    }

    package func write(to writer: inout ByteWriter) { writer.text(text) }
}
