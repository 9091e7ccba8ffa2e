import CFido2
import Glibc

/// libfido2's I/O over a `SOCK_SEQPACKET` Unix socket, one 64-byte report to a packet.
enum SocketTransport {
    static let maximumPathSize: Int = 107

    static var functions: fido_dev_io_t {
        fido_dev_io_t(
            open: { path in path.flatMap { SocketTransport.connect(to: String(cString: $0)) } },
            close: { handle in close(SocketTransport.descriptor(handle)) },
            read: { handle, buffer, count, milliseconds in
                SocketTransport.receive(SocketTransport.descriptor(handle), buffer, count, milliseconds)
            },
            write: { handle, buffer, count in
                // The first byte is a report number, which only hidraw wants.
                guard let buffer, count > 1 else { return -1 }
                var sent: Int
                repeat {
                    sent = send(SocketTransport.descriptor(handle), buffer + 1, count - 1, Int32(MSG_NOSIGNAL))
                } while sent < 0 && errno == EINTR
                return sent == count - 1 ? Int32(clamping: count) : -1
            })
    }

    /// A handle is the descriptor plus one, because a null handle means failure.
    private static func descriptor(_ handle: UnsafeMutableRawPointer?) -> Int32 {
        Int32(clamping: Int(bitPattern: handle) - 1)
    }

    private static func connect(to path: String) -> UnsafeMutableRawPointer? {
        guard path.utf8.count <= maximumPathSize else { return nil }
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: path.utf8) }
        let descriptor = socket(AF_UNIX, Int32(SOCK_SEQPACKET.rawValue | SOCK_CLOEXEC.rawValue), 0)
        guard descriptor >= 0 else { return nil }
        // This bounds connecting as well as sending.
        var limit = timeval(tv_sec: 5, tv_usec: 0)
        setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, socklen_t(MemoryLayout<timeval>.size))
        let status = withUnsafeBytes(of: &address) {
            Glibc.connect(descriptor, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
        }
        guard status == 0 else {
            close(descriptor)
            return nil
        }
        return UnsafeMutableRawPointer(bitPattern: Int(descriptor) + 1)
    }

    private static func receive(
        _ descriptor: Int32, _ buffer: UnsafeMutablePointer<UInt8>?, _ count: Int, _ milliseconds: Int32
    ) -> Int32 {
        let deadline = ContinuousClock.now + .milliseconds(milliseconds)
        var watched = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        var ready: Int32
        repeat {
            let left = max(deadline - .now, .zero) / .milliseconds(1)
            ready = poll(&watched, 1, Int32(clamping: Int(left.rounded(.up))))
        } while ready < 0 && errno == EINTR
        // MSG_TRUNC gives a longer packet's true size, so that it is refused and not cut.
        return ready > 0 && recv(descriptor, buffer, count, Int32(MSG_TRUNC)) == count ? Int32(clamping: count) : -1
    }
}
