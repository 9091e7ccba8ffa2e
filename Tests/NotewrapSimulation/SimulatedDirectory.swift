import Glibc
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// The mirror's view of a `FolderDisk`. Every call is a point at which a fault or the user can strike.
struct SimulatedDirectory: FolderDirectory {
    private final class OpenFile: ReadableFile {
        let node: FolderDisk.Node
        let machine: Machine
        var position = 0
        let isLocked = false
        let hasAccessList = false
        let refusesLeases: Bool

        init(_ node: FolderDisk.Node, _ disk: FolderDisk) {
            (self.node, machine, refusesLeases) = (node, disk.machine, disk.quirks.contains(.refusesLeases))
        }

        func tryLease() -> LeaseAnswer { node.isOpen || refusesLeases ? .refused : .granted }

        func status() -> FileStatus {
            node.status.size = node.data.count
            return node.status
        }

        func read(upTo count: Int) throws -> Bytes {
            machine.interruption()
            try machine.read()
            let part = Bytes(node.data.dropFirst(position).prefix(count))
            position += part.count
            return part
        }

        func read(upTo count: Int, at offset: Int) throws -> Bytes {
            position = offset
            return try read(upTo: count)
        }
    }

    let disk: FolderDisk
    let node: FolderDisk.Node

    var traits: FileSystemTraits {
        var traits = FileSystemTraits()
        traits.flushesAll = !disk.quirks.contains(.idleSyncfs)
        traits.isFaithful = !disk.quirks.contains(.inventsModes)
        return traits
    }

    var hasExactNames: Bool { !disk.quirks.contains(.foldsCase) }

    func reopened() -> SimulatedDirectory { self }

    func readAsOthersDo(_ name: Bytes) throws { try child(name).status.accessed = disk.now }

    func filesOpenForWriting() -> Set<FileIdentity> {
        Set(disk.nodes().filter(\.isOpen).map { FileIdentity($0.status) })
    }

    func setAccess(of name: Bytes, _ access: Access) throws {
        try change()
        let child = try child(name)
        if traits.isFaithful { (child.status.permissions, child.status.changed) = (access.permissions, disk.now) }
    }

    func listing() throws -> Listing {
        try look()
        disk.listings += 1
        var listing = Listing()
        for (name, child) in node.sorted { name.withUnsafeBytes { listing.add($0, inode: child.status.inode) } }
        return listing
    }

    /// Every directory counts as large, but on the kind of file system that cannot exchange names either.
    func statusVouchingForNames() throws -> FileStatus? {
        try look()
        var status = node.status
        status.changed = node.namesChanged
        return disk.quirks.contains(.cannotExchange) ? nil : status
    }

    func status(ofListed name: UnsafeRawBufferPointer) throws -> FileStatus {
        disk.looks += 1
        return try status(of: Bytes(name))
    }

    func status(of name: Bytes) throws -> FileStatus {
        try look()
        return OpenFile(name.isEmpty ? node : try child(name), disk).status()
    }

    func subdirectory(_ name: Bytes) throws -> SimulatedDirectory {
        try look()
        guard try child(name).isDirectory else { throw SystemError(ENOTDIR, "open") }
        return SimulatedDirectory(disk: disk, node: try child(name))
    }

    func openForReading(_ name: Bytes) throws -> any ReadableFile {
        try look()
        return OpenFile(try child(name), disk)
    }

    func openAhead(_ name: Bytes, reading count: Int) -> (any ReadableFile)? { nil }

    func create(_ name: Bytes, as new: NewFile, fill: ((ArraySlice<UInt8>) throws -> Void) throws -> Void) throws {
        let file = disk.makeNode(new.isExecutable ? .executable : .file)
        if traits.isFaithful, new.isPrivate { file.status.permissions &= 0o700 }
        try add(file, as: name)
        try fill { part in
            try change()
            file.data += part
        }
        try finish(file, as: new)
    }

