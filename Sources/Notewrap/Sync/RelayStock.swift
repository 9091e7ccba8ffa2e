import NotewrapCrypto

/// Asks the relay which contents it has, before this device gives up a copy of them.
package struct RelayStock {
    let link: RelayLink
    let contents: ContentStore
    let placements: Placements
    let duties: AttachmentDuties

    /// The notes of which the relay has every blob. They must have been sent: a text that is inside an entry needs none.
    /// An attachment counts only at a place that this device has checked.
    package func confirmed(_ notes: [NoteRecord]) throws -> Set<NoteID> {
        var blobs: [NoteID: [Digest]] = [:]
        for note in notes {
            let content = note.version.content
            let pieces = try contents.pieces(of: content, as: .text) ?? placements.checked(content)?.pieces
            blobs[note.id] = pieces?.compactMap(\.container.holder.blob?.hash)
        }
        let missing = try lacking(Set(blobs.values.joined()))
        return Set(blobs.filter { missing.isDisjoint(with: $0.value) }.keys)
    }

    /// Those that the relay says that it lacks, or has been seen to have altered.
    func lacking(_ blobs: Set<Digest>) throws -> Set<Digest> {
        try blobs.intersection(duties.transaction.read { try duties.value.spoiltBlobs }).union(
            link.client().missing(of: blobs.sorted()))
    }
}
