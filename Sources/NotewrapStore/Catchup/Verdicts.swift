import NotewrapCrypto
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
    /// What had been applied when this began.
    private let coverage: Coverage
    /// For a caller whose transaction cannot be broken off.
    private let settlesAtOnce: Bool
    private var known: [Int: Result<Statement?, any Error>] = [:]
    private var wrong: [Int: Set<StoredContent>] = [:]
    private var settledAfter: Int = .max
    private var allowance: Int = changesKept
    /// What valid entries cite, so that a rename or a checkpoint after them costs no second hashing.
    private var checked: [Content: [Piece]] = [:]
    private var unlisted: [Manifest] = []

    init(
        through end: Int, log: VerifiedLog, coverage: Coverage, contents: ContentStore, supplier: any Supplier,
        cancellation: Cancellation,
        settlesAtOnce: Bool
    ) {
        self.end = end
        self.log = log
        self.coverage = coverage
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

    /// The damaged texts of an entry that has been found valid.
    func wrongTexts(in sequence: Int) -> Set<StoredContent> { wrong[sequence] ?? [] }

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
        case .entry(let sequence): _ = try log.entries.item(sequence).map { try judge($0) }
        case .checkpoint(let sequence, let revision):
            try supplier.fetchBodies(after: sequence - 1, through: sequence)
            if try log.entries.item(sequence).flatMap({ try judge($0) }) == revision { try judge(after: revision) }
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
        var opened = try prefetch(after: start, through: last)
        try log.entries.forEach(after: start, through: last) { item in
            if needsJudging(item) { _ = try judge(item, opened: opened.removeValue(forKey: item.sequence)) }
        }
        settledAfter = start
    }

    private func needsJudging(_ item: LogItem) -> Bool {
        let kind = item.entry.header.kind
        return known[item.sequence] == nil
            && (kind == .change || (kind == .checkpoint && item.sequence > log.chain.prune?.sequence ?? 0))
    }

    /// Downloads the manifests of many entries together, and then their texts. Returns those that it has opened.
    private func prefetch(after start: Int, through last: Int) throws -> [Int: Statement] {
        let added = Set(try log.entries.namedBlobs(after: start, through: last))
        guard try added.contains(where: { try log.entries.blobSize($0) == nil }) else { return [:] }
        func visit(_ body: (LogItem) throws -> Void) throws {
            try log.entries.forEach(after: start, through: last) { item in
                guard !item.entry.header.blobs.isEmpty, item.entry.body != nil, needsJudging(item) else { return }
                // Judging it will find the same.
                do { try body(item) } catch let error where error.blamesWriter || error is Unavailable {}
            }
        }
        var wanted: [Digest] = []
        try visit { wanted += try Statement.body(of: $0, in: contents).body.manifestBlobs.map(\.hash) }
        try supplier.fetchBlobs(exchange(&wanted, with: []).filter(added.contains))
        var opened: [Int: Statement] = [:]
        var room = allowance
        try visit { item in
            let statement = try Statement(of: item, in: contents) { blobs in
                for blob in blobs where try log.entries.blobSize(blob.hash) == nil {
                    throw Unavailable(blob: blob.hash)
                }
            }
            if !wasValid(item) { wanted += statement.textBlobs }
            room -= statement.manifest.changes.count + 1
            if room >= 0 { opened[item.sequence] = statement }
        }
        try supplier.fetchBlobs(wanted.filter(added.contains))
        return opened
    }

    private func wasValid(_ item: LogItem) -> Bool {
        let sequence = item.sequence
        guard sequence <= coverage.applied, !coverage.rejected.contains(sequence) else { return false }
        return coverage.gaps.allSatisfy { $0.checkpoint == sequence || !($0.start < sequence && sequence <= $0.end) }
    }

    /// Returns the revision of a valid entry.
    private func judge(_ item: LogItem, opened: Statement? = nil) throws -> Int? {
        do {
            let knowsNothing = try known.isEmpty && contents.isEmpty
            let statement = try reader.validStatement(of: item, opened: opened) {
                try !knowsNothing && isChecked($0, in: item)
            }
            if !statement.wrong.isEmpty { wrong[item.sequence] = statement.wrong }
            allowance -= statement.manifest.changes.count + 1
            known[item.sequence] = .success(allowance < 0 ? nil : statement)
            if allowance >= 0, statement.wrong.isEmpty { unlisted.append(statement.manifest) }
            return statement.revision
        } catch let error where error.blamesWriter || error is Unavailable {
            known[item.sequence] = .failure(error)
            return nil
        }
    }

    private func isChecked(_ stored: StoredContent, in item: LogItem) throws -> Bool {
        if try contents.pieces(of: stored.content, as: .text) == stored.pieces { return true }
        // An attachment of format 1 that has been checked once is not downloaded again for that.
        if item.entry.header.version == 1, try contents.knowsAsAttachment(stored.content),
            try wasValid(item)
                || stored.asAttachment.pieces.allSatisfy({ try contents.checkedPlace(of: $0.content) == $0 })
        {
            return true
        }
        guard stored.pieces.first?.container.blob != nil else { return false }
        for earlier in exchange(&unlisted, with: []).lazy.flatMap(\.changes).flatMap(\.contents) {
            checked[earlier.content] = earlier.pieces
        }
        return !checked.isEmpty && checked[stored.content] == stored.pieces
    }
}
