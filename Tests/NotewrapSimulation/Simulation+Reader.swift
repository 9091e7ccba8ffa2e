import Notewrap
import NotewrapSupport

/// A read-only device, whose user edits its folder all the same. It is none of `devices`, since it need not agree.
extension Simulation {
    struct Reader {
        let device: SimulatedDevice
        let author: Author
    }

    enum ReaderStep: String, CaseIterable {
        case sync, edit
        case write = "refused write"

        static let names: [String] = allCases.map { "read-only device: " + $0.rawValue }
    }

    private static let firstWord = 900_000

    func addReader() throws {
        let device = addDevice(name: "reader")
        devices.removeLast()
        device.isReadOnly = true
        device.interlude = {}
        device.machine.interruption = {}
        try device.join(with: owner)
        try device.sync()
        reader = Reader(device: device, author: Author(chance: chance, start: Self.firstWord))
    }

    func step(_ reader: Reader) throws {
        let step = chance.oneIn(2) ? .sync : chance.pick(ReaderStep.allCases) ?? .sync
        count("read-only device", step.rawValue)
        switch step {
        case .sync: try underFaults(reader.device) { _ = try syncMendingAll(reader.device) }
        case .edit: if let action = reader.author.act(in: reader.device.folder) { note("  " + action) }
        case .write:
            do {
                try reader.device.local { try $0.notebook.write($0.contents.add([1]), to: "app.md", base: nil) }
                guard try reader.device.local(as: .read, \.log.isRevoked) else {
                    throw Violation("a read-only device took a write")
                }
            } catch let error as VaultError where [.readOnly, .noVault].contains(error.code) {
                return
            }
        }
    }

    func catchUp(_ reader: Reader) throws {
        for _ in 0..<6 {
            // A repair may have left it with rules of its own.
            reader.device.folder.delete(IgnoreFile.path.description)
            if try syncMendingAll(reader.device) != nil, reader.device.rules == nil { return }
        }
        throw Violation("the read-only device never settles")
    }

    /// It has all that the others have, its user's words too, and none of those has left it.
    func check(_ reader: Reader) throws {
        let own = Set(reader.device.folder.files.values.flatMap(Author.marks))
        let vault = try devices[0].perform { try $0.store.index.versions() }
        try reader.device.local(as: .read) { store in
            var kept = own
            for (id, version) in vault where try !version.matches(store.index.sentVersion(of: id)) {
                throw Violation("the read-only device lacks \(version.path)")
            }
            for note in try store.index.all() where note.version.kind != .folder {
                let path = note.version.path.bytes.text
                // An attachment is not downloaded for a name that the disk cannot hold.
                if try reader.device.folder.isInTheWay(of: path) && !store.contents.isAtHand(note.version.content) {
                    continue
                }
                let text = try store.contents.bytes(of: note.version.content)
                guard reader.device.folder.files[path] == text.text || reader.device.folder.isInTheWay(of: path) else {
                    throw Violation("the read-only device does not show \(path)")
                }
                kept.formUnion(Author.marks(in: text.text))
            }
            guard reader.author.promised.isSubset(of: kept) else {
                throw Violation("the read-only device lost \(reader.author.promised.subtracting(kept).sorted())")
            }
        }
        let shared = devices[0].folder.files.values.flatMap(Author.marks)
        guard shared.allSatisfy({ Int($0.dropFirst().dropLast()) ?? 0 <= Self.firstWord }) else {
            throw Violation("a read-only device's edit has spread")
        }
    }
}
