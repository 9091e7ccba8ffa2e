import Glibc

/// Living on a disk that may fill up. A page takes room twice: in the write-ahead log, and then in the file.
extension Database {
    private static let smallestStep: Int = 8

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

    /// How many more bytes can be stored, counting no further than `limit`.
    package func room(upTo limit: Int) throws -> Int {
        // Far from full, there is no need to know what the log still has to pass on to the file.
        guard let before = freeBytes, before / 4 < limit else { return limit }
        if !isInTransaction { _ = try emptyLogUnlessBusy() }
        let free = freeBytes ?? before
        return min(free, free / 2 + (try unusedBytes()) / 2, limit)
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
