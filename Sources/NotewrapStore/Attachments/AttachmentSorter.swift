import NotewrapCrypto
import NotewrapSupport

/// Finds the attachments among what came in format 1, which stores them as it does text. From then on the device can do
/// without their blobs.
package struct AttachmentSorter {
    let contents: ContentStore
    let entries: LocalLog
    let recorder: Recorder
    let duties: AttachmentDuties
    let transaction: Transaction
    let errand: Errand

    package func sortIfDue() throws {
        guard try !duties.value.isSorted else { return }
        try transaction.write(durable: false) {
            if case let found = try attachmentsAmongTexts(), !found.isEmpty {
                try move(found)
                try recorder.recordAgain(through: recorder.history.coverage.applied)
                let textBlobs = try contents.locatedBlobs(of: .text)
                try transaction.commit(durable: false) {
                    for blob in try contents.locatedBlobs(of: .attachment).subtracting(textBlobs).sorted() {
                        try entries.markAsAttachment(blob)
                    }
                }
                try duties.update { $0.wantsCheckpoint = recorder.history.coverage.applied > 0 }
            }
            try duties.update { $0.isSorted = true }
        }
    }

    private func attachmentsAmongTexts() throws -> [StoredContent] {
        let wholes: [StoredContent] = try contents.locations(of: .text) { table in
            let chunks = try Self.chunks(in: table)
            return try table.rows.all().map(\.key).filter { !chunks.contains($0) }.sorted { $0.hash < $1.hash }
                .compactMap { content in try table.locate(content).map { StoredContent(content: content, pieces: $0) } }
        }
        let groups = wholes.filter { $0.pieces.first?.container.holder == $0.pieces.first?.container }
            .grouped(by: \.pieces.first?.container)
        return try contents.environment.map(groups.map(\.elements), with: { ContentReader(contents) }) {
            group, reader in
            try errand.cancellation.check()
            return try group.filter {
                try $0.content.size > ContentKind.textLimit
                    || ContentKind(of: reader.bytes(of: $0.content)) == .attachment
            }
        }.flatMap { $0 }
    }

    private func move(_ found: [StoredContent]) throws {
        try contents.locations(of: .attachment) { table in
            for stored in found { try table.record(stored.content, in: stored.asAttachment.pieces) }
        }
        try contents.locations(of: .text) { table in
            for stored in found { try table.rows.set(stored.content, nil) }
            // A long text that has grown into an attachment shares chunks with its earlier versions.
            let shared = try Self.chunks(in: table)
            for piece in found.flatMap(\.pieces) where !shared.contains(piece.content) {
                try table.rows.set(piece.content, nil)
            }
        }
    }

    private static func chunks(in table: LocationTable) throws -> Set<Content> {
        var found: Set<Content> = []
        try table.rows.visitRows { _, location in if case .chunks(let chunks) = location { found.formUnion(chunks) } }
        return found
    }
}
