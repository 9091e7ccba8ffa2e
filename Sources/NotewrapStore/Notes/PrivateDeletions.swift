/// The notes that were deleted while they were private, until someone ends their privacy.
struct PrivateDeletions {
    /// 1 once a prune may have hidden that from other devices, and otherwise 0.
    let rows: PagedTable<NoteID, Int>

    func contains(_ id: NoteID) throws -> Bool { try rows.get(id) != nil }

    /// Forgets a note that another device has brought back for all to read. True if that device may not have known.
    func noteReturn(of id: NoteID) throws -> Bool {
        guard let mark = try rows.get(id) else { return false }
        try rows.set(id, nil)
        return mark == 1
    }

    func noteChange(of id: NoteID, from old: NoteVersion?, to new: NoteVersion?) throws {
        guard old?.isPrivate == true, new?.isPrivate != true else { return }
        try rows.set(id, new == nil ? 0 : nil)
    }

    func notePrune() throws { for (id, mark) in try rows.all() where mark == 0 { try rows.set(id, 1) } }
}
