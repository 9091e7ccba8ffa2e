import Glibc
import NotewrapSupport

extension HTTPServer {
    package struct Limits: Sendable {
        /// A connection that is over a limit is kept this long, for its request and the refusal.
        package static let spareSeconds: Int = 5
        /// An address's further connections are cut as they come.
        package static let sparePerAddress: Int = 16
        /// The most descriptors that a server takes beyond `connections`. Further connections wait in the kernel.
        package static let spare: Int = 64
        package static let roomyMemory: Int = 128 << 10

        /// No handler's allowance goes beyond it.
        package var bodySize: Int
        /// The memory for all bodies on their way in or out, and how much of it a group or a sender may hold.
        package var bodyMemory: Int = 256 << 20
        package var bodyMemoryPerGroup: Int = 64 << 20
        package var bodyMemoryPerSender: Int = 16 << 20
        package var connections: Int = 16_384
        package var connectionsPerAddress: Int = 2048
        /// These speak for many clients, so they may have any number of the connections.
        package var proxies: [Network] = []
        /// Holds a connection's request line and headers, so it bounds them too.
        package var connectionMemory: Int = 16 * 1024
        /// So many connections at a time get `roomyMemory` instead, through which a body passes much faster.
        package var roomyConnections: Int = 0
        /// How long a connection may be silent, or take over a request's headers.
        package var idleSeconds: Int = 60
        /// A body has this long, and a millisecond more for each of its bytes.
        package var graceSeconds: Int = 30
        /// Every response gets them, the refusals of these limits too.
        package var commonHeaders: [String: String] = [:]

        package init(bodySize: Int) { self.bodySize = bodySize }
    }

    /// A certificate chain and its private key, in PEM. libmicrohttpd keeps the pointers for as long as it serves.
    package final class Identity: @unchecked Sendable {
        let certificates: UnsafeMutablePointer<CChar>?
        let key: UnsafeMutablePointer<CChar>?

        package init(certificates: Bytes, key: Bytes) {
            (self.certificates, self.key) = (strdup(certificates.text), strdup(key.text))
        }

        deinit {
            free(certificates)
            free(key)
        }
    }
}
