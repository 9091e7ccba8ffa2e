import NotewrapStore
import NotewrapSystem

/// A path at which the folder does not show what the vault has. A first sync sorts and passes on one for each note,
/// which costs less with a reference.
package final class Step {
    package let path: NotePath
    let old: FileBase?
    /// Nil to remove what is there.
    package let new: NoteRecord?
    package let isFolder: Bool
    let isCreation: Bool
    let isRemoval: Bool
    /// The mode of a note that was private before it came to this path.
    var access: Access?

    init(path: NotePath, old: FileBase?, new: NoteRecord?) {
        self.path = path
        self.old = old
        self.new = new
        isFolder = (new ?? old?.note)?.version.kind == .folder
        isCreation = old == nil
        isRemoval = new == nil
    }

    /// Whether someone has chosen to let others read the note.
    var endsPrivacy: Bool {
        old?.note.id == new?.id && old?.note.version.isPrivate == true && new?.version.isPrivate == false
    }
}

/// A path that was not written: for this reason, or with none because its file has changed since the scan.
typealias Miss = (path: NotePath, error: SystemError?)
