import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// One directory of the mirrored folder: all that the mirror asks of a disk. A simulation has its own.
///
/// Methods take single names, never follow a symlink, and fail with `SystemError`.
package protocol FolderDirectory: Sendable {
    func listing() throws -> Listing
    /// Its own status, if it is slow to list and any change to its names would show there.
    func statusVouchingForNames() throws -> FileStatus?
    func status(of name: Bytes) throws -> FileStatus
    /// Takes a name as `Listing.forEach` gives it.
    func status(ofListed name: UnsafeRawBufferPointer) throws -> FileStatus
    func subdirectory(_ name: Bytes) throws -> Self
    func openForReading(_ name: Bytes) throws -> any ReadableFile
    /// A hint that the file's first bytes will soon be read. It holds nothing open.
    func readAhead(_ name: Bytes, count: Int)
    /// Makes a file that does not exist yet. `fill` gets a function that appends to it.
    func create(_ name: Bytes, as file: NewFile, fill: ((ArraySlice<UInt8>) throws -> Void) throws -> Void) throws
    /// Fails with EEXIST rather than replace anything.
    func rename(_ name: Bytes, to target: Bytes) throws
    /// Swaps two names atomically. False if the file system cannot.
    func exchange(_ name: Bytes, with target: Bytes) throws -> Bool
    func rename(_ name: Bytes, over target: Bytes) throws
    func remove(_ name: Bytes) throws
    func makeDirectory(_ name: Bytes) throws
    func removeDirectory(_ name: Bytes) throws
    /// Makes this directory's names durable; with `everything`, all that is on its file system.
    func flush(everything: Bool) throws
}

package protocol ReadableFile {
    func status() throws -> FileStatus
    /// Reads `count` bytes, or fewer only at the end.
    func read(upTo count: Int) throws -> Bytes
    var hasWriter: Bool { get }
}

package struct NewFile {
    package var isExecutable: Bool = false
    /// Those of the file that it will replace. Nil leaves it to the umask.
    package var permissions: UInt16?
    /// Nanoseconds since 1970.
    package var modified: Int64?
    package var isFlushed: Bool
}

extension FolderDirectory {
    func names() throws -> [Bytes] { try listing().names }

    /// Walks down one name at a time, so that a path from the vault cannot pass through a symlink.
    func directory(_ path: NotePath?, creating: Bool = false) throws -> any FolderDirectory {
        try (path?.bytes ?? []).split(separator: 0x2f).map(Bytes.init).reduce(self) { parent, name in
            guard creating else { return try parent.subdirectory(name) }
            if let existing = try unless(ENOENT, do: { try parent.subdirectory(name) }) { return existing }
            try unless(EEXIST) { try parent.makeDirectory(name) }
            return try parent.subdirectory(name)
        }
    }

    /// Deletes a file, or a folder with all that is in it.
    package func removeTree(_ name: Bytes, depth: Int = 0) throws {
        guard try status(of: name).kind == .directory else { return try remove(name) }
        guard depth <= NotePath.depthLimit else { throw SystemError(ELOOP, "remove") }
        let inside = try subdirectory(name)
        for child in try inside.names() { try inside.removeTree(child, depth: depth + 1) }
        try removeDirectory(name)
    }

    /// Nil if there is no such file.
    func smallFile(_ name: Bytes, limit: Int) throws -> Bytes? {
        guard let file = try unless(ENOENT, do: { try openForReading(name) }) else { return nil }
        let status = try file.status()
        guard status.isRegular else { throw SystemError(EINVAL, "read \(name.printable), which is not a plain file") }
        guard status.size <= limit else {
            throw SystemError(EFBIG, "read \(name.printable), which is over \(limit) bytes")
        }
        return try file.read(upTo: status.size)
    }
}

extension File: ReadableFile {}

extension Directory: FolderDirectory {
    package func subdirectory(_ name: Bytes) throws -> Directory { try directory(name) }

    package func openForReading(_ name: Bytes) throws -> any ReadableFile { try open(name) }

    package func readAhead(_ name: Bytes, count: Int) { try? open(name).readAhead(count) }

    package func create(_ name: Bytes, as new: NewFile, fill: ((ArraySlice<UInt8>) throws -> Void) throws -> Void)
        throws
    {
        let mode: mode_t = new.permissions != nil ? 0o600 : new.isExecutable ? 0o777 : 0o666
        let file = try open(name, flags: O_WRONLY | O_CREAT | O_EXCL, mode: mode)
        try fill(file.write)
        // FAT and some shares keep neither permissions nor times.
        if let old = new.permissions {
            let wasExecutable = old & 0o100 != 0
            let changed = new.isExecutable ? old | 0o100 | (old & 0o044) >> 2 : old & ~0o111
            try unless(EPERM, ENOTSUP) { try file.setPermissions(wasExecutable == new.isExecutable ? old : changed) }
        }
        if let modified = new.modified { try unless(EPERM, ENOTSUP) { try file.setModified(nanoseconds: modified) } }
        if new.isFlushed { try file.flush() }
    }

    package func flush(everything: Bool) throws {
        try unless(EINVAL) { try everything ? file.flushFileSystem() : file.flush() }
    }
}
