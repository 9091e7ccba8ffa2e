import FoundationEssentials
import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// A copy of the folder's path, in the clear beside the database, so that a vault can be found by its folder while its
/// key store is locked. It only chooses which vault to open: no file is read or written because of it.
struct FolderHint {
    enum Reading: Equatable {
        /// No shelf has opened the vault yet.
        case unknown
        case noFolder
        case folder(String)
    }

    private static let fileName: Bytes = Bytes("folder-path".utf8)

    let stateDirectory: String

    func read() -> Reading {
        guard let bytes = try? Directory(path: stateDirectory).smallFile(Self.fileName, limit: NotePath.sizeLimit),
            let path = String(validating: bytes, as: UTF8.self)
        else { return .unknown }
        if path.isEmpty { return .noFolder }
        return bytes.first == .slash ? .folder(path) : .unknown
    }

    /// A full disk must not stop a command, so a hint that cannot be written is dropped.
    func write(_ folder: URL?) {
        guard read() != (folder.map { Reading.folder($0.path) } ?? .noFolder) else { return }
        do {
            try Directory(path: stateDirectory).replace(
                Self.fileName, with: Bytes((folder?.path ?? "").utf8), via: Self.fileName + Bytes(".\(getpid())".utf8))
        } catch {
            remove()
        }
    }

    func remove() { try? Directory(path: stateDirectory).remove(Self.fileName) }
}
