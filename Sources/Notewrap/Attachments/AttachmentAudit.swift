import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Finds out which attachments the relay can give, and which of them are what they are said to be.
struct AttachmentAudit {
    let fetch: AttachmentFetch
    let index: NoteIndex
    let duties: AttachmentDuties

    private var placements: Placements { fetch.placements }
    private var history: History { fetch.pull.fetcher.history }

    /// The notes whose latest version in the log is an attachment or is damaged, with where that is said to be.
    func live() throws -> [(note: NoteRecord, stored: StoredContent)] {
        try fetch.transaction.read {
            try fetch.citations.all().compactMap { id, citation in
                guard let stored = citation.stored, let version = try index.sentVersion(of: id),
                    version.content == stored.content
                else { return nil }
                return (NoteRecord(id: id, version: version), stored)
            }
        }.sorted(byPath: \.note.version.path)
    }

    /// Downloads and checks the notes, and keeps nothing of them. Returns those that the relay could not give.
    ///
    /// - Parameter seen: Hears of each blob that the relay gave.
    func check(_ notes: [NoteRecord], seen: @escaping (Digest) -> Void = { _ in }) throws -> [NoteRecord] {
        var sink = AttachmentSink()
        sink.auditor = seen
        let outcomes = try fetch.run(notes.map(Want.init), into: sink)
        return notes.filter { outcomes[$0.version.content] == .missing }
    }

    /// Remembers the blobs of these notes that the relay has not given, so that a repair replaces them.
    func noteSpoilt(_ missing: [NoteRecord], given: Set<Digest>) throws {
        let blobs = try missing.flatMap { try placements.cited($0.version.content, by: $0.id)?.blobs ?? [] }
        try duties.commit { $0.spoiltBlobs = Set(blobs).subtracting(given).sorted() }
    }

    /// Names each version in history of which the relay has no whole copy.
    ///
    /// - Parameter lacking: Picks those of the blobs that the relay cannot give.
    func lostVersions(lacking: ([Digest]) throws -> [Digest]) throws -> [(content: Content, name: String)] {
        var versions: [Content: (name: String, order: Int, places: Set<[Digest]>)] = [:]
        try history.replay(through: .max) { header, manifest, _ in
            for change in manifest.changes {
                for stored in change.contents where !stored.isUnplaced {
                    guard let place = try placements.attachment(stored, in: header) else { continue }
                    let name =
                        "\(change.version.map { "\($0.path)" } ?? "a deleted note") in revision \(header.sequence)"
                    let order = versions.count
                    versions[stored.content, default: (name, order, [])].places.insert(place.blobs)
                }
            }
        }
        let absent = Set(try lacking(Set(versions.values.flatMap { $0.places.joined() }).sorted()))
        return versions.filter { $0.value.places.allSatisfy { $0.contains(where: absent.contains) } }
            .sorted { $0.value.order < $1.value.order }.map { ($0.key, $0.value.name) }
    }
}
