import Notewrap
import NotewrapCommandLine
import NotewrapFolder

extension PathRefusal {
    /// The refusal in the command's own terms.
    var explained: any Error {
        switch self {
        case .invalid(let path, let problem): UsageError("'\(path)' cannot be a note's path: \(problem).")
        case .isFolder(let path): UsageError("\(path) is a folder. Name a note.")
        case .isNotEmpty(let path): UsageError("\(path) is a folder. To delete all that is in it, add --recursive.")
        case .insideNote(let path, let note): UsageError("\(note) is a note, so \(path) cannot be inside it.")
        case .noSuchFolder(let path):
            VaultError(.notFound, "There is no folder \(path). To search for several words, put them in quotes.")
        case .tooLarge(let path, let limit):
            UsageError("edit takes notes of up to \(limit >> 20) MiB. For \(path), use cat and put.")
        case .probablyMeant(let path):
            UsageError("A note's path starts at the top of the folder. Did you mean \(path)?")
        }
    }
}
