extension String {
    /// A sentence for a secret that has a space or an invisible character at one end, where it is easily overlooked.
    package func strayBlankRemark(calling noun: String) -> String? {
        let ends = [("begins", unicodeScalars.first), ("ends", unicodeScalars.last)].compactMap { verb, scalar in
            scalar?.blankName.map { "\(verb) with \($0)" }
        }
        guard !ends.isEmpty else { return nil }
        return "The \(noun) that was given \(ends.joined(separator: " and ")), which counts as part of it."
    }
}

extension Unicode.Scalar {
    fileprivate var blankName: String? {
        if self == " " { return "a space" }
        if self == "\t" { return "a tab" }
        if properties.isWhitespace { return "a special space" }
        return [.format, .control].contains(properties.generalCategory) ? "an invisible character" : nil
    }
}
