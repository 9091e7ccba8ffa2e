import CSQLite
import Glibc
import NotewrapSQLite
import Synchronization

/// The files of one SQLite database, in memory behind a VFS, so that the real engine's flushes decide what
/// survives a power cut.
package final class DatabaseDisk: @unchecked Sendable {
    fileprivate final class Image {
        unowned(unsafe) let machine: Machine
        var bytes: [UInt8] = []
        /// How to take back each write since the last flush.
        var undo: [(offset: Int, old: [UInt8], size: Int)] = []

        var handles = 0
        /// The WAL's index, which the connections share, and which goes with the last of them.
        var regions: [UnsafeMutableRawPointer] = []

        init(machine: Machine) { self.machine = machine }

        func resize(_ size: Int) {
            if size < bytes.count {
                bytes.removeLast(bytes.count - size)
            } else {
                bytes += [UInt8](repeating: 0, count: size - bytes.count)
            }
        }

        func remember(_ range: Range<Int>) {
            let old = range.lowerBound < bytes.count ? Array(bytes[range.clamped(to: bytes.indices)]) : []
            undo.append((range.lowerBound, old, bytes.count))
        }
    }

    package let machine: Machine
    fileprivate var images: [String: Image] = [:]
    private let name: String = String(nextName.wrappingAdd(1, ordering: .relaxed).newValue)

    package init(machine: Machine) {
        self.machine = machine
        disks.withLock { $0[name] = Unmanaged.passUnretained(self) }
    }

    deinit { disks.withLock { $0[name] = nil } }

    /// A connection must be closed before this object goes.
    ///
    /// - Parameter isShared: Allows others beside it, as long as no two are in a transaction at once.
    package func open(isShared: Bool = false) throws -> Database {
        let database = try Database(path: name + "/db", create: true, fileSystem: fileSystemName)
        if !isShared { try database.execute("PRAGMA locking_mode = EXCLUSIVE") }
        try database.execute("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL")
        return database
    }

    /// Takes back some or all of the writes that were not flushed, and says whether there were any.
    @discardableResult
    package func cutPower(_ chance: Chance) -> Bool {
        var hasLost = false
        for (_, image) in images.sorted(by: { $0.key < $1.key }) {
            for write in image.undo.dropFirst(chance.oneIn(2) ? 0 : chance.below(image.undo.count + 1)).reversed() {
                image.resize(write.size)
                if !write.old.isEmpty {
                    image.bytes.replaceSubrange(write.offset..<write.offset + write.old.count, with: write.old)
                }
                hasLost = true
            }
            image.undo = []
        }
        return hasLost
    }

    /// The files of a database that `prepare` has set up. Starting from a copy is quicker than creating its tables.
    static func blank(_ prepare: (Database) throws -> Void) -> [String: [UInt8]] {
        let disk = DatabaseDisk(machine: Machine())
        try? prepare(disk.open())
        return disk.backup
    }

    /// A copy of the files, as a snapshot of the disk gives. Set it only while the database is closed.
    package var backup: [String: [UInt8]] {
        get { images.mapValues(\.bytes) }
        set {
            images = newValue.mapValues { bytes in
                let image = Image(machine: machine)
                image.bytes = bytes
                return image
            }
        }
    }
}

/// Files beside the database, which are written once. A power cut and a `backup` treat them like its own.
extension DatabaseDisk {
    var fileNames: [String] { images.filter { !$0.value.bytes.isEmpty }.keys.sorted() }

    func contents(of name: String) throws -> [UInt8]? {
        try machine.read()
        return images[name].flatMap { $0.bytes.isEmpty ? nil : $0.bytes }
    }

    func create(_ name: String, holding bytes: [UInt8], isFlushed: Bool) throws {
        try machine.write()
        let image = Image(machine: machine)
        if !isFlushed { image.remember(0..<bytes.count) }
        image.bytes = bytes
        images[name] = image
    }

    func flush(_ name: String) throws {
        try machine.write()
        images[name]?.undo = []
    }

    func remove(_ name: String) throws {
        try machine.write()
        images[name] = nil
    }
}

private let nextName = Atomic(0)
private let disks = Mutex<[String: Unmanaged<DatabaseDisk>]>([:])

private func locate(_ path: UnsafePointer<CChar>?) -> (disk: DatabaseDisk, name: String)? {
    let parts = path.map { String(cString: $0).split(separator: "/").map(String.init) } ?? []
    guard parts.count == 2, let disk = disks.withLock({ $0[parts[0]] }) else { return nil }
    return (disk.takeUnretainedValue(), parts[1])
}

/// Where a file's image is kept: just after the `sqlite3_file` that SQLite allocates.
private func slot(_ file: UnsafeMutablePointer<sqlite3_file>?) -> UnsafeMutablePointer<Unmanaged<DatabaseDisk.Image>> {
    UnsafeMutableRawPointer(file! + 1).assumingMemoryBound(to: Unmanaged<DatabaseDisk.Image>.self)
}

