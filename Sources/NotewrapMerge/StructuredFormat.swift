/// Recognises text formats in which two valid edits can add up to an invalid file.
enum StructuredFormat {
    private static let suffixes: [[UInt8]] = [
        "json", "jsonc", "json5", "geojson", "canvas", "ipynb", "excalidraw", "excalidraw.md", "excalidrawlib", "tldr",
        "xml", "svg", "html", "htm", "xhtml", "drawio", "opml", "plist", "enex", "gpx", "kml", "mm", "fodt", "fods",
        "yaml", "yml", "toml", "base", "ics", "vcf", "rtf", "pdf", "ps", "eps", "asc", "pem", "age",
    ].map { Array(".\($0)".utf8) }

    private static let signatures: [[UInt8]] = ["<?xml", "<svg", "{\\rtf", "%PDF-", "-----BEGIN "].map {
        Array($0.utf8)
    }
    private static let drawingKey = Array("excalidraw-plugin".utf8)

    static func matches(name: [UInt8]) -> Bool {
        let lowercased = name.map { $0.isUppercase ? $0 + 0x20 : $0 }
        return suffixes.contains { $0.last == lowercased.last && lowercased.suffix($0.count) == $0[...] }
    }

    /// Catches the commonest formats under any name.
    static func matches(content: [UInt8]) -> Bool {
        let text = content[...].trimmed
        return isJSON(text) || signatures.contains { text.starts(with: $0) }
            || FrontMatter.keys(in: content).contains { $0.name == drawingKey }
    }

    /// Asks for an object's first key, since notes may start with `[a link]` or `{{a template}}`.
    private static func isJSON(_ text: ArraySlice<UInt8>) -> Bool {
        guard text.last == UInt8(ascii: "}") || text.last == UInt8(ascii: "]") else { return false }
        let object = text.drop { $0 == UInt8(ascii: "[") || $0.isSpace }
        return object.first == UInt8(ascii: "{") && object.dropFirst().trimmed.first == UInt8(ascii: "\"")
    }
}
