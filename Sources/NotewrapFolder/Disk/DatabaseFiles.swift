import NotewrapStore
import NotewrapSupport

/// SQLite keeps part of a database in files beside it. They make sense only on the machine that wrote them, and until
/// they have been folded in, the main file alone is out of date or torn.
enum DatabaseFiles {
    private static let log: Bytes = Bytes("-wal".utf8)
    private static let sharedMemory: Bytes = Bytes("-shm".utf8)
    private static let journal: Bytes = Bytes("-journal".utf8)
    private static let suffixes: [Bytes] = [log, sharedMemory, journal]
    private static let logMagic: Bytes = [0x37, 0x7f, 0x06]
    private static let journalMagic: Bytes = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7]
    private static let smallestPage: Int = 512

    /// The database that a file of this name, or at this path, would belong to.
    static func owner(of name: some BidirectionalCollection<UInt8>) -> Bytes? {
        guard name.last == UInt8(ascii: "l") || name.last == UInt8(ascii: "m") else { return nil }
        return suffixes.first { name.count > $0.count && name.suffix($0.count).elementsEqual($0) }
            .map { Bytes(name.dropLast($0.count)) }
    }

    /// The names for which `isSidecar` may look at this file.
    static func dependents(of name: Bytes) -> [Bytes] {
        [name, owner(of: name)].compactMap { $0 }.flatMap { main in suffixes.map { main + $0 } }
    }

    /// Whether it is such a file, and not a note that happens to be called `work-journal`.
    ///
    /// - Parameter start: Gives the first bytes of a file, or nil if there is none.
    static func isSidecar(_ name: Bytes, start: (Bytes) throws -> Bytes?) rethrows -> Bool {
        guard let owner = owner(of: name) else { return false }
        let (own, main) = (try start(name) ?? [], try start(owner))
        if own.starts(with: logMagic) || own.starts(with: journalMagic) { return true }
        // In one mode a journal stays, with its header zeroed, even after its database has gone.
        if own.count == Appearance.databaseHeader.count, own.allSatisfy({ $0 == 0 }) { return true }
        if let main, main.starts(with: Appearance.databaseHeader) || (main.isEmpty && own.contains(0)) { return true }
        return try name != owner + journal && start(owner + log) != nil && start(owner + sharedMemory) != nil
    }

    static func isSidecar(_ name: Bytes, in directory: any FolderDirectory) -> Bool {
        isSidecar(name) { start(of: $0, in: directory) }
    }

    static func mayBeOne(_ content: Content?) -> Bool {
        content.map { $0.size > 0 && $0.size.isMultiple(of: smallestPage) } == true
    }

    /// Whether a database of this size is open in a transaction or with a log, or was left so by a crash.
    static func isLive(_ name: Bytes, size: Int, in directory: any FolderDirectory) -> Bool {
        guard size.isMultiple(of: smallestPage), case let main = start(of: name, in: directory) ?? [],
            main.isEmpty || main == Appearance.databaseHeader
        else { return false }
        return (try? directory.openForReading(name))?.isLocked == true
            || start(of: name + log, in: directory)?.starts(with: logMagic) == true
            || start(of: name + journal, in: directory)?.starts(with: journalMagic) == true
    }

    /// Whether it is live although no program has it.
    static func isAbandoned(_ name: Bytes, in directory: any FolderDirectory) -> Bool {
        isLive(name, size: 0, in: directory) && (try? directory.openForReading(name))?.isLocked != true
    }

    private static func start(of name: Bytes, in directory: any FolderDirectory) -> Bytes? {
        guard let file = try? directory.openForReading(name), (try? file.status())?.isRegular == true else {
            return nil
        }
        return try? file.read(upTo: Appearance.databaseHeader.count)
    }
}
