/// Counts tokens in the inputs and the result, to catch what a diff cannot see: it takes a move for two unrelated edits.
struct Census {
    private var counts: [(base: Int32, earlier: Int32, later: Int32, merged: Int32)]

    init(_ tokens: Versions<[Token]>, merged: [Token], tokenCount: Int) {
        counts = Array(repeating: (0, 0, 0, 0), count: tokenCount)
        for token in tokens.base { counts[token].base += 1 }
        for token in tokens.earlier { counts[token].earlier += 1 }
        for token in tokens.later { counts[token].later += 1 }
        for token in merged { counts[token].merged += 1 }
    }

    /// False if something that the base has once was moved by one side and deleted, or moved elsewhere, by the other.
    func isFaithful(about matters: (Token) -> Bool) -> Bool {
        counts.indices.allSatisfy { token in
            let count = counts[token]
            guard count.base == 1, count.earlier <= 1, count.later <= 1 else { return true }
            return count.merged == min(count.earlier, count.later) || !matters(token)
        }
    }

    /// Whether the result has twice what no version has more than once.
    func isSplit(_ token: Token) -> Bool {
        let count = counts[token]
        return count.merged > 1 && max(count.base, count.earlier, count.later) <= 1
    }

    /// Whether the token is new, and the result has it more often than either side does.
    func isDoubled(_ token: Token) -> Bool {
        let count = counts[token]
        return count.base == 0 && count.merged > max(count.earlier, count.later)
    }
}
