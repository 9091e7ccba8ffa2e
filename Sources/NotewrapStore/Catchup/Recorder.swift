import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Notes where valid entries say that their contents are, and which of their texts are damaged. The caller commits.
struct Recorder {
    /// What is known of an entry's texts.
    enum Trust {
        /// This device has just written them.
        case own
        /// Those that are whole have been checked, and these were wrong. Differences are still to be checked.
        case checked(wrong: Set<StoredContent>)
        /// The entry has been recorded before.
        case recorded
    }

    let contents: ContentStore
    let citations: Citations
    let duties: AttachmentDuties
    let history: History

    /// - Parameter before: What the log had for each note until then.
    /// - Returns: The notes whose new version is damaged.
    @discardableResult
    func record(_ changes: [Change], in header: Header, before: [Content?], trust: Trust) throws -> [NotePath] {
        var pass = Pass(recorder: self, header: header, trust: trust)
        return try pass.record(changes, before: before)
    }

    /// Takes the whole texts from a checkpoint that says what the index has already.
    func recordRestated(_ changes: [Change], in header: Header, wrong: Set<StoredContent>) throws {
        var pass = Pass(recorder: self, header: header, trust: .checked(wrong: wrong))
        for change in changes {
            guard let stored = change.stored else { continue }
            let restated = try pass.take(stored, of: change.id, after: nil, was: nil)
            let isSound = restated?.stored == nil
            switch try citations.citation(of: change.id) {
            case .damaged(let own, _)? where isSound && own.isUnplaced,
                .attachment(let own)? where isSound && own.isUnplaced:
                try citations.rows.set(change.id, .chain(length: 0, isSure: false))
            // A device that starts from here lacks the text, and could not read a difference from it.
            case .chain(let length, _)? where !isSound:
                try citations.rows.set(change.id, .chain(length: length, isSure: false))
            case nil where restated?.stored?.isUnplaced == true:
                try citations.rows.set(change.id, .chain(length: 0, isSure: false))
            default: break
            }
        }
        try pass.finish()
    }

    /// Points each content at a place that the history up to this revision gives for it.
    func recordAgain(through revision: Int) throws {
        try citations.rows.removeAll()
        var latest: [NoteID: Content] = [:]
        var placed: Set<Content>? = []
        try history.replay(through: revision) { header, manifest, _ in
            var pass = Pass(recorder: self, header: header, trust: .recorded, placed: placed.take())
            _ = try pass.record(manifest.changes, before: manifest.changes.map { latest[$0.id] })
            placed = pass.placed.take()
            for change in manifest.changes { latest[change.id] = change.version?.content }
        }
    }
}

extension Recorder {
    /// The recording of one entry.
    private struct Pass {
        let recorder: Recorder
        let header: Header
        let trust: Trust
        /// In a replay, the texts that have been given a place. Any other place may be about to go.
        var placed: Set<Content>?
        private var textBlobs: [Digest] = []
        private var hasAttachment: Bool = false
        private var hasUnsorted: Bool = false

        init(recorder: Recorder, header: Header, trust: Trust, placed: Set<Content>? = nil) {
            self.recorder = recorder
            self.header = header
            self.trust = trust
            self.placed = placed
        }

        private var contents: ContentStore { recorder.contents }
        private var citations: Citations { recorder.citations }

        mutating func record(_ changes: [Change], before: [Content?]) throws -> [NotePath] {
            var damaged: [NotePath] = []
            try contents.locations(of: .text) { try $0.rows.reserve(changes.count) }
            for (change, old) in zip(changes, before) {
                let was = try old == nil ? nil : citations.citation(of: change.id)
                for parent in change.parents { _ = try take(parent, of: change.id, after: old, was: was) }
                let citation = try change.stored.flatMap { try take($0, of: change.id, after: old, was: was) }
                try citations.rows.set(change.id, citation)
                if case .damaged? = citation, let path = change.version?.path { damaged.append(path) }
            }
            try finish()
            return damaged
        }

