import FoundationEssentials
import Glibc
import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

/// A note's plaintext while it is edited. It has a private directory, which also takes the editor's swap files.
struct EditorFile: Sendable {
    static let sizeLimit: Int = 256 << 20
    private static let prefix: String = "notewrap-edit-"

    let path: Bytes
    let directory: String
    /// Held while the file is in use, which tells it from one that was left behind.
    private let lock: File

    init(name: Bytes, text: Bytes) throws {
        var template = Array((Self.place + "/" + Self.prefix + "XXXXXX").utf8CString)
        guard mkdtemp(&template) != nil else {
            let reason = SystemError(errno, "").reason
            throw Failure(
                code: "failed", status: 1,
                message: "The note cannot be put in \(Self.place.printable) for the editor: \(reason). "
                    + "Set XDG_RUNTIME_DIR to a private directory that is kept in memory.")
        }
        directory = template.dropLast().map { UInt8(truncatingIfNeeded: $0) }.text
        path = Bytes(directory.utf8) + [.slash] + name
        do {
            lock = try Directory(path: directory).file
            _ = try lock.tryLock()
            try File(path, flags: O_WRONLY | O_CREAT | O_EXCL).write(text[...])
        } catch {
            try? FileManager.default.removeItem(atPath: directory)
            throw error
        }
    }

    /// Both are kept in memory, unlike `/tmp` on most machines.
    private static var place: String {
        environmentValue("XDG_RUNTIME_DIR").flatMap { $0.hasPrefix("/") ? $0 : nil } ?? "/dev/shm"
    }

    /// What to say if the file stays.
    var rescueNote: String { "Your text is kept in \(path.printable) until you log out of this machine or restart it." }

    static func warnOfThoseLeftBehind(on console: Console) {
        for directory in leftBehind() {
            console.warn("An earlier edit left its text in \(directory.printable). Take what you need, and delete it.")
        }
    }

    /// This user's directories that no process is using.
    private static func leftBehind() -> [String] {
        let names = ((try? Directory(path: place).names()) ?? []).filter { $0.starts(with: prefix.utf8) }
        return names.map { place + "/" + $0.text }.sorted().filter { path in
            var status = stat()
            guard lstat(path, &status) == 0, status.st_uid == geteuid(), let directory = try? Directory(path: path),
                (try? directory.names().isEmpty) == false
            else { return false }
            return (try? directory.file.tryLock()) == true
        }
    }

    /// Nil if the editor removed the file.
    func read() throws -> Bytes? {
        try unless(ENOENT) { try File(path, flags: O_RDONLY | O_NONBLOCK).readAll(limit: Self.sizeLimit) }
    }

    var hasOtherFiles: Bool {
        (try? Directory(path: directory).names().contains { !path.suffix($0.count + 1).elementsEqual([.slash] + $0) })
            == true
    }

    func remove() throws {
        do {
            try unless(ENOENT) { try Self.empty(Directory(path: directory), depth: 16) }
            try unless(ENOENT) { try systemCall("remove it") { rmdir(directory) } }
        } catch {
            throw Failure(code: "failed", status: 1, message: "Delete \(directory.printable) yourself: \(error).")
        }
    }

    private static func empty(_ directory: Directory, depth: Int) throws {
        for name in try directory.names() where try unless(EISDIR, do: { try directory.remove(name) }) == nil {
            if depth > 0 { try empty(directory.directory(name), depth: depth - 1) }
            try directory.removeDirectory(name)
        }
    }
}
