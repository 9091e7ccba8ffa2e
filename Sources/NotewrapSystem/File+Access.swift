import CLinux
import Glibc
import NotewrapSupport

/// Who may use a file or folder.
package struct Access: Equatable, Sendable, BinaryCodable {
    package var permissions: UInt16
    package let group: UInt32

    package init(_ status: FileStatus) {
        permissions = status.permissions
        group = status.group
    }

    package init(from reader: inout ByteReader) throws {
        permissions = UInt16(try reader.number(max: 0o777))
        group = UInt32(try reader.number(max: Int(UInt32.max)))
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(Int(permissions))
        writer.number(Int(group))
    }

    /// Whether there is anyone who may not read it.
    package var isPrivate: Bool { permissions & 0o044 != 0o044 }

    package var isForOwnerAlone: Bool { permissions & 0o077 == 0 }

    package var forOwnerAlone: Access {
        var access = self
        access.permissions &= 0o700
        return access
    }

    /// Lets in nobody whom either keeps out.
    package func narrowed(to other: Access) -> Access {
        var access = group == other.group ? self : forOwnerAlone
        access.permissions &= other.permissions | 0o700
        return access
    }
}

/// FAT and some shares keep none of this, so their refusals are passed over.
extension File {
    private static let accessList: Bytes = Bytes("system.posix_acl_access".utf8)
    /// The kernel's limit, for a list of names and for one value.
    private static let attributeLimit: Int = 65_536

    /// With one, the group's bits in the mode are only a ceiling for the users and groups that it names.
    package var hasAccessList: Bool { Self.accessList.withCString { nw_get_attribute(descriptor, $0, nil, 0) } > 0 }

    /// Whether it is a folder that gives the files made in it a group or an access list.
    package func passesOnAccess() throws -> Bool {
        try status().setGroupFlag != 0 || nw_get_attribute(descriptor, "system.posix_acl_default", nil, 0) > 0
    }

    /// If the file cannot be given that group, its own group gets no more than anyone else.
    package func setAccess(_ access: Access) throws {
        var permissions = access.permissions
        if try status().group != access.group, fchown(descriptor, .max, access.group) != 0 {
            permissions &= 0o707 | (permissions & 0o007) << 3
        }
        let flags = try status().kind == .directory ? try status().setGroupFlag : 0
        try unless(EPERM, ENOTSUP, ENOSYS) { try setPermissions(permissions | flags) }
    }

    /// Takes the other file's extended attributes, its access list among them, and its owner if this user may.
    package func takeAttributes(of model: File) throws {
        let names = Self.attribute { nw_list_attributes(model.descriptor, $0, $1) }.split(separator: 0).map(Bytes.init)
        if !names.contains(Self.accessList) { _ = Self.accessList.withCString { nw_remove_attribute(descriptor, $0) } }
        for name in names {
            name.withCString { name in
                let value = Self.attribute { nw_get_attribute(model.descriptor, name, $0, $1) }
                _ = nw_set_attribute(descriptor, name, value, value.count)
            }
        }
        if case let user = try model.status().user, try user != status().user { _ = fchown(descriptor, user, .max) }
    }

    private static func attribute(_ fetch: (UnsafeMutableRawPointer?, Int) -> Int) -> Bytes {
        Bytes(unsafeUninitializedCapacity: attributeLimit) { buffer, count in
            count = max(fetch(buffer.baseAddress, buffer.count), 0)
        }
    }
}
