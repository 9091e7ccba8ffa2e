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
        /// The daemons that each connection went to.
        var all: [Int32: ObjectIdentifier] = [:]
        var roomy: Set<Int32> = []
        var latest: ObjectIdentifier?
    }

    private static let pauseMicroseconds: UInt32 = 10_000

    private let listener: Int32
    private let limits: HTTPServer.Limits
    private let open: Mutex<Open> = Mutex(Open())
    /// New connections go to the last. The daemons' own threads never take this lock.
    private let generations: Mutex<[Daemons]> = Mutex([])
    private let isStopping: Atomic<Bool> = Atomic(false)
    private let queue: DispatchQueue = DispatchQueue(label: "http-acceptor")

    init(_ socket: ListeningSocket, limits: HTTPServer.Limits) {
        listener = socket.descriptor
        self.limits = limits
    }

    func start(with daemons: Daemons) {
        turn(to: daemons)
        queue.async { [self] in
            while !isStopping.load(ordering: .sequentiallyConsistent) {
                if !acceptOne() { usleep(Self.pauseMicroseconds) }
            }
        }
    }

    /// Hands new connections to these daemons, and stops the earlier ones that have none left.
    func turn(to daemons: Daemons) {
        generations.withLock { generations in
            guard !isStopping.load(ordering: .sequentiallyConsistent) else { return }
            let busy: Set<ObjectIdentifier> = open.withLock { open in
                open.latest = ObjectIdentifier(daemons)
                return Set(open.all.values)
            }
            generations = generations.filter { busy.contains(ObjectIdentifier($0)) } + [daemons]
        }
    }

    /// Closes the port, and stops all daemons. It is called once.
    func stop() {
        isStopping.store(true, ordering: .sequentiallyConsistent)
        shutdown(listener, Int32(SHUT_RDWR))
        queue.sync { _ = close(listener) }
        generations.withLock { $0 = [] }
    }

    /// Whether the connection is with daemons that get no new ones.
    func isOutdated(_ descriptor: Int32) -> Bool { open.withLock { $0.all[descriptor] ?? $0.latest != $0.latest } }

    func closed(_ descriptor: Int32) {
        open.withLock { open in
            open.all[descriptor] = nil
            open.roomy.remove(descriptor)
        }
    }

    /// False if there is no room for one now. It then waits in the kernel's queue.
    private func acceptOne() -> Bool {
        guard open.withLock({ $0.all.count }) - HTTPServer.Limits.spare < limits.connections else { return false }
        var watched: pollfd = pollfd(fd: listener, events: Int16(POLLIN), revents: 0)
        poll(&watched, 1, -1)
        var peer: sockaddr_storage = sockaddr_storage()
        var size: socklen_t = socklen_t(MemoryLayout<sockaddr_storage>.size)
        let descriptor: Int32 = nw_accept(listener, &peer, &size)
        guard descriptor >= 0 else {
            return [EAGAIN, EINTR, ECONNABORTED].contains(errno) || isStopping.load(ordering: .sequentiallyConsistent)
        }
        generations.withLock { if let daemons = $0.last { hand(descriptor, from: peer, size: size, to: daemons) } }
        return true
    }

    private func hand(_ descriptor: Int32, from peer: sockaddr_storage, size: socklen_t, to daemons: Daemons) {
        var peer: sockaddr_storage = peer
        let isRoomy: Bool = open.withLock { open in
            open.all[descriptor] = ObjectIdentifier(daemons)
            if open.roomy.count < limits.roomyConnections { open.roomy.insert(descriptor) }
            return open.roomy.contains(descriptor)
        }
        let daemon: OpaquePointer = daemons.daemon(for: descriptor, isRoomy: isRoomy)
        if nw_mhd_add(libmicrohttpd, daemon, descriptor, &peer, size) != .YES { closed(descriptor) }
    }
}
