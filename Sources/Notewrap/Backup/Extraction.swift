import Glibc
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// Writes a backup's notes as plain files. A file gets its name only once all of its bytes have been checked.
final class Extraction {
    private let finder: NoteFinder
    /// It is made once the finder has seen where the texts are.
    private lazy var reader: PieceReader = PieceReader(finder.backup)
    private let root: Directory
    private let progress: ProgressMeter
    private let temporary: Bytes = NotePath.temporaryPrefix + SystemRandom().bytes(8).hex.utf8
    private var recent: (path: NotePath, folder: Directory)?

    init(_ finder: NoteFinder, into path: String, progress: ProgressMeter) throws {
        self.finder = finder
        self.progress = progress
        do {
            root = try Directory.create(path: path)
        } catch let error as SystemError {
            throw VaultError(.invalidInput, "The notes cannot go in \(path.printable): \(error.reason).")
        }
    }

    func run() throws -> ExtractionReport {
        let found = try finder.find()
        var report = finder.report
        // Notes that share a blob go together, and a doubtful one must not take the place of a current one.
        let grouped = [true, false].flatMap { isCurrent in
            found.filter { $0.isCurrent == isCurrent }.grouped(by: \.change.pieces.first?.container).flatMap(\.elements)
        }
        // A folder is private before anything is in it.
        let ordered = [true, false].flatMap { isFirst in
            grouped.filter { ($0.change.version?.isPrivateFolder == true && $0.isCurrent) == isFirst }
        }
        try progress.measuring(.writing, total: found.reduce(0) { $0 + ($1.change.version?.content.size ?? 0) }) {
            for (change, isCurrent) in ordered {
                try finder.cancellation.check()
                guard let version = change.version else { continue }
                do {
                    try write(version, from: change.pieces)
                    guard version.kind != .folder else { continue }
                    report.notes += 1
                    if !isCurrent {
                        report.possiblyOutdated.append(version.path)
                        report.isDamaged = true
                    }
                } catch let error as SystemError {
                    report.unwritten.append(.init(path: version.path, reason: Self.reason(for: error)))
                } catch let error where error.blamesWriter || (error as? VaultError)?.code == .stateDamaged {
                    report.lost.append(version.path)
                    report.isDamaged = true
                }
            }
        }
        try unless(EINVAL) { try root.file.flushFileSystem() }
        report.lost.sort()
        report.possiblyOutdated.sort()
        report.unwritten.sort { $0.path < $1.path }
        return report
    }

    private func write(_ version: NoteVersion, from pieces: [Piece]) throws {
        guard version.kind != .folder else {
            let made = try folder(version.path).file
            if version.isPrivate { try made.setAccess(Access(made.status()).forOwnerAlone) }
            return
        }
        let (folder, name) = (try folder(version.path.parent ?? .root), version.path.name)
        guard try unless(ENOENT, do: { try folder.status(of: name) }) == nil else {
            throw SystemError(EEXIST, "create")
        }
        let mode: mode_t = (version.kind == .executable ? 0o777 : 0o666) & (version.isPrivate ? 0o700 : 0o777)
        let file = try folder.open(temporary, flags: O_WRONLY | O_CREAT | O_EXCL, mode: mode)
        do {
            try copy(pieces, of: version.content, to: file)
            let limit = Int64.max / 1_000_000
            // FAT and some shares keep no times.
            try unless(EPERM, ENOTSUP) {
                try file.setTimes(modified: min(max(version.modified, -limit), limit) * 1_000_000)
            }
            let flushesAll = folder.traits.flushesAll
            if !flushesAll { try file.flush() }
            try folder.rename(temporary, to: name)
            if !flushesAll { try unless(EINVAL) { try folder.file.flush() } }
        } catch {
            try? folder.remove(temporary)
            throw error
        }
    }

    private func copy(_ pieces: [Piece], of content: Content, to file: File) throws {
        let whole = pieces.count > 1 ? SHA256() : nil
        for piece in pieces {
            try finder.cancellation.check()
            let bytes = try reader.read(piece)
            guard bytes.withUnsafeBytes(Digest.init(of:)) == piece.content.hash else {
                throw FormatError("a piece has a wrong hash")
            }
            whole?.update(bytes)
            try file.write(bytes)
            progress.advance(by: bytes.count)
        }
        guard whole?.finish() ?? content.hash == content.hash else { throw FormatError("a content has a wrong hash") }
    }

    /// Walks down one name at a time, so that no path passes through a symlink.
    private func folder(_ path: NotePath) throws -> Directory {
        if let recent, recent.path == path { return recent.folder }
        let folder = try path.bytes.split(separator: 0x2f).map(Bytes.init).reduce(root) { parent, name in
            if let existing = try unless(ENOENT, do: { try parent.directory(name) }) { return existing }
            try unless(EEXIST) { try parent.makeDirectory(name) }
            if !parent.traits.flushesAll { try unless(EINVAL) { try parent.file.flush() } }
            return try parent.directory(name)
        }
        recent = (path, folder)
        return folder
    }

    private static func reason(for error: SystemError) -> String {
        switch error.code {
        case EEXIST: "something has that name already, and was left as it is"
        case ENOTDIR, ELOOP: "a file or a symlink is in the place of its folder"
        default: error.reason
        }
    }
}
