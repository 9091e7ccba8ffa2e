/// How a file is merged.
enum Format: Equatable {
    case note(LineSyntax.Dialect)
    /// Code, and any other text whose outline is not a note's.
    case lines
    /// Lines under a header that names their columns.
    case records
    case json
    /// Two valid edits could add up to an invalid file.
    case opaque

    private static let markdown: Vocabulary = Vocabulary("md markdown mdown mkd mdx qmd rmd txt text taskpaper")
    private static let opaqueExtensions: Vocabulary = Vocabulary(
        """
        jsonc json5 geojson ipynb excalidraw excalidrawlib tldr xml svg html htm xhtml drawio opml plist enex gpx kml
        mm fodt fods yaml yml toml base ics vcf rtf pdf ps eps asc pem age
        """)
    private static let signatures: [String] = ["<?xml", "<svg", "{\\rtf", "%PDF-", "-----BEGIN "]

    /// Goes by the name, but knows the commonest formats under any name.
    init(name: [UInt8], texts: [Bytes]) {
        let file = (name.split(separator: .slash).last ?? []).lowercased[...]
        let suffix = file.dropFirst().lastIndex(of: .period).map { file[($0 + 1)...] } ?? []
        if Self.opaqueExtensions.contains(suffix) || file.ends(with: ".excalidraw.md")
            || texts.contains(where: Self.isOpaque)
        {
            self = .opaque
        } else if suffix.equals("json") || suffix.equals("canvas") || texts.contains(where: Self.isJSON) {
            self = .json
        } else if suffix.equals("org") {
            self = .note(.org)
        } else if suffix.equals("csv") || suffix.equals("tsv") {
            self = .records
        } else {
            self = suffix.isEmpty || Self.markdown.contains(suffix) ? .note(.markdown) : .lines
        }
    }

    private static func isOpaque(_ text: Bytes) -> Bool {
        signatures.contains { text.trimmed.starts(with: $0) }
            || FrontMatter.split(text).frontMatter?.content.lines.contains { $0.starts(with: "excalidraw-plugin:") }
                == true
    }

    /// Asks for an object's first key, since notes may start with `[a link]` or `{{a template}}`.
    private static func isJSON(_ text: Bytes) -> Bool {
        guard text.trimmed.last?.isOne(of: "}]") == true else { return false }
        let object = text.drop { $0 == .openBracket || $0.isSpace }
        return object.first == .openBrace && object.dropFirst().trimmed.first == .quote
    }
}
