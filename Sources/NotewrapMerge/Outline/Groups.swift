/// The runs of sibling items that no blank line parts. Two of them in a row may be meant as two lists.
struct Groups {
    /// For each node, the sibling above it.
    private(set) var previous: [Int?]
    /// For each item, the first of its run. Any other node is its own.
    private(set) var heads: [Int]

    init(_ outline: Outline) {
        previous = Array(repeating: nil, count: outline.nodes.count)
        heads = Array(outline.nodes.indices)
        for node in outline.nodes.indices {
            guard let next = outline.nextSibling(of: node) else { continue }
            previous[next] = node
            if outline[node].kind == .item, outline[next].kind == .item, outline[next].gap.isEmpty {
                heads[next] = heads[node]
            }
        }
    }
}
