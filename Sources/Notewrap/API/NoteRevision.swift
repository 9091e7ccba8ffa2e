import NotewrapSupport

/// The state of one note that a writer started from. Its raw value can be stored, and holds the note's path.
///
/// A revision of the whole vault, as in ``HistoryEntry/revision``, is a plain number instead.
public struct NoteRevision: Hashable, Sendable, RawRepresentable, Codable {
    /// For a write that expects no note at its path. If there is one after all, both are kept.
    public static let absent: NoteRevision = NoteRevision(nil)

    package let base: Base?

    package init(_ base: Base?) { self.base = base }

    public init?(rawValue: String) {
        guard let bytes = Bytes(base64URL: String(rawValue.dropFirst(2))) else { return nil }
        switch rawValue.prefix(2) {
        case "1.": base = try? Base(NoteRecord(decoding: bytes), origin: nil)
        case "2." where !bytes.isEmpty: base = try? Base(decoding: bytes)
        default: return nil
        }
        guard base != nil || bytes.isEmpty else { return nil }
    }

    public var rawValue: String {
        guard let base, base.origin != nil else { return "1." + (base?.note.encoded ?? []).base64URL }
        return "2." + base.encoded.base64URL
    }

    /// Compares the states of the notes, wherever and whenever they were read.
    public static func == (left: NoteRevision, right: NoteRevision) -> Bool { left.base?.note == right.base?.note }

    public func hash(into hasher: inout Hasher) { hasher.combine(base?.note) }

    public var hashValue: Int { base?.note.hashValue ?? 0 }
}
