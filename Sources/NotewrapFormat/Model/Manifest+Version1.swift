import NotewrapSupport

extension Manifest {
    /// Refuses what an entry of version 1 cannot say, as the devices that wrote that version did.
    package func requireVersion1() throws {
        for change in changes {
            guard change.version?.isPrivate != true else { throw FormatError("it has a private note in version 1") }
            guard change.rescuedFrom == nil else { throw FormatError("it has a deletion with a path in version 1") }
            guard change.parents.count <= Ancestry.mergeParentLimit else {
                throw FormatError("it has over \(Ancestry.mergeParentLimit) parents of a note in version 1")
            }
        }
    }
}
