/// Finds URLs, mail addresses, `#tags` and the targets of `[[links]]`. One side's host with the other's path leads nowhere.
enum Addresses {
    /// Whether `merged` has an address that neither side has.
    static func areSpliced(in merged: [UInt8], from texts: Versions<[UInt8]>) -> Bool {
        let found = all(in: merged[...])
        return !found.isEmpty && !found.isSubset(of: all(in: texts.earlier[...]).union(all(in: texts.later[...])))
    }

    private static func all(in text: Bytes) -> Set<Bytes> {
        var addresses: Set<Bytes> = []
        var index = text.startIndex
        while index < text.endIndex {
            let isLink = text[..<index].ends(with: "[[")
            var run = text[index...].prefix { isLink ? !$0.isOne(of: "[]|\n") : isInAddress($0) }
            index = max(index + 1, run.endIndex)
            while run.last?.isInWord == false { run = run.dropLast() }
            let isAddress = isLink || run.first == .numberSign || run.indices.contains { isMark(at: $0, in: run) }
            if isAddress, !run.isEmpty { addresses.insert(run) }
        }
        return addresses
    }

    /// Leaves out the scripts without spaces, where nothing says where an address ends.
    private static func isInAddress(_ byte: UInt8) -> Bool {
        (byte.isInWord && byte < WordBag.longLead) || byte.isOne(of: ":/?#@&=%+-_.~")
    }

    private static func isMark(at index: Int, in run: Bytes) -> Bool {
        run[index].isOne(of: "@") || run[index...].starts(with: "://")
    }
}