        func finish() throws {
            let entries = recorder.history.entries
            // Otherwise a blob that was first fetched for an attachment would be dropped, with its text.
            if !textBlobs.isEmpty, try !contents.locations(of: .attachment, { try $0.isEmpty }) {
                try entries.database.write(durable: false) { try Set(textBlobs).sorted().forEach(entries.markAsText) }
            }
            guard hasAttachment || hasUnsorted else { return }
            try recorder.duties.update { duties in
                if hasAttachment { duties.mayLack = true }
                if hasUnsorted { duties.isSorted = false }
            }
        }

        mutating func take(_ stored: StoredContent, of id: NoteID, after old: Content?, was: Citation?) throws
            -> Citation?
        {
            guard let container = stored.pieces.first?.container else { return nil }
            if container.isAttachment {
                hasAttachment = true
                return .attachment(stored)
            }
            if header.version == 1, try contents.knowsAsAttachment(stored.content) {
                // Format 1 makes an entry valid only if its contents are right.
                let marked = stored.asAttachment
                try contents.locations(of: .attachment) { try $0.record(stored.content, in: marked.pieces) }
                hasAttachment = true
                return marked.pieces.allSatisfy(\.container.isAttachment) ? .attachment(marked) : nil
            }
            var next: Citation? =
                header.kind == .checkpoint && stored.content.size >= Difference.shortestText
                ? .chain(length: 0, isSure: false) : nil
            var fits = true
            if case .difference(let difference) = container {
                next = Self.extending(was)
                fits = next != nil && difference.base == old
            }
            guard try isSound(stored, of: id, fits: fits) else {
                let lastGood: Content? = if case .damaged(_, let standIn)? = was { standIn } else { old }
                let isHere = try contents.pieces(of: stored.content, as: .text) != nil
                return .damaged(StoredContent(unplaced: stored.content), standIn: isHere ? stored.content : lastGood)
            }
            try place(stored)
            return next
        }

        private static func extending(_ citation: Citation?) -> Citation? {
            guard case .chain(let length, let isSure) = citation ?? .chain(length: 0, isSure: true),
                length < Difference.chainLimit
            else { return nil }
            return .chain(length: length + 1, isSure: isSure)
        }

        private func isSound(_ stored: StoredContent, of id: NoteID, fits: Bool) throws -> Bool {
            var isSound = fits
            switch trust {
            case .own: break
            case .recorded: if try citations.isFalse(stored.content, of: id, in: header) { isSound = false }
            case .checked(let wrong):
                if !wrong.isEmpty, wrong.contains(stored) { isSound = false }
                if isSound, case .difference(let difference)? = stored.pieces.first?.container {
                    do {
                        _ = try contents.result(of: difference)
                    } catch let error where error.blamesWriter {
                        isSound = false
                    }
                }
            }
            try citations.noteFalse(stored.content, of: id, in: header, !isSound)
            return isSound
        }

        private mutating func place(_ stored: StoredContent) throws {
            for piece in stored.pieces {
                if let blob = piece.container.holder.blob?.hash, blob != textBlobs.last { textBlobs.append(blob) }
            }
            let isFirst = placed?.insert(stored.content).inserted == true
            let isOld = header.version == 1
            let entries = recorder.history.entries
            let isNew: Bool = try contents.locations(of: .text) { table in
                let isNew = try isOld && table.rows.get(stored.content) == nil
                if case .difference(let difference)? = stored.pieces.first?.container {
                    guard let bases = try table.bases(of: difference), !bases.contains(stored.content),
                        try isFirst || Self.depth(of: stored.content, in: table, entries) ?? .max > bases.count
                    else { return false }
                }
                try table.record(stored.content, in: stored.pieces)
                return isNew
            }
            if isNew { hasUnsorted = true }
        }

        /// How many patches it takes to read a text from where it is now. Nil if that is a draft, or nowhere.
        private static func depth(of text: Content, in table: LocationTable, _ entries: LocalLog) throws -> Int? {
            guard let pieces = try table.locate(text) else { return nil }
            if case .difference(let difference)? = pieces.first?.container {
                return try table.bases(of: difference)?.count
            }
            return try pieces.compactMap(\.container.blob?.hash).contains(where: entries.isDraft) ? nil : 0
        }
    }
}
