import Glibc
import NotewrapCrypto
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// One directory of the mirrored folder: all that the mirror asks of a disk. A simulation has its own.
///
/// Methods take single names, never follow a symlink, and fail with `SystemError`.
package protocol FolderDirectory: Sendable {
    var traits: FileSystemTraits { get }
    /// False if a name that is spelt otherwise may lead to the same file.
    var hasExactNames: Bool { get }
    func listing() throws -> Listing
    /// The same directory, for a thread that lists it while others may.
    func reopened() throws -> Self
    /// Its own status, if any change to its names would show there.
    func statusVouchingForNames() throws -> FileStatus?
    func status(of name: Bytes) throws -> FileStatus
    /// Takes a name as `Listing.forEach` gives it.
    func status(ofListed name: UnsafeRawBufferPointer) throws -> FileStatus
    func subdirectory(_ name: Bytes) throws -> Self
    /// Reading it leaves its access time as it is.
    func openForReading(_ name: Bytes) throws -> any ReadableFile
    func readAsOthersDo(_ name: Bytes) throws
    /// The slow way to find a file's writers, for when a lease cannot tell.
    func filesOpenForWriting() -> Set<FileIdentity>
    /// Opens a file whose first bytes will soon be read, and has the disk fetch them. Nil leaves that for later.
    func openAhead(_ name: Bytes, reading count: Int) -> (any ReadableFile)?
    /// Makes a file that does not exist yet. `fill` gets a function that appends to it.
    func create(_ name: Bytes, as file: NewFile, fill: ((ArraySlice<UInt8>) throws -> Void) throws -> Void) throws
    /// Does as `create` would with the bytes of a file elsewhere, by moving that. False, with nothing done, if it is on
    /// another disk, or would not get the access that a file made here gets.
    func takeOver(_ name: Bytes, from source: any FolderDirectory, as target: Bytes, _ file: NewFile) throws -> Bool
    /// Fails with EEXIST rather than replace anything.
    func move(_ name: Bytes, to target: Bytes, in destination: any FolderDirectory) throws
    /// Swaps two names atomically. False if the file system cannot.
    func exchange(_ name: Bytes, with target: Bytes) throws -> Bool
    func rename(_ name: Bytes, over target: Bytes) throws
    func remove(_ name: Bytes) throws
    func setAccess(of name: Bytes, _ access: Access) throws
    /// Nil leaves the mode to the umask.
    func makeDirectory(_ name: Bytes, access: Access?) throws
    func removeDirectory(_ name: Bytes) throws
    /// Makes this directory's names durable; with `everything`, all that the kernel holds for its disk.
    func flush(everything: Bool) throws
}

package protocol ReadableFile: PositionedFile {
    func status() throws -> FileStatus
    /// Reads `count` bytes, or fewer only at the end.
    func read(upTo count: Int) throws -> Bytes
    func tryLease() -> LeaseAnswer
    var isLocked: Bool { get }
    var hasAccessList: Bool { get }
}

package struct NewFile {
    package var isExecutable: Bool = false
    /// Nobody but its owner gets any access, whatever `access` or the umask would allow.
    package var isPrivate: Bool = false
    /// Nil leaves it to the umask.
    package var access: Access?
    /// The file beside it that it will replace, whose extended attributes it takes.
    package var model: Bytes?
    /// Nanoseconds since 1970.
    package var modified: Int64?
    package var accessed: Int64?
    package var isFlushed: Bool

    /// Those of `access`, with the executable bits put right.
    package var permissions: UInt16? {
        (isPrivate ? access?.forOwnerAlone : access).map(\.permissions).map { old in
            (old & 0o100 != 0) == isExecutable ? old : isExecutable ? old | 0o100 | (old & 0o044) >> 2 : old & ~0o111
        }
    }
}

extension FolderDirectory {
    func names() throws -> [Bytes] { try listing().names }

    /// Fails with EEXIST rather than replace anything.
    func rename(_ name: Bytes, to target: Bytes) throws { try move(name, to: target, in: self) }

    /// Whether what answers to this name is really called so.
    func hasExactly(_ name: Bytes) throws -> Bool { try hasExactNames || reopened().listing().contains(name) }

    /// Walks down one name at a time, so that a path from the vault cannot pass through a symlink.
    ///
    /// - Throws: When creating, `SystemError` with ENOTUNIQ if the disk takes a name for that of another folder.
    func directory(_ path: NotePath?, creating: Bool = false) throws -> any FolderDirectory {
        try (path?.bytes ?? []).split(separator: .slash).map(Bytes.init).reduce(self) { parent, name in
            guard creating else { return try parent.subdirectory(name) }
            let existing = try unless(ENOENT, ENOTDIR) { try parent.subdirectory(name) }
            if existing == nil, try unless(EEXIST, do: { try parent.makeDirectory(name, access: nil) }) != nil {
                return try parent.subdirectory(name)
            }
            guard try parent.hasExactly(name) else { throw SystemError(ENOTUNIQ, "create \(name.printable)") }
            return try existing ?? parent.subdirectory(name)
        }
    }

    /// What to remember of a file's mode, so that a copy without its access list lets in nobody more.
    func portable(_ access: Access, of name: Bytes) -> Access {
        access.permissions & 0o070 != 0 && (try? openForReading(name))?.hasAccessList == true
            ? access.forOwnerAlone : access
    }

    /// Hashes a file without storing it.
    func content(of name: Bytes) throws -> Content {
        let (file, hash) = (try openForReading(name), SHA256())
        let size = try file.status().size
        while case let part = try file.read(upTo: min(size, 1 << 20) + 1), !part.isEmpty { hash.update(part[...]) }
        return Content(hash: hash.finish(), size: size)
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
