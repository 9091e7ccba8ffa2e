import FoundationEssentials

/// The account that a new passkey is filed under.
public struct PasskeyUser: Sendable, Hashable {
    /// Use a fresh random ID for each passkey: an authenticator replaces a passkey that has the same one.
    public let id: Data
    /// Tells accounts apart in the authenticator's list, as an email address does.
    public let name: String
    /// A friendlier name. It defaults to `name`.
    public let displayName: String

    /// The ID has 1 to 64 bytes and each name 1 to 256. An authenticator may keep only a name's first 64 bytes.
    public init(id: Data, name: String, displayName: String? = nil) throws {
        self.id = id
        self.name = name
        self.displayName = displayName ?? name
        try PasskeyError.checkSize(id.count, of: "A passkey's user ID", within: 1...64)
        try PasskeyError.checkName(name, of: "A passkey's user name")
        try PasskeyError.checkName(self.displayName, of: "A passkey's display name")
    }
}

extension PasskeyError {
    static func checkName(_ name: String, of what: String) throws {
        try checkSize(name.utf8.count, of: what, within: 1...256)
        guard !name.utf8.contains(0) else { throw PasskeyError(.invalidInput, "\(what) must not contain NUL.") }
    }
}
