import NotewrapCrypto
import NotewrapProtocol

/// Going through all that a device has.
extension ContentStore {
    /// Whether no content is known at all, as on a new device.
    var isEmpty: Bool {
        get throws { try ContentKind.allCases.allSatisfy { try locations(of: $0) { try $0.isEmpty } } }
    }

    /// False on a device that has only ever had text.
    package var hasAttachments: Bool {
        get throws { try !locations(of: .attachment) { try $0.isEmpty } || !files.isEmpty }
    }

    /// The content with this hash, if the database has it.
    func content(withHash hash: Digest) throws -> Content? {
        guard hash != Content.empty.hash else { return .empty }
        return try ContentKind.allCases.compactMap { kind in
            try locations(of: kind) { table in
                let page = table.rows.hash(of: Content(hash: hash, size: 0)).page
                return try table.rows.rows(onPage: page).first { try $0.0.hash == hash && table.locate($0.0) != nil }?.0
            }
        }.first
    }

    /// Every piece of that kind on the device, in a fixed order.
    func allPieces(of kind: ContentKind) throws -> [Piece] { try locations(of: kind) { try $0.allPieces() } }

    /// The blobs in which some content of that kind is known to be.
    func locatedBlobs(of kind: ContentKind) throws -> Set<Digest> {
        Set(try allPieces(of: kind).compactMap(\.container.holder.blob?.hash))
    }

    /// Forgets the contents whose bytes a prune has taken away, so that they count as new if they come back.
    func dropLocations(prunedBy prune: PruneMark, from log: LocalLog) throws {
        for kind in ContentKind.allCases {
            try locations(of: kind) { table in
                try table.remove { _, location in
                    guard case .piece(let container, _) = location else { return false }
                    return if case .entry(let sequence) = container.holder { sequence <= prune.cut } else { false }
                }
            }
        }
        try dropDeadLocations(from: log)
    }

    /// Forgets the contents whose blobs have been deleted, but for attachments that the relay or the folder has.
    func dropDeadLocations(from log: LocalLog) throws {
        forget()
        try locations(of: .text) { table in try table.remove { content, _ in try table.locate(content) == nil } }
        let mirrored = try files.dropAbsent()
        try locations(of: .attachment) { table in
            try table.remove { content, location in
                guard case .piece(let container, _) = location, try table.locate(content) == nil else { return false }
                return try container.blob.flatMap { try log.entry(naming: $0.hash) } == nil
            }
            try table.remove { content, location in
                guard case .chunks(let chunks) = location, !mirrored.contains(content) else { return false }
                return try chunks.contains { try table.place(of: $0) == nil }
            }
        }
    }
}
