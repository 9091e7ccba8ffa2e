import FoundationEssentials

/// Something from a watch that is worth interrupting the user for. ``WatchAlerts`` makes them.
@nonexhaustive public enum SyncAlert: Equatable, Sendable {
    /// Syncs have failed, or have left files out, ever since that time. The error is the latest.
    case failing(VaultError, since: Date)
    /// Syncing has stopped until the user decides or mends something, as after a mass deletion or a revocation.
    case stopped(VaultError)
    /// This many files wait for the user to accept ignore rules that were loosened elsewhere.
    case withheld(Int)
    /// One sync made these conflict copies.
    case conflicts([NotePath])
    /// A device or a credential was added elsewhere.
    case newMember(MemberChange)

    private static let namedCopies: Int = 3

    /// A few words, none of which another device has chosen.
    public var title: String {
        switch self {
        case .failing: "Notes are not syncing"
        case .stopped: "Syncing needs you"
        case .withheld: "Some files wait for your decision"
        case .conflicts(let copies):
            copies.count == 1 ? "A note has a conflict" : "\(copies.count) notes have conflicts"
        case .newMember(let change): change.member.kind == .device ? "A device was added" : "A credential was added"
        }
    }

    /// What happened, as plain text with no control characters. It has names that other devices chose, so escape it
    /// wherever text is read as markup.
    public var message: String {
        switch self {
        case .failing(let error, _), .stopped(let error): return error.message
        case .withheld(let count):
            return "The ignore rules were loosened elsewhere. \(count) \(count == 1 ? "file waits" : "files wait") "
                + "until you accept that."
        case .conflicts(let copies):
            let named: String = copies.prefix(Self.namedCopies).map(\.description).joined(separator: ", ")
            let more: String = copies.count > Self.namedCopies ? " and \(copies.count - Self.namedCopies) more" : ""
            return "Two edits could not be merged, so both are kept. This device's text is in \(named)\(more)."
        case .newMember(let change): return change.description
        }
    }
}
