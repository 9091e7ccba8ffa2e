import Notewrap
import NotewrapSimulation

/// A device that has synced a few notes with a real relay, the same in every run.
struct SampleDevice {
    static let notes: [String: String] = [
        "first.md": "one\n", "lists/second.md": "two\n", "photo": "\0photo", "long.md": earlier + "And one more.\n",
    ]

    /// Long enough for its edit to travel as a difference.
    static let earlier: String = String(repeating: "A line of a long text.\n", count: 200)

    let chance: Chance = Chance(seed: 1)
    let relay: SimulatedRelay
    let owner: MemberKeys
    let device: SimulatedDevice

    init() throws {
        (relay, owner) = (SimulatedRelay(chance: chance), try SimulatedDevice.credential(chance))
        device = SimulatedDevice(name: "laptop", relay: relay, chance: chance)
        for (path, text) in Self.notes.sorted(by: <) { device.folder.save(path, text) }
        device.folder.save("long.md", Self.earlier)
        device.folder.makePrivate("photo")
        try device.create(with: owner)
        try device.sync()
        device.folder.save("long.md", Self.notes["long.md"] ?? "")
        try device.sync()
    }
}