    func takeOver(_ name: Bytes, from source: any FolderDirectory, as target: Bytes, _ new: NewFile) throws -> Bool {
        guard let source = source as? SimulatedDirectory, !disk.quirks.contains(.cannotExchange) else { return false }
        try finish(source.child(name), as: new)
        try source.move(name, to: target, in: self)
        return true
    }

    private func finish(_ file: FolderDisk.Node, as new: NewFile) throws {
        (file.status.modified, file.status.accessed) = (new.modified ?? disk.now, new.accessed ?? disk.now)
        if traits.isFaithful, let permissions = new.permissions { file.status.permissions = permissions }
        guard new.isFlushed else { return }
        try change()
        disk.flushes += 1
        file.flush()
    }

    func move(_ name: Bytes, to target: Bytes, in destination: any FolderDirectory) throws {
        try change()
        guard let other = (destination as? SimulatedDirectory)?.node else { throw SystemError(EXDEV, "rename") }
        let moving = try child(name)
        guard disk.spelling(of: target, in: other) == nil else { throw SystemError(EEXIST, "rename") }
        guard other !== node else { return try move(name, target) }
        guard disk.nodes().contains(where: { $0 === other }) else { throw SystemError(ENOENT, "rename") }
        guard !disk.nodes(under: moving).contains(where: { $0 === other }) else { throw SystemError(EINVAL, "rename") }
        // A journal keeps both halves or neither, and the folders that were made for it.
        (node.entries[stored(name)], other.entries[target], moving.status.changed) = (nil, moving, disk.now)
        node.flush()
        disk.pin(moving)
    }

    func rename(_ name: Bytes, over target: Bytes) throws {
        try change()
        try move(name, target)
    }

    func exchange(_ name: Bytes, with target: Bytes) throws -> Bool {
        guard !disk.quirks.contains(.cannotExchange) else { return false }
        try change()
        let other = try child(target)
        try move(name, stored(target))
        (node.entries[name], other.status.changed) = (other, disk.now)
        return true
    }

    func remove(_ name: Bytes) throws {
        try change()
        guard try !child(name).isDirectory else { throw SystemError(EISDIR, "remove") }
        node.entries[stored(name)] = nil
    }

    func makeDirectory(_ name: Bytes, access: Access?) throws {
        let directory = disk.makeNode(.directory)
        if traits.isFaithful, let access { directory.status.permissions = access.permissions }
        try add(directory, as: name)
    }

    func removeDirectory(_ name: Bytes) throws {
        try change()
        let directory = try child(name)
        guard directory.isDirectory, directory.entries.isEmpty else { throw SystemError(ENOTEMPTY, "remove") }
        // A journal would not let the removal outlast the emptying.
        directory.flush()
        (directory.isRemoved, node.entries[stored(name)]) = (true, nil)
    }

    func flush(everything: Bool) throws {
        func flushAll(_ node: FolderDisk.Node) {
            node.flush()
            node.entries.values.forEach(flushAll)
        }
        try change()
        disk.flushes += 1
        if !everything { node.flush() } else if traits.flushesAll { flushAll(disk.top) }
    }

    private func add(_ child: FolderDisk.Node, as name: Bytes) throws {
        try change()
        guard !node.isRemoved else { throw SystemError(ENOENT, "create") }
        guard disk.spelling(of: name, in: node) == nil else { throw SystemError(EEXIST, "create") }
        node.entries[name] = child
    }

    private func move(_ name: Bytes, _ target: Bytes) throws {
        let moving = try child(name)
        (node.entries[stored(name)], node.entries[target], moving.status.changed) = (nil, moving, disk.now)
    }

    private func stored(_ name: Bytes) -> Bytes { disk.spelling(of: name, in: node) ?? name }

    private func child(_ name: Bytes) throws -> FolderDisk.Node {
        guard let child = node.entries[stored(name)] else { throw SystemError(ENOENT, "find") }
        return child
    }

    private func look() throws {
        disk.machine.interruption()
        try disk.machine.read()
    }

    private func change() throws {
        disk.machine.interruption()
        try disk.machine.write()
    }
}
