import Glibc
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// The attachments that a backup cannot take from the database, each sealed afresh.
///
/// The backup starts with its list of notes, which names their blobs, so they wait in a nameless file beside it. That
/// shrinks as the backup grows. It serves one thread at a time.
package final class BackupSpool: @unchecked Sendable {
    /// Set once the relay has been asked for what is lacking: why it could not give all of that, if it could not.
    var excuse: String??
    private(set) var places: [Content: [Piece]] = [:]
    private let path: String
    private var file: File?
    private var blobs: [(hash: Digest, offset: Int, size: Int)] = []
    private var end: Int = 0

    package init(beside path: String) { self.path = resolvedPath(path) }

    var size: Int { blobs.reduce(0) { $0 + $1.size } }

    /// - Parameter fill: Hands over the content's chunks, which it has checked.
    func add(_ content: Content, sealer: Sealer, random: any RandomSource, fill: (AttachmentSink.Append) throws -> Void)
        throws
    {
        let file = try file ?? create(random)
        self.file = file
        var pieces: [Piece] = []
        let count = blobs.count
        do {
            try fill { chunk in
                let bytes = Bytes(chunk)
                let (reference, sealed) = try sealer.blob(of: bytes[...], random: random)
                try file.write(sealed[...])
                blobs.append((reference.hash, end, sealed.count))
                end += sealed.count
                pieces.append(Piece(content: Content(of: bytes), container: .attachment(reference), offset: 0))
            }
        } catch {
            blobs.removeLast(blobs.count - count)
            end = (try? file.status().size) ?? end
            throw error
        }
        places[content] = pieces
    }

    /// Hands over the blobs that are wanted, the last first, and leaves the spool empty.
    func drain(_ wanted: Set<Digest>, into receive: (Digest, Bytes) throws -> Void) throws {
        places = [:]
        while let blob = blobs.popLast(), let file {
            if wanted.contains(blob.hash) { try receive(blob.hash, file.read(upTo: blob.size, at: blob.offset)) }
            try file.truncate(to: blob.offset)
        }
    }

    private func create(_ random: any RandomSource) throws -> File {
        let folder = try Directory(path: String(path[...(path.lastIndex(of: "/") ?? path.startIndex)]))
        let name = Bytes(".notewrap-\(random.bytes(8).hex).tmp".utf8)
        let file = try folder.open(name, flags: O_RDWR | O_CREAT | O_EXCL | O_APPEND)
        try folder.remove(name)
        return file
    }
}
