/// The YAML (`---`) or TOML (`+++`) block that opens a note.
struct FrontMatter: Equatable {
    enum Syntax { case yaml, toml }

    let syntax: Syntax
    let opening: Bytes
    let content: Bytes
    let closing: Bytes

    var text: [UInt8] { Array(opening) + content + closing }

    /// The note's front matter, if it has any, and the rest.
    static func split(_ note: Bytes) -> (frontMatter: FrontMatter?, body: Bytes) {
        guard note.starts(with: "---") || note.starts(with: "+++") else { return (nil, note) }
        let lines = note.lines
        let fence = lines[0].trimmed
        let syntax: Syntax = fence.first == .plus ? .toml : .yaml
        let closing = lines.dropFirst().first { line in
            line.indentation == 0 && (line.trimmed == fence || (syntax == .yaml && line.trimmed.equals("...")))
        }
        guard fence.count == 3, let closing else { return (nil, note) }
        let content = note[lines[0].endIndex..<closing.startIndex]
        return (
            FrontMatter(syntax: syntax, opening: lines[0], content: content, closing: closing),
            note[closing.endIndex...]
        )
    }

    /// The merged block, which is empty if the note is to have none. Nil for a conflict.
    static func merge(_ blocks: Versions<FrontMatter?>, budget: Budget) -> [UInt8]? {
        if let block = blocks.agreed { return block?.text ?? [] }
        guard let earlier = blocks.earlier, let later = blocks.later, earlier.syntax == later.syntax,
            blocks.base?.syntax ?? earlier.syntax == earlier.syntax
        else { return nil }
        let contents = blocks.map { $0?.content ?? [] }
        let content =
            contents.agreed.map { Array($0) } ?? FieldMerge(syntax: earlier.syntax, budget: budget).run(contents)
        if content?.isBlank == true, !contents.contains(where: { $0.isBlank }) { return [] }
        let opening = blocks.map { $0?.opening }.preferred() ?? []
        let closing = blocks.map { $0?.closing }.preferred() ?? []
        return content.map { Array(opening) + $0 + closing }
    }
}
