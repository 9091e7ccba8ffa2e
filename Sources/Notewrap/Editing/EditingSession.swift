/// One note, open in an editor. Hand it the text at every keystroke, and apply the edits that it gives back.
///
/// ```swift
/// let session = try await vault.edit(note.id)
/// buffer.text = session.text
/// buffer.onChange = { session.textDidChange(buffer.text) }
/// for await edits in session.incomingEdits { buffer.apply(edits) }
/// ```
///
/// It saves 150 ms after the last keystroke, and twice a second while the typing goes on; less often for a note over
/// 250 KB. It does not sync: keep a ``Vault/watch()`` running for that.
public final class EditingSession: Sendable {
    /// What an editor shows around the text.
    public struct State: Equatable, Sendable {
        /// The note that the text is saved in. After a conflict that is the copy, until the conflict is settled.
        public let id: Note.ID
        /// Where that note is now.
        public let path: NotePath
        /// Whether all that was typed is on this device's disk.
        public let isSaved: Bool
        /// The note was deleted. The text stays, and the next change to it brings the note back.
        public let isDeleted: Bool
        /// The unsettled conflicts of which this note is a side. If one has this ``id``, the text is the side that was set
        /// aside.
        public let conflicts: [Conflict]
        /// Why the text cannot be saved, or the note not be followed, for now. The session keeps trying.
        public let error: VaultError?

        /// For previews and tests.
        public init(
            id: Note.ID = Note.ID(), path: NotePath, isSaved: Bool = true, isDeleted: Bool = false,
            conflicts: [Conflict] = [], error: VaultError? = nil
        ) {
            self.id = id
            self.path = path
            self.isSaved = isSaved
            self.isDeleted = isDeleted
            self.conflicts = conflicts
            self.error = error
        }
    }

    /// Other writers' changes. Read it in one place, on the actor on which the user types, and apply each element before
    /// you await anything. It is worked out on that actor, at the moment when it is handed over.
    public struct IncomingEdits: AsyncSequence, Sendable {
        public struct AsyncIterator: AsyncIteratorProtocol {
            fileprivate let saver: Autosaver
            fileprivate var arrivals: AsyncStream<Void>.Iterator

            public mutating func next(isolation actor: isolated (any Actor)? = #isolation) async -> [TextEdit]? {
                while await arrivals.next(isolation: actor) != nil, !Task.isCancelled {
                    if case let edits = saver.takeEdits(), !edits.isEmpty { return edits }
                }
                return nil
            }
        }

        fileprivate let saver: Autosaver

        public func makeAsyncIterator() -> AsyncIterator {
            AsyncIterator(saver: saver, arrivals: saver.arrivals.stream(startingWith: ()).makeAsyncIterator())
        }
    }

    private let saver: Autosaver

    fileprivate init(_ saver: Autosaver) { self.saver = saver }

    deinit { saver.abandon() }

    /// The text to put into the editor at first. Later it is the last that was handed over, with the edits given since.
    public var text: String { saver.text }

    /// How things stand now.
    public var state: State { saver.state }

    /// The state now, and each new one, until the session is closed.
    public var states: AsyncStream<State> { saver.stateStream() }

    /// The edits that bring the editor up to date, until the session is closed. They are right for the text that was last
    /// handed over, and the session takes it that they are applied.
    public var incomingEdits: IncomingEdits { IncomingEdits(saver: saver) }

    /// For an editor whose thread is no actor: rings when ``takeIncomingEdits()`` may have some.
    public var arrivals: AsyncStream<Void> { saver.arrivals.stream(startingWith: ()) }

    /// Hands over the editor's whole text. It never waits for the disk or the network, and any thread may call it. Calls
    /// while incoming edits are being applied do no harm.
    public func textDidChange(_ text: String) { saver.type(text) }

    /// What ``incomingEdits`` would give now, if anything. Apply it before the user can type again.
    public func takeIncomingEdits() -> [TextEdit] { saver.takeEdits() }

    /// Returns once the text is on the disk, and the session has seen all that the vault has.
    public func save() async throws { try await saver.step(saving: true) }

    /// Saves, and ends the session's sequences. If the save fails, the session stays open.
    ///
    /// A session that is let go of saves too, but only if the process lives long enough.
    public func close() async throws {
        try await save()
        saver.stop()
    }

    /// Sees what the vault has, and saves nothing.
    package func look() async throws { try await saver.step(saving: false) }
}

extension Vault {
    /// Opens a note for editing. It must be UTF-8 of at most 16 MiB, and is merged only up to 4 MiB.
    public func edit(_ id: Note.ID) async throws -> EditingSession { try await edit(id, automatically: true) }

    /// - Parameter automatically: Otherwise the session saves and looks only when told to.
    package func edit(_ id: Note.ID, automatically: Bool) async throws -> EditingSession {
        let rings = engine.bell.rings()
        let first = try await read { try Sheet.Finding(opening: $0.notebook.file(id.value), in: $0) }
        let saver = Autosaver(Sheet(first), in: self)
        if automatically { saver.start(hearing: rings) }
        return EditingSession(saver)
    }
}
