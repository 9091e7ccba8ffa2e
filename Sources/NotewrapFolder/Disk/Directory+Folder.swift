import Glibc
import NotewrapSupport
import NotewrapSystem

extension File: ReadableFile {}

/// A real disk.
extension Directory: FolderDirectory {
    private static let writebackStride: Int = 8 << 20

    package func reopened() throws -> Directory { try directory([.dot]) }

    package func subdirectory(_ name: Bytes) throws -> Directory { try directory(name) }

    package func openForReading(_ name: Bytes) throws -> any ReadableFile { try openUnnoticed(name) }

    package func readAsOthersDo(_ name: Bytes) throws { _ = try open(name).read(upTo: 1) }

    package func filesOpenForWriting() -> Set<FileIdentity> { File.allOpenForWriting() }

    package func openAhead(_ name: Bytes, reading count: Int) -> (any ReadableFile)? {
        let file = try? openUnnoticed(name)
        file?.readAhead(count)
        return file
    }

    package func create(_ name: Bytes, as new: NewFile, fill: ((ArraySlice<UInt8>) throws -> Void) throws -> Void)
        throws
    {
        let mode: mode_t = new.access != nil ? 0o600 : new.isExecutable ? 0o777 : 0o666
        let file = try open(name, flags: O_WRONLY | O_CREAT | O_EXCL, mode: new.isPrivate ? mode & 0o700 : mode)
        var unflushed = 0
        try fill { bytes in
            try file.write(bytes)
            unflushed += bytes.count
            guard unflushed >= Self.writebackStride else { return }
            file.startWriteback()
            unflushed = 0
        }
        try finish(file, as: new)
    }

    package func takeOver(_ name: Bytes, from source: any FolderDirectory, as target: Bytes, _ new: NewFile) throws
        -> Bool
    {
        guard let source = source as? Directory, try !file.passesOnAccess(), try !source.file.passesOnAccess() else {
            return false
        }
        let moving = try source.open(name, flags: O_WRONLY)
        // It gets its access before it leaves its shelter.
        var finished = new
        if new.isPrivate, new.access == nil { finished.access = Access(try moving.status()).forOwnerAlone }
        try finish(moving, as: finished)
        return try unless(EXDEV) { try source.rename(name, to: target, in: self) } != nil
    }

    private func finish(_ file: File, as new: NewFile) throws {
        if let model = new.model.flatMap({ try? openUnnoticed($0) }) { try file.takeAttributes(of: model) }
        if var access = new.access, let permissions = new.permissions {
            access.permissions = permissions
            try file.setAccess(access)
        }
        // FAT and some shares keep no times.
        if new.modified != nil {
            try unless(EPERM, ENOTSUP) { try file.setTimes(modified: new.modified, accessed: new.accessed) }
        }
        if new.isFlushed { try file.flush() }
    }

    package func move(_ name: Bytes, to target: Bytes, in destination: any FolderDirectory) throws {
        guard let destination = destination as? Directory else { throw SystemError(EXDEV, "move \(name.printable)") }
        try rename(name, to: target, in: destination)
    }

    package func setAccess(of name: Bytes, _ access: Access) throws { try open(name).setAccess(access) }

    package func makeDirectory(_ name: Bytes, access: Access?) throws {
        guard let access else { return try makeDirectory(name) }
        try makeDirectory(name, permissions: 0o700)
        try setAccess(of: name, access)
    }

    package func flush(everything: Bool) throws {
        // Which disk lies under a FUSE file system cannot be known.
        guard !everything || traits.flushesAll else { return sync() }
        try unless(EINVAL) { try everything ? file.flushFileSystem() : file.flush() }
    }
}
