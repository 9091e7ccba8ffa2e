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
        let hasWriter = false

        init(_ node: FolderDisk.Node, _ machine: Machine) { (self.node, self.machine) = (node, machine) }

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
    }

    let disk: FolderDisk
    let node: FolderDisk.Node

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
        return disk.canExchange ? status : nil
    }

    func status(ofListed name: UnsafeRawBufferPointer) throws -> FileStatus { try status(of: Bytes(name)) }

    func status(of name: Bytes) throws -> FileStatus {
        try look()
        return OpenFile(name.isEmpty ? node : try child(name), disk.machine).status()
    }

    func subdirectory(_ name: Bytes) throws -> SimulatedDirectory {
        try look()
        guard try child(name).isDirectory else { throw SystemError(ENOTDIR, "open") }
        return SimulatedDirectory(disk: disk, node: try child(name))
    }

    func openForReading(_ name: Bytes) throws -> any ReadableFile {
        try look()
        return OpenFile(try child(name), disk.machine)
    }

    func readAhead(_ name: Bytes, count: Int) {}

    func create(_ name: Bytes, as new: NewFile, fill: ((ArraySlice<UInt8>) throws -> Void) throws -> Void) throws {
        let file = disk.makeNode(new.isExecutable ? .executable : .file)
        try add(file, as: name)
        try fill { part in
            try change()
            file.data += part
        }
        file.status.modified = new.modified ?? disk.now
        guard new.isFlushed else { return }
        try change()
        disk.flushes += 1
        file.flush()
    }

    func rename(_ name: Bytes, to target: Bytes) throws {
        try change()
        _ = try child(name)
        guard node.entries[target] == nil else { throw SystemError(EEXIST, "rename") }
        try move(name, target)
    }

    func rename(_ name: Bytes, over target: Bytes) throws {
        try change()
        try move(name, target)
    }

    func exchange(_ name: Bytes, with target: Bytes) throws -> Bool {
        guard disk.canExchange else { return false }
        try change()
        let other = try child(target)
        try move(name, target)
        (node.entries[name], other.status.changed) = (other, disk.now)
        return true
    }

    func remove(_ name: Bytes) throws {
        try change()
        guard try !child(name).isDirectory else { throw SystemError(EISDIR, "remove") }
        node.entries[name] = nil
    }

    func makeDirectory(_ name: Bytes) throws { try add(disk.makeNode(.directory), as: name) }

    func removeDirectory(_ name: Bytes) throws {
        try change()
        let directory = try child(name)
        guard directory.isDirectory, directory.entries.isEmpty else { throw SystemError(ENOTEMPTY, "remove") }
        // A journal would not let the removal outlast the emptying.
        directory.flush()
        (directory.isRemoved, node.entries[name]) = (true, nil)
    }

    func flush(everything: Bool) throws {
        func flushAll(_ node: FolderDisk.Node) {
            node.flush()
            node.entries.values.forEach(flushAll)
        }
        try change()
        disk.flushes += 1
        if everything { flushAll(disk.top) } else { node.flush() }
    }

    private func add(_ child: FolderDisk.Node, as name: Bytes) throws {
        try change()
        guard !node.isRemoved else { throw SystemError(ENOENT, "create") }
        guard node.entries[name] == nil else { throw SystemError(EEXIST, "create") }
        node.entries[name] = child
    }

    private func move(_ name: Bytes, _ target: Bytes) throws {
        let moving = try child(name)
        (node.entries[name], node.entries[target], moving.status.changed) = (nil, moving, disk.now)
    }

    private func child(_ name: Bytes) throws -> FolderDisk.Node {
        guard let child = node.entries[name] else { throw SystemError(ENOENT, "find") }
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
