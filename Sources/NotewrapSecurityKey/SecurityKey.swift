import CFido2
import Glibc
import NotewrapKeys

/// An open key that has all that a passkey needs.
struct SecurityKey: Sendable {
    let device: FidoDevice
    let features: KeyFeatures

    init(path: String) async throws {
        let isSocket = try Self.isSocket(path)
        device = try FidoDevice()
        features = try await device.call { device in
            var functions = SocketTransport.functions
            if isSocket { try check(libfido2.fido_dev_set_io_functions(device, &functions)) }
            guard libfido2.fido_dev_open(device, path) == FIDO_OK else { throw PasskeyError.notAnswering(at: path) }
            return try KeyFeatures(of: device)
        }
    }

    /// Refuses anything but a socket or a security key: libfido2 would write its greeting into any file.
    private static func isSocket(_ path: String) throws -> Bool {
        var status = stat()
        guard !path.utf8.contains(0) else { throw PasskeyError.notAKey(at: path) }
        guard stat(path, &status) == 0, access(path, R_OK | W_OK) == 0 else {
            throw PasskeyError.unreadableKey(at: path, code: errno)
        }
        switch status.st_mode & S_IFMT {
        case S_IFSOCK where path.utf8.count <= SocketTransport.maximumPathSize: return true
        case S_IFCHR where HIDNodes.isSecurityKey(device: status.st_rdev): return false
        default: throw PasskeyError.notAKey(at: path)
        }
    }
}
