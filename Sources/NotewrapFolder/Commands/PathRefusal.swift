import Notewrap

/// Why a path does not suit an operation. Nothing was changed, and the caller chooses the words.
package enum PathRefusal: Error, Sendable {
    case invalid(NotePath, problem: String)
    /// A note was wanted.
    case isFolder(NotePath)
    /// A folder that has notes in it was to be deleted as if it were one note.
    case isNotEmpty(NotePath)
    case insideNote(NotePath, note: NotePath)
    case noSuchFolder(NotePath)
    case tooLarge(NotePath, limit: Int)
    /// There is no such note, but the working directory has one of that name.
    case probablyMeant(NotePath)
}
