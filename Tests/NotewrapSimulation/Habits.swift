import Notewrap
import NotewrapFolder
import NotewrapSupport

/// What one device's user expects, beyond that no edit is lost.
struct Habits {
    /// Words that were typed into ignored files. None may reach a vault until this user says so.
    var secrets: Set<Substring> = []
    /// The user has accepted whatever rules the sync under way brings, so what is typed meanwhile may be sent too.
    var isAccepting = false
    /// The files that a program is appending to.
    var openFiles: [FolderDisk.Node] = []
    /// Notes that the user has made private, and has not moved or replaced since.
    var privateNotes: Set<NoteID> = []
    /// How often the user has done anything.
    var actions = 0
}

extension SimulatedDevice {
    /// The text of the folder's ignore file.
    var rules: String? { folder.top.entries[IgnoreFile.path.bytes]?.data.text }
}

extension FolderDisk {
    /// Whether the path, or a folder above it, answers to a name that is spelt otherwise.
    func isInTheWay(of path: String) -> Bool {
        var parent: Node? = top
        for name in path.split(separator: "/").map({ Bytes($0.utf8) }) {
            guard let directory = parent, let stored = spelling(of: name, in: directory) else { return false }
            if stored != name { return true }
            parent = directory.entries[name]
        }
        return false
    }

    /// Whether the file's mode, or that of a folder above it, keeps others out.
    package func isSheltered(_ path: String) -> Bool {
        walk().contains { (path + "/").hasPrefix($0.path + "/") && $0.node.status.permissions & 0o077 == 0 }
    }
}
