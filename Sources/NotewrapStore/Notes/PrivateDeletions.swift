/// The notes that were deleted while they were private, until someone ends their privacy.
struct PrivateDeletions {
    let rows: PagedTable<NoteID, Int>

    func contains(_ id: NoteID) throws -> Bool { try rows.get(id) != nil }

    func insert(_ id: NoteID) throws { try rows.set(id, 0) }

    func noteChange(of id: NoteID, from old: NoteVersion?, to new: NoteVersion?) throws {
        if new == nil, old?.isPrivate == true { try insert(id) }
        if new?.isPrivate == false, old?.isPrivate != false { try rows.set(id, nil) }
    }
}
