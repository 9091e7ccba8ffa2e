import NotewrapMerge

func merge(_ base: String, _ earlier: String, _ later: String, name: String = "note.md") -> TextMerge.Outcome {
    TextMerge.merge(
        base: Array(base.utf8), earlier: Array(earlier.utf8), later: Array(later.utf8), name: Array(name.utf8))
}

extension TextMerge.Outcome {
    static func text(_ text: String, _ method: TextMerge.Method) -> Self { .merged(Array(text.utf8), method) }

    var bytes: [UInt8]? {
        guard case .merged(let bytes, _) = self else { return nil }
        return bytes
    }

    var text: String? { bytes.map { String(decoding: $0, as: UTF8.self) } }
}

func note(_ lines: some Sequence<String>) -> String { lines.map { $0 + "\n" }.joined() }

/// SplitMix64, so that a failing seed replays.
struct SeededRandom: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        var value = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
        value = (value ^ (value >> 27)) &* 0x94D0_49BB_1331_11EB
        return value ^ (value >> 31)
    }

    mutating func below(_ limit: Int) -> Int { Int(next() % UInt64(limit)) }
    mutating func pick<Element>(_ choices: [Element]) -> Element { choices[below(choices.count)] }

    /// `pieces` after a few random insertions, deletions and replacements.
    mutating func mutate(_ pieces: [String], alphabet: [String]) -> [String] {
        var pieces = pieces
        for _ in 0...below(3) {
            let start = below(pieces.count + 1)
            let end = min(pieces.count, start + below(3))
            pieces.replaceSubrange(start..<end, with: (0..<below(4)).map { _ in pick(alphabet) })
        }
        return pieces
    }
}
