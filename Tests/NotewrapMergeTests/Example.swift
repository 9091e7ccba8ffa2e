import NotewrapMerge
import Testing

/// Three versions of a file, and what they merge into. `⏎` ends a line, and a leading `…` stands for the base.
struct Example: Sendable, CustomTestStringConvertible {
    let testDescription: String
    private let name: String
    private let base: String
    private let sides: [String]
    private let result: String?

    /// - Parameter result: Nil for a conflict.
    init(
        _ title: String, _ base: String, _ earlier: String, _ later: String, gives result: String?,
        name: String = "note.md"
    ) {
        func expanded(_ text: String) -> String {
            let whole = text.first == "…" ? base + "⏎" + text.dropFirst() : text
            return whole.isEmpty
                ? "" : note(whole.split(separator: "⏎", omittingEmptySubsequences: false).map(String.init))
        }
        testDescription = title
        self.name = name
        self.base = expanded(base)
        sides = [expanded(earlier), expanded(later)]
        self.result = result.map(expanded)
    }

    /// Also with CRLF, and with the sides exchanged, which may change the order of lines and items but nothing else.
    func check() {
        #expect(merge(base, sides[0], sides[1], name: name).text == result)
        #expect(merge(base, sides[1], sides[0], name: name).bytes?.sorted() == result?.utf8.sorted())
        func windows(_ text: String) -> String { text.replacing("\n", with: "\r\n") }
        #expect(merge(windows(base), windows(sides[0]), windows(sides[1]), name: name).text == result.map(windows))
    }

    /// Takes the sides for two files that were created under one name.
    func checkCreated() {
        func created(_ earlier: String, _ later: String) -> [UInt8]? {
            TextMerge.mergeCreated(earlier: Array(earlier.utf8), later: Array(later.utf8), name: Array(name.utf8))
        }
        #expect(created(sides[0], sides[1]).map { String(decoding: $0, as: UTF8.self) } == result)
        #expect(created(sides[1], sides[0])?.sorted() == result?.utf8.sorted())
    }
}
