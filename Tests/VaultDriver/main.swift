// Ages a vault for a benchmark: adds a line to one note after another, each edit in an entry of its own.
//
// To save time, 999 entries of each 1,000 are made here and sent in bulk. The last is an ordinary write and sync, which
// applies the others, and writes a checkpoint if one is due.
import FoundationEssentials
import Glibc
import Notewrap
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSupport

guard CommandLine.arguments.count == 3, let count = Int(CommandLine.arguments[2]) else {
    print("usage: vault-driver HOME EDITS")
    exit(2)
}
let home = URL(filePath: CommandLine.arguments[1])
let vault = try await Vault.open(directory: home) { _, namespace in
    try FileKeyProvider(directory: home, namespace: namespace)
}
let paths = try await vault.list().filter { $0.size < 8192 }.map(\.path)

@Sendable func sendInBulk(_ edits: [(path: NotePath, line: Bytes)], from jobs: Jobs) throws {
    var (chain, texts, entries): (Chain, [NotePath: Bytes], [Entry]) = (jobs.store.log.chain, [:], [])
    let (random, reader) = (jobs.store.environment.random, ContentReader(jobs.store.contents))
    for (path, line) in edits {
        var note = try jobs.store.notebook.file(at: path)
        var text = texts[path] ?? []
        if texts[path] == nil { try reader.read(note.version.content) { text += $0 } }
        text += line
        (texts[path], note.version.content) = (text, Content(of: text))
        let piece = Piece(content: note.version.content, container: .entry(chain.head.sequence + 1), offset: 0)
        let manifest = Manifest(changes: [Change(id: note.id, version: note.version, pieces: [piece])])
        let body = ChangeBody(
            time: jobs.store.environment.clock.now, data: text, manifestBlobs: [], manifestTail: manifest.encoded)
        let id: RandomID = random.value()
        let sealed = try jobs.store.log.keys.sealer(epoch: chain.keyring.epoch).seal(
            body.encoded, as: .change, id: id, random: random)
        entries.append(
            try Entry(.change, after: chain, writeID: id, body: sealed, signer: jobs.store.log.device.signing))
        try chain.append(entries[entries.count - 1], isVouchedFor: true)
    }
    for batch in entries.batches(limit: Limits.messagePayload, cost: \.size) {
        try jobs.link.client().append(AppendRequest(entries: batch, slots: [], blobs: []))
    }
}

for numbers in Array(0..<count).batches(limit: 1000) {
    let edits = numbers.map { (path: paths[$0 % paths.count], line: Bytes("- edit \($0)\n".utf8)) }
    try await vault.online { try sendInBulk(edits.dropLast(), from: $0) }
    try await vault.sync()
    guard let (path, line) = edits.last else { break }
    let note = try await vault.note(at: path)
    try await vault.write(note.content + line, to: path, basedOn: note.revision)
    try await vault.sync()
}
