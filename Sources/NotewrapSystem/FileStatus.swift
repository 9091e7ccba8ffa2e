import CLinux
import Glibc
import NotewrapSupport

/// What the file system says about a file. Times are nanoseconds since 1970.
package struct FileStatus: Equatable, Sendable {
    package enum Kind: UInt8, Sendable {
        case file, executable, directory, symlink, other
    }

    private static let mountRoot: UInt64 = 0x2000

    package var kind: Kind
    package var permissions: UInt16 = 0o644
    package var user: UInt32 = 0
    package var group: UInt32 = 0
    /// Whether something is mounted here. Kernels before 5.8 do not say.
    package var isMountPoint: Bool?
    var setGroupFlag: UInt16 = 0
    package var size: Int = 0
    package var device: UInt64 = 0
    package var inode: UInt64 = 0
    /// How many names it has.
    package var links: UInt32 = 1
    package var modified: Int64 = 0
    package var changed: Int64 = 0
    package var accessed: Int64 = 0
    /// Zero where the file system does not record it.
    package var born: Int64 = 0

    package init(kind: Kind) { self.kind = kind }

    package var isRegular: Bool { kind == .file || kind == .executable }

    init(_ name: Bytes, in directory: Int32, shownAs shown: @autoclosure () -> String) throws {
        self = try name.withCString { try FileStatus($0, in: directory, shownAs: shown()) }
    }

    init(_ name: UnsafePointer<CChar>, in directory: Int32, shownAs shown: @autoclosure () -> String) throws {
        var raw = nw_status()
        try systemCall("examine \(shown())") { nw_statx(directory, name, &raw) }
        switch mode_t(raw.mode) & S_IFMT {
        case S_IFREG: kind = raw.mode & 0o100 == 0 ? .file : .executable
        case S_IFDIR: kind = .directory
        case S_IFLNK: kind = .symlink
        default: kind = .other
        }
        permissions = raw.mode & 0o777
        setGroupFlag = raw.mode & 0o2000
        user = raw.user
        group = raw.group
        isMountPoint = raw.attributes_mask & Self.mountRoot == 0 ? nil : raw.attributes & Self.mountRoot != 0
        accessed = Self.nanoseconds(raw.accessed)
        size = Int(clamping: raw.size)
        device = UInt64(raw.device_major) << 32 | UInt64(raw.device_minor)
        inode = raw.inode
        links = raw.links
        modified = Self.nanoseconds(raw.modified)
        changed = Self.nanoseconds(raw.changed)
        born = raw.mask & 0x800 == 0 ? 0 : Self.nanoseconds(raw.born)
    }

    private static func nanoseconds(_ time: nw_time) -> Int64 {
        min(max(time.seconds, -9_000_000_000), 9_000_000_000) * 1_000_000_000 + Int64(time.nanoseconds)
    }
}
