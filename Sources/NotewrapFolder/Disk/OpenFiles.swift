import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Says which files another program has open for writing, at about the time that it was made. Workers may share it.
final class OpenFiles {
    private let root: any FolderDirectory
    private let lock: Lock = Lock()
    /// Nobody writes to the marker in place, so a file system that refuses a lease on it refuses them all.
    private lazy var isRefusalMeaningful: Bool = (try? root.openForReading(NotePath.markerName))?.tryLease() != .refused
    private lazy var writtenTo: Set<FileIdentity> = root.filesOpenForWriting()

    init(_ root: any FolderDirectory) { self.root = root }

    func hasWriter(_ file: any ReadableFile) throws -> Bool {
        let answer = file.tryLease()
        guard answer != .granted else { return false }
        let identity = FileIdentity(try file.status())
        return lock.withLock { (answer == .refused && isRefusalMeaningful) || writtenTo.contains(identity) }
    }

    /// Whether replacing, moving or removing the file would pull it from under a program.
    func isInUse(_ name: Bytes, in directory: any FolderDirectory) -> Bool {
        guard let file = try? directory.openForReading(name), let status = try? file.status(), status.isRegular else {
            return false
        }
        return (try? hasWriter(file)) == true || DatabaseFiles.isLive(name, size: status.size, in: directory)
    }
}
