import Foundation
import NotewrapCrypto
import NotewrapSupport
import Testing

/// The kernel's flags for the mapping that holds an address.
private func mappingFlags(at address: UInt) throws -> [Substring] {
    let maps = try #require(try FileHandle(forReadingAtPath: "/proc/self/smaps")?.readToEnd())
    var isInside = false
    for line in String(decoding: maps, as: UTF8.self).split(separator: "\n") {
        let bounds = line.prefix { $0 != " " }.split(separator: "-").compactMap { UInt($0, radix: 16) }
        if bounds.count == 2 { isInside = (bounds[0]..<bounds[1]).contains(address) }
        if isInside, line.hasPrefix("VmFlags:") { return line.split(separator: " ") }
    }
    return []
}

/// False under a limit of zero, and under sanitizers, which turn `mlock` into nothing.
private func systemLocksMemory() throws -> Bool {
    let page = mmap(nil, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
    defer { munmap(page, 4096) }
    return try mlock(page, 4096) == 0 && mappingFlags(at: UInt(bitPattern: page)).contains("lo")
}

@Suite(.serialized) struct LockedMemoryTests {
    @Test(.enabled(if: try systemLocksMemory())) func keysStayOutOfSwapAndCoreDumps() throws {
        let flags = try SecretKey<Void>().secret.withUnsafeBytes {
            try mappingFlags(at: UInt(bitPattern: $0.baseAddress))
        }
        #expect(flags.contains("lo") && flags.contains("dd"))
    }

    @Test func secretsBeyondTheArenaStillWork() {
        let secrets = (0..<10_000).map { SecretBytes($0.encoded) }
        #expect(secrets.enumerated().allSatisfy { index, secret in secret.withBytes { $0 == index.encoded } })
    }
}
