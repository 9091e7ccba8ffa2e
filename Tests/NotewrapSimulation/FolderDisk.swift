import Glibc
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// A folder in memory. Each file and directory has a flushed state, to which a power cut may return it.
package final class FolderDisk: @unchecked Sendable {
    final class Node: @unchecked Sendable {
        var status: FileStatus
        var data: Bytes = []
        var entries: [Bytes: Node] = [:] {
            didSet {
                namesChanged = FolderDisk.time(on: clock)
                touchedNames?.formUnion(Set(entries.keys).union(oldValue.keys).filter { entries[$0] !== oldValue[$0] })
            }
        }
        /// The names that have come, gone or been replaced, while a `SimulatedListener` follows it.
        var touchedNames: Set<Bytes>?
        var namesChanged: Int64
        var flushed: (data: Bytes, entries: [Bytes: Node]) = ([], [:])
        var isRemoved = false
        /// A program has it open for writing.
        var isOpen = false
        private let clock: SimulatedClock

        init(status: FileStatus, clock: SimulatedClock) {
            (self.status, self.clock, namesChanged) = (status, clock, status.changed)
        }

        var isDirectory: Bool { status.kind == .directory }
        var sorted: [(key: Bytes, value: Node)] { entries.sorted { $0.key.lexicographicallyPrecedes($1.key) } }

        func flush() { flushed = (data, entries) }
    }

    /// How a disk differs from ext4.
    package enum Quirk: String, CaseIterable {
        case cannotExchange = "cannot exchange names"
        case idleSyncfs = "syncfs does nothing"
        case foldsCase = "folds case"
        case inventsModes = "invents modes"
        case refusesLeases = "refuses every lease"
    }

    let machine: Machine
    let quirks: Set<Quirk>
    let top: Node
    /// How often a directory has been listed.
    package internal(set) var listings = 0
    /// How often a scan has asked for a file's status.
    package internal(set) var looks = 0
    /// How often a sync has waited for the disk.
    package internal(set) var flushes = 0
    private var inodes: UInt64 = 0

    package init(machine: Machine, quirks: Set<Quirk> = []) {
        (self.machine, self.quirks) = (machine, quirks)
        top = Node(status: FileStatus(kind: .directory), clock: machine.clock)
    }

    package var root: any FolderDirectory { SimulatedDirectory(disk: self, node: top) }

    var now: Int64 { Self.time(on: machine.clock) }

    /// Moves in ticks, as a kernel's does, so that two writes can get the same time.
    private static func time(on clock: SimulatedClock) -> Int64 { (clock.now / 4 * 4) * 1_000_000 + 1 }

    func makeNode(_ kind: FileStatus.Kind) -> Node {
        inodes += 1
        var status = FileStatus(kind: kind != .directory && quirks.contains(.inventsModes) ? .executable : kind)
        (status.permissions, status.isMountPoint) = (status.kind == .file ? 0o644 : 0o755, false)
        (status.inode, status.born, status.modified, status.changed) = (inodes, now, now, now)
        return Node(status: status, clock: machine.clock)
    }

    /// The name in a directory that answers to this one.
    func spelling(of name: Bytes, in directory: Node) -> Bytes? {
        guard directory.entries[name] == nil else { return name }
        guard quirks.contains(.foldsCase) else { return nil }
        return directory.entries.keys.first { $0.text.lowercased() == name.text.lowercased() }
    }

    /// Every node, hidden ones too.
    func nodes(under node: Node? = nil) -> [Node] {
        [node ?? top] + (node ?? top).sorted.flatMap { nodes(under: $0.value) }
    }

    /// Makes the names that lead to a node durable, and no others.
    func pin(_ node: Node) {
        for parent in nodes() {
            guard let name = parent.entries.first(where: { $0.value === node })?.key else { continue }
            if parent.flushed.entries[name] !== node {
                // It may have come by a rename, which is atomic.
                parent.flush()
            }
            pin(parent)
        }
    }

    /// Every file and folder that a user sees, by path.
    func walk() -> [(path: String, node: Node)] {
        func list(_ directory: Node, _ prefix: String) -> [(path: String, node: Node)] {
            directory.sorted.filter { !$0.key.starts(with: ".notewrap".utf8) }.flatMap { name, node in
                [(prefix + name.text, node)] + list(node, prefix + name.text + "/")
            }
        }
        return list(top, "")
    }

    package var files: [String: String] {
        Dictionary(uniqueKeysWithValues: walk().filter { !$0.node.isDirectory }.map { ($0.path, $0.node.data.text) })
    }

    /// Says whether anything was lost.
    @discardableResult
    package func cutPower(_ chance: Chance) -> Bool {
        func revert(_ node: Node) -> Bool {
            let isChanged =
                node.data != node.flushed.data
                || !node.sorted.elementsEqual(
                    node.flushed.entries.sorted { $0.key.lexicographicallyPrecedes($1.key) }
                ) { $0.key == $1.key && $0.value === $1.value }
            let isLost = isChanged && !chance.oneIn(3)
            if isLost { (node.data, node.entries) = node.flushed }
            node.flush()
            (node.isRemoved, node.isOpen) = (false, false)
            return node.sorted.map { revert($0.value) }.contains(true) || isLost
        }
        return revert(top)
    }
}

