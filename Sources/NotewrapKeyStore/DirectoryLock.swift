import NotewrapSupport
import NotewrapSystem

/// Long enough for the holder's user to answer a prompt.
private let lockSeconds: Int = 150

/// Creates the directory, and runs `body` while no other thread or process holds its lock.
func withLockedDirectory<Value>(_ path: String, _ body: (Directory) async throws -> Value) async throws -> Value {
    let folder = try await offload { try Directory.create(path: path) }
    let deadline = ContinuousClock.now + .seconds(lockSeconds)
    while try !folder.file.tryLock() {
        guard ContinuousClock.now < deadline else {
            throw KeyStoreError.keyUnavailable(
                "Another process has held the lock on \(path.printable) for \(lockSeconds) seconds. "
                    + "Answer its prompt or end it, then try again.")
        }
        try await Task.sleep(for: .milliseconds(5))
    }
    defer { folder.file.unlock() }
    return try await body(folder)
}
