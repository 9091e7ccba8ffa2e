import CMicroHTTPD
import Glibc

package struct ListenError: Error, CustomStringConvertible {
    package let description: String
    /// Whether this machine has no such address at all, as when IPv6 is off.
    package let lacksAddress: Bool

    package init(_ description: String, lacksAddress: Bool = false) {
        self.description = description
        self.lacksAddress = lacksAddress
    }
}

/// A bound TCP socket. `Acceptor` takes it over and closes it.
struct ListeningSocket {
    let descriptor: Int32
    let port: Int

    init(host: String, port requested: Int) throws {
        var hints = addrinfo()
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        hints.ai_flags = AI_PASSIVE | AI_NUMERICSERV
        var found: UnsafeMutablePointer<addrinfo>?
        let status = getaddrinfo(host, String(requested), &hints, &found)
        guard status == 0, let address = found?.pointee else {
            throw ListenError(String(cString: gai_strerror(status)))
        }
        defer { freeaddrinfo(found) }

        let type = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue)
        let descriptor = socket(address.ai_family, type, 0)
        var enabled: Int32 = 1
        var length = address.ai_addrlen
        guard descriptor >= 0, setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &enabled, 4) == 0,
            bind(descriptor, address.ai_addr, length) == 0, listen(descriptor, SOMAXCONN) == 0,
            getsockname(descriptor, address.ai_addr, &length) == 0
        else {
            let code: Int32 = errno
            close(descriptor)
            throw ListenError(
                String(cString: strerror(code)), lacksAddress: [EADDRNOTAVAIL, EAFNOSUPPORT].contains(code))
        }
        self.descriptor = descriptor
        // The port follows the family in both sockaddr_in and sockaddr_in6.
        port = Int(UInt16(bigEndian: UnsafeRawPointer(address.ai_addr).load(fromByteOffset: 2, as: UInt16.self)))
    }
}
