import FoundationEssentials
import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// What a folder would give to a vault and what it would keep, by its own ignore rules, to show before it is attached.
public struct FolderSurvey: Sendable {
    /// A file, or a folder with all that is in it, that would not be synced.
    public struct Omission: Equatable, Sendable {
        /// From the top of the folder.
        public let path: NotePath
        /// Why it stays.
        public let reason: Reason
    }

    /// Why something would not be synced.
    @nonexhaustive public enum Reason: Equatable, Sendable {
        /// A built-in rule, or one in `.notewrapignore`, matches it.
        case ignored
        /// It is a symlink, a socket, a FIFO or a device.
        case notPlain
        /// It has a `.notewrap` marker of its own.
        case otherVault
        /// It is the log or the journal of an SQLite database.
        case databaseJournal
        /// It cannot be read, or it or its path is too large.
        case unusable
    }

    private static let nameLimit: Int = 200_000

    /// The number of files that would be synced.
    public private(set) var files: Int = 0
    /// Their size.
    public private(set) var bytes: Int = 0
    /// What would not be, sorted by path.
    public private(set) var omissions: [Omission] = []
    /// False if it stopped counting, after 200,000 names.
    public private(set) var isComplete: Bool = true

    /// Looks through the folder, and changes nothing. One that does not exist counts as empty. It blocks meanwhile.
    public init(of folder: URL) throws {
        let root: Directory?
        let rules: IgnoreRules
        do {
            root = try unless(ENOENT) { try Directory(path: folder.path) }
            rules = try IgnoreRules(file: root?.smallFile(IgnoreFile.path.bytes, limit: IgnoreFile.sizeLimit) ?? [])
        } catch let error where error is FormatError || error is SystemError {
            throw VaultError(
                .invalidInput, "\(folder.path.printable), or the \(IgnoreFile.path) in it, cannot be used: \(error).")
        }
        var namesLeft: Int = Self.nameLimit
        if let root { look(into: root, at: .root, by: rules, namesLeft: &namesLeft) }
        omissions.sort { $0.path < $1.path }
    }

    private mutating func look(
        into directory: Directory, at folder: NotePath, by rules: IgnoreRules, namesLeft: inout Int
    ) {
        guard let names = try? directory.names() else { return omit(folder, .unusable) }
        guard folder == .root || !names.contains(NotePath.markerName) else { return omit(folder, .otherVault) }
        for name in names where name != NotePath.markerName && !name.starts(with: NotePath.temporaryPrefix) {
            guard namesLeft > 0 else {
                isComplete = false
                return
            }
            namesLeft -= 1
            let path: NotePath = folder.appending(name)
            guard let status = try? directory.status(of: name) else {
                omit(path, .unusable)
                continue
            }
            if rules.match(entry: path.bytes[...], isDirectory: status.kind == .directory) != nil {
                omit(path, .ignored)
            } else if !status.isRegular, status.kind != .directory {
                omit(path, .notPlain)
            } else if path.problem != nil {
                omit(path, .unusable)
            } else if status.isRegular {
                count(name, at: path, size: status.size, in: directory)
            } else if let inner = try? directory.directory(name) {
                look(into: inner, at: path, by: rules, namesLeft: &namesLeft)
            } else {
                omit(path, .unusable)
            }
        }
    }

    private mutating func count(_ name: Bytes, at path: NotePath, size: Int, in directory: Directory) {
        guard !DatabaseFiles.isSidecar(name, in: directory) else { return omit(path, .databaseJournal) }
        guard size <= Content.sizeLimit, (try? directory.open(name)) != nil else { return omit(path, .unusable) }
        files += 1
        bytes += size
    }

    private mutating func omit(_ path: NotePath, _ reason: Reason) {
        omissions.append(Omission(path: path, reason: reason))
    }
}
