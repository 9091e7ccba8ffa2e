import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// What is special about some subfolders on this device. None of it syncs.
struct Landmarks: Equatable {
    /// Above this many, those that are gone are forgotten.
    private static let privateLimit: Int = 100_000

    /// The device that was mounted on each mount point.
    var mounts: [NotePath: UInt64] = [:]
    /// Folders with a marker of their own.
    var foreign: Set<NotePath> = []
    /// Folders that were deleted elsewhere, and stay only for the ignored files in them.
    var remnants: Set<NotePath> = []
    /// Folders that not everyone may read. They are remembered after they go, in case they come back.
    var privateFolders: [NotePath: Access] = [:]
    /// Folders whose privacy has been dealt with, and which folder was there at the time. It spares a scan their bases.
    var flaggedFolders: [NotePath: Stamp.Identity] = [:]
    /// Folders whose path is what keeps something in them back, so that their move can be noticed.
    var shelters: [NotePath: Stamp.Identity] = [:]

    mutating func notePrivateFolders(in scan: Scan) {
        let isFull = privateFolders.count > Self.privateLimit
        privateFolders = privateFolders.filter { scan.folders[$0.key] == nil && !isFull }
        privateFolders.merge(scan.privateFolders) { $1 }
    }

    /// A private base is checked against its folder by the next scan, unless that folder is known already.
    mutating func noteBase(_ base: FileBase?, at path: NotePath) {
        if base?.note.version.isPrivateFolder == true {
            flaggedFolders[path] = flaggedFolders[path] ?? Stamp.Identity(inode: 0, born: 0)
        } else if !flaggedFolders.isEmpty {
            flaggedFolders[path] = nil
        }
    }

    mutating func follow(_ move: FolderMoves.Move) {
        func moved<Value>(_ table: [NotePath: Value]) -> [NotePath: Value] {
            let inside = table.filter { $0.key.isAtOrInside(move.source) }
            return table.filter { inside[$0.key] == nil }.merging(
                inside.map { ($0.moved(from: move.source, to: move.target), $1) }
            ) { $1 }
        }
        mounts = moved(mounts)
        shelters = moved(shelters)
        privateFolders.merge(moved(privateFolders)) { $1 }
    }

    func isInPrivateFolder(_ path: NotePath) -> Bool {
        !privateFolders.isEmpty
            && path.ancestors.contains { privateFolders[$0].map { $0.permissions & 0o011 != 0o011 } == true }
    }
}

extension Landmarks: BinaryCodable {
    init(from reader: inout ByteReader) throws {
        for path in try reader.list() as [NotePath] { mounts[path] = try reader.varint() }
        foreign = Set(try reader.list() as [NotePath])
        remnants = Set(try reader.list() as [NotePath])
        for path in try reader.list() as [NotePath] { privateFolders[path] = try reader.value() as Access }
        for path in try reader.list() as [NotePath] {
            shelters[path] = Stamp.Identity(inode: try reader.varint(), born: try reader.signed())
        }
        for path in try reader.list() as [NotePath] {
            flaggedFolders[path] = Stamp.Identity(inode: try reader.varint(), born: try reader.signed())
        }
    }

    func write(to writer: inout ByteWriter) {
        writer.list(Array(mounts.keys))
        for device in mounts.values { writer.varint(device) }
        writer.list(Array(foreign))
        writer.list(Array(remnants))
        writer.list(Array(privateFolders.keys))
        for access in privateFolders.values { writer.value(access) }
        for identities in [shelters, flaggedFolders] {
            writer.list(Array(identities.keys))
            for identity in identities.values {
                writer.varint(identity.inode)
                writer.signed(identity.born)
            }
        }
    }
}
