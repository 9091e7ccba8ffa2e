import Glibc
import NotewrapSupport

/// Notices that a database's files were deleted, moved or replaced. SQLite would go on committing to the open ones,
/// which no restart would find.
struct FileWitness: Sendable {
    struct Lost: Error, CustomStringConvertible {
        let description: String
    }

    private let files: [(path: String, identity: [UInt64]?)]

    init(paths: [String]) { files = paths.map { ($0, Self.identity(of: $0)) } }

    func check() throws {
        for (path, identity) in files where identity != nil && Self.identity(of: path) != identity {
            throw Lost(
                description: "\(path.printable) was deleted, moved or replaced while the relay ran. "
                    + "Move it back, or restore a backup and restart the relay.")
        }
    }

    private static func identity(of path: String) -> [UInt64]? {
        var status = stat()
        return stat(path, &status) == 0 ? [UInt64(status.st_dev), UInt64(status.st_ino)] : nil
    }
}
