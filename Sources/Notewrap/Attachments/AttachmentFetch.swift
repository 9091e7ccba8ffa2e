import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// An attachment that is wanted, and the note that has it, if one is known.
package struct Want: Sendable {
    package let content: Content
    package let note: NoteRecord?

    package init(_ note: NoteRecord) {
        content = note.version.content
        self.note = note
    }

    package init(content: Content) {
        self.content = content
        note = nil
    }
}

/// Gets attachments from the relay. If the place that a note gives fails, it tries the others that history has for the
/// same bytes. Only when all of them have wrong bytes is the version damaged.
package struct AttachmentFetch {
    let pull: Pull
    let placements: Placements
    let citations: Citations
    let contents: ContentStore
    let transaction: Transaction
    let environment: Environment

    package func run(_ wants: [Want], into sink: AttachmentSink) throws -> [Content: FetchOutcome] {
        guard !wants.isEmpty else { return [:] }
        var places: [Content: [StoredContent]] = [:]
        for want in wants where places[want.content]?.isEmpty != false {
            let cited = try want.note.flatMap { try placements.cited(want.content, by: $0.id) }
            places[want.content] = try (cited ?? placements.checked(want.content)).map { [$0] } ?? []
        }
        var tried: [StoredContent: FetchOutcome] = [:]
        var outcomes: [Content: FetchOutcome] = [:]
        try attempt(places, into: sink, &tried, &outcomes)

        let failed = Set(places.keys.filter { [nil, .missing, .damaged].contains(outcomes[$0]) })
        guard !failed.isEmpty else { return outcomes }
        // A prune may have moved it, or another device have supplied it again.
        if !tried.isEmpty { try pull.run() }
        if !tried.isEmpty || !pull.fetcher.history.coverage.isWhole { try pull.fetchHistory(.all) }
        try attempt(placements.inHistory(of: failed), into: sink, &tried, &outcomes)
        for content in failed where [nil, .missing, .damaged].contains(outcomes[content]) {
            outcomes[content] = try verdict(on: content, after: tried)
        }
        let damaged = Set(outcomes.filter { $0.value == .damaged }.keys)
        if !damaged.isEmpty { try transaction.write(durable: false) { try placements.noteDamage(to: damaged) } }
        return outcomes
    }

    /// A place that the relay cannot show may be the true one.
    private func verdict(on content: Content, after tried: [StoredContent: FetchOutcome]) throws -> FetchOutcome {
        let own = try tried.filter {
            try $0.key.content == content && ($0.key.isUnplaced || placements.isInVault($0.key))
        }
        return own.isEmpty ? .unplaced : own.values.contains(.missing) ? .missing : .damaged
    }

    private func attempt(
        _ candidates: [Content: [StoredContent]], into sink: AttachmentSink,
        _ tried: inout [StoredContent: FetchOutcome],
        _ outcomes: inout [Content: FetchOutcome]
    ) throws {
        for round in 0..<(candidates.values.map(\.count).max() ?? 0) {
            var jobs: [StoredContent] = []
            for (content, places) in candidates.sorted(by: { $0.key.hash < $1.key.hash }) where round < places.count {
                let place = places[round]
                guard [nil, .missing, .damaged].contains(outcomes[content]), tried[place] == nil else { continue }
                if try place.isUnplaced || citations.isFalse(place) {
                    tried[place] = try place.isUnplaced && !isDamagedText(content) ? .missing : .damaged
                } else {
                    jobs.append(place)
                }
            }
            guard !jobs.isEmpty else { continue }
            // Those that share a blob go together.
            jobs = jobs.grouped(by: \.pieces.first?.container).flatMap(\.elements)
            let results = Result {
                try AttachmentDownload(
                    of: jobs, into: sink, client: pull.link.client(), contents: contents, environment: environment
                ).run()
            }
            try transaction.write(durable: false) {
                for (place, outcome) in zip(jobs, (try? results.get()) ?? []) {
                    tried[place] = outcome
                    outcomes[place.content] = outcome
                    if outcome == .damaged { try citations.noteFalse(place) }
                }
            }
            _ = try results.get()
        }
    }

    private func isDamagedText(_ content: Content) throws -> Bool {
        try citations.damaged().contains { $0.content == content }
    }
}

extension VaultError {
    private static let pathsNamed: Int = 50
    package static let adviceOnLostAttachments: String =
        "Sync every device. If that does not help, verify and then repair on one that has the file, or put it back from a backup. "
        + "If it is gone for good, delete the note."

    /// The paths, or the first of very many.
    package static func list(_ names: [String]) -> String {
        names.prefix(pathsNamed).joined(separator: ", ")
            + (names.count > pathsNamed ? " and \(names.count - pathsNamed) more" : "")
    }

    package static func attachmentsMissing(_ names: [String], advice: String = adviceOnLostAttachments) -> VaultError {
        VaultError(
            .relayDamaged,
            "The relay's data is damaged: it lacks, or has altered, the content of \(list(names)). \(advice)",
            cause: .lostAttachments)
    }

    static func notesDamaged(_ names: [String]) -> VaultError {
        VaultError(
            .noteDamaged,
            "The device that wrote \(list(names)) stored wrong bytes. Restore an earlier version, or write the note anew."
        )
    }
}
