import NotewrapCrypto

/// Asks the relay which contents it has, before this device gives up a copy of them.
package struct RelayStock {
    let link: RelayLink
    let contents: ContentStore

    /// The notes of which the relay has every blob. They must have been sent: a text that is inside an entry needs none.
    package func confirmed(_ notes: [NoteRecord]) throws -> Set<NoteID> {
        var blobs: [NoteID: [Digest]] = [:]
        for note in notes {
            blobs[note.id] = try contents.pieces(of: note.version.content)?.compactMap(\.container.blob?.hash)
        }
        let asked = Set(blobs.values.joined()).sorted()
        let missing = Set(try link.client().missing(of: asked))
        return Set(blobs.filter { missing.isDisjoint(with: $0.value) }.keys)
    }
}