private func change(_ file: UnsafeMutablePointer<sqlite3_file>?, _ body: (DatabaseDisk.Image) -> Void) -> Int32 {
    let image = slot(file).pointee.takeUnretainedValue()
    guard (try? image.machine.write()) != nil else { return SQLITE_IOERR }
    body(image)
    return SQLITE_OK
}

nonisolated(unsafe) private let methods: UnsafeMutablePointer<sqlite3_io_methods> = {
    var methods = sqlite3_io_methods()
    methods.iVersion = 2
    methods.xShmMap = { file, number, size, mayExtend, region in
        let image = slot(file).pointee.takeUnretainedValue()
        while mayExtend != 0, image.regions.count <= number { image.regions.append(calloc(Int(size), 1)) }
        region?.pointee = number < image.regions.count ? image.regions[Int(number)] : nil
        return SQLITE_OK
    }
    methods.xShmLock = { _, _, _, _ in SQLITE_OK }
    methods.xShmBarrier = { _ in }
    methods.xShmUnmap = { _, _ in SQLITE_OK }
    methods.xClose = { file in
        let image = slot(file).pointee.takeUnretainedValue()
        image.handles -= 1
        if image.handles == 0 { for region in exchange(&image.regions, with: []) { free(region) } }
        slot(file).pointee.release()
        return SQLITE_OK
    }
    methods.xRead = { file, buffer, count, offset in
        let image = slot(file).pointee.takeUnretainedValue()
        let found = image.bytes[(Int(offset)..<Int(offset) + Int(count)).clamped(to: image.bytes.indices)]
        if found.count < count { memset(buffer!, 0, Int(count)) }
        found.withUnsafeBytes { UnsafeMutableRawBufferPointer(start: buffer, count: Int(count)).copyMemory(from: $0) }
        return found.count == count ? SQLITE_OK : SQLITE_IOERR | (2 << 8)
    }
    methods.xWrite = { file, buffer, count, offset in
        change(file) { image in
            let range = Int(offset)..<Int(offset) + Int(count)
            image.remember(range)
            if range.lowerBound == image.bytes.count {
                return image.bytes.append(contentsOf: UnsafeRawBufferPointer(start: buffer, count: range.count))
            }
            image.resize(max(range.upperBound, image.bytes.count))
            image.bytes.withUnsafeMutableBytes { _ = memcpy($0.baseAddress! + range.lowerBound, buffer!, range.count) }
        }
    }
    methods.xTruncate = { file, size in
        change(file) { image in
            image.remember(Int(size)..<max(Int(size), image.bytes.count))
            image.resize(Int(size))
        }
    }
    methods.xSync = { file, _ in change(file) { $0.undo = [] } }
    methods.xFileSize = { file, size in
        size?.pointee = Int64(slot(file).pointee.takeUnretainedValue().bytes.count)
        return SQLITE_OK
    }
    methods.xLock = { file, level in
        level == SQLITE_LOCK_EXCLUSIVE && slot(file).pointee.takeUnretainedValue().handles > 1 ? SQLITE_BUSY : SQLITE_OK
    }
    methods.xUnlock = { _, _ in SQLITE_OK }
    methods.xCheckReservedLock = { _, isLocked in
        isLocked?.pointee = 0
        return SQLITE_OK
    }
    methods.xFileControl = { _, _, _ in SQLITE_NOTFOUND }
    methods.xSectorSize = { _ in 512 }
    methods.xDeviceCharacteristics = { _ in SQLITE_IOCAP_POWERSAFE_OVERWRITE }
    let pointer = UnsafeMutablePointer<sqlite3_io_methods>.allocate(capacity: 1)
    pointer.initialize(to: methods)
    return pointer
}()

private let fileSystemName: String = {
    var system = sqlite3_vfs_find(nil).pointee
    system.zName = UnsafePointer(strdup("simulated"))
    system.szOsFile = Int32(MemoryLayout<sqlite3_file>.size + 8)
    system.xOpen = { _, path, file, flags, granted in
        file?.pointee.pMethods = nil
        guard let (disk, name) = locate(path) else { return SQLITE_CANTOPEN }
        let image = disk.images[name] ?? DatabaseDisk.Image(machine: disk.machine)
        disk.images[name] = image
        image.handles += 1
        slot(file).initialize(to: .passRetained(image))
        file?.pointee.pMethods = UnsafePointer(methods)
        granted?.pointee = flags
        return SQLITE_OK
    }
    system.xDelete = { _, path, _ in
        guard let (disk, name) = locate(path), (try? disk.machine.write()) != nil else { return SQLITE_IOERR }
        disk.images[name] = nil
        return SQLITE_OK
    }
    system.xAccess = { _, path, _, exists in
        exists?.pointee = locate(path).flatMap { $0.disk.images[$0.name] }?.bytes.isEmpty == false ? 1 : 0
        return SQLITE_OK
    }
    system.xFullPathname = { _, path, size, output in
        strncpy(output!, path!, Int(size))
        return SQLITE_OK
    }
    let pointer = UnsafeMutablePointer<sqlite3_vfs>.allocate(capacity: 1)
    pointer.initialize(to: system)
    sqlite3_vfs_register(pointer, 0)
    return "simulated"
}()
