import FoundationEssentials
import Synchronization

/// Picks out of one vault's watch what the user should hear of, and says each thing once.
///
/// ```swift
/// let alerts = WatchAlerts { alert in show(alert.title, alert.message) }
/// for try await event in vault.watch() { alerts.note(event) }
/// ```
public final class WatchAlerts: Sendable {
    /// A failure that is worth an alert only if it lasts.
    private enum Trouble: Hashable, Sendable {
        case outage, filesLeftOut
    }

    /// One stretch of a trouble, from its first error to the sync that ends it.
    private struct Spell {
        let number: Int
        let since: Date
        var latest: VaultError
        let timer: Task<Void, any Error>
    }

    private struct State {
        var spells: [Trouble: Spell] = [:]
        var spellCount: Int = 0
        /// What has stopped syncing since the last sync that finished.
        var stops: Set<VaultError.Code> = []
        var isWithholding: Bool = false

        mutating func end(_ trouble: Trouble) { spells.removeValue(forKey: trouble)?.timer.cancel() }
    }

    /// How long syncs may fail before the user hears of it, unless the app chooses otherwise.
    public static let usualPatience: Duration = .seconds(300)

    private static let passing: Set<VaultError.Code> = [
        .relayUnreachable, .relayBusy, .proxyRefused, .keyUnavailable, .failed,
    ]

    private let patience: Duration
    private let handler: @Sendable (SyncAlert) -> Void
    private let state: Mutex<State> = Mutex(State())

    /// - Parameter patience: How long a failure that may pass must last. Time for which the machine sleeps is left out.
    /// - Parameter handler: Is called from any thread, for as long as this object is kept.
    public init(patience: Duration = WatchAlerts.usualPatience, handler: @escaping @Sendable (SyncAlert) -> Void) {
        self.patience = patience
        self.handler = handler
    }

    deinit { state.withLock { state in for spell in state.spells.values { spell.timer.cancel() } } }

    /// Takes each event of the watch. If the watch throws a ``VaultError``, pass that as ``WatchEvent/interrupted(_:)``.
    public func note(_ event: WatchEvent) {
        let alerts: [SyncAlert] = state.withLock { state in
            switch event {
            case .synced(let report): Self.news(in: report) + noteSuccess(report, &state)
            case .interrupted(let error): (error.report.map(Self.news) ?? []) + noteFailure(error, &state)
            }
        }
        alerts.forEach(handler)
    }

    /// A watch hears of each of these once.
    private static func news(in report: SyncReport) -> [SyncAlert] {
        let members: [SyncAlert] = report.memberChanges.filter(\.wasAdded).map(SyncAlert.newMember)
        return members + (report.conflicts.isEmpty ? [] : [.conflicts(report.conflicts)])
    }

    private func noteSuccess(_ report: SyncReport, _ state: inout State) -> [SyncAlert] {
        state.end(.outage)
        state.stops = []
        if let failure = report.failures.first {
            prolong(.filesLeftOut, by: VaultError(.incomplete, failure), &state)
        } else {
            state.end(.filesLeftOut)
        }
        let isNew: Bool = report.withheld > 0 && !state.isWithholding
        state.isWithholding = report.withheld > 0
        return isNew ? [.withheld(report.withheld)] : []
    }

    private func noteFailure(_ error: VaultError, _ state: inout State) -> [SyncAlert] {
        if error.code == .noVault {
            // The user has logged out.
            state.end(.outage)
            state.end(.filesLeftOut)
            state.stops = []
            return []
        }
        // Another device may be about to supply a lost attachment.
        guard Self.passing.contains(error.code) || error.cause == .lostAttachments else {
            state.end(.outage)
            return state.stops.insert(error.code).inserted ? [.stopped(error)] : []
        }
        prolong(.outage, by: error, &state)
        return []
    }

    private func prolong(_ trouble: Trouble, by error: VaultError, _ state: inout State) {
        guard state.spells[trouble] == nil else {
            state.spells[trouble]?.latest = error
            return
        }
        state.spellCount += 1
        // A watch that waits for an unlock has no further event, so the time is kept here.
        let timer: Task<Void, any Error> = Task { [weak self, patience, number = state.spellCount] in
            try await Task.sleep(for: patience, clock: .suspending)
            self?.runOutOfPatience(with: trouble, spell: number)
        }
        state.spells[trouble] = Spell(number: state.spellCount, since: Date(), latest: error, timer: timer)
    }

    private func runOutOfPatience(with trouble: Trouble, spell number: Int) {
        guard let spell = state.withLock({ $0.spells[trouble] }), spell.number == number else { return }
        handler(.failing(spell.latest, since: spell.since))
    }
}
