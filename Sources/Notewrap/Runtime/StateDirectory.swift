import Glibc
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

/// One connection to a device's directory: its database, and its locks.
package final class StateDirectory: @unchecked Sendable {
    private static let databaseName: String = "vault.db"

    package let path: String
    /// These two are for one thread at a time. Any thread may use the rest.
    package let database: Database
    let locks: Locks
    let files: LockFiles
    private let isNew: Bool

    /// Opens the directory. Unless `create` is set, there must be a database in it.
    package init(path: String, create: Bool) throws {
        self.path = path
        let file = path + "/" + Self.databaseName
        guard create || access(file, F_OK) == 0 || ![ENOENT, ENOTDIR].contains(errno) else { throw Self.noVault(path) }
        isNew = access(path, F_OK) != 0
        let directory = try Directory.create(path: path)
        files = try LockFiles(in: directory, path: path)
        if create { try directory.ensurePrivateFile(Self.databaseName) }
        database = try Database(path: file, create: false)
        locks = Locks(guarding: database, keeper: files)
        if try StoreBinding.needsPreparing(database) {
            try locks.holding(.write) { try StoreBinding.prepare(database) }
        }
    }

    package static func noVault(_ path: String) -> VaultError {
        VaultError(.noVault, "There is no vault in \(path.printable).")
    }

    /// Its times change whenever a process has written a note, which is how a watcher hears of that.
    var changeSignal: String { path + "/" + LockFiles.main }

    package func signalChange() { futimens(files.mainFile.descriptor, nil) }

    /// Its times change whenever a sync or a job has added news to the feed.
    func newsSignal() throws -> String {
        _ = try files.open(LockFiles.name(of: .sync))
        return path + "/" + LockFiles.name(of: .sync)
    }

    func signalNews() { utimes(path + "/" + LockFiles.name(of: .sync), nil) }

    /// Its times change whenever the feed has grown, or a job has ended.
    func bellSignal() throws -> String {
        _ = try files.open(LockFiles.bell)
        return path + "/" + LockFiles.bell
    }

    func binding() throws -> StoreBinding {
        // A newer command may have migrated the database under a running watch.
        try StoreBinding.requireKnownVersion(of: database)
        guard let binding = try StoreBinding.read(from: database) else { throw Self.noVault(path) }
        return binding
    }

    func requireVacant() throws {
        guard try StoreBinding.read(from: database) == nil else {
            throw VaultError(.occupied, "\(path.printable) holds a vault already.")
        }
    }

    /// Runs `body` with the locks, or with none on the last commit.
    func holding<Value>(_ wanted: [StoreLock], _ cancellation: Cancellation, _ body: () throws -> Value) throws -> Value
    {
        locks.cancellation = cancellation
        return try wanted.isEmpty ? database.read(body) : locks.holding(wanted, body)
    }

    /// Deletes the database and the locks. Call with all the locks held.
    func erase() throws {
        let directory = try Directory(path: path)
        for name in ["", "-wal", "-shm"].map({ Self.databaseName + $0 }) + LockFiles.names {
            try unless(ENOENT) { try directory.remove(Bytes(name.utf8)) }
        }
        try directory.file.flush()
    }

    /// Removes the directory if this object created it, and it is empty.
    package func removeIfNew() { if isNew { rmdir(path) } }
}
