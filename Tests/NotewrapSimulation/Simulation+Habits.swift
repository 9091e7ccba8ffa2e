import Notewrap
import NotewrapFolder
import NotewrapSupport

/// Ignore rules, open files, modes, clashing names and stale editors, each with the promise that goes with it.
extension Simulation {
    enum Theme: CaseIterable {
        case ignoring, openFiles, privacy, clashingNames, staleEditors, excluding
    }

    enum Episode: String, CaseIterable {
        case rulesEdited = "ignore rules edited"
        case secretTyped = "ignored file edited"
        case withheld = "files withheld"
        case accepted = "loosened rules accepted"
        case waited = "waited for an open file"
        case openedDuringSwap = "file opened as it was replaced"
        case madePrivate = "note made private"
        case madePublic = "note made public"
        case madePrivateBySync = "note made private by sync"
        case movedPrivately = "private note moved by sync"
        case clash = "name that the disk cannot hold"
        case staleSave = "stale save"
        case excluded = "pattern excluded"
        case included = "pattern included"
        case evicted = "excluded file removed"
        case lostWithRelay = "attachment lost with the relay's data"
        case spared = "excluded file kept"
    }

    private static let patterns = ["*.bin", "g/", "/d/f.md", "c.md", "!k.bin", "/d/"]

    static func isAboutCase(_ failure: String) -> Bool { failure.contains("takes its name for another") }

    func chooseThemes() {
        themes = Theme.allCases.filter { $0 == .excluding ? seed % 3 == 1 : chance.oneIn(3) }
        endsPrivacy = themes.contains(.privacy) && chance.oneIn(3)
        guard themes.contains(.clashingNames) else { return }
        author.paths += ["A.md", "B.md", "D/e.md", "D/n.md"]
        author.folders += ["D", "G"]
    }

    func countEpisodes(in report: SyncReport) {
        if report.withheld > 0 { count(.withheld) }
        if !report.waiting.isEmpty { count(.waited) }
        if report.failures.contains(where: Self.isAboutCase) { count(.clash) }
        if report.warnings.contains(where: { $0.contains("as it was being replaced") }) { count(.openedDuringSwap) }
    }

    /// Returns whether it counts as an operation.
    func follow(_ theme: Theme, on device: SimulatedDevice) throws -> Bool {
        switch theme {
        case .ignoring where chance.oneIn(8):
            count(.accepted, device.name)
            device.habits.secrets = []
            device.habits.isAccepting = true
            defer { device.habits.isAccepting = false }
            try underFaults(device) { try device.sync(allowingUnignored: true) }
        case .ignoring: editRules(on: device)
        case .privacy where endsPrivacy && chance.oneIn(3): makeNotePublic(on: device)
        case .privacy: try makeNotePrivate(on: device)
        case .staleEditors: try saveFromStaleEditor(on: device)
        case .excluding: try changeExclusions(on: device)
        case .openFiles, .clashingNames: return false
        }
        return true
    }

    /// Now and then opens a file, appends to one or closes one. Nil if it did not.
    func useOpenFile(on device: SimulatedDevice) -> String? {
        guard themes.contains(.openFiles), chance.oneIn(device.isRunning ? 2 : 3) else { return nil }
        device.habits.openFiles.removeAll { !$0.isOpen }
        guard !device.isRunning || chance.oneIn(2), let node = chance.pick(device.habits.openFiles) else {
            guard let (path, node) = chance.pick(device.folder.walk().filter { !$0.node.isDirectory }) else {
                return nil
            }
            node.isOpen = true
            device.habits.openFiles.append(node)
            return "open \(path)"
        }
        node.isOpen = !chance.oneIn(4)
        guard node.isOpen else { return "close a file" }
        let text = " \n" + author.line() + "\n"
        device.folder.append(text, to: node)
        author.promise(text, replacing: "")
        return "append \(Author.marks(in: text))"
    }

    /// Runs an action of the user's, and notes what it means for the secrets and the private notes.
    func watchingSecrets(on device: SimulatedDevice, _ act: () -> String?) -> String? {
        let before = themes.contains(.ignoring) ? device.folder.files : [:]
        guard let action = act() else { return nil }
        device.habits.actions += 1
        if ["create", "rename", "delete"].contains(where: action.hasPrefix) { device.habits.privateNotes = [] }
        guard themes.contains(.ignoring), let rules = try? IgnoreRules(file: Bytes((device.rules ?? "").utf8)) else {
            return action
        }
        let old = Set(before.values.flatMap(Author.marks))
        for (path, text) in device.folder.files.sorted(by: { $0.key < $1.key }) where before[path] != text {
            if action.hasPrefix("rename") {
                device.habits.secrets.subtract(Author.marks(in: text))
            } else if !device.habits.isAccepting, rules.ignores(NotePath(path), isDirectory: false) {
                count(.secretTyped, path)
                device.habits.secrets.formUnion(Author.marks(in: text).filter { !old.contains($0) })
            }
        }
        return action
    }

