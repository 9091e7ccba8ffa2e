import Dispatch
import Glibc
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Empties SQLite's write-ahead log whenever writes pause. SQLite would wait for 16 MB, which is more than many vaults.
final class LogTrimmer: @unchecked Sendable {
    private static let pause: DispatchTimeInterval = .milliseconds(100)
    private static let pauseAfterReader: DispatchTimeInterval = .seconds(1)
    /// A log of a few edits is not worth two flushes.
    private static let toleratedSize: Int = 256 << 10

    private let database: Database
    private let lock: Lock
    private let path: String
    private let state: Mutex<(isWaiting: Bool, hasWritten: Bool)> = Mutex((false, false))

    /// `lock` is held while the database is in use.
    init(database: Database, lock: Lock, logPath: String) {
        (self.database, self.lock, path) = (database, lock, logPath)
    }

    func noteWrite() { trim(after: Self.pause) }

    /// False if a reader was in the way. After a failure the log is still whole, and the next write tries again.
    @discardableResult
    func trimNow() -> Bool { lock.withLock { (try? database.emptyLogUnlessBusy()) ?? true } }

    private func trim(after delay: DispatchTimeInterval) {
        let wasWaiting = state.withLock { state in
            defer { state = (true, state.isWaiting) }
            return state.isWaiting
        }
        guard !wasWaiting else { return }
        DispatchQueue.global().asyncAfter(deadline: .now() + delay) { [weak self] in self?.wake() }
    }

    private func wake() {
        let hasWritten = state.withLock { state in
            defer { state = (false, false) }
            return state.hasWritten
        }
        guard !hasWritten else {
            // Uploads commit with no flush, and the next flush would keep all writers waiting for what they left.
            try? File(Bytes(path.utf8), flags: O_RDONLY).startWriteback()
            return noteWrite()
        }
        var status = stat()
        guard stat(path, &status) == 0, status.st_size > Self.toleratedSize else { return }
        if !trimNow() { trim(after: Self.pauseAfterReader) }
    }
}
