import Notewrap

/// A vault that began in version 1. The devices' first entries move it on, and a restored relay may take it back.
extension Simulation {
    enum UpgradeStep: String, CaseIterable {
        case began = "began in version 1"
        case forked = "fork in version 1"

        static let names: [String] = allCases.map { "upgrade: " + $0.rawValue }
    }

    func foundInVersion1() throws {
        count("upgrade", UpgradeStep.began.rawValue)
        let device = try Version1Device(founding: relay, with: owner, chance: chance)
        let long = (1...400).map { "An old line, number \($0).\n" }.joined() + author.line() + "\n"
        let entries: [[(path: String, text: String)]] = [
            [("a.md", author.fresh("a.md"))], [("b.md", long), ("k.bin", author.fresh("k.bin"))],
        ]
        for notes in entries {
            try device.send(device.request(adding: notes, inBlob: notes.count > 1 || chance.oneIn(2)))
            for note in notes { author.promise(note.text, replacing: "") }
        }
        if chance.oneIn(2) { relayBackup = relay.disk.backup }
        version1Device = device
    }

    /// It gets in only if the relay is back where the vault moved on. Another restore may lose the note for good.
    func writeInVersion1() {
        guard let device = version1Device, chance.oneIn(2) else { return }
        let usual = exchange(&odds, with: 0)
        defer { odds = usual }
        do {
            try device.send(device.request(adding: [("old.md", author.line() + "\n")], inBlob: true), isKept: false)
            count("upgrade", UpgradeStep.forked.rawValue)
        } catch {
            note("  version 1 is refused: \(error)")
        }
    }
}
