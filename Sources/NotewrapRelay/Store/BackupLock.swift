import Glibc
import NotewrapSupport
import NotewrapSystem

/// Tells the processes that share a data directory of a backup. It ends with the process that holds it.
struct BackupLock: Sendable {
    private static let name: String = "backup.lock"

    private let directory: String

    init(directory: String) throws {
        try Directory(path: directory).ensurePrivateFile(Self.name)
        self.directory = directory
    }

    func holding<Value>(_ body: () throws -> Value) throws -> Value {
        let file: File = try open()
        // Only `isHeld` can be in the way, and for no longer than a system call.
        try systemCall("lock \(Self.name)") { flock(file.descriptor, LOCK_SH) }
        return try withExtendedLifetime(file, body)
    }

    func isHeld() throws -> Bool { try !open().tryLock() }

    private func open() throws -> File {
        try Directory(path: directory).open(Bytes(Self.name.utf8), flags: O_RDWR | O_CREAT)
    }
}
