import Notewrap

/// A note's title is its path, without `.md`. So it has the same name in a folder that the `notewrap` command mirrors.
extension NotePath {
    private static let suffix: String = ".md"

    init(title: String) throws {
        guard !title.allSatisfy(\.isWhitespace) else { throw FormError("Give the note a title.") }
        self.init(title + Self.suffix)
    }

    var title: String {
        let name = string ?? description
        return name.hasSuffix(Self.suffix) ? String(name.dropLast(Self.suffix.count)) : name
    }
}
