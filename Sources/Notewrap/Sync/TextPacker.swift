import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Settles how the texts of some changes travel: whole or as differences, and in the entry or in blobs.
struct TextPacker {
    /// Stands for the entry until its number is known.
    private static let ownEntry: Container = .entry(0)

    /// The entry's own data. It is empty if the texts are in blobs.
    private(set) var data: Bytes = []
    /// Whether the changes are few and small enough for one entry to carry them.
    private(set) var isInline: Bool = false
    /// False if some of the changes have attachments.
    private(set) var isAllText: Bool = true
    private let contents: ContentStore
    private var differences: [AttachmentSender.Key: Difference] = [:]
    private var inlined: [Content: Int] = [:]

    /// Readies the drafts that the texts need.
    init(_ edits: [Edit], mayInline: Bool, epoch: Int, contents: ContentStore, citations: Citations, repacker: Repacker)
        throws
    {
        self.contents = contents
        func isUnsent(_ container: Container) throws -> Bool {
            try container.blob == nil || repacker.draft(container) != nil
        }
        let reader = ContentReader(contents)
        var patches = PatchPack(contents: contents, sealer: try contents.sealer(epoch: epoch))
        var seen: Set<Digest> = Set(minimumCapacity: edits.count)
        var whole: [Piece] = []
        whole.reserveCapacity(edits.count)
        var room = Manifest.baseLimit
        for edit in edits {
            for text in edit.contents {
                guard let pieces = try contents.pieces(of: text, as: .text) else {
                    isAllText = false
                    continue
                }
                if let base = edit.base?.content, min(base.size, text.size) >= Difference.shortestText,
                    base.size <= room,
                    try pieces.contains(where: { try isUnsent($0.container) }),
                    try citations.allowsDifference(for: edit.id),
                    try contents.pieces(of: base, as: .text) != nil,
                    let patch = try Difference.patch(from: reader.bytes(of: base), to: reader.bytes(of: text))
                {
                    room -= base.size
                    contents.environment.observe(.moved(.difference))
                    try patches.add(patch, from: base, to: AttachmentSender.Key(id: edit.id, content: text))
                } else {
                    whole += pieces.filter { seen.insert($0.content.hash).inserted }
                }
            }
        }
        let groups = try whole.grouped(by: \.container).filter { try isUnsent($0.key) }.map(\.elements)
        let size = groups.joined().reduce(patches.size) { $0 + $1.content.size }
        isInline = mayInline && size <= EntryMaker.inlineLimit
        guard isInline else {
            try patches.store()
            differences = patches.placed
            try repacker.makeSendable(groups, as: .text, epoch: epoch)
            return
        }
        data = patches.place(in: Self.ownEntry)
        differences = patches.placed
        let pieceReader = PieceReader(contents)
        for piece in groups.joined() {
            inlined[piece.content] = data.count
            data += try pieceReader.read(piece)
        }
    }

    /// Nil for what is no text that this device has.
    func pieces(of text: Content, in id: NoteID, entry sequence: Int) throws -> [Piece]? {
        if !differences.isEmpty, let found = differences[AttachmentSender.Key(id: id, content: text)] {
            let container = found.container == Self.ownEntry ? .entry(sequence) : found.container
            return [
                Difference(
                    base: found.base, result: text, container: container, offset: found.offset,
                    patchSize: found.patchSize
                ).piece
            ]
        }
        let pieces = try contents.pieces(of: text, as: .text)
        guard !inlined.isEmpty else { return pieces }
        return pieces?.map { piece in
            inlined[piece.content].map { Piece(content: piece.content, container: .entry(sequence), offset: $0) }
                ?? piece
        }
    }
}

/// Patches end to end. They are sealed into a draft whenever they would outgrow one.
private struct PatchPack {
    let contents: ContentStore
    let sealer: Sealer
    private(set) var placed: [AttachmentSender.Key: Difference] = [:]
    private(set) var size: Int = 0
    private var data: Bytes = []
    private var waiting: [(key: AttachmentSender.Key, base: Content, offset: Int, size: Int)] = []

    init(contents: ContentStore, sealer: Sealer) {
        self.contents = contents
        self.sealer = sealer
    }

    mutating func add(_ patch: Bytes, from base: Content, to key: AttachmentSender.Key) throws {
        if data.count + patch.count > Piece.sizeLimit { try store() }
        waiting.append((key, base, data.count, patch.count))
        data += patch
        size += patch.count
    }

    mutating func store() throws {
        if !data.isEmpty { _ = place(in: .blob(try contents.store(data, pieces: [], sealer: sealer))) }
    }

    /// Returns what the container must start with.
    mutating func place(in container: Container) -> Bytes {
        for (key, base, offset, size) in exchange(&waiting, with: []) {
            placed[key] = Difference(
                base: base, result: key.content, container: container, offset: offset, patchSize: size)
        }
        return exchange(&data, with: [])
    }
}
