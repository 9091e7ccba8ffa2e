import NotewrapMerge
import Testing

@Suite struct PartialMergeTests {
    private func partial(_ base: String?, _ earlier: String, _ later: String, name: String = "note.md") throws
        -> PartialMerge
    {
        try #require(
            PartialMerge(
                base: base.map { Array($0.utf8) }, earlier: Array(earlier.utf8), later: Array(later.utf8),
                name: Array(name.utf8)))
    }

    @Test func onlyTheLineThatClashesIsMarked() throws {
        let merge = try partial(
            "- milk\n- tea at noon\n- red jam jar\n", "- oat milk\n- tea at dawn\n- blue jam jar\n",
            "- milk\n- tea at dusk\n- red jam pot\n- rice\n")
        #expect(
            merge.text
                == "- oat milk\n<<<<<<< a\n- tea at dawn\n=======\n- tea at dusk\n>>>>>>> b\n- blue jam pot\n- rice\n")
    }

    @Test func aLineThatOneSideMovedAndTheOtherEditedIsMergedBesideAClash() throws {
        let merge = try partial(
            "At noon.\n\n# Do\n- call the plumber today\n- rest\n\n# Done\n- shop\n",
            "At dawn.\n\n# Do\n- rest\n\n# Done\n- shop\n- call the plumber today\n",
            "At dusk.\n\n# Do\n- call the new plumber today\n- rest\n\n# Done\n- shop\n")
        #expect(merge.clashCount == 1)
        #expect(merge.text.hasSuffix(">>>>>>> b\n\n# Do\n- rest\n\n# Done\n- shop\n- call the new plumber today\n"))
    }

    @Test func aClashOfMeaningIsMarkedAlthoughNoLinesOverlap() throws {
        let merge = try partial(
            "---\na: 1\nb: 2\n---\ntext\n", "---\nc: 3\na: 1\nb: 2\n---\ntext\n",
            "---\na: 1\nb: 2\nc: 4\n---\nmore text\n")
        #expect(merge.taking(earlier: true) == "---\nc: 3\na: 1\nb: 2\n---\nmore text\n")
        #expect(merge.taking(earlier: false) == "---\na: 1\nb: 2\nc: 4\n---\nmore text\n")
    }

    @Test func withNoBaseEveryDifferenceIsAClash() throws {
        #expect(
            try partial(nil, "one\ntwo\n", "one\ntwo\nthree\n").text
                == "one\ntwo\n<<<<<<< a\n=======\nthree\n>>>>>>> b\n")
    }

    @Test func lineEndsTheMarkAndAMissingFinalNewlineAreKept() throws {
        let merge = try partial("\u{feff}noon\r\nmaps", "\u{feff}dawn\r\nmaps", "\u{feff}dusk\r\nmaps")
        #expect(merge.taking(earlier: false) == "\u{feff}dusk\r\nmaps")
        #expect(merge.text.hasSuffix("dusk\r\n>>>>>>> b\r\nmaps"))
        #expect(try partial("noon", "dawn", "dusk").text == "<<<<<<< a\ndawn\n=======\ndusk\n>>>>>>> b\n")
    }

    @Test func aNotesOwnUnderlineIsNoMarker() throws {
        let merge = try partial(
            "Journal\n=======\n\nnoon\n", "Journal\n=======\n\ndawn\n", "Journal\n=======\n\ndusk\n")
        #expect(merge.lineOfLeftoverMarker(in: Array(merge.text.utf8)) == 4)
        #expect(merge.lineOfLeftoverMarker(in: Array("Journal\n=======\n\nten\n".utf8)) == nil)
        #expect(merge.lineOfLeftoverMarker(in: Array("Journal\n=======\n\nten\n  >>>>>>>> b\n".utf8)) == 5)
    }

    @Test func aLabelStaysOnItsLine() throws {
        let marked = try partial(nil, "x\n", "y\n").marked(earlierLabel: [], laterLabel: Array("b\nc".utf8))
        #expect(marked == Array("<<<<<<<\nx\n=======\ny\n>>>>>>> b c\n".utf8))
    }

    @Test func whatIsNotTextHasNoPartialMerge() {
        #expect(PartialMerge(base: nil, earlier: [0], later: [0x41], name: []) == nil)
        #expect(PartialMerge(base: [0], earlier: [0x42], later: [0x41], name: [])?.clashCount == 1)
    }

    @Test func moreClashesThanTriesLoseNoSide() throws {
        let texts = ["noon", "dawn", "dusk"].map { word in
            note((0..<120).flatMap { ["- day\($0)", "- d\($0) \(word)"] })
        }
        let merge = try partial(texts[0], texts[1], texts[2], name: "log.c")
        #expect(merge.clashCount == 120)
        #expect([merge.taking(earlier: true), merge.taking(earlier: false)] == [texts[1], texts[2]])
    }

    @Test func eitherChoiceHasAllOfItsSidesNewWordsAndWhatMergesIsUnchanged() throws {
        var clashing = 0
        for seed: UInt64 in 0..<400 {
            var random = SeededRandom(state: seed)
            let base = (0...random.below(8)).map {
                random.pick(["- item a\($0) b\($0)", "# Head h\($0)", "Text t\($0) here.", ""])
            }
            let sides = ["E", "L"].map { tag in
                note(
                    random.mutate(
                        base,
                        alphabet: base + base.indices.flatMap { ["- new \(tag)\($0)", base[$0] + " \(tag)x\($0)"] }))
            }
            let found = try partial(note(base), sides[0], sides[1])
            if let whole = merge(note(base), sides[0], sides[1]).bytes {
                #expect(found.parts == [.agreed(whole)], "seed \(seed)")
                continue
            }
            clashing += 1
            for (side, tag) in zip(sides, ["E", "L"]) {
                let kept = Set(found.taking(earlier: tag == "E").split { $0.isWhitespace })
                #expect(
                    side.split { $0.isWhitespace }.allSatisfy { !$0.hasPrefix(tag) || kept.contains($0) },
                    "seed \(seed)")
            }
        }
        #expect(clashing > 50)
    }
}

extension PartialMerge {
    fileprivate var text: String {
        String(decoding: marked(earlierLabel: Array("a".utf8), laterLabel: Array("b".utf8)), as: UTF8.self)
    }

    func taking(earlier isEarlier: Bool) -> String {
        let bytes = parts.flatMap { part -> [UInt8] in
            switch part {
            case .agreed(let text): text
            case .clash(let earlier, let later): isEarlier ? earlier : later
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }
}
