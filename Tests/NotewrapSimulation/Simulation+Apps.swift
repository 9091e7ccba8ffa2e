import Notewrap
import NotewrapFolder
import NotewrapSupport

/// Apps and commands, which work on a device's state between its syncs and at every step of them.
extension Simulation {
    enum Interlude: String, CaseIterable {
        case edit = "app edit"
        case create = "app creates a note"
        case move = "app move"
        case delete = "app deletion"
        case command = "command on the folder"
    }

    /// Runs before each request of a job, and before each of its transactions.
    func interleave(on device: SimulatedDevice) {
        guard odds > 0, chance.oneIn(odds * 6), !device.machine.isDown else { return }
        let interlude = chance.oneIn(3) ? .edit : chance.pick(Interlude.allCases) ?? .edit
        do {
            if try play(interlude, on: device) { count("during a job", interlude.rawValue, device.name) }
        } catch let error as VaultError where [.pathTaken, .invalidInput].contains(error.code) {
            note("  refused: \(error.message)")
        } catch {
            if device.machine.struck == nil { violation = violation ?? Violation("\(interlude.rawValue): \(error)") }
        }
    }

    /// An app reads a note, and writes it back edited, perhaps only after a sync has moved it on.
    func writeAsApp(on device: SimulatedDevice) throws {
        try underFaults(device) {
            guard let (note, old) = try readSomeNote(on: device) else { return }
            if chance.oneIn(3), try syncMendingAll(device) == nil { return }
            count("operation", "app write", device.name)
            try write(author.edited(old), to: note.version.path, base: (note, old), on: device)
        }
    }

    /// An observer that has followed the feed from its start must know where every note is.
    func checkFeed(of device: SimulatedDevice) throws {
        try device.local(as: .read) { store in
            guard let batches = try store.feed.batches(from: 1) else { return }
            var paths: [NoteID: NotePath] = [:]
            for event in batches.flatMap({ $0.arrivals + $0.others }) {
                guard paths[event.id] == event.from else {
                    throw Violation("\(device.name)'s feed has a gap: \(event)")
                }
                paths[event.id] = event.to
            }
            guard try paths == store.index.versions().filter({ $1.kind != .folder }).mapValues(\.path) else {
                throw Violation("\(device.name)'s feed does not lead to its notes")
            }
            count("history", "feed replayed")
        }
    }

    /// False if there was nothing to do it to.
    private func play(_ interlude: Interlude, on device: SimulatedDevice) throws -> Bool {
        guard interlude != .command else { return try runCommand(on: device) }
        guard let (note, old) = try readSomeNote(on: device) else { return false }
        if interlude != .edit { device.habits.privateNotes = [] }
        let path = author.anyPath()
        switch interlude {
        case .create: try write(author.fresh(path), to: NotePath(path), base: nil, on: device)
        case .move:
            self.note("  move \(note.version.path) \(path)")
            try device.local { try $0.notebook.move(note.version.path, to: NotePath(path)) }
        case .delete:
            self.note("  delete \(note.version.path)")
            author.release(old)
            try device.local { try $0.notebook.delete([note]) }
        case .edit, .command: try write(author.edited(old), to: note.version.path, base: (note, old), on: device)
        }
        return true
    }

    private func runCommand(on device: SimulatedDevice) throws -> Bool {
        guard !device.holds(.folder), try device.local(as: .read, { $0.attachment.path != nil }) else { return false }
        return try device.withFolder { _, mirror in
            guard !mirror.isAheadOfVault else { return false }
            try mirror.takeIn(deletions: .allow)
            try mirror.showChanges(deletions: .allow)
            return true
        }
    }

    private func readSomeNote(on device: SimulatedDevice) throws -> (note: NoteRecord, text: String)? {
        try device.local(as: .read) { store in
            let notes = try store.index.all().filter {
                $0.version.kind != .folder && $0.version.path != IgnoreFile.path
            }
            return try chance.pick(notes).flatMap { note in try store.textAtHand(of: note).map { (note, $0) } }
        }
    }

    private func write(
        _ text: String, to path: NotePath, base: (note: NoteRecord, text: String)?, on device: SimulatedDevice
    )
        throws
    {
        note("  write \(path) \(Author.marks(in: text))")
        let old = base?.text ?? ""
        // A write that fails may or may not have happened, so it removes words but promises none.
        author.release(Set(Author.marks(in: old)).subtracting(Author.marks(in: text)).joined(separator: " "))
        try device.local { try $0.notebook.write($0.contents.add(Bytes(text.utf8)), to: path, base: base?.note) }
        author.promise(text, replacing: old)
    }
}
