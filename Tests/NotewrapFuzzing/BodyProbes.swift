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
            ]
        }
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
        return [
            Manifest(changes: [small]), Manifest(changes: [merged]),
            Manifest(changes: [folder, deletion], abandoned: [random.value()]),
        ]
    }
}
