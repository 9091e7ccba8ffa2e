import FoundationEssentials
import NotewrapCrypto
import NotewrapSupport

/// A note and its bytes.
public struct Note: Identifiable, Equatable, Sendable {
    /// Stays with a note through edits, moves, and a deletion that is undone. It is the same on every device.
    ///
    /// If two notes of one name are merged, one of them counts as deleted, and its ID goes on finding the other.
    public struct ID: Hashable, Sendable, RawRepresentable, Codable, CustomStringConvertible {
        package let value: NoteID

        package init(_ value: NoteID) { self.value = value }

        /// An ID that no note has, for previews and tests.
        public init() { value = SystemRandom().value() }

        public init?(rawValue: String) {
            guard let value = Bytes(hex: rawValue).flatMap(NoteID.init(bytes:)) else { return nil }
            self.value = value
        }

        /// 32 hexadecimal digits.
        public var rawValue: String { value.bytes.hex }

        public var description: String { rawValue }

        public static func == (left: ID, right: ID) -> Bool { left.value == right.value }

        public func hash(into hasher: inout Hasher) { hasher.combine(value) }

        public var hashValue: Int { value.hashValue }
    }

    public let id: ID
    /// Where it is.
    public let path: NotePath
    /// Its bytes, in whatever encoding they were written.
    public let content: Data
    /// Pass it to ``Vault/write(_:to:basedOn:)``, so that an edit that arrives meanwhile is merged.
    public let revision: NoteRevision
    /// By its writer's clock. It decides nothing.
    public let modified: Date

    /// For previews and tests.
    public init(id: ID = ID(), path: NotePath, content: Data, revision: NoteRevision = .absent, modified: Date = Date())
    {
        self.id = id
        self.path = path
        self.content = content
        self.revision = revision
        self.modified = modified
    }

    init(_ note: NoteRecord, in store: Store) throws {
        self.init(
            id: ID(note.id), path: note.version.path, content: Data(try store.contents.bytes(of: note.version.content)),
            revision: NoteRevision(Base(note, origin: try store.origin)),
            modified: Date(milliseconds: note.version.modified))
    }
}

/// A note without its bytes.
public struct NoteInfo: Identifiable, Equatable, Sendable {
    public let id: Note.ID
    /// Where it is.
    public let path: NotePath
    /// In bytes.
    public let size: Int
    /// The base for a write or a deletion. It changes whenever the note does.
    ///
    /// In what a write returns, it is the base for the very bytes that were written, even if the note now has more.
    public let revision: NoteRevision
    /// By its writer's clock. It decides nothing.
    public let modified: Date
    /// Whether its file in a mirrored folder may be run.
    public let isExecutable: Bool
    /// Whether it holds an edit that could not be merged, and has not been settled.
    public let isConflictCopy: Bool
    /// In what a write returns, whether the bytes were merged or set aside. Anywhere else it is `saved`.
    public let outcome: WriteOutcome

    /// For previews and tests.
    public init(
        id: Note.ID = Note.ID(), path: NotePath, size: Int = 0, revision: NoteRevision = .absent,
        modified: Date = Date(), isExecutable: Bool = false, isConflictCopy: Bool = false,
        outcome: WriteOutcome = .saved
    ) {
        self.id = id
        self.path = path
        self.size = size
        self.revision = revision
        self.modified = modified
        self.isExecutable = isExecutable
        self.isConflictCopy = isConflictCopy
        self.outcome = outcome
    }

    package init(_ note: NoteRecord, origin: Origin) {
        self.init(note, base: Base(note, origin: origin), outcome: .saved)
    }

    package init(_ receipt: Scribe.Receipt) { self.init(receipt.holder, base: receipt.base, outcome: receipt.outcome) }

    private init(_ note: NoteRecord, base: Base, outcome: WriteOutcome) {
        self.init(
            id: Note.ID(note.id), path: note.version.path, size: note.version.content.size,
            revision: NoteRevision(base), modified: Date(milliseconds: note.version.modified),
            isExecutable: note.version.kind == .executable, isConflictCopy: note.version.conflictOf != nil,
            outcome: outcome)
    }
}
