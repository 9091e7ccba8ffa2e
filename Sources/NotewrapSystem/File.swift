import CLinux
import Glibc
import NotewrapSupport

/// An open file, closed with this object.
package final class File: Sendable {
    package static let standardInput: File = File(0, name: Bytes("standard input".utf8))
    package static let standardOutput: File = File(1, name: Bytes("standard output".utf8))
    package static let standardError: File = File(2, name: Bytes("standard error".utf8))

    package let descriptor: Int32
    private let name: Bytes

    package init(_ descriptor: Int32, name: Bytes) {
        self.descriptor = descriptor
        self.name = name
    }

    package convenience init(_ path: Bytes, flags: Int32 = O_RDONLY, mode: mode_t = 0o600, in base: Int32 = AT_FDCWD)
        throws
    {
        let descriptor = try path.withCString { name in
            try systemCall("open \(path.printable)") { openat(base, name, flags | O_CLOEXEC | O_NOCTTY, mode) }
        }
        self.init(descriptor, name: path)
    }

    deinit { close(descriptor) }

    package var isTerminal: Bool { isatty(descriptor) == 1 }

    package func status() throws -> FileStatus { try FileStatus([], in: descriptor, shownAs: name.printable) }

    /// Reads `count` bytes, or fewer only at the end of the file.
    package func read(upTo count: Int) throws -> Bytes {
        try Bytes(unsafeUninitializedCapacity: count) { buffer, filled in
            while filled < count, let start = buffer.baseAddress {
                let added = try systemCall("read \(name.printable)") {
                    Glibc.read(descriptor, start + filled, count - filled)
                }
                if added == 0 { break }
                filled += added
            }
        }
    }

    /// The same from an offset, which several threads may do at once.
    package func read(upTo count: Int, at offset: Int) throws -> Bytes {
        try Bytes(unsafeUninitializedCapacity: count) { buffer, filled in
            while filled < count, let start = buffer.baseAddress {
                let added = try systemCall("read \(name.printable)") {
                    pread(descriptor, start + filled, count - filled, off_t(offset + filled))
                }
                if added == 0 { break }
                filled += added
            }
        }
    }

    /// Has the kernel start to fetch the file's first bytes, without waiting for them.
    package func readAhead(_ count: Int) { posix_fadvise(descriptor, 0, off_t(count), POSIX_FADV_WILLNEED) }

    /// Reads to the end, and fails with EFBIG beyond `limit` bytes.
    package func readAll(limit: Int) throws -> Bytes {
        var bytes: Bytes = []
        while bytes.count <= limit {
            let part = try read(upTo: 65_536)
            bytes += part
            if part.count < 65_536, bytes.count <= limit { return bytes }
        }
        throw SystemError(EFBIG, "read \(name.printable), which is over the limit of \(limit) bytes")
    }

    package func write(_ bytes: ArraySlice<UInt8>) throws {
        try bytes.withUnsafeBytes { buffer in
            var written = 0
            while written < buffer.count, let start = buffer.baseAddress {
                written += try systemCall("write \(name.printable)") {
                    Glibc.write(descriptor, start + written, buffer.count - written)
                }
            }
        }
    }

    package func flush() throws { try systemCall("flush \(name.printable)") { fsync(descriptor) } }

    /// Has the disk start on what has been written, which leaves less for the flush.
    package func startWriteback() { nw_start_writeback(descriptor) }

    package func truncate(to size: Int) throws {
        try systemCall("shorten \(name.printable)") { ftruncate(descriptor, off_t(size)) }
    }

    /// Flushes everything on this file's file system.
    package func flushFileSystem() throws { try systemCall("flush \(name.printable)") { nw_syncfs(descriptor) } }

    package func setPermissions(_ permissions: UInt16) throws {
        try systemCall("set the permissions of \(name.printable)") { fchmod(descriptor, mode_t(permissions)) }
    }

    /// Takes nanoseconds since 1970. Nil leaves a time as it is.
    package func setTimes(modified: Int64?, accessed: Int64? = nil) throws {
        let times = [accessed, modified].map { time in
            guard let time else { return timespec(tv_sec: 0, tv_nsec: (1 << 30) - 2) }
            let seconds = time / 1_000_000_000 - (time % 1_000_000_000 < 0 ? 1 : 0)
            return timespec(tv_sec: Int(seconds), tv_nsec: Int((time % 1_000_000_000 + 1_000_000_000) % 1_000_000_000))
        }
        try systemCall("set the time of \(name.printable)") { futimens(descriptor, times) }
    }

    /// Takes an exclusive advisory lock, which lasts until `unlock` or closing. False if another holds it.
    package func tryLock(shared: Bool = false) throws -> Bool {
        let operation = (shared ? LOCK_SH : LOCK_EX) | LOCK_NB
        return try unless(EWOULDBLOCK) { try systemCall("lock \(name.printable)") { flock(descriptor, operation) } }
            != nil
    }

    package func unlock() { flock(descriptor, LOCK_UN) }
}
