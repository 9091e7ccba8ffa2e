import Glibc
import NotewrapSupport
import NotewrapSystem

/// Shows every process that a vault is being watched. The kernel takes the sign down, however the watch ends.
///
/// It is a record lock, because one of those can be looked at without being taken.
package enum WatchPresence {
    static let fileName: String = "watch.lock"
    /// `F_OFD_SETLK`, whose lock belongs to the open file and not to the process.
    private static let lockOpenFile: Int32 = 37

    /// Lasts until the file is closed. Any number of watches may hold it.
    static func announce(in files: LockFiles) throws -> File {
        let file: File = try files.open(fileName)
        var lock: flock = flock()
        lock.l_type = Int16(F_RDLCK)
        try systemCall("lock \(fileName)") { fcntl(file.descriptor, lockOpenFile, &lock) }
        return file
    }

    package static func isAnnounced(inDirectory path: String) -> Bool {
        (try? Directory(path: path).open(Bytes(fileName.utf8)).isLocked) == true
    }
}