    /// Runs a sync, and checks that it leaked nothing, left open files alone, and kept private notes private.
    func checkingHabits(of device: SimulatedDevice, _ sync: () throws -> SyncReport) throws -> SyncReport {
        let (before, actions) = (device.folder.walk(), device.habits.actions)
        let wasPrivate = device.folder.privatePaths
        let report = try hearing(on: device, sync)
        let after = device.folder.walk()
        if !Set(device.folder.privatePaths).subtracting(wasPrivate).isDisjoint(with: before.map(\.path)) {
            count(.madePrivateBySync)
        }
        for (path, node) in before where node.isOpen && actions == device.habits.actions {
            guard after.contains(where: { $0.path == path && $0.node === node }) else {
                throw Violation("\(device.name) moved or replaced \(path), which was open")
            }
        }
        let secrets = Set(devices.flatMap(\.habits.secrets))
        guard !secrets.isEmpty || !device.habits.privateNotes.isEmpty else { return report }
        let files = device.folder.files
        try device.local(as: .read) { store in
            for note in try store.index.all() {
                guard case let path = note.version.path.bytes.text, let text = try store.textAtHand(of: note) else {
                    continue
                }
                guard secrets.isDisjoint(with: Author.marks(in: text)) else {
                    throw Violation(
                        "\(path) has ignored words: \(secrets.intersection(Author.marks(in: text)).sorted())")
                }
                guard device.habits.privateNotes.contains(note.id), files[path] == text else { continue }
                guard device.folder.isSheltered(path) else {
                    throw Violation("\(path) is no longer private on \(device.name)")
                }
                if !before.contains(where: { $0.path == path }) { count(.movedPrivately) }
            }
        }
        return report
    }

    /// Gives every secret its last chance to leak. Then all files are closed, and all rules go.
    func endHabits() throws {
        if themes.contains(.ignoring) { for device in devices + devices { _ = try syncMendingAll(device) } }
        for device in devices {
            for node in device.habits.openFiles { node.isOpen = false }
            device.habits.secrets = []
        }
        if themes.contains(.excluding) { try endExclusions() }
        isAllAccepted = themes.contains(.ignoring)
    }

    private func count(_ episode: Episode, _ detail: @autoclosure () -> String = "") {
        count("folder", episode.rawValue, detail())
    }

    /// Adds a rule, or takes one out. Only what that change uncovers stops being secret.
    private func editRules(on device: SimulatedDevice) {
        let old = (device.rules ?? "").split(separator: "\n").map(String.init)
        let line = chance.pick(chance.oneIn(2) && !old.isEmpty ? old : Self.patterns) ?? ""
        let new = old.contains(line) ? old.filter { $0 != line } : old + [line]
        if old.contains(line) != line.hasPrefix("!") { device.habits.secrets = [] }
        device.folder.save(IgnoreFile.path.description, new.map { $0 + "\n" }.joined(), inPlace: chance.oneIn(2))
        count(.rulesEdited, "on \(device.name): \(new)")
    }

    private func makeNotePrivate(on device: SimulatedDevice) throws {
        guard !device.folder.quirks.contains(.inventsModes), !themes.contains(.ignoring),
            let (path, node) = chance.pick(device.folder.walk())
        else { return }
        try withoutFaults(device) { store, mirror in
            device.folder.makePrivate(node)
            try mirror.takeIn(deletions: .allow)
            // An excluded note has no file here for the folder's mode to shelter.
            let files = device.folder.files
            let notes = try store.index.all().filter {
                files[$0.version.path.bytes.text] != nil && $0.version.path.isAtOrInside(NotePath(path))
            }
            if !endsPrivacy, try mirror.plan().isEmpty { device.habits.privateNotes.formUnion(notes.map(\.id)) }
            count(.madePrivate, "on \(device.name): \(path)")
        }
    }

    private func makeNotePublic(on device: SimulatedDevice) {
        guard let path = chance.pick(device.folder.privatePaths) else { return }
        device.folder.makePublic(path)
        count(.madePublic, "on \(device.name): \(path)")
    }

    /// Each flag shows on every disk that can show it, and no disk has made one up.
    func checkPrivacy(of notes: [NoteRecord], on device: SimulatedDevice) throws {
        let flagged = notes.filter(\.version.isPrivate).map(\.version.path.bytes.text)
        guard flagged.isEmpty || themes.contains(.privacy) else { throw Violation("\(flagged) became private") }
        guard !device.folder.quirks.contains(.inventsModes) else { return }
        let shown = Set(device.folder.walk().map(\.path))
        let open = Set(flagged).intersection(shown).subtracting(device.folder.privatePaths)
        guard open.isEmpty else { throw Violation("\(open.sorted()) should be private on \(device.name)") }
    }

    /// An editor opens a note, a sync replaces it, and the editor saves what it had with one more line.
    private func saveFromStaleEditor(on device: SimulatedDevice) throws {
        guard !device.folder.quirks.contains(.inventsModes), !themes.contains(.ignoring),
            let (path, node) = chance.pick(
                device.folder.walk().filter { !$0.node.isDirectory && !$0.node.data.contains(0) })
        else { return }
        node.status.accessed = device.folder.now
        let buffer = node.data.text
        var shown: NoteID?
        try withoutFaults(device) { store, mirror in
            try mirror.takeIn(deletions: .allow)
            if try mirror.plan().isEmpty { shown = try store.index.note(at: NotePath(path))?.id }
        }
        guard let id = shown else { return }
        try withoutFaults(device) { try device.perform { try $0.pull.run() } }
        try withoutFaults(device) { store, mirror in
            guard try store.index.note(at: NotePath(path))?.id == id else { return }
            try mirror.showChanges(deletions: .allow)
            guard let now = device.folder.files[path], now != buffer else { return }
            let text = buffer + author.line() + "\n"
            device.folder.save(path, text, isBlind: true)
            author.promise(text, replacing: buffer)
            count(.staleSave, "on \(device.name): \(path) \(Author.marks(in: text))")
            try mirror.takeIn(deletions: .allow)
        }
    }

    private func withoutFaults(_ device: SimulatedDevice, _ body: (Store, Mirror) throws -> Void) throws {
        try withoutFaults(device) { try device.withFolder { if !$1.isAheadOfVault { try body($0, $1) } } }
    }

    private func withoutFaults(_ device: SimulatedDevice, _ body: () throws -> Void) throws {
        let usual = exchange(&odds, with: 0)
        defer { odds = usual }
        try underFaults(device, body)
    }
}
