import FoundationEssentials
import NotewrapSupport

/// Writes, moves and deletions that ``Vault/commit(_:)`` makes in order, and all or none.
public struct NoteBatch: Sendable {
    /// What a batch did.
    public struct Result: Equatable, Sendable {
        /// For each write, what ``Vault/write(_:to:basedOn:)`` would have returned.
        public let written: [NoteInfo]
        /// The notes that were not deleted, because they had been edited since their revisions.
        public let kept: [NotePath]

        /// For previews and tests.
        public init(written: [NoteInfo], kept: [NotePath] = []) {
            self.written = written
            self.kept = kept
        }
    }

    fileprivate enum Step {
        case write(Data, NotePath, NoteRevision?)
        case move(NotePath, NotePath)
        /// Deletions in a row are made together, which is much quicker.
        case delete([(path: NotePath, basedOn: NoteRevision?)])
    }

    /// The most calls in one batch. Other writers wait while it is committed.
    public static let countLimit: Int = 100_000

    /// How many calls it holds.
    public private(set) var count: Int = 0
    fileprivate var steps: [Step] = []

    /// An empty batch.
    public init() {}

    /// As ``Vault/write(_:to:basedOn:)``.
    public mutating func write(_ content: Data, to path: NotePath, basedOn: NoteRevision? = nil) {
        add(.write(content, path, basedOn))
    }

    /// As ``Vault/move(_:to:)``.
    public mutating func move(_ source: NotePath, to target: NotePath) { add(.move(source, target)) }

    /// As ``Vault/delete(_:basedOn:)``.
    public mutating func delete(_ path: NotePath, basedOn: NoteRevision? = nil) {
        guard case .delete(var run) = steps.last else { return add(.delete([(path, basedOn)])) }
        steps.removeLast()
        run.append((path, basedOn))
        add(.delete(run))
    }

    private mutating func add(_ step: Step) {
        steps.append(step)
        count += 1
    }
}

extension Vault {
    /// Makes a batch's changes in one commit, with one flush to the disk. If one of them throws, none is made.
    @discardableResult
    public func commit(_ batch: NoteBatch) async throws -> NoteBatch.Result {
        guard batch.count <= NoteBatch.countLimit else {
            throw VaultError(.invalidInput, "A batch has at most \(NoteBatch.countLimit) changes. Split it.")
        }
        return try await change { store in
            try store.feed.noteTold()
            let packer = try store.contents.makeWriter()
            let contents = try batch.steps.map { step -> Content in
                if case .write(let data, _, _) = step { try packer.add(Bytes(data)) } else { .empty }
            }
            try packer.finish()
            return try store.transaction.atomically { try Self.run(batch.steps, with: contents, in: store) }
        }
    }

    private static func run(_ steps: [NoteBatch.Step], with contents: [Content], in store: Store) throws
        -> NoteBatch.Result
    {
        let scribe = try store.scribe
        var written: [NoteInfo] = []
        var kept: [NotePath] = []
        for (step, content) in zip(steps, contents) {
            try store.errand.cancellation.check()
            switch step {
            case .write(_, let path, let basedOn): written.append(try scribe.write(content, to: path, basedOn: basedOn))
            case .move(let source, let target): try store.notebook.move(source, to: target)
            case .delete(let notes): kept += try scribe.delete(notes)
            }
        }
        return NoteBatch.Result(written: written, kept: kept)
    }
}
