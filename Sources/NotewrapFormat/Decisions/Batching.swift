import NotewrapSupport

/// Divides unsent changes among entries.
package enum Batching {
    package static let changeLimit: Int = 100_000
    private static let byteLimit: Int = 128 << 20

    /// The places of each batch's edits. Each must be valid on its own, so paths are vacated first, and renames, which
    /// may form a ring, stay together.
    package static func batches(of edits: [Edit]) -> [[Int]] {
        func rank(_ edit: Edit) -> Int {
            edit.new == nil ? 0 : edit.base.map { $0.path != edit.new?.path } == true ? 1 : 2
        }
        let ranks = edits.map(rank)
        let numbers = edits.indices
        let units: [[Int]] =
            numbers.filter { ranks[$0] == 0 }.map { [$0] } + [numbers.filter { ranks[$0] == 1 }]
            + numbers.filter { ranks[$0] == 2 }.map { [$0] }
        func cost(_ number: Int) -> Int {
            max(edits[number].size, (1 + edits[number].ancestry.parents.count) * (byteLimit / changeLimit))
        }
        return units.filter { !$0.isEmpty }.batches(limit: byteLimit) { $0.reduce(0) { $0 + cost($1) } }
            .map { Array($0.joined()) }
    }
}
