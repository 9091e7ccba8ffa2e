import CLinux
import Dispatch
import Glibc
import NotewrapSupport

/// Reports changes to files. Events come on a queue of its own until the object is released.
package final class Inotify: Sendable {
    package struct Event: Sendable {
        package let watch: Int32
        /// Empty if it is about the watched thing itself.
        package let name: Bytes
        fileprivate let mask: UInt32

        package var isAboutDirectory: Bool { mask & UInt32(IN_ISDIR) != 0 }

        /// Events were dropped.
        package var isOverflow: Bool { mask & UInt32(IN_Q_OVERFLOW) != 0 }
    }

    /// Enough to empty a full queue of the usual size, however long its names.
    private static let readsToCatchUp: Int = 128

    private let file: File
    private let queue: DispatchQueue = DispatchQueue(label: "inotify")
    private let handler: @Sendable ([Event]) -> Void
    nonisolated(unsafe) private let source: any DispatchSourceRead

    package init(handler: @escaping @Sendable ([Event]) -> Void) throws {
        let descriptor = try systemCall("watch for changes") { inotify_init1(O_NONBLOCK | O_CLOEXEC) }
        let file = File(descriptor, name: [])
        self.file = file
        self.handler = handler
        source = DispatchSource.makeReadSource(fileDescriptor: descriptor, queue: queue)
        source.setEventHandler { handler(Self.drain(file)) }
        source.resume()
    }

    deinit { source.cancel() }

    /// Watches what is directly in a directory. Fails with ENOSPC when the user's watches have run out.
    @discardableResult
    package func watch(_ path: Bytes) throws -> Int32 {
        let events = IN_ATTRIB | IN_MODIFY | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO
        let mask = events | IN_DELETE_SELF | IN_MOVE_SELF | IN_EXCL_UNLINK | IN_DONT_FOLLOW | IN_ONLYDIR
        return try path.withCString { name in
            try systemCall("watch \(path.printable)") { inotify_add_watch(file.descriptor, name, UInt32(mask)) }
        }
    }

    /// Watches only the times of a file.
    package func watchTimes(of path: String) throws -> Int32 {
        try systemCall("watch \(path.printable)") { inotify_add_watch(file.descriptor, path, UInt32(IN_ATTRIB)) }
    }

    package func forget(_ watch: Int32) { inotify_rm_watch(file.descriptor, watch) }

    /// Returns once the handler has had every event so far. False if they come faster than they can be read.
    package func catchUp() -> Bool {
        queue.sync {
            for _ in 0..<Self.readsToCatchUp {
                let events = Self.drain(file)
                guard !events.isEmpty else { return true }
                handler(events)
            }
            return false
        }
    }

    fileprivate static func drain(_ file: File) -> [Event] {
        withUnsafeTemporaryAllocation(byteCount: 65_536, alignment: 8) { buffer in
            var events: [Event] = []
            var offset = 0
            let count = read(file.descriptor, buffer.baseAddress, buffer.count)
            while offset < count {
                let head = buffer.loadUnaligned(fromByteOffset: offset, as: (Int32, UInt32, UInt32, UInt32).self)
                let name = buffer[offset + 16..<offset + 16 + Int(head.3)].prefix { $0 != 0 }
                events.append(Event(watch: head.0, name: Bytes(name), mask: head.1))
                offset += 16 + Int(head.3)
            }
            return events
        }
    }
}

/// Says which files have been read. Unlike `Inotify` it answers when asked, so a caller can tell its own reads apart.
package final class ReadEvents: Sendable {
    private let file: File

    package init() throws {
        file = File(try systemCall("watch for reads") { inotify_init1(O_NONBLOCK | O_CLOEXEC) }, name: [])
    }

    package func watch(_ watched: File) throws -> Int32 {
        try withExtendedLifetime(watched) {
            try systemCall("watch a file") {
                inotify_add_watch(file.descriptor, "/proc/self/fd/\(watched.descriptor)", UInt32(IN_ACCESS))
            }
        }
    }

    package func forget(_ watch: Int32) { inotify_rm_watch(file.descriptor, watch) }

    /// The watches that have heard a read since the last call. An overflow comes as -1.
    package func take() -> Set<Int32> {
        var watches: Set<Int32> = []
        while case let events = Inotify.drain(file), !events.isEmpty {
            watches.formUnion(events.filter { $0.mask & UInt32(IN_ACCESS | IN_Q_OVERFLOW) != 0 }.map(\.watch))
        }
        return watches
    }
}
