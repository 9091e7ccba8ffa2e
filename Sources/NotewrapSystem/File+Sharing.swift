import CLinux
import Glibc
import NotewrapSupport

/// Names a file for as long as it exists and its disk stays mounted.
package struct FileIdentity: Hashable, Sendable {
    private let device: UInt64
    private let inode: UInt64

    package init(_ status: FileStatus) {
        device = status.device
        inode = status.inode
    }
}

package enum LeaseAnswer: Sendable {
    /// Nobody has the file open for writing.
    case granted
    case refused
    /// The file system has no leases, or the file is another user's.
    case unavailable
}

/// What other programs are doing with a file.
extension File {
    /// Takes a read lease, and gives it back.
    package func tryLease() -> LeaseAnswer {
        switch nw_try_lease(descriptor) {
        case 0: .granted
        case EAGAIN where FileSystemTraits(of: self).hasLeases: .refused
        default: .unavailable
        }
    }

    /// Whether some process holds a lock on any of its bytes, as SQLite does.
    package var isLocked: Bool { nw_is_locked(descriptor) != 0 }

    /// The files that the processes which this user may look at have open for writing.
    package static func allOpenForWriting() -> Set<FileIdentity> {
        var found: Set<FileIdentity> = []
        for process in (try? Directory(path: "/proc").names()) ?? [] where Int(process.text) != nil {
            guard let table = try? Directory(path: "/proc/\(process.text)/fd") else { continue }
            // Each link's own mode says how its file was opened.
            for link in (try? table.names()) ?? [] {
                guard let mode = try? table.status(of: link).permissions, mode & 0o200 != 0,
                    let target = try? File(link, flags: NW_PATH_ONLY, in: table.file.descriptor).status(),
                    target.isRegular
                else { continue }
                found.insert(FileIdentity(target))
            }
        }
        return found
    }
}
