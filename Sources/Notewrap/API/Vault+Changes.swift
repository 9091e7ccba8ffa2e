import NotewrapSupport

/// A place in one device's feed of changes. Its raw value can be stored.
public struct ChangeCursor: Hashable, Sendable, RawRepresentable, Codable {
    /// A cursor that every vault refuses, for previews and tests.
    public static let placeholder: ChangeCursor = ChangeCursor(nil)

    fileprivate let mark: FeedMark?

    fileprivate init(_ mark: FeedMark?) { self.mark = mark }

    public init?(rawValue: String) {
        guard rawValue.hasPrefix("c1."), let bytes = Bytes(base64URL: String(rawValue.dropFirst(3))) else { return nil }
        mark = try? FeedMark(decoding: bytes)
        guard mark != nil || bytes.isEmpty else { return nil }
    }

    public var rawValue: String { "c1." + (mark?.encoded ?? []).base64URL }
}

/// What happened to one note on this device, whether an app, the folder or a sync did it.
public struct VaultChange: Equatable, Sendable {
    /// A note that was moved and edited at once comes as two changes.
    @nonexhaustive public enum Kind: String, Sendable {
        case added, edited, moved, deleted
    }

    /// The place just after this change.
    public let cursor: ChangeCursor
    /// The note.
    public let id: Note.ID
    public let kind: Kind
    /// Where the note was afterwards, or before its deletion.
    public let path: NotePath
    /// Where it was before a move.
    public let from: NotePath?

    /// For previews and tests.
    public init(cursor: ChangeCursor = .placeholder, id: Note.ID, kind: Kind, path: NotePath, from: NotePath? = nil) {
        self.cursor = cursor
        self.id = id
        self.kind = kind
        self.path = path
        self.from = from
    }

    fileprivate init(_ step: FeedReader.Step) {
        let event = step.event
        let kind: Kind = event.from == nil ? .added : event.to == nil ? .deleted : event.isEdited ? .edited : .moved
        self.init(
            cursor: ChangeCursor(step.mark), id: Note.ID(event.id), kind: kind, path: event.to ?? event.from ?? .root,
            from: kind == .moved ? event.from : nil)
    }
}

/// The changes after a cursor, oldest first. They are read from the disk as they are asked for, so a slow reader holds
/// nothing up.
public struct VaultChanges: AsyncSequence, Sendable {
    public struct AsyncIterator: AsyncIteratorProtocol {
        private let changes: VaultChanges
        private var rings: AsyncStream<Void>.Iterator?
        private var mark: FeedMark?
        private var waiting: ArraySlice<FeedReader.Step> = []

        fileprivate init(_ changes: VaultChanges) {
            self.changes = changes
            rings = changes.isFollowing ? changes.vault.engine.bell.rings().makeAsyncIterator() : nil
        }

        public mutating func next() async throws -> VaultChange? {
            do {
                while waiting.isEmpty {
                    let page = try await changes.page(after: mark)
                    mark = page.end
                    waiting = page.steps[...]
                    if waiting.isEmpty, await rings?.next() == nil { return nil }
                }
            } catch is CancellationError where changes.isFollowing {
                return nil
            }
            return waiting.popFirst().map(VaultChange.init)
        }
    }

    fileprivate let vault: Vault
    fileprivate let start: ChangeCursor?
    fileprivate let isFollowing: Bool

    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }

    /// - Parameter mark: Nil at first. A reader that is under way has missed nothing, so it goes on past a prune.
    private func page(after mark: FeedMark?) async throws -> (steps: [FeedReader.Step], end: FeedMark) {
        try await Engine.$waitsWhileLocked.withValue(mark != nil && isFollowing) {
            try await vault.read { store in
                let reader = try store.feedReader
                return try reader.steps(after: mark ?? start.map { try reader.vetted($0.mark) } ?? reader.beginning())
            }
        }
    }
}

extension Vault {
    /// The end of the feed. Take it before you load a list, and follow the changes from there: none is then missed.
    public func cursor() async throws -> ChangeCursor { try await read { ChangeCursor(try $0.feedReader.now()) } }

    /// Every change to the notes on this device, in any process, for any number of readers. It does not sync.
    ///
    /// The sequence throws ``VaultError/Code/reloadNeeded`` if the cursor is another device's, is from before a prune or a
    /// repair that merged, or is older than the last 4,096 commits or 8 MiB of changes.
    ///
    /// - Parameter cursor: With nil, every note comes first, as added.
    /// - Parameter following: Waits for more until the task is cancelled. Otherwise it ends with the latest change.
    public func changes(since cursor: ChangeCursor? = nil, following: Bool = true) -> VaultChanges {
        VaultChanges(vault: self, start: cursor, isFollowing: following)
    }
}
