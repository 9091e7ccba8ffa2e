import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What is sealed in entries and blobs. Any member can write these, a stolen device too.
struct BodyProbes {
    private let random: RepeatableRandom = RepeatableRandom()

    var all: [Probe] {
        get throws {
            let blob = BlobReference(hash: random.value(), id: random.value(), epoch: 1, size: 70_000)
            let manifests = manifests(in: blob).map(\.encoded)
            let body = ChangeBody(time: -5, data: [1, 2, 3], manifestBlobs: [blob], manifestTail: manifests[0])
            let prose = Bytes((0..<300).map { "- item \($0 * $0)\n" }.joined().utf8)
            let sealer = Sealer(vault: random.value(), epoch: 1, key: ContentKey(random: random))
            let sealed = try sealer.seal(body.encoded, as: .change, id: .zero, random: random)
            return [
                Probe("envelope", seeds: [[0, 2, 2, 7, 7, 0, 0], Envelope.pack(prose)]) { input in
                    let data = try unlessRefused(with: FormatError.self) { try Envelope.unpack(input, limit: 65_536) }
                    try require(data?.count ?? 0 <= 65_536, "an envelope unpacks within its limit")
                    return data != nil
                },
                Probe("packing", seeds: [[], prose]) { input in
                    let packed = Envelope.pack(input)
                    try require(packed.count == Envelope.paddedSize(packed.count), "an envelope is padded")
                    try require(Envelope.unpack(packed, limit: input.count) == input, "what is packed comes back")
                    return true
                },
                Probe("sealed body", seeds: [sealed]) { input in
                    let opened = try unlessRefused(with: CryptoError.self) {
                        try sealer.open(input, as: .change, id: .zero, limit: ChangeBody.sizeLimit)
                    }
                    try require((opened != nil) == (input == sealed), "only what was sealed opens")
                    return opened != nil
                },
                Probe("change body", canonical: [body]),
                Probe("manifest", seeds: manifests, run: Self.manifest),
                Probe("path", seeds: ["a/b.md", ".config/..x/é"].map { Bytes($0.utf8) }) { try Self.isSafe($0) },
                Probe("checkpoint body", canonical: [CheckpointBody(revision: 7, body: body)]),
                patch(from: prose),
                Probe("difference", seeds: [prose + [0x0a], prose.reversed()]) { input in
                    guard let patch = Difference.patch(from: prose, to: input) else { return true }
                    let difference = Self.difference(from: prose, to: Content(of: input), patchSize: patch.count)
                    try require(difference.applied(to: prose, patchIn: patch) == input, "a patch gives its text back")
                    return true
                },
            ]
        }
    }

    /// A difference, and then all that its container holds.
    private func patch(from base: Bytes) -> Probe {
        let text = base + "- one more\n".utf8
        let patch = Difference.patch(from: base, to: text) ?? []
        let seed = Self.difference(from: base, to: Content(of: text), patchSize: patch.count).encoded + patch
        return Probe("patch", seeds: [seed]) { input in
            try unlessRefused(with: FormatError.self) { try Self.apply(input, to: base) } ?? false
        }
    }

    private static func apply(_ input: Bytes, to base: Bytes) throws -> Bool {
        var reader = ByteReader(input)
        let difference = try Difference(from: &reader)
        let output = try difference.applied(to: base, patchIn: reader.fixed(reader.remaining))
        try require(output.count == difference.result.size, "a patch gives as many bytes as it says")
        try require(output.count <= ContentKind.textLimit, "a patch gives no more than a text")
        return true
    }

    private static func difference(from base: Bytes, to result: Content, patchSize: Int) -> Difference {
        Difference(base: Content(of: base), result: result, container: .entry(4), offset: 0, patchSize: patchSize)
    }

    /// A manifest may list containers that it does not use, so it takes one round to reach its one encoding.
    private static func manifest(_ input: Bytes) throws -> Bool {
        guard let manifest = try unlessRefused(with: FormatError.self, { try Manifest(decoding: input) }) else {
            return false
        }
        try require(Manifest.decodedCanonically(manifest.encoded) != nil, "a manifest can be written again")
        for change in manifest.changes {
            let size = change.pieces.reduce(0) { $0 + $1.content.size }
            try require(size == change.version?.content.size ?? 0, "the pieces add up to the content")
        }
        let isSound: Void? = try unlessRefused(with: FormatError.self) {
            try manifest.checkShape()
            try manifest.checkPlaces(version: 2, isCheckpoint: false)
        }
        for stored in isSound == nil ? [] : manifest.changes.flatMap(\.contents) where !stored.isAttachment {
            try require(stored.content.size <= ContentKind.textLimit, "what every device must fetch is short")
        }
        return true
    }

    private static func isSafe(_ input: Bytes) throws -> Bool {
        let path = NotePath(bytes: input)
        try require(path.description.utf8.allSatisfy { $0 >= 0x20 && $0 != 0x7f }, "a path prints no control character")
        guard path.problem == nil else { return false }
        let framed = [0x2f] + input + [0x2f]
        try require(
            ["//", "/./", "/../", "\0"].allSatisfy { framed.firstRange(of: $0.utf8) == nil },
            "a path stays in its folder")
        try require((path.parent ?? .root).appending(path.name) == path, "a path is its folder and its name")
        return true
    }

    private func manifests(in blob: BlobReference) -> [Manifest] {
        func change(_ path: NotePath, _ kind: NoteVersion.Kind, sizes: [Int], in container: Container) -> Change {
            let pieces = sizes.map { Piece(content: Content(hash: .zero, size: $0), container: container, offset: 3) }
            let content = sizes.isEmpty ? .empty : Content(hash: .zero, size: sizes.reduce(0, +))
            let version = NoteVersion(path: path, kind: kind, content: content, modified: 1, conflictOf: random.value())
            return Change(id: random.value(), version: version, pieces: pieces)
        }
        let small = change("lists/a.md", .file, sizes: [12], in: .entry(4))
        var merged = change("run", .executable, sizes: [Piece.sizeLimit, Piece.smallestChunk, 5], in: .blob(blob))
        merged.parents = [StoredContent(content: small.pieces[0].content, pieces: small.pieces)]
        merged.drafts = [random.value()]
        let (folder, deletion) = (
            change("empty", .folder, sizes: [], in: .entry(0)), Change(id: .zero, version: nil, pieces: [])
        )
        var attachment = change("photo", .file, sizes: [Piece.sizeLimit, 5], in: .attachment(blob))
        attachment.version?.isPrivate = true
        var edited = change("long.md", .file, sizes: [Piece.sizeLimit + 1], in: .nowhere)
        let difference = Difference(
            base: small.pieces[0].content, result: edited.pieces[0].content, container: .blob(blob), offset: 3,
            patchSize: 20)
        edited.pieces = [difference.piece]
        var rescued = deletion
        rescued.rescuedFrom = "gone.md"
        rescued.parents = [StoredContent(unplaced: small.pieces[0].content)]
        return [
            Manifest(changes: [small]), Manifest(changes: [merged]), Manifest(changes: [attachment, edited, rescued]),
            Manifest(changes: [folder, deletion], abandoned: [random.value()]),
        ]
    }
}
