/// A stretch of the base with the edits in it that have to be settled together.
struct Cluster {
    var range: Range<Int>
    var earlier: ArraySlice<Edit>
    var later: ArraySlice<Edit>

    /// Groups both sides' edits, in order. Edits that overlap always share a cluster, as do insertions at one place.
    static func all(earlier: ArraySlice<Edit>, later: ArraySlice<Edit>, joiningNeighbours: Bool) -> [Cluster] {
        var clusters: [Cluster] = []
        var (i, j) = (earlier.startIndex, later.startIndex)
        while i < earlier.endIndex || j < later.endIndex {
            let (firstEarlier, firstLater) = (i, j)
            var range: Range<Int>?
            while i < earlier.endIndex || j < later.endIndex {
                let isEarlier =
                    j == later.endIndex
                    || (i < earlier.endIndex && (earlier[i].start, earlier[i].end) <= (later[j].start, later[j].end))
                let next = isEarlier ? earlier[i].old : later[j].old
                if let known = range {
                    let isNeighbour = joiningNeighbours && next.lowerBound == known.upperBound
                    guard next.lowerBound < known.upperBound || next == known || isNeighbour else { break }
                    range = known.lowerBound..<max(known.upperBound, next.upperBound)
                } else {
                    range = next
                }
                if isEarlier { i += 1 } else { j += 1 }
            }
            guard let range else { break }
            clusters.append(Cluster(range: range, earlier: earlier[firstEarlier..<i], later: later[firstLater..<j]))
        }
        return clusters
    }

    var isOneSided: Bool { earlier.isEmpty || later.isEmpty }
    var onlyDeletes: Bool { earlier.allSatisfy({ $0.isDeletion }) && later.allSatisfy({ $0.isDeletion }) }

    func versions(of base: [Token]) -> Versions<[Token]> {
        Versions(
            base: Array(base[range]), earlier: base.applying(earlier, in: range), later: base.applying(later, in: range)
        )
    }

    /// What the stretch becomes if only one side changed it, or both in the same way.
    func agreedResult(in base: [Token]) -> [Token]? {
        if isOneSided { return base.applying(earlier.isEmpty ? later : earlier, in: range) }
        let result = base.applying(earlier, in: range)
        return result == base.applying(later, in: range) ? result : nil
    }
}
