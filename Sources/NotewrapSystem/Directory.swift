import CLinux
import Glibc
import NotewrapSupport

/// An open directory. Its methods take single names, and never follow a symlink.
package struct Directory: Sendable {
    package let file: File

    /// Follows symlinks in `path` itself, which the user chose.
    package init(path: String) throws { file = try File(Bytes(path.utf8), flags: O_RDONLY | O_DIRECTORY) }

    private init(_ file: File) { self.file = file }

    /// Creates the directory and its missing parents, durably, and opens it.
    package static func create(path: String, permissions: mode_t = 0o700) throws -> Directory {
        if let existing = try unless(ENOENT, do: { try Directory(path: path) }) { return existing }
        let names = path.split(separator: "/")
        let above = (path.hasPrefix("/") ? "/" : "./") + names.dropLast().joined(separator: "/")
        guard !names.isEmpty, path != "./" else { throw SystemError(ENOENT, "create \(path.printable)") }
        let parent = try create(path: above, permissions: permissions)
        try unless(EEXIST) { try systemCall("create \(path.printable)") { mkdir(path, permissions) } }
        try parent.file.flush()
        return try Directory(path: path)
    }

    package func directory(_ name: Bytes) throws -> Directory {
        Directory(try open(name, flags: O_RDONLY | O_DIRECTORY))
    }

    /// Opens without blocking, so that a FIFO cannot hang the caller.
    package func open(_ name: Bytes, flags: Int32 = O_RDONLY, mode: mode_t = 0o600) throws -> File {
        try File(name, flags: flags | O_NOFOLLOW | O_NONBLOCK, mode: mode, in: file.descriptor)
    }

    /// Creates an empty owner-only file. One that exists is not opened: closing it would drop SQLite's locks on it.
    package func ensurePrivateFile(_ name: String) throws {
        if try unless(EEXIST, do: { try open(Bytes(name.utf8), flags: O_RDONLY | O_CREAT | O_EXCL) }) != nil {
            try file.flush()
        }
    }

    package func status(of name: Bytes) throws -> FileStatus {
        try FileStatus(name, in: file.descriptor, shownAs: name.printable)
    }

    /// Takes a name as `Listing.forEach` gives it.
    package func status(ofListed name: UnsafeRawBufferPointer) throws -> FileStatus {
        try FileStatus(
            name.baseAddress.unsafelyUnwrapped.assumingMemoryBound(to: CChar.self), in: file.descriptor,
            shownAs: Bytes(name).printable)
    }

    /// Every name but `.` and `..`, in no particular order.
    package func names() throws -> [Bytes] { try listing().names }

    package func listing() throws -> Listing {
        try systemCall("list a folder") { lseek(file.descriptor, 0, SEEK_SET) }
        let buffer = UnsafeMutableRawPointer.allocate(byteCount: 32_768, alignment: 8)
        defer { buffer.deallocate() }
        var listing = Listing()
        while case let count = try systemCall("list a folder", { nw_getdents(file.descriptor, buffer, 32_768) }),
            count > 0
        {
            var offset = 0
            while offset < count {
                // A linux_dirent64 has its inode at byte 0, its length at byte 16 and its name at byte 19.
                let start = buffer + offset + 19
                let name = UnsafeRawBufferPointer(
                    start: start, count: strlen(start.assumingMemoryBound(to: CChar.self)))
                if name.count > 2 || name.contains(where: { $0 != 0x2e }) {
                    listing.add(name, inode: buffer.load(fromByteOffset: offset, as: UInt64.self))
                }
                offset += Int(buffer.load(fromByteOffset: offset + 16, as: UInt16.self))
            }
        }
        listing.sortByInode()
        return listing
    }

    /// This directory's status, if any change to its names would show there.
    package func statusVouchingForNames() throws -> FileStatus? { traits.timesFollowNames ? try file.status() : nil }

    package var traits: FileSystemTraits { FileSystemTraits(of: file) }

    /// False if a name that is spelt otherwise may lead to the same file.
    package var hasExactNames: Bool { traits.isFaithful && nw_folds_case(file.descriptor) == 0 }

    /// Opens a file so that reading it does not count as an access, which only its owner may ask for.
    package func openUnnoticed(_ name: Bytes) throws -> File {
        try unless(EPERM) { try open(name, flags: O_RDONLY | NW_KEEP_ACCESS_TIME) } ?? open(name)
    }

    package func makeDirectory(_ name: Bytes, permissions: UInt16 = 0o777) throws {
        try call("create", name) { mkdirat($0, $1, mode_t(permissions)) }
    }

    package func remove(_ name: Bytes) throws { try call("remove", name) { unlinkat($0, $1, 0) } }

    package func removeDirectory(_ name: Bytes) throws { try call("remove", name) { unlinkat($0, $1, AT_REMOVEDIR) } }

    /// Fails with EEXIST rather than replace anything.
    package func rename(_ name: Bytes, to target: Bytes, in destination: Directory) throws {
        func change(_ call: (Int32, UnsafePointer<CChar>, Int32, UnsafePointer<CChar>) -> Int32) throws {
            try name.withCString { source in
                try destination.call("create", target) { call(file.descriptor, source, $0, $1) }
            }
        }
        guard try unless(EINVAL, ENOSYS, do: { try change(nw_rename_no_replace) }) == nil else { return }
        // NFS and some FUSE file systems lack the flag, which leaves a moment between the look and the rename.
        guard try unless(ENOENT, do: { try destination.status(of: target) }) == nil else {
            throw SystemError(EEXIST, "create \(target.printable)")
        }
        try change(renameat)
    }

    package func rename(_ name: Bytes, to target: Bytes) throws { try rename(name, to: target, in: self) }

    /// Swaps two names atomically. False if the file system cannot.
    package func exchange(_ name: Bytes, with target: Bytes) throws -> Bool {
        try unless(EINVAL, ENOSYS) {
            try name.withCString { source in try call("replace", target) { nw_rename_exchange($0, source, $0, $1) } }
        } != nil
    }

    /// Gives the file these contents, atomically and durably. Callers must not share a `temporary` name.
    package func replace(_ name: Bytes, with contents: Bytes, via temporary: Bytes) throws {
        do {
            let output = try open(temporary, flags: O_WRONLY | O_CREAT | O_TRUNC)
            try output.write(contents[...])
            try output.flush()
            try rename(temporary, over: name)
        } catch {
            try? remove(temporary)
            throw error
        }
        try file.flush()
    }

    package func rename(_ name: Bytes, over target: Bytes) throws {
        try name.withCString { source in try call("replace", target) { renameat($0, source, $0, $1) } }
    }

    private func call(_ verb: String, _ name: Bytes, _ body: (Int32, UnsafePointer<CChar>) -> Int32) throws {
        try withExtendedLifetime(file) {
            try name.withCString { text in
                _ = try systemCall("\(verb) \(name.printable)") { body(file.descriptor, text) }
            }
        }
    }
}

/// The absolute form of a path that need not exist yet, with the symlinks of its existing part resolved.
package func resolvedPath(_ path: String) -> String {
    if let resolved = realpath(path.isEmpty ? "." : path, nil) {
        defer { free(resolved) }
        return String(cString: resolved)
    }
    let names = path.split(separator: "/")
    guard let last = names.last else { return path }
    let parent = resolvedPath((path.hasPrefix("/") ? "/" : "") + names.dropLast().joined(separator: "/"))
    if last == "." { return parent }
    if last == ".." { return "/" + parent.split(separator: "/").dropLast().joined(separator: "/") }
    return (parent == "/" ? "" : parent) + "/" + last
}
