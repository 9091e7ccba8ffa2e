import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Sends changes that have been chosen. Their notes may be written to again meanwhile.
struct Carrier {
    let appender: Appender
    let contents: ContentStore
    let citations: Citations
    let repacker: Repacker
    let attachments: AttachmentSender
    let errand: Errand
    /// Throws if these are no longer to be sent. Uploading their blobs may have taken long.
    var confirm: ([Change]) throws -> Void = { _ in }

    private var log: VerifiedLog { appender.log }

    /// A lost branch counts as brought over only with the last of the unsent changes.
    func abandoned(completedBy shipment: Shipment) -> [Digest] {
        shipment.waiting.isEmpty ? appender.sending.abandoned : []
    }

    func hasAnything(in shipment: Shipment) -> Bool {
        !shipment.edits.isEmpty || !abandoned(completedBy: shipment).isEmpty
    }

    /// - Throws: `Unsendable`, perhaps after it has sent others.
    func send(_ shipment: Shipment) throws {
        guard hasAnything(in: shipment) else { return }
        let edits = shipment.edits
        let abandoned = abandoned(completedBy: shipment)
        let batches = edits.isEmpty ? [[]] : Batching.batches(of: edits)
        let texts = try TextPacker(
            edits, mayInline: batches.count == 1, epoch: log.chain.keyring.epoch, contents: contents,
            citations: citations,
            repacker: repacker)
        for (number, places) in batches.enumerated() {
            let batch = places.elementsEqual(edits.indices) ? edits : places.map { edits[$0] }
            try send(batch, texts: texts, abandoned: number == batches.count - 1 ? abandoned : [])
            errand.report.uploaded += places.count { edits[$0].isOfFile }
        }
    }

    private func send(_ edits: [Edit], texts: TextPacker, abandoned: [Digest]) throws {
        let places = texts.isAllText ? [:] : try attachments.place(edits)
        func manifest() throws -> Manifest {
            let sequence = log.chain.head.sequence + 1
            let changes = try edits.map { edit in
                func pieces(of content: Content) throws -> [Piece]? {
                    try texts.pieces(of: content, in: edit.id, entry: sequence)
                        ?? places[AttachmentSender.Key(id: edit.id, content: content)]
                }
                guard let own = try pieces(of: edit.new?.content ?? .empty) else { throw Unsendable(edits: [edit]) }
                let parents = try edit.ancestry.parents.compactMap { parent in
                    try pieces(of: parent).map { StoredContent(content: parent, pieces: $0) }
                }
                var change = Change(
                    id: edit.id, version: edit.new, pieces: own, parents: parents, drafts: edit.ancestry.drafts)
                if edit.new == nil { change.rescuedFrom = edit.ancestry.rescuedFrom }
                return change
            }
            return Manifest(changes: changes, abandoned: abandoned)
        }
        let head = log.chain.head
        var listed = try manifest()
        let blobs = try appender.announceBlobs(of: listed)
        if texts.isInline, log.chain.head != head { listed = try manifest() }
        try appender.append(listed, data: texts.data, blobs: blobs) { try confirm(listed.changes) }
    }
}
