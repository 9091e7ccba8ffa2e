import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What an entry does to one note.
package struct Change: Sendable {
    package var id: NoteID
    /// Nil for a deletion.
    package var version: NoteVersion?
    /// Where the version's content is.
    package var pieces: [Piece]
    package var parents: [StoredContent]
    package var drafts: [Digest]
    /// For a deletion whose parents come from a lost branch, the path that they had. The log may never have had the note.
    package var rescuedFrom: NotePath?

    package init(
        id: NoteID, version: NoteVersion?, pieces: [Piece], parents: [StoredContent] = [], drafts: [Digest] = []
    ) {
        (self.id, self.version, self.pieces, self.parents, self.drafts) = (id, version, pieces, parents, drafts)
    }

    /// The version's content, with its place.
    package var stored: StoredContent? { version.map { StoredContent(content: $0.content, pieces: pieces) } }

    package var contents: [StoredContent] { parents + (stored.map { [$0] } ?? []) }

    /// The pieces of `contents`, in order, without making a list of them.
    package func forEachPiece(_ visit: (Piece) -> Void) {
        for parent in parents { parent.pieces.forEach(visit) }
        if version != nil { pieces.forEach(visit) }
    }
}

/// The changes of one entry. Each says where its content is, so it means the same to a device that lacks
/// earlier entries.
package struct Manifest: Sendable, BinaryCodable {
    private enum Fate: UInt8 {
        case deleted, written, rescued
    }

    package static let sizeLimit: Int = 128 << 20
    package static let changeLimit: Int = 500_000
    /// Bounds the work of checking an entry, since many changes can cite the same bytes.
    package static let contentLimit: Int = 4 * Content.sizeLimit
    /// The same for the texts that differences start from, each of which may take a hundred patches to read.
    package static let baseLimit: Int = 256 << 20

    /// Among a change's `abandoned`, it asks every device for the attachments that the relay has lost.
    package static let lossMark: Digest = Digest(of: labelled("lost-attachments", []))

    /// Among the `abandoned` of a prune's checkpoint, it says that the note was deleted while it was private.
    package static func privacyMark(of id: NoteID) -> Digest { Digest(of: labelled("private-deletion", [id.bytes])) }

    /// The same for a folder, which may have had no ID for as long as it was public.
    package static func privacyMark(ofFolder path: NotePath) -> Digest {
        Digest(of: labelled("private-folder", [path.bytes]))
    }

    package var changes: [Change]
    /// The hashes of entries on a branch that a repair gave up, whose edits these changes complete; and the
    /// marks of members that were removed there.
    package var abandoned: [Digest]

    package init(changes: [Change], abandoned: [Digest] = []) { (self.changes, self.abandoned) = (changes, abandoned) }

    /// The rules that need neither the log nor the contents. A writer checks them too, before it signs.
    package func checkShape() throws {
        guard changes.count <= Self.changeLimit else { throw FormatError("it has over \(Self.changeLimit) changes") }
        guard Set(changes.map(\.id)).count == changes.count else { throw FormatError("it changes one note twice") }
        var total = 0
        for change in changes {
            total += change.parents.reduce(change.version?.content.size ?? 0) { $0 + $1.content.size }
            guard total <= Self.contentLimit else { throw FormatError("it cites over \(Self.contentLimit >> 30) GiB") }
            if let path = change.version?.path ?? change.rescuedFrom, let problem = path.problem {
                throw FormatError("the path \(path) is refused, as \(problem)")
            }
            guard let version = change.version else { continue }
            guard version.kind != .folder || version.content.size == 0 else {
                throw FormatError("a folder has content")
            }
        }
    }

    /// The rules on where an entry of this version may say that its contents are.
    package func checkPlaces(version: Int, isCheckpoint: Bool) throws {
        var bases = 0
        var textBlobs: [Digest: BlobReference] = [:]
        var last: BlobReference?
        func check(_ content: Content, _ pieces: [Piece]) throws {
            guard version > 1 else {
                guard pieces.allSatisfy(\.container.isPlain) else {
                    throw FormatError("a container is of a later format")
                }
                return
            }
            let isAttachment = pieces.first?.container.isAttachment == true
            guard isAttachment || content.size <= ContentKind.textLimit else {
                throw FormatError("a text has over \(ContentKind.textLimit) bytes")
            }
            for piece in pieces {
                guard piece.container.isAttachment == isAttachment else {
                    throw FormatError("a content is part text and part attachment")
                }
                if case .difference(let difference) = piece.container {
                    guard !isCheckpoint else { throw FormatError("a checkpoint has a difference") }
                    bases += difference.base.size
                    guard bases <= Self.baseLimit else {
                        throw FormatError("its differences start from over \(Self.baseLimit >> 20) MiB")
                    }
                }
                guard !isAttachment, let blob = piece.container.holder.blob, exchange(&last, with: blob) != blob else {
                    continue
                }
                guard textBlobs.updateValue(blob, forKey: blob.hash) ?? blob == blob else {
                    throw FormatError("it cites one blob of text in two ways")
                }
            }
        }
        for change in changes {
            for parent in change.parents { try check(parent.content, parent.pieces) }
            if let content = change.version?.content { try check(content, change.pieces) }
        }
    }

    package init(from reader: inout ByteReader) throws {
        let containers: [Container] = try reader.list(max: Self.changeLimit)
        changes = try reader.list(max: Self.changeLimit) { reader in
            let id: NoteID = try reader.value()
            let fate: Fate = try reader.tag("kind of change")
            let version: NoteVersion? = fate == .written ? try NoteVersion(from: &reader) : nil
            let rescuedFrom: NotePath? = fate == .rescued ? try NotePath(from: &reader) : nil
            let pieces = try Self.readPieces(of: version?.content ?? .empty, containers, &reader)
            let parents = try reader.list(max: Ancestry.parentLimit) { reader in
                let content: Content = try reader.value()
                return StoredContent(content: content, pieces: try Self.readPieces(of: content, containers, &reader))
            }
            var change = Change(
                id: id, version: version, pieces: pieces, parents: parents,
                drafts: try reader.list(max: Ancestry.draftLimit))
            change.rescuedFrom = rescuedFrom
            return change
        }
        abandoned = try reader.list()
    }

    package func write(to writer: inout ByteWriter) {
        var containers: [Container] = []
        var numbers: [Container: Int] = [:]
        func write(_ pieces: [Piece], of content: Content, to body: inout ByteWriter) {
            let isChunked = content.size > Piece.sizeLimit
            if isChunked { body.number(pieces.count) }
            for piece in pieces {
                if isChunked { body.value(piece.content) }
                let number = numbers[piece.container] ?? containers.count
                if number == containers.count {
                    numbers[piece.container] = number
                    containers.append(piece.container)
                }
                body.number(number)
                body.number(piece.offset)
            }
        }
        let body = ByteWriter.build { body in
            body.number(changes.count)
            for change in changes {
                body.value(change.id)
                if change.version == nil, let path = change.rescuedFrom {
                    body.byte(Fate.rescued.rawValue)
                    body.value(path)
                } else {
                    body.optional(change.version)
                }
                write(change.pieces, of: change.version?.content ?? .empty, to: &body)
                body.number(change.parents.count)
                for parent in change.parents {
                    body.value(parent.content)
                    write(parent.pieces, of: parent.content, to: &body)
                }
                body.list(change.drafts)
            }
        }
        writer.list(containers)
        writer.fixed(body)
        writer.list(abandoned)
    }

    private static func readPieces(
        of content: Content, _ containers: [Container], _ reader: inout ByteReader
    ) throws -> [Piece] {
        func place(_ part: Content, _ reader: inout ByteReader) throws -> Piece {
            let number = try reader.number()
            guard number < containers.count else { throw FormatError("a piece is in no listed container") }
            let piece = Piece(content: part, container: containers[number], offset: try reader.number())
            switch piece.container {
            case .blob, .entry, .attachment: return piece
            case .difference(let difference) where difference.result == content && piece == difference.piece:
                return piece
            case .nowhere where part == content && piece.offset == 0: return piece
            case .difference, .nowhere: throw FormatError("a difference, or no place, is given for part of a content")
            }
        }
        guard content.size > Piece.sizeLimit else {
            guard content.size > 0 || content == .empty else { throw FormatError("an empty content has a wrong hash") }
            return content.size == 0 ? [] : [try place(content, &reader)]
        }
        let pieces = try reader.list(max: content.size / Piece.smallestChunk + 1) { try place($0.value(), &$0) }
        if pieces.count == 1, !pieces[0].container.isPlain, pieces[0].container.blob == nil { return pieces }
        guard pieces.reduce(0, { $0 + $1.content.size }) == content.size,
            pieces.allSatisfy({ (1...Piece.sizeLimit).contains($0.content.size) }),
            pieces.dropLast().allSatisfy({ $0.content.size >= Piece.smallestChunk })
        else { throw FormatError("a content's chunks have wrong sizes") }
        return pieces
    }
}

/// The plaintext of a change entry's body.
package struct ChangeBody: Sendable, BinaryCodable {
    package static let sizeLimit: Int = 1 << 20

    /// The writer's clock, in milliseconds since 1970. It is shown in history, and decides nothing.
    package var time: Int64
    /// Small contents that travel in the entry itself.
    package var data: Bytes
    /// The encoded manifest is the contents of these blobs, followed by `manifestTail`.
    package var manifestBlobs: [BlobReference]
    package var manifestTail: Bytes

    package init(time: Int64, data: Bytes, manifestBlobs: [BlobReference], manifestTail: Bytes) {
        (self.time, self.data, self.manifestBlobs, self.manifestTail) = (time, data, manifestBlobs, manifestTail)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(
            time: try reader.signed(), data: try reader.bytes(),
            manifestBlobs: try reader.list(max: Limits.blobsInEntry), manifestTail: try reader.bytes())
    }

    package func write(to writer: inout ByteWriter) {
        writer.signed(time)
        writer.bytes(data)
        writer.list(manifestBlobs)
        writer.bytes(manifestTail)
    }
}
