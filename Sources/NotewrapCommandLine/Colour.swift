import NotewrapSystem

/// Emphasis for text on a terminal. The words alone must say everything, since there may be none.
package enum Colour: Int, Sendable {
    case bold = 1
    case red = 31
    case green, yellow
    case cyan = 36

    /// The text as it is, unless `file` is a terminal that has colours and `NO_COLOR` is unset or empty.
    package func paint(_ text: String, for file: File) -> String {
        environmentValue("NO_COLOR") == nil && file.takesControlSequences ? "\u{1b}[\(rawValue)m\(text)\u{1b}[0m" : text
    }

    /// The same in white on black whatever the terminal's theme, for a picture.
    package static func paintWhiteOnBlack(_ text: String, for file: File) -> String {
        environmentValue("NO_COLOR") == nil && file.takesControlSequences ? "\u{1b}[97;40m\(text)\u{1b}[0m" : text
    }
}

extension File {
    package var takesControlSequences: Bool { environmentValue("TERM") ?? "dumb" != "dumb" && isTerminal }
}
