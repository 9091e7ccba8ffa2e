// Reads and writes a note as an editor would, beside a sync, and prints how long the calls took.
//
// It ends with the sync, or after SECONDS.
import FoundationEssentials
import Glibc
import Notewrap
import NotewrapFolder

guard CommandLine.arguments.count == 3, let seconds = Int(CommandLine.arguments[2]) else {
    print("usage: latency-driver HOME SECONDS")
    exit(2)
}
let home = URL(filePath: CommandLine.arguments[1])
let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
let paths = try await vault.list().filter { $0.size < 8192 }.map(\.path)

/// Repeats `call` until the task is cancelled. A call that is under way then still counts.
@Sendable func time(_ name: String, _ call: @escaping @Sendable (Int) async throws -> Void) async throws -> String {
    var times: [Double] = []
    while !Task.isCancelled {
        let start = ContinuousClock.now
        try await Task { [number = times.count] in try await call(number) }.value
        times.append((ContinuousClock.now - start) / .milliseconds(1))
        try? await Task.sleep(for: .milliseconds(10))
    }
    times.sort()
    let figures = [0.5, 0.99, 1].map { (times[Int((Double(times.count - 1) * $0).rounded(.up))] * 10).rounded() / 10 }
    return "\(times.count) \(name): median \(figures[0]) ms, 99th percentile \(figures[1]) ms, longest \(figures[2]) ms"
}

let reads = Task { try await time("reads") { _ = try await vault.note(at: paths[$0 * 7919 % paths.count]) } }
let writes = Task { try await time("writes") { try await vault.write(Data("edit \($0)\n".utf8), to: "typing.md") } }
let start = ContinuousClock.now
let sync = Task { try await vault.syncFolder() }
Task {
    try await Task.sleep(for: .seconds(seconds))
    sync.cancel()
}
let outcome = await sync.result.map { "sent \($0.uploaded) notes and got \($0.downloaded)" }
let length = ((ContinuousClock.now - start) / .milliseconds(100)).rounded() / 10
reads.cancel()
writes.cancel()
print("  the sync \((try? outcome.get()) ?? "had not ended") after \(length) s")
for task in [reads, writes] { print("  " + (try await task.value)) }
