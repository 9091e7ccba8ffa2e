// Times what an editor does with 5,000 notes, and streams a large one in and out.
import Foundation
import Notewrap
import NotewrapTesting

guard CommandLine.arguments.count == 3, let gibibytes = Int(CommandLine.arguments[2]) else {
    print("usage: editor-driver NOTES GIB-TO-STREAM")
    exit(2)
}

/// Prints the median of the runs, and the last one's count.
func time<Input>(_ name: String, on inputs: [Input], _ work: (Input) async throws -> Int) async throws {
    var times: [Double] = []
    var count = 0
    for input in inputs {
        let start = ContinuousClock.now
        count = try await work(input)
        times.append((ContinuousClock.now - start) / .milliseconds(1))
    }
    print("\(name): \(Int(times.sorted()[times.count / 2].rounded())) ms (\(count))")
}

func nine(_ make: () async throws -> Vault) async throws -> [Vault] {
    var vaults: [Vault] = []
    for _ in 0..<9 { vaults.append(try await make()) }
    return vaults
}

/// Each run is the first call on a vault that has just been opened.
func timeReads(of vault: Vault, on relay: TestRelay, _ name: String) async throws {
    var opened = try await nine { try await relay.reopen(vault) }
    try await time("  titles, \(name)", on: opened) { try await $0.summaries().count }
    opened = try await nine { try await relay.reopen(vault) }
    try await time("  search, \(name)", on: opened) { try await $0.search("directory").count }
}

func timeSmallNotes(in folder: URL) async throws {
    let names = (FileManager.default.subpaths(atPath: folder.path) ?? []).filter { $0.hasSuffix(".md") }.sorted()
    let chosen = stride(from: 0, to: names.count, by: max(names.count / 5000, 1)).prefix(5000).map { names[$0] }
    let notes = try chosen.map { (path: NotePath($0), content: try Data(contentsOf: folder.appending(path: $0))) }
    print("\(notes.count) notes, \(notes.reduce(0) { $0 + $1.content.count } / 1000) KB")
    let relay = try TestRelay()
    let empty = try await nine { try await relay.makeVault() }
    try await time("  import", on: empty) { vault in
        var batch = NoteBatch()
        for note in notes { batch.write(note.content, to: note.path) }
        return try await vault.commit(batch).written.count
    }
    try await timeReads(of: empty[0], on: relay, "after an import")
    let vault = try await relay.makeVault()
    for note in notes {
        try await vault.write(note.content, to: note.path)
        try await vault.sync()
    }
    try await timeReads(of: vault, on: relay, "after each was written and synced by itself")
}

func timeStream() async throws {
    let relay = try TestRelay()
    let vault = try await relay.makeVault()
    let random = try FileHandle(forReadingFrom: URL(filePath: "/dev/urandom"))
    let source = AsyncThrowingStream { try random.read(upToCount: 1 << 20) }.prefix(gibibytes << 10)
    try await time("\(gibibytes) GiB in", on: [vault]) {
        try await $0.write(contentsOf: source, to: "large.bin").size
    }
    try await time("\(gibibytes) GiB out", on: [vault]) {
        try await $0.stream("large.bin").map(\.count).reduce(0, +)
    }
    var usage = rusage()
    getrusage(RUSAGE_SELF.rawValue, &usage)
    print("peak memory: \(usage.ru_maxrss * 1024 / 1_000_000) MB")
}

// The stream comes first, since the peak is the whole process's.
if gibibytes > 0 { try await timeStream() }
try await timeSmallNotes(in: URL(filePath: CommandLine.arguments[1]))
