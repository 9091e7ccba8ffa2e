import Glibc
import NotewrapFuzzing
import NotewrapSupport
import NotewrapSystem

/// `NOTEWRAP_FUZZ` names the family of parsers. `NOTEWRAP_FUZZ_SCRATCH` names a directory, whose `seeds` it fills.
private func makeHarness() throws -> Harness {
    guard let family = getenv("NOTEWRAP_FUZZ").flatMap({ Harness.Family(rawValue: String(cString: $0)) }),
        let scratch = getenv("NOTEWRAP_FUZZ_SCRATCH").map({ String(cString: $0) })
    else {
        let names = Harness.Family.allCases.map(\.rawValue).joined(separator: ", ")
        throw FormatError("set NOTEWRAP_FUZZ to one of \(names), and NOTEWRAP_FUZZ_SCRATCH to a directory")
    }
    let seeds = try Directory.create(path: scratch + "/seeds")
    let harness = try Harness(family, directory: scratch)
    for (number, seed) in harness.seeds.enumerated() {
        try seeds.open(Bytes("\(number)".utf8), flags: O_WRONLY | O_CREAT | O_TRUNC).write(seed[...])
    }
    return harness
}

private func fail(_ error: any Error) -> Never {
    try? File.standardError.write(Bytes("error: \(error)\n".utf8)[...])
    abort()
}

#if FUZZING
    nonisolated(unsafe) private var harness: Harness?

    @_cdecl("LLVMFuzzerInitialize")
    public func initialize(_: UnsafeMutableRawPointer, _: UnsafeMutableRawPointer) -> Int32 {
        do { harness = try makeHarness() } catch { fail(error) }
        return 0
    }

    @_cdecl("LLVMFuzzerTestOneInput")
    public func test(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
        do { try harness?.run(Bytes(UnsafeBufferPointer(start: start, count: count))) } catch { fail(error) }
        return 0
    }
#else
    /// An ordinary build has no libFuzzer. It runs the files that it is given, which suits a debugger.
    @main enum Replay {
        static func main() {
            do {
                let harness = try makeHarness()
                for path in CommandLine.arguments.dropFirst() {
                    try harness.run(File(Bytes(path.utf8)).readAll(limit: 16 << 20))
                }
            } catch {
                fail(error)
            }
        }
    }
#endif
