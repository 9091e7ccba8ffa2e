import Glibc
import NotewrapSupport
import NotewrapSystem

/// A state directory's locks as files, opened once for each connection.
///
/// The kernel does not queue those who try a lock. So whoever waits holds the lock's turnstile meanwhile, which keeps a
/// sync from taking back at once what it has just let go of.
final class LockFiles: LockKeeper {
    /// The write lock's file. Every other process can tell from it whether the vault is still there.
    static let main: String = "lock"
    static let keyChange: String = "key-change.lock"
    static let connecting: String = "connecting.lock"
    /// Its times change whenever the feed has grown, or a job has ended.
    static let bell: String = turnstile(of: .write)
    static let names: [String] =
        StoreLock.allCases.flatMap { [name(of: $0), turnstile(of: $0)] }
        + [keyChange, connecting, streams, WatchPresence.fileName]
    /// Every stream holds it, shared.
    private static let streams: String = "streams.lock"
    private static let patience: Duration = .seconds(3600)
    private static let headStart: Duration = .milliseconds(20)

    let mainFile: File
    private let path: String
    private let directory: Directory
    private var files: [String: File] = [:]

    init(in directory: Directory, path: String) throws {
        self.path = path
        self.directory = directory
        mainFile = try directory.open(Bytes(Self.main.utf8), flags: O_RDWR | O_CREAT)
        files[Self.main] = mainFile
    }

    static func name(of lock: StoreLock) -> String { lock == .write ? main : "\(lock.name).lock" }

    func acquire(_ lock: StoreLock, _ cancellation: Cancellation) throws {
        let turnstile = try file(Self.turnstile(of: lock))
        let wanted = try file(Self.name(of: lock))
        defer { turnstile.unlock() }
        // Whoever holds the turnstile would have taken a free lock by then, unless its process is suspended.
        try wait(cancellation) { waited in try (turnstile.tryLock() || waited > Self.headStart) && wanted.tryLock() }
        do {
            try requirePresent()
        } catch {
            wanted.unlock()
            throw error
        }
    }

    func tryAcquire(_ lock: StoreLock) throws -> Bool { try file(Self.name(of: lock)).tryLock() }

    func release(_ lock: StoreLock) { files[Self.name(of: lock)]?.unlock() }

    func isStreaming() throws -> Bool { try !open(Self.streams).tryLock() }

    func ring() { if let bell = try? file(Self.bell) { futimens(bell.descriptor, nil) } }

    /// Keeps every draft for as long as the file is open. Any thread may call this.
    func holdDrafts(_ cancellation: Cancellation) throws -> File {
        let file = try open(Self.streams)
        try wait(cancellation) { _ in try file.tryLock(shared: true) }
        return file
    }

    /// Opens the file anew and locks it. Any thread may call this.
    func lock(_ name: String, _ cancellation: Cancellation) throws -> File {
        let file = try open(name)
        try wait(cancellation) { _ in try file.tryLock() }
        return file
    }

    /// A logout unlinks the locks with the rest. Any thread may call this.
    func requirePresent() throws {
        let named = try unless(ENOENT) { try directory.status(of: Bytes(Self.main.utf8)).inode }
        guard try named == mainFile.status().inode else { throw StateDirectory.noVault(path) }
    }

    /// Any thread may call this.
    func open(_ name: String) throws -> File {
        try requirePresent()
        return try directory.open(Bytes(name.utf8), flags: O_RDWR | O_CREAT)
    }

    private static func turnstile(of lock: StoreLock) -> String { "\(lock.name)-queue.lock" }

    private func file(_ name: String) throws -> File {
        if let known = files[name] { return known }
        let file = try open(name)
        files[name] = file
        return file
    }

    private func wait(_ cancellation: Cancellation, until isHad: (_ waited: Duration) throws -> Bool) throws {
        let start = ContinuousClock.now
        while try !isHad(.now - start) {
            try cancellation.check()
            let waited = ContinuousClock.now - start
            guard waited < Self.patience else {
                throw VaultError(
                    .failed,
                    "Another process has been using \(path.printable) for \(Self.patience.components.seconds) seconds.")
            }
            usleep(waited < .milliseconds(20) ? 200 : 2000)
        }
    }
}
