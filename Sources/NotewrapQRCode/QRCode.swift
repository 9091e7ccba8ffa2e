import CQREncode

nonisolated(unsafe) private let libqrencode: nw_qrencode = nw_qrencode_load()

/// A QR code, such as that of a pairing link. libqrencode makes it, and is loaded at the first use.
public struct QRCode: Sendable {
    /// Why there is no code.
    public struct Failure: Error, CustomStringConvertible {
        /// The cause, in words. It has nothing of the text.
        public let description: String
    }

    /// The light border that readers need, in modules.
    private static let margin: Int = 4

    /// A square, from the top row down, with its light border. True is dark.
    public let rows: [[Bool]]

    /// - Throws: ``Failure`` if libqrencode is missing, or the text is empty, has a NUL or does not fit.
    public init(_ text: String) throws {
        if let failure = libqrencode.failure {
            throw Failure(
                description:
                    "A QR code needs libqrencode, which did not load (\(String(cString: failure))). Install it.")
        }
        guard !text.utf8.contains(0), let code = libqrencode.QRcode_encodeString(text, 0, QR_ECLEVEL_L, QR_MODE_8, 1)
        else { throw Failure(description: "A QR code holds 1 to about 2,900 bytes of text, with no NUL.") }
        defer { libqrencode.QRcode_free(code) }
        let width: Int = Int(code.pointee.width)
        let inside: Range<Int> = 0..<width
        let span: Range<Int> = -Self.margin..<width + Self.margin
        rows = span.map { y in
            span.map { x in inside.contains(x) && inside.contains(y) && code.pointee.data[y * width + x] & 1 == 1 }
        }
    }

    /// Block characters, two rows to a line, for light text on a dark background.
    public var lines: [String] {
        stride(from: 0, to: rows.count, by: 2).map { y in
            let below: [Bool] = y + 1 < rows.count ? rows[y + 1] : rows[y].map { _ in false }
            return String(zip(rows[y], below).map(Self.block))
        }
    }

    private static func block(isUpperDark: Bool, isLowerDark: Bool) -> Character {
        switch (isUpperDark, isLowerDark) {
        case (false, false): "█"
        case (false, true): "▀"
        case (true, false): "▄"
        case (true, true): " "
        }
    }
}
