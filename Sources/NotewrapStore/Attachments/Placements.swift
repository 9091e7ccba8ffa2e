import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Finds where in the vault an attachment is said to be.
package struct Placements {
    /// Of a content's places in history, so many of the oldest and of the newest are tried.
    private static let placesAtEachEnd: Int = 4

    let citations: Citations
    let contents: ContentStore
    let history: History
    let index: NoteIndex
    let feed: Feed

    /// Where the log has it for this note, rightly or not.
    package func cited(_ content: Content, by id: NoteID) throws -> StoredContent? {
        try citations.citation(of: id)?.stored.flatMap { $0.content == content ? $0 : nil }
    }

    /// Where this device has seen it, if all of that is in the vault.
    package func checked(_ content: Content) throws -> StoredContent? {
        guard let chunks = try contents.chunks(ofAttachment: content) else { return nil }
        let stored = StoredContent(content: content, pieces: try chunks.compactMap(contents.checkedPlace))
        return try stored.pieces.count == chunks.count && isInVault(stored) ? stored : nil
    }

    /// What a checkpoint says of these notes' attachments: what the log does.
    package func restating(_ versions: [NoteID: NoteVersion]) throws -> [NoteID: [Piece]] {
        var places: [NoteID: [Piece]] = [:]
        for (id, version) in versions where try contents.pieces(of: version.content, as: .text) == nil {
            places[id] = try (cited(version.content, by: id) ?? checked(version.content))?.pieces
        }
        return places
    }

    /// The places that history gives for these contents, but for those known to be false or pruned. The newest is first.
    package func inHistory(of wanted: Set<Content>) throws -> [Content: [StoredContent]] {
        guard !wanted.isEmpty else { return [:] }
        var found: [Content: [StoredContent]] = [:]
        try history.replay(through: .max) { header, manifest, _ in
            for stored in manifest.changes.lazy.flatMap(\.contents) where wanted.contains(stored.content) {
                guard let place = try usable(stored, in: header), found[stored.content]?.contains(place) != true else {
                    continue
                }
                found[stored.content, default: []].insert(place, at: 0)
                if found[stored.content]?.count ?? 0 > 2 * Self.placesAtEachEnd {
                    found[stored.content]?.remove(at: Self.placesAtEachEnd)
                }
            }
        }
        return found
    }

    /// The content as an attachment, if that is what this entry gives or what format 1's has turned out to be.
    package func attachment(_ stored: StoredContent, in header: Header) throws -> StoredContent? {
        guard header.version == 1 else { return stored.isAttachment ? stored : nil }
        return try contents.knowsAsAttachment(stored.content) && !stored.blobs.isEmpty ? stored.asAttachment : nil
    }

    package func isInVault(_ stored: StoredContent) throws -> Bool {
        try stored.pieces.allSatisfy { try $0.container.blob.flatMap { try contents.entry(naming: $0.hash) } != nil }
    }

    /// Finds stand-ins for the notes that have these contents, for which no place has proved true. The caller commits.
    package func noteDamage(to damaged: Set<Content>) throws {
        var victims: [NoteID: StoredContent] = [:]
        for (id, citation) in try citations.all() {
            switch citation {
            case .attachment(let stored) where damaged.contains(stored.content):
                if try citations.isFalse(stored) { victims[id] = stored }
            case .damaged(let stored, let standIn?) where damaged.contains(standIn): victims[id] = stored
            default: break
            }
        }
        guard !victims.isEmpty else { return }
        var standIns: [NoteID: Content] = [:]
        try history.replay(through: .max) { header, manifest, _ in
            for change in manifest.changes where victims[change.id] != nil {
                guard let stored = change.stored, !damaged.contains(stored.content),
                    try contents.pieces(of: stored.content) != nil || usable(stored, in: header) != nil
                else { continue }
                standIns[change.id] = stored.content
            }
        }
        for (id, stored) in victims.sorted(by: { $0.key < $1.key }) {
            let standIn = try contents.isAtHand(stored.content) ? stored.content : standIns[id]
            try citations.rows.set(id, .damaged(stored, standIn: standIn))
            guard let path = try index.version(of: id)?.path else { continue }
            index.markUnmirrored(path)
            feed.warn(Self.damageNotice(path, hasStandIn: standIn != nil))
        }
    }

    static func damageNotice(_ path: NotePath, hasStandIn: Bool) -> String {
        "The latest version of \(path) is damaged: the device that wrote it stored wrong bytes. "
            + (hasStandIn ? "The last good version stands in for it. " : "This device knows of no good version. ")
            + "Its history names that device; if you do not trust it, revoke it."
    }

    private func usable(_ stored: StoredContent, in header: Header) throws -> StoredContent? {
        try attachment(stored, in: header).flatMap { try isInVault($0) && !citations.isFalse($0) ? $0 : nil }
    }
}

extension ContentStore {
    func knowsAsAttachment(_ content: Content) throws -> Bool {
        try locations(of: .attachment) { try $0.rows.get(content) != nil }
    }
}
