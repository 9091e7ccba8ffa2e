import NotewrapProtocol
import NotewrapSupport

/// Which entries are valid, for one `Advance`.
///
/// Finding out takes downloads and hashing, so it is done between transactions. An `Advance` that asks about an entry
/// too early is broken off with `Pending`, and starts again once that is settled.
final class Verdicts {
    enum Pending: Error {
        case entries(after: Int)
        case entry(Int)
        /// If it is a sound checkpoint of that revision, the entries after the revision will be wanted too.
        case checkpoint(Int, revision: Int)
    }

    /// Beyond this, a manifest is opened again when it is applied.
    private static let changesKept: Int = 1_000_000

    private let log: VerifiedLog
    private let contents: ContentStore
    private let supplier: any Supplier
    private let reader: EntryReader
    private let end: Int
    /// For a caller whose transaction cannot be broken off.
    private let settlesAtOnce: Bool
    private var known: [Int: Result<Statement?, any Error>] = [:]
    private var settledAfter: Int = .max
    private var allowance: Int = changesKept
    /// What valid entries cite, so that a rename or a checkpoint after them costs no second hashing.
    private var checked: [Content: [Piece]] = [:]
    private var unlisted: [Manifest] = []

    init(
        through end: Int, log: VerifiedLog, contents: ContentStore, supplier: any Supplier, cancellation: Cancellation,
        settlesAtOnce: Bool
    ) {
        self.end = end
        self.log = log
        self.contents = contents
        self.supplier = supplier
        self.settlesAtOnce = settlesAtOnce
        reader = EntryReader(
            source: contents, supplier: supplier, environment: contents.environment, cancellation: cancellation)
    }

    func require(after start: Int) throws { if start < settledAfter { try ask(.entries(after: start)) } }

    func statement(of item: LogItem) throws -> Statement {
        if known[item.sequence] == nil { try ask(.entry(item.sequence)) }
        return try known[item.sequence]?.get() ?? Statement(of: item, in: contents)
    }

    func checkpoint(at sequence: Int, revision: Int) throws -> Statement {
        guard try log.entries.item(sequence)?.entry.header.kind == .checkpoint else {
            throw FormatError("entry \(sequence) is no checkpoint")
        }
        if known[sequence] == nil { try ask(.checkpoint(sequence, revision: revision)) }
        guard let statement = try log.entries.item(sequence).map(statement), statement.revision == revision else {
            throw FormatError("it is of another revision")
        }
        return statement
    }

    func settle(_ question: Pending) throws {
        switch question {
        case .entries(let start): try judge(after: start)
        case .entry(let sequence): _ = try log.entries.item(sequence).map(judge)
        case .checkpoint(let sequence, let revision):
            try supplier.fetchBodies(after: sequence - 1, through: sequence)
            if try log.entries.item(sequence).flatMap(judge) == revision { try judge(after: revision) }
        }
    }

    private func ask(_ question: Pending) throws {
        guard settlesAtOnce else { throw question }
        try settle(question)
    }

    private func judge(after start: Int) throws {
        guard case let last = min(end, settledAfter), start < last else {
            settledAfter = min(settledAfter, start)
            return
        }
        try supplier.fetchBodies(after: start, through: last)
        try supplier.fetchBlobs(log.entries.namedBlobs(after: start, through: last))
        let prune = log.chain.prune?.sequence ?? 0
        try log.entries.forEach(after: start, through: last) { item in
            let kind = item.entry.header.kind
            guard known[item.sequence] == nil, kind == .change || (kind == .checkpoint && item.sequence > prune) else {
                return
            }
            _ = try judge(item)
        }
        settledAfter = start
    }

    /// Returns the revision of a valid entry.
    private func judge(_ item: LogItem) throws -> Int? {
        do {
            let knowsNothing = try known.isEmpty && contents.isEmpty
            let statement = try reader.validStatement(of: item) { try !knowsNothing && isChecked($0) }
            allowance -= statement.manifest.changes.count + 1
            known[item.sequence] = .success(allowance < 0 ? nil : statement)
            if allowance >= 0 { unlisted.append(statement.manifest) }
            return statement.revision
        } catch let error where error.blamesWriter || error is Unavailable {
            known[item.sequence] = .failure(error)
            return nil
        }
    }

    private func isChecked(_ stored: StoredContent) throws -> Bool {
        if try contents.pieces(of: stored.content) == stored.pieces { return true }
        guard stored.pieces.first?.container.blob != nil else { return false }
        for earlier in exchange(&unlisted, with: []).lazy.flatMap(\.changes).flatMap(\.contents) {
            checked[earlier.content] = earlier.pieces
        }
        return !checked.isEmpty && checked[stored.content] == stored.pieces
    }
}
