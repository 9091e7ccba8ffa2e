import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Some changes cannot be sent, since their attachments are nowhere to be had. Choose again without them.
struct Unsendable: Error {
    let edits: [Edit]
}

/// Gives the attachments of some changes their places in the vault, and uploads from the folder what needs it.
///
/// It cites a place that this device has not checked only where the log has that already.
struct AttachmentSender {
    struct Key: Hashable {
        let id: NoteID
        let content: Content
    }

    /// What is to be done for the attachments that have no usable citation.
    private struct Plan {
        var sendable: Set<Content> = []
        var stored: [Piece] = []
        var parts: [AttachmentUpload.Part] = []
    }

    let upload: AttachmentUpload
    let stock: RelayStock
    let placements: Placements
    let citations: Citations
    let repacker: Repacker
    let sending: Sending

    private var contents: ContentStore { upload.contents }
    private var log: VerifiedLog { upload.log }

    /// A parent that cannot be had is left out.
    ///
    /// - Throws: `Unsendable`.
    func place(_ edits: [Edit]) throws -> [Key: [Piece]] {
        let keys = try edits.flatMap { edit in
            try edit.contents.filter { try contents.pieces(of: $0, as: .text) == nil }.map {
                Key(id: edit.id, content: $0)
            }
        }
        guard !keys.isEmpty else { return [:] }
        let cited = Dictionary(
            try keys.compactMap { key in try placements.cited(key.content, by: key.id).map { (key, $0) } }
        ) { $1 }
        let lacking = try lackingOnRelay(cited: keys.compactMap { cited[$0] }, checked: keys.map(\.content))
        var places = try cited.filter { _, stored in
            try !stored.isUnplaced && !stored.blobs.contains(where: lacking.contains) && !citations.isFalse(stored)
        }.mapValues(\.pieces)

        let open = keys.filter { places[$0] == nil }
        let sent = try send(open.map(\.content), lacking: lacking)
        let earlier = try earlierPlaces(
            of: Set(open.filter { sent[$0.content] == nil && cited[$0] == nil }.map(\.content)))
        for key in open {
            places[key] =
                try sent[key.content] ?? (cited[key] ?? earlier[key.content] ?? excused(key.content))?.pieces
        }
        let placeless = Set(open.filter { places[$0] == nil })
        let unsendable = edits.filter { edit in
            edit.new.map { placeless.contains(Key(id: edit.id, content: $0.content)) } == true
        }
        guard unsendable.isEmpty else { throw Unsendable(edits: unsendable) }
        return places
    }

    /// A version that the relay has lost must not replace a sound one. But what a repair brings over may be on another
    /// device, which will supply it.
    private func earlierPlaces(of wanted: Set<Content>) throws -> [Content: StoredContent] {
        let found = try placements.inHistory(of: wanted)
        let lacking = try stock.lacking(Set(found.values.joined().flatMap(\.blobs)))
        return found.compactMapValues { places in
            places.first { lacking.isDisjoint(with: $0.blobs) } ?? (sending.abandoned.isEmpty ? nil : places.first)
        }
    }

    /// A repair brought it over without having it.
    private func excused(_ content: Content) throws -> StoredContent? {
        try contents.checkedPlace(of: content)?.container == .nowhere ? StoredContent(unplaced: content) : nil
    }

    /// The relay may have lost a blob that the log names, and may have one from an upload that was cut short.
    private func lackingOnRelay(cited: [StoredContent], checked: [Content]) throws -> Set<Digest> {
        var blobs = Set(cited.flatMap(\.blobs))
        try log.entries.inOneRead {
            for chunk in try checked.flatMap({ try contents.chunks(ofAttachment: $0) ?? [] }) {
                guard let hash = try contents.checkedPlace(of: chunk)?.container.blob?.hash else { continue }
                if try log.entries.entry(naming: hash) != nil || log.entries.blobSize(hash) == nil {
                    blobs.insert(hash)
                }
            }
        }
        return try stock.lacking(blobs)
    }

    /// Returns the places of those that this device has, or has seen on the relay.
    private func send(_ wanted: [Content], lacking: Set<Digest>) throws -> [Content: [Piece]] {
        let plan: Plan = try log.entries.inOneRead { try self.plan(wanted, lacking: lacking) }
        let epoch = log.chain.keyring.epoch
        try repacker.makeSendable(plan.stored.grouped(by: \.container).map(\.elements), as: .attachment, epoch: epoch)
        let unreadable = try upload.run(plan.parts)
        var places: [Content: [Piece]] = [:]
        for content in plan.sendable {
            guard let chunks = try contents.chunks(ofAttachment: content), !chunks.contains(where: unreadable.contains)
            else {
                continue
            }
            places[content] = try chunks.compactMap(contents.checkedPlace)
        }
        return places
    }

    private func plan(_ wanted: [Content], lacking: Set<Digest>) throws -> Plan {
        var seen: Set<Content> = []
        let wholes = try wanted.filter { seen.insert($0).inserted }.compactMap { whole in
            try contents.chunks(ofAttachment: whole).map { (whole: whole, chunks: $0) }
        }
        let places = try Set(wholes.flatMap(\.chunks)).compactMap(contents.checkedPlace)
        let used = Dictionary(places.map { ($0.container, $0.content.size) }, uniquingKeysWith: +)
        func isOnRelay(_ piece: Piece) throws -> Bool {
            guard let blob = piece.container.blob, !lacking.contains(blob.hash) else { return false }
            return try log.entries.entry(naming: blob.hash) != nil
                || (log.entries.blobSize(blob.hash) == nil && blob.epoch == log.chain.keyring.epoch
                    && used[piece.container] == blob.size)
        }
        var plan = Plan()
        var planned: Set<Content> = []
        for (whole, chunks) in wholes {
            let source = try contents.files.source(of: whole)
            var own = Plan()
            var offset = 0
            for chunk in chunks {
                defer { offset += chunk.size }
                guard try contents.checkedPlace(of: chunk).map(isOnRelay) != true else { continue }
                if let piece = try contents.pieces(of: chunk, as: .attachment)?.first {
                    own.stored.append(piece)
                } else {
                    own.parts.append(AttachmentUpload.Part(whole: whole, chunk: chunk, offset: offset, source: source))
                }
            }
            guard try own.parts.isEmpty || contents.files.has(whole) else { continue }
            plan.sendable.insert(whole)
            plan.stored += own.stored.filter { planned.insert($0.content).inserted }
            plan.parts += own.parts.filter { planned.insert($0.chunk).inserted }
        }
        return plan
    }
}
