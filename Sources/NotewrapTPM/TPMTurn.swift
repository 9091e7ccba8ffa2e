import Glibc
import NotewrapCrypto
import NotewrapSupport

/// Lets a user's threads and processes reach one TPM in turn. Without a resource manager they would each take some
/// of its slots, and none get enough.
///
/// The turn is the name of an abstract socket, which needs no file and is free again when its holder dies. Anyone
/// can take such a name, so it only orders callers: one that does not get it goes ahead in the end.
struct TPMTurn {
    private let descriptor: Int32 = socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)

    init(at tpm: TPMAddress, waitingUntil deadline: ContinuousClock.Instant) {
        let name = "\0notewrap-tpm-\(getuid())-\(Digest(of: Bytes(tpm.text.utf8)))"
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: name.utf8) }
        withUnsafeBytes(of: address) { bytes in
            guard let start = bytes.baseAddress?.assumingMemoryBound(to: sockaddr.self) else { return }
            while bind(descriptor, start, socklen_t(bytes.count)) != 0, errno == EADDRINUSE, .now < deadline {
                usleep(5000)
            }
        }
    }

    func end() { if descriptor >= 0 { close(descriptor) } }
}
