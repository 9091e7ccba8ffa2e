import CLinux
import Glibc

/// What a file system is known to do. Of one that is not listed here, nothing is known until it has been tried.
package struct FileSystemTraits: Sendable {
    /// `syncfs` flushes it. On FUSE and on shares, that call succeeds and may do nothing.
    package var flushesAll: Bool = false
    /// It keeps any name and mode as they are given, and a file's access time is its own.
    package var isFaithful: Bool = false
    /// A folder's change time moves with each of its names.
    package var timesFollowNames: Bool = false
    /// A lease is refused only while the file has a writer. A share also refuses one that its server has not delegated.
    package var hasLeases: Bool = true

    package init() {}

    package init(of file: File) {
        switch nw_file_system(file.descriptor) {
        case NW_EXT4, NW_XFS, NW_BTRFS, NW_TMPFS:
            flushesAll = true
            isFaithful = true
            timesFollowNames = true
        case NW_F2FS, NW_OVERLAY:
            flushesAll = true
            isFaithful = true
        case NW_ZFS: isFaithful = true
        case NW_SHARE: hasLeases = false
        default: break
        }
    }
}
