import Glibc
import NotewrapSupport

/// Notices mounts and unmounts, most of which raise no inotify event.
package struct MountTable: Sendable {
    private let file: File

    package init() throws { file = try File(Bytes("/proc/self/mountinfo".utf8)) }

    /// Whether anything may have been mounted or unmounted since the last call.
    package func takeChange() -> Bool {
        var request = pollfd(fd: file.descriptor, events: Int16(POLLPRI), revents: 0)
        return withExtendedLifetime(file) { poll(&request, 1, 0) != 0 }
    }
}
