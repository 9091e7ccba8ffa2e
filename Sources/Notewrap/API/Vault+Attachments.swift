import FoundationEssentials
import NotewrapSupport
import NotewrapSystem

/// Which attachments a device keeps. An attachment is any note that is not UTF-8 text of up to 4 MiB.
///
/// With a mirrored folder neither applies: the files are the only copies.
@nonexhaustive public enum AttachmentPolicy: Equatable, Sendable {
    /// Each sync fetches them all, so that every note can be read offline. This is the default.
    case keepAll
    /// Reading one fetches it. Beyond `cacheLimit` bytes, those that came first are dropped again. The cache outgrows its
    /// limit only for the note that is being read, and for those that have not been sent.
    case onDemand(cacheLimit: Int)
}

extension Vault {
    /// Which attachments this device keeps.
    public var attachmentPolicy: AttachmentPolicy {
        get async throws {
            try await read { try $0.attachmentDuties.value.cacheLimit.map { .onDemand(cacheLimit: $0) } ?? .keepAll }
        }
    }

    /// Chooses which attachments this device keeps, from the next sync on. On a new device, call it before the first.
    public func setAttachmentPolicy(_ policy: AttachmentPolicy) async throws {
        let limit: Int? = if case .onDemand(let limit) = policy { min(limit, ByteReader.largestNumber) } else { nil }
        guard limit ?? 0 >= 0 else {
            throw VaultError(.invalidInput, "A cache's limit is a number of bytes, from 0 up.")
        }
        try await change { try $0.attachmentDuties.update { ($0.cacheLimit, $0.mayLack) = (limit, true) } }
    }

    /// The notes whose content is not on this device, in the order of their paths. Reading one needs the relay.
    public func unfetchedNotes() async throws -> [NoteInfo] {
        try await read { store in
            let origin = try store.origin
            return try store.notebook.files(under: nil).filter { try !store.contents.isAtHand($0.version.content) }
                .map { NoteInfo($0, origin: origin) }
        }
    }

    /// Brings a note's content to this device, unless it is here.
    public func fetch(_ path: NotePath) async throws {
        try await read { _ = try ContentReader($0.contents).parts(of: $0.notebook.file(at: path).version.content) }
    }

    /// Runs an offline operation, and again after fetching each content that it turns out to lack.
    func fetching<Value>(_ operation: () async throws -> Value) async throws -> Value {
        var fetched: [Content] = []
        // Until the operation is over, nothing is dropped that was fetched for it.
        var hold: File?
        defer { withExtendedLifetime(hold) {} }
        while true {
            do {
                return try await operation()
            } catch let lacking as Unfetched {
                guard fetched.count(where: { $0 == lacking.content }) < 2 else {
                    throw VaultError(.failed, "The note kept changing while it was read. Read it again.")
                }
                fetched.append(lacking.content)
                try await engine.perform(as: .read) { jobs, _ in try jobs.store.requireFetchable(lacking.content) }
                try await online { try $0.attachmentKeeper.fetchNow(lacking.content) }
                if hold == nil { hold = try await holdDrafts() }
            }
        }
    }
}

extension Store {
    /// Says at once what the relay could not mend.
    fileprivate func requireFetchable(_ content: Content) throws {
        guard isConnected else { throw VaultError.stateDamaged("a note's content is missing from it") }
        let paths = try citations.damaged().filter { $0.content == content }.compactMap {
            try index.version(of: $0.id)?.path
        }
        guard paths.isEmpty else { throw VaultError.notesDamaged(paths.sorted().map(\.description)) }
    }
}
