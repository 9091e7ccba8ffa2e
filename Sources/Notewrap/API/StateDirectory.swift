import Glibc
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

/// A device's directory: its database, and the lock that lets processes take turns with it.
package final class StateDirectory: @unchecked Sendable {
    package static let lockSeconds: Int = 3600
    private static let databaseName: String = "vault.db"
    private static let lockName: String = "lock"
    private static let keyChangeLockName: String = "key-change.lock"

    package let path: String
    /// Only to be used while the lock is held.
    package let database: Database
    private let lock: File
    private let isNew: Bool

    /// Opens the directory. Unless `create` is set, there must be a database in it.
    package init(path: String, create: Bool) throws {
        self.path = path
        let file = path + "/" + Self.databaseName
        guard create || access(file, F_OK) == 0 || ![ENOENT, ENOTDIR].contains(errno) else { throw Self.noVault(path) }
        isNew = access(path, F_OK) != 0
        let directory = try Directory.create(path: path)
        lock = try directory.open(Bytes(Self.lockName.utf8), flags: O_RDWR | O_CREAT)
        if create { try directory.ensurePrivateFile(Self.databaseName) }
        database = try Database(path: file, create: false)
        if try StoreBinding.needsPreparing(database) {
            try locked(Cancellation()) { try StoreBinding.prepare(database) }
        }
    }

    package static func noVault(_ path: String) -> VaultError {
        VaultError(.noVault, "There is no vault in \(path.printable).")
    }

    /// Its times change whenever a process has written a note, which is how a watcher hears of that.
    package var signalPath: String { path + "/" + Self.lockName }

    package func signalChange() { futimens(lock.descriptor, nil) }

    func binding() throws -> StoreBinding {
        // A newer command may have migrated the database under a running watch.
        try StoreBinding.requireKnownVersion(of: database)
        guard let binding = try StoreBinding.read(from: database) else { throw Self.noVault(path) }
        return binding
    }

    /// Lets one rotation or move run at a time, until the file is unlocked. Other work goes on beside it.
    func lockForKeyChange(_ cancellation: Cancellation) throws -> File {
        let file = try Directory(path: path).open(Bytes(Self.keyChangeLockName.utf8), flags: O_RDWR | O_CREAT)
        try acquire(file, cancellation)
        return file
    }

    private func acquire(_ lock: File, _ cancellation: Cancellation) throws {
        let deadline = ContinuousClock.now + .seconds(Self.lockSeconds)
        while try !lock.tryLock() {
            try cancellation.check()
            guard ContinuousClock.now < deadline else {
                throw VaultError(
                    .failed, "Another process has been using \(path.printable) for \(Self.lockSeconds) seconds.")
            }
            usleep(2000)
        }
    }

    package func locked<Value>(_ cancellation: Cancellation, _ body: () throws -> Value) throws -> Value {
        try acquire(lock, cancellation)
        defer { lock.unlock() }
        // A logout unlinks the lock with the rest.
        guard try unless(ENOENT, do: { try File(Bytes(signalPath.utf8)).status().inode }) == lock.status().inode else {
            throw Self.noVault(path)
        }
        return try body()
    }

    /// Deletes the database and the locks. Call with the lock held.
    package func erase() throws {
        let directory = try Directory(path: path)
        for name in ["", "-wal", "-shm"].map({ Self.databaseName + $0 }) + [Self.keyChangeLockName, Self.lockName] {
            try unless(ENOENT) { try directory.remove(Bytes(name.utf8)) }
        }
        try directory.file.flush()
    }

    /// Removes the directory if this object created it, and it is empty.
    package func removeIfNew() { if isNew { rmdir(path) } }
}
