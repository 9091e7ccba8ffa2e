import NotewrapSupport
import NotewrapSystem

/// Hears, for a watcher, whether anything reads the files that sync has put in place. Unlike a file's access time, that
/// is still known after an editor has saved a new file over it.
package final class ReadWitness: @unchecked Sendable {
    /// Only the latest are watched.
    private static let limit: Int = 1024

    private let events: ReadEvents?
    private let lock: Lock = Lock()
    /// By inode number.
    private var watches: [UInt64: Int32] = [:]
    private var order: [UInt64] = []
    private var read: Set<Int32> = []

    init() { events = try? ReadEvents() }

    func watch(_ file: any ReadableFile) {
        guard let file = file as? File, let events, let inode = try? file.status().inode else { return }
        lock.withLock {
            if order.count == Self.limit { forget(order[0]) }
            forget(inode)
            guard let watch = try? events.watch(file) else { return }
            watches[inode] = watch
            order.append(inode)
        }
    }

    /// Nil if the file is not watched.
    func wasRead(_ inode: UInt64) -> Bool? {
        lock.withLock {
            listen()
            return watches[inode].map(read.contains)
        }
    }

    /// Runs a read of the sync's own, which does not count.
    func excusing<Value>(_ inode: UInt64, _ body: () throws -> Value) rethrows -> Value {
        try lock.withLock({ watches[inode] }).map { watch in
            try lock.withLock {
                listen()
                defer { listen(excusing: watch) }
                return try body()
            }
        } ?? body()
    }

    private func listen(excusing own: Int32? = nil) {
        guard let heard = events?.take(), !heard.isEmpty else { return }
        let hasOverflowed = heard.contains(-1)
        read.formUnion(watches.values.filter { hasOverflowed || ($0 != own && heard.contains($0)) })
    }

    private func forget(_ inode: UInt64) {
        guard let watch = watches.removeValue(forKey: inode) else { return }
        events?.forget(watch)
        read.remove(watch)
        order.removeAll { $0 == inode }
    }
}
