import Synchronization

/// Keeps one `Sheet` and the vault in step: it saves soon after the text has changed, and looks when the feed has grown.
final class Autosaver: Sendable {
    private struct Desk {
        var sheet: Sheet
        var error: VaultError?
        /// When the text was first changed since the last save began, and when last.
        var typing: (first: ContinuousClock.Instant, last: ContinuousClock.Instant)?
        /// The errand that the next one must wait for.
        var turn: Task<Void, any Error>?
        var told: EditingSession.State?
        var tasks: [Task<Void, Never>] = []
    }

    private static let quietTime: Duration = .milliseconds(150)
    private static let longestDelay: Duration = .milliseconds(500)
    /// A long note is saved less often while the typing goes on.
    private static let bytesInSecond: Int = 500_000
    /// While an app applies edits, its buffer reports states that nobody meant.
    private static let applyingTime: Duration = .milliseconds(50)
    private static let retryDelay: Duration = .seconds(2)

    /// Rings when there may be edits to take.
    let arrivals: Broadcast<Void> = Broadcast()
    private let states: Broadcast<EditingSession.State> = Broadcast()
    private let vault: Vault
    private let desk: Mutex<Desk>
    private let keystrokes: Broadcast<Void> = Broadcast()

    init(_ sheet: Sheet, in vault: Vault) {
        self.vault = vault
        desk = Mutex(Desk(sheet: sheet))
    }

    var text: String { desk.withLock { $0.sheet.typed } }

    var state: EditingSession.State { desk.withLock { Self.state(of: $0) } }

    func stateStream() -> AsyncStream<EditingSession.State> {
        desk.withLock { states.stream(startingWith: Self.state(of: $0)) }
    }

    /// - Parameter rings: Began before the note was read.
    func start(hearing rings: AsyncStream<Void>) {
        let typed = keystrokes.stream()
        let saver = Task {
            for await _ in typed {
                await waitForPause()
                await persist { try await step(saving: true) }
            }
        }
        let watcher = Task { for await _ in rings { await persist { try await step(saving: false) } } }
        desk.withLock { $0.tasks = [saver, watcher] }
    }

    func type(_ text: String) {
        let now = ContinuousClock.now
        update { desk in
            desk.sheet.type(text)
            desk.typing = (desk.typing?.first ?? now, now)
        }
        keystrokes.send(())
    }

    func takeEdits() -> [TextEdit] {
        desk.withLock { desk in
            let edits = desk.sheet.takeEdits()
            if !edits.isEmpty, let typing = desk.typing {
                let earliest = ContinuousClock.now + Self.applyingTime
                desk.typing = (
                    max(typing.first, earliest - Self.longestDelay), max(typing.last, earliest - Self.quietTime)
                )
            }
            return edits
        }
    }

    /// Runs an errand after those before it. Cancelling the caller does not stop a save.
    func step(saving: Bool) async throws {
        let task = desk.withLock { desk in
            let task = Task { [previous = desk.turn] in
                _ = await previous?.result
                try await runErrand(saving: saving)
            }
            desk.turn = task
            return task
        }
        try await task.value
    }

    func stop() {
        for task in desk.withLock({ exchange(&$0.tasks, with: []) }) { task.cancel() }
        arrivals.finish()
        states.finish()
    }

    /// For a session that the app has let go of. What is unsaved is still saved, as soon as that can be done.
    func abandon() {
        stop()
        if !state.isSaved { Task { await persist { try await step(saving: true) } } }
    }

    private func runErrand(saving: Bool) async throws {
        defer { arrivals.send(()) }
        var isDone = false
        while !isDone {
            let errand = desk.withLock { desk in
                if saving { desk.typing = nil }
                return desk.sheet.beginErrand(saving: saving)
            }
            do {
                let finding = try await errand.typed == nil ? vault.read(errand.run) : vault.change(errand.run)
                update { desk in
                    isDone = desk.sheet.finish(errand, with: finding)
                    if saving || desk.sheet.isSaved { desk.error = nil }
                }
            } catch {
                update { desk in
                    _ = desk.sheet.finish(errand, with: nil)
                    desk.error = error as? VaultError ?? VaultError(.failed, "The note could not be saved.")
                }
                throw error
            }
        }
    }

    /// Tries until it works, or the vault is gone. It never makes a locked key store ask the user.
    private func persist(_ attempt: () async throws -> Void) async {
        while !Task.isCancelled {
            do {
                guard vault.engine.keys.isLocked else { return try await attempt() }
                update { $0.error = .keyStoreLocked }
            } catch let error as VaultError where error.code == .noVault {
                return
            } catch {}
            try? await Task.sleep(for: Self.retryDelay)
        }
    }

    private func waitForPause() async {
        while !Task.isCancelled, let due = desk.withLock({ Self.due($0) }), .now < due {
            try? await Task.sleep(until: due)
        }
    }

    private static func due(_ desk: Desk) -> ContinuousClock.Instant? {
        let longest = max(longestDelay, .milliseconds(desk.sheet.size * 1000 / bytesInSecond))
        return desk.typing.map { min($0.last + quietTime, $0.first + longest) }
    }

    private func update(_ change: (inout Desk) -> Void) {
        desk.withLock { desk in
            change(&desk)
            let state = Self.state(of: desk)
            if exchange(&desk.told, with: state) != state { states.send(state) }
        }
    }

    private static func state(of desk: Desk) -> EditingSession.State {
        let sheet = desk.sheet
        let note = sheet.note ?? sheet.base.note
        return EditingSession.State(
            id: Note.ID(note.id), path: note.version.path, isSaved: sheet.isSaved, isDeleted: sheet.note == nil,
            conflicts: sheet.conflicts,
            error: desk.error ?? (sheet.isNoLongerText ? Sheet.Finding.noText(at: note.version.path) : nil))
    }
}
