/// Two versions of a note, merged as far as they go, for a person to finish.
///
/// It makes two real merges: in one the earlier side wins wherever the two clash, and in the other the later side does.
/// The clashes are where those two texts differ. So the rules for what merges are `TextMerge`'s alone, and taking one
/// side of every clash gives a text that has all of that side's edits.
package struct PartialMerge: Equatable, Sendable {
    /// Whole lines.
    package enum Part: Equatable, Sendable {
        case agreed([UInt8])
        case clash(earlier: [UInt8], later: [UInt8])
    }

    package let parts: [Part]

    /// Nil if a side is not text, or is over `TextMerge.sizeLimit`.
    ///
    /// - Parameter base: The version that both started from. With none, every difference is a clash.
    package init?(base given: [UInt8]?, earlier: [UInt8], later: [UInt8], name: [UInt8]) {
        guard Self.isUsable(earlier), Self.isUsable(later) else { return nil }
        let base: [UInt8]? = given.flatMap { Self.isUsable($0) ? $0 : nil }
        if let base, case .merged(let text, _) = TextMerge.merge(base: base, earlier: earlier, later: later, name: name)
        {
            parts = [.agreed(text)]
            return
        }
        let layout: Layout = Layout(Versions(base: base ?? earlier, earlier: earlier, later: later))
        let outcomes: Sides<[UInt8]> = Sides { side in
            base == nil ? layout.texts[side] : FavouringMerge.merge(layout.texts, favouring: side, name: name)
        }
        let found: [Part] = Self.compare(outcomes)
        parts = found.enumerated().map { place, part in
            part.map { layout.restore($0, isStart: place == 0, isEnd: place == found.count - 1) }
        }
    }

    package var clashCount: Int { parts.count { if case .clash = $0 { true } else { false } } }

    /// The text with each clash between lines of `<`, `=` and `>`.
    ///
    /// - Parameter earlierLabel: Names that side on its marker's line, as `laterLabel` does the other.
    package func marked(earlierLabel: [UInt8], laterLabel: [UInt8]) -> [UInt8] {
        let markers: ClashMarkers = ClashMarkers(avoiding: texts)
        return parts.flatMap { part -> [UInt8] in
            switch part {
            case .agreed(let text): text
            case .clash(let earlier, let later): markers.around((earlier, earlierLabel), (later, laterLabel))
            }
        }
    }

    /// The number, from 1, of the first line of an edited text that still is one of `marked`'s markers.
    package func lineOfLeftoverMarker(in edited: [UInt8]) -> Int? {
        clashCount == 0 ? nil : ClashMarkers(avoiding: texts).firstLine(in: edited)
    }

    private var texts: [[UInt8]] {
        parts.flatMap { part -> [[UInt8]] in
            switch part {
            case .agreed(let text): [text]
            case .clash(let earlier, let later): [earlier, later]
            }
        }
    }

    private static func isUsable(_ text: [UInt8]) -> Bool { text.count <= TextMerge.sizeLimit && text.isText }

    private static func compare(_ texts: Sides<[UInt8]>) -> [Part] {
        let budget: Budget = Budget(forBytes: texts.earlier.count + texts.later.count)
        var lexicon: Lexicon = Lexicon(budget: budget)
        let earlier: [Token] = lexicon.lines(of: texts.earlier)
        let later: [Token] = lexicon.lines(of: texts.later)
        var clashes: [Edit] = []
        for edit in Diff.edits(from: earlier, to: later, preferring: { !lexicon.isBlank($0) }, budget: budget) {
            // A blank line that both happen to have does not make two decisions of one.
            if let last = clashes.last, earlier[last.end..<edit.start].allSatisfy({ lexicon.isBlank($0) }) {
                clashes[clashes.count - 1] = Edit(
                    old: last.start..<edit.end, new: later[last.new.startIndex..<edit.new.endIndex])
            } else {
                clashes.append(edit)
            }
        }
        var parts: [Part] = []
        var position: Int = 0
        for clash in clashes {
            if position < clash.start { parts.append(.agreed(lexicon.text(of: earlier[position..<clash.start]))) }
            parts.append(.clash(earlier: lexicon.text(of: earlier[clash.old]), later: lexicon.text(of: clash.new)))
            position = clash.end
        }
        if position < earlier.count { parts.append(.agreed(lexicon.text(of: earlier[position...]))) }
        return parts
    }
}

extension PartialMerge.Part {
    fileprivate func map(_ transform: ([UInt8]) -> [UInt8]) -> Self {
        switch self {
        case .agreed(let text): .agreed(transform(text))
        case .clash(let earlier, let later): .clash(earlier: transform(earlier), later: transform(later))
        }
    }
}
