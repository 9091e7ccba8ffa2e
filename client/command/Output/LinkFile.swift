import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Where `device add --link-file` leaves its link, out of the reach of other users and of other devices.
final class LinkFile: Sendable {
    private static let streams: [String: File] = ["/dev/stdout": .standardOutput, "/dev/stderr": .standardError]

    private let path: Bytes
    /// With symlinks resolved.
    private let place: URL
    /// What was written, if that made a regular file.
    private let written: Mutex<Bytes?> = Mutex(nil)

    init(path: Bytes, shelf: VaultShelf) throws {
        self.path = path
        place = try URL(argument: path)
        guard try shelf.entry(around: place) == nil, !Self.liesInMarkedFolder(place) else {
            throw UsageError(
                "\(path.printable) is in a vault's folder, so the link would be synced. Name a file somewhere else.")
        }
    }

    /// A file appears whole, and only its owner can read it. A pipe or a terminal is just written to.
    ///
    /// - Parameter deadline: How long to wait for a pipe's reader.
    func write(_ line: Bytes, by deadline: Date) async throws {
        if let stream = Self.streams[path.text] { return try stream.write(line[...]) }
        var status: stat = stat()
        if stat(path.text, &status) == 0, status.st_mode & S_IFMT != S_IFREG {
            let isPipe: Bool = status.st_mode & S_IFMT == S_IFIFO
            // Spares the wait for a reader. What counts is the check of the file that was opened.
            guard !isPipe || status.st_uid == geteuid() else { throw foreign }
            let output: File = try await openSpecialFile(waitingUntil: isPipe ? deadline : .distantPast)
            let opened: FileStatus = try output.status()
            guard !opened.isRegular, opened.user == geteuid() || output.isTerminal else { throw foreign }
            return try output.write(line[...])
        }
        written.withLock { $0 = line }
        try directory().replace(name, with: line, via: Bytes(".notewrap-tmp-\(UUID().uuidString)".utf8))
    }

    /// Leaves the file if it has a later command's link by now.
    func remove() {
        guard let line = written.withLock({ $0 }), let folder = try? directory() else { return }
        guard (try? folder.open(name).read(upTo: line.count + 1)) == line else { return }
        try? folder.remove(name)
    }

    private var name: Bytes { Bytes(place.lastPathComponent.utf8) }

    private var foreign: UsageError {
        UsageError("\(path.printable) is not yours, so someone else could read the link. Name another file.")
    }

    private func directory() throws -> Directory { try Directory(path: place.deletingLastPathComponent().path) }

    /// A blocking open would not end on a signal.
    private func openSpecialFile(waitingUntil deadline: Date) async throws -> File {
        while true {
            do {
                return try File(path, flags: O_WRONLY | O_NONBLOCK)
            } catch let error as SystemError where error.code == ENXIO && Date() < deadline {
                try await Task.sleep(for: .milliseconds(50))
            }
        }
    }

    /// Finds the folders of vaults that are on no shelf, too.
    private static func liesInMarkedFolder(_ place: URL) -> Bool {
        let names: [Substring] = place.path.split(separator: "/")
        return names.indices.contains { Vault.isMarked(URL(filePath: "/" + names[..<$0].joined(separator: "/"))) }
    }
}
