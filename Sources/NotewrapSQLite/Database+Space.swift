import Glibc

/// Living on a disk that may fill up. A page takes room twice: in the write-ahead log, and then in the file.
extension Database {
    private static let smallestStep: Int = 8
    /// Well over what SQLite's cache holds back from the log.
    private static let comfortableRoom: Int = 8 << 20
    /// For the few pages that only the commit itself writes.
    private static let roomToCommit: Int = 64 << 10

    /// The disk's free bytes. Nil if the database is not on one, or the file system does not say.
    package var freeBytes: Int? {
        var status = statvfs()
        guard let path = pathOnDisk, statvfs(path, &status) == 0, status.f_blocks > 0 else { return nil }
        let (bytes, overflows) = Int(clamping: status.f_bavail).multipliedReportingOverflow(
            by: Int(clamping: status.f_frsize))
        return overflows ? nil : bytes
    }

    /// The bytes inside the file that hold nothing.
    package func unusedBytes() throws -> Int { try setting("freelist_count") * setting("page_size") }

    /// The room for the log and the file together, once the log has been emptied. Unused pages spare only the file.
    package func room() throws -> Int? {
        if !isInTransaction { _ = try emptyLogUnlessBusy() }
        guard let free = freeBytes else { return nil }
        return try min(free, .max / 2) + min(free, unusedBytes())
    }

    /// Whether the log should be emptied before it gets any longer.
    func isShortOfRoomToGrow() throws -> Bool {
        guard let free = freeBytes else { return false }
        let growth: Int = try pendingGrowth()
        return growth > 0 && free < 2 * growth + Self.comfortableRoom
    }

    func hasRoomToGrow() throws -> Bool { try freeBytes ?? .max >= pendingGrowth() + Self.roomToCommit }

    /// How much longer the file will be once it has taken in the log.
    private func pendingGrowth() throws -> Int {
        var status = stat()
        guard let path = pathOnDisk, stat(path, &status) == 0 else { return 0 }
        return try max(setting("page_count") * setting("page_size") - Int(status.st_size), 0)
    }

    /// Runs deletions without zeroing the pages that they free, which would take as much room as they have.
    package func withoutZeroing<Value>(_ body: () throws -> Value) throws -> Value {
        let former = try setting("secure_delete")
        try execute("PRAGMA secure_delete = FAST")
        defer { try? execute("PRAGMA secure_delete = " + (former == 2 ? "FAST" : "\(former)")) }
        return try body()
    }

    /// Gives the unused bytes back to the disk. Moving pages takes room too, so on a full disk it goes in small steps.
    package func shrink() throws {
        guard !isInTransaction else { return }
        var unused = try setting("freelist_count")
        var step = unused
        while unused > 0 {
            do {
                try write(durable: false) { try execute("PRAGMA incremental_vacuum(\(step))") }
            } catch let error as DatabaseError where error.isFull && step > Self.smallestStep {
                step /= 4
                _ = try? emptyLogUnlessBusy()
                continue
            }
            // It fails for as long as the file would have to grow, which a later step may end.
            _ = try? emptyLogUnlessBusy()
            let left = try setting("freelist_count")
            guard left < unused else { return }
            unused = left
        }
    }

    private func setting(_ name: String) throws -> Int { try first("PRAGMA " + name) { $0.int(0) } ?? 0 }
}
