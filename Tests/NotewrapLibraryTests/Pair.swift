import Foundation
import Notewrap
import NotewrapTesting

/// Two devices that have one note, `n.md`.
struct Pair {
    let relay: TestRelay
    let a: Vault
    let b: Vault
    let id: Note.ID

    init(_ text: String = "- [ ] milk\n- [ ] tea\n\nHello\n") async throws {
        relay = try TestRelay()
        a = try await relay.makeVault(deviceName: "desk top")
        id = try await a.write(Data(text.utf8), to: "n.md").id
        try await a.sync()
        b = try await relay.makeDevice(of: a, deviceName: "phone")
    }

    /// B's changes reach the relay first.
    func settle() async throws { for vault in [b, a, b] { try await vault.sync() } }

    func prune() async throws {
        try await settle()
        try await b.prune(through: b.status().revision, using: relay.credential)
        try await settle()
    }
}

extension Vault {
    func text(_ path: NotePath = "n.md") async throws -> String {
        String(decoding: try await note(at: path).content, as: UTF8.self)
    }

    func replace(_ old: String, with new: String, in path: NotePath = "n.md") async throws {
        try await put(text(path).replacing(old, with: new), at: path)
    }
}

/// SplitMix64.
struct Dice: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
        state &+= 0x9e37_79b9_7f4a_7c15
        var mixed = (state ^ (state >> 30)) &* 0xbf58_476d_1ce4_e5b9
        mixed = (mixed ^ (mixed >> 27)) &* 0x94d0_49bb_1331_11eb
        return mixed ^ (mixed >> 31)
    }

    mutating func below(_ limit: Int) -> Int { Int(next() % UInt64(limit)) }
}

/// Waits for as long as the suite's time limit allows.
func until(isolation: isolated (any Actor)? = #isolation, _ condition: () async throws -> Bool) async throws {
    while try await !condition() { try await Task.sleep(for: .milliseconds(10)) }
}