/// What the user does. It is flushed at once, so the user's own work is never what a power cut takes.
extension FolderDisk {
    /// - Parameter isBlind: The editor has not read what the file holds now.
    @discardableResult
    package func save(
        _ path: String, _ text: String, inPlace: Bool = true, keepingTime: Bool = false, isBlind: Bool = false
    ) -> Bool {
        guard let (parent, name) = place(path), parent.entries[name]?.isDirectory != true else { return false }
        let old = parent.entries[name]
        let node = (inPlace ? old : nil) ?? makeNode(.file)
        if node !== old { old?.isOpen = false }
        node.status.permissions = old?.status.permissions ?? node.status.permissions
        if !isBlind { node.status.accessed = now }
        (node.data, node.status.changed) = (Bytes(text.utf8), now)
        if !keepingTime { node.status.modified = now }
        if parent.entries[name] !== node { parent.entries[name] = node }
        node.flush()
        parent.flush()
        return true
    }

    @discardableResult
    package func move(_ path: String, to target: String) -> Bool {
        guard !(target + "/").hasPrefix(path + "/"), let (source, name) = place(path),
            let (parent, new) = place(target),
            parent.entries[new] == nil, let node = source.entries.removeValue(forKey: name)
        else { return false }
        (parent.entries[new], node.status.changed) = (node, now)
        source.flush()
        parent.flush()
        return true
    }

    package func delete(_ path: String) {
        guard let (parent, name) = place(path) else { return }
        parent.entries.removeValue(forKey: name)?.isOpen = false
        parent.flush()
    }

    /// Writes through a descriptor, to a file that may have lost its name.
    func append(_ text: String, to node: Node) {
        node.data += text.utf8
        (node.status.modified, node.status.changed) = (now, now)
        node.flush()
        pin(node)
    }

    func makePrivate(_ node: Node) {
        (node.status.permissions, node.status.changed) = (node.status.permissions & 0o700, now)
    }

    package func makePrivate(_ path: String) { for item in walk() where item.path == path { makePrivate(item.node) } }

    func makePublic(_ node: Node) {
        node.status.permissions |= node.isDirectory ? 0o055 : 0o044
        node.status.changed = now
    }

    package func makePublic(_ path: String) { for item in walk() where item.path == path { makePublic(item.node) } }

    /// The files and folders that only their owner may read.
    package var privatePaths: [String] { walk().filter { Access($0.node.status).isForOwnerAlone }.map(\.path) }

    /// Hides what `body` does to the names in a folder.
    package func keepingTimes<Value>(of path: String, _ body: () throws -> Value) rethrows {
        let folder = walk().first { $0.path == path }?.node
        let time = folder?.namesChanged ?? 0
        _ = try body()
        folder?.namesChanged = time
    }

    private func place(_ path: String) -> (parent: Node, name: Bytes)? {
        let names = path.split(separator: "/").map { Bytes($0.utf8) }
        var parent = top
        for name in names.dropLast() {
            guard spelling(of: name, in: parent) ?? name == name else { return nil }
            let next = parent.entries[name] ?? makeNode(.directory)
            guard next.isDirectory else { return nil }
            if parent.entries[name] == nil { parent.entries[name] = next }
            parent.flushed.entries[name] = next
            parent = next
        }
        return names.last.flatMap { spelling(of: $0, in: parent) ?? $0 == $0 ? (parent, $0) : nil }
    }
}
