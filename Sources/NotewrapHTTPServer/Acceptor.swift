import CMicroHTTPD
import Dispatch
import Glibc
import Synchronization

/// Takes new connections, and hands each to one of libmicrohttpd's daemons.
///
/// A daemon gives all its connections the same buffer, and reads a body through half of it. One that is small enough
/// for thousands of waiting devices makes an upload cost a system call for every 4 KiB. So the first few connections
/// go to daemons with a roomy buffer.
final class Acceptor: @unchecked Sendable {
    private struct Open {
        var all: Set<Int32> = []
        var roomy: Set<Int32> = []
    }

    private static let pauseMicroseconds: UInt32 = 10_000

    private let listener: Int32
    private let limits: HTTPServer.Limits
    private let open: Mutex<Open> = Mutex(Open())
    private let isStopping: Atomic<Bool> = Atomic(false)
    private let queue: DispatchQueue = DispatchQueue(label: "http-acceptor")

    init(_ socket: ListeningSocket, limits: HTTPServer.Limits) {
        listener = socket.descriptor
        self.limits = limits
    }

    /// The daemons must outlast `stop()`. `roomy` is empty only if the limits allow no such connections.
    func start(ordinary: [OpaquePointer], roomy: [OpaquePointer]) {
        nonisolated(unsafe) let daemons: (ordinary: [OpaquePointer], roomy: [OpaquePointer]) = (ordinary, roomy)
        queue.async { [self] in
            while !isStopping.load(ordering: .sequentiallyConsistent) {
                if !acceptOne(ordinary: daemons.ordinary, roomy: daemons.roomy) { usleep(Self.pauseMicroseconds) }
            }
        }
    }

    /// Closes the port. It is called once.
    func stop() {
        isStopping.store(true, ordering: .sequentiallyConsistent)
        shutdown(listener, Int32(SHUT_RDWR))
        queue.sync { _ = close(listener) }
    }

    func closed(_ descriptor: Int32) {
        open.withLock { open in
            open.all.remove(descriptor)
            open.roomy.remove(descriptor)
        }
    }

    /// False if there is no room for one now. It then waits in the kernel's queue.
    private func acceptOne(ordinary: [OpaquePointer], roomy: [OpaquePointer]) -> Bool {
        guard open.withLock({ $0.all.count }) - HTTPServer.Limits.spare < limits.connections else { return false }
        var watched: pollfd = pollfd(fd: listener, events: Int16(POLLIN), revents: 0)
        poll(&watched, 1, -1)
        var peer: sockaddr_storage = sockaddr_storage()
        var size: socklen_t = socklen_t(MemoryLayout<sockaddr_storage>.size)
        let descriptor: Int32 = nw_accept(listener, &peer, &size)
        guard descriptor >= 0 else {
            return [EAGAIN, EINTR, ECONNABORTED].contains(errno) || isStopping.load(ordering: .sequentiallyConsistent)
        }
        let isRoomy: Bool = open.withLock { open in
            open.all.insert(descriptor)
            if open.roomy.count < limits.roomyConnections { open.roomy.insert(descriptor) }
            return open.roomy.contains(descriptor)
        }
        let daemons: [OpaquePointer] = isRoomy ? roomy : ordinary
        let daemon: OpaquePointer = daemons[Int(descriptor) % daemons.count]
        if nw_mhd_add(libmicrohttpd, daemon, descriptor, &peer, size) != .YES { closed(descriptor) }
        return true
    }
}
