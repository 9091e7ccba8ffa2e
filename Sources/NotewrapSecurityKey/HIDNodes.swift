import Glibc
import NotewrapSupport

/// Finds security keys in sysfs. libfido2's own search leaves out the keys that the user may not open, which are
/// the very ones that need an explanation.
package struct HIDNodes: Sendable {
    private static let maximumKeys: Int = 16
    private static let maximumDescriptorSize: Int = 4096

    private let sysfs: String
    private let devices: String

    package init(sysfs: String = "/sys/class/hidraw", devices: String = "/dev") {
        self.sysfs = sysfs
        self.devices = devices
    }

    /// The device paths of up to 16 keys.
    package var securityKeys: [String] {
        guard let directory = opendir(sysfs) else { return [] }
        defer { closedir(directory) }
        var paths: [String] = []
        while paths.count < Self.maximumKeys, let entry = readdir(directory) {
            let offset = MemoryLayout<dirent>.offset(of: \.d_name) ?? 0
            let name = String(cString: (UnsafeRawPointer(entry) + offset).assumingMemoryBound(to: CChar.self))
            if Self.isSecurityKey(sysfsEntry: "\(sysfs)/\(name)") { paths.append("\(devices)/\(name)") }
        }
        return paths.sorted()
    }

    /// Goes by the device's number, as a container may give the node any name.
    static func isSecurityKey(device: dev_t) -> Bool {
        let (major, minor) = (device >> 8 & 0xfff, device & 0xff | device >> 12 & 0xfff00)
        return isSecurityKey(sysfsEntry: "/sys/dev/char/\(major):\(minor)")
    }

    private static func isSecurityKey(sysfsEntry: String) -> Bool {
        let file = open(sysfsEntry + "/device/report_descriptor", O_RDONLY | O_CLOEXEC)
        guard file >= 0 else { return false }
        defer { close(file) }
        var descriptor = Bytes(repeating: 0, count: maximumDescriptorSize)
        let count = read(file, &descriptor, maximumDescriptorSize)
        return declaresFIDOUsagePage(descriptor.prefix(max(count, 0)))
    }

    /// A HID item is a byte whose low two bits give the size of the little-endian value after it.
    private static func declaresFIDOUsagePage(_ descriptor: ArraySlice<UInt8>) -> Bool {
        let (usagePageItem, fidoPage): (UInt8, UInt32) = (0x04, 0xf1d0)
        var rest = descriptor
        while let item = rest.popFirst() {
            let size = item & 3 == 3 ? 4 : Int(item & 3)
            let value = rest.prefix(size).reversed().reduce(UInt32(0)) { $0 << 8 | UInt32($1) }
            if item & ~3 == usagePageItem, value == fidoPage { return true }
            rest = rest.dropFirst(size)
        }
        return false
    }
}
