import FoundationEssentials
import Notewrap
import NotewrapSupport

/// Whether the notes would survive the loss of this device, in plain words, and what to do.
struct Verdict {
    struct Finding {
        let problem: String
        let remedy: String
    }

    private static let staleDays: Int = 7
    private static let brakeRemedy: String = "notewrap restore --all, or else notewrap sync --allow-deletes"
    private static let forgottenRemedy: String =
        "notewrap repair puts it on the relay again; notewrap logout --force leaves it, and keeps your files"

    /// What could be lost.
    private(set) var risks: [Finding] = []
    /// What deserves attention, although it puts no note at risk.
    private(set) var advice: [Finding] = []
    private let lastSync: String?

    /// - Parameter folder: What a look at the folder found.
    init(_ status: VaultStatus, unshownCodes: [UnshownCode], folder: SyncReport, now: Date = Date()) {
        let age = status.lastSync.map { Int(min(max(now.timeIntervalSince($0), 0), 1e12)) }
        lastSync = age.map(Self.ago)
        let unsent =
            counted(status.pending, "note has", plural: "notes have") + " changes that are only on this device."
        let isBraked = folder.typedWarnings.contains { $0.concern == .brake }
        let obstacle = isBraked ? Self.brakeRemedy : Self.remedy(for: status)
        let isForgotten: Bool = status.relayFault == .relayForgot && !status.isRevoked
        if status.relayFault == .newerFormat {
            risk("The last sync stopped, because it met a newer format.", "upgrade Notewrap, here or on the relay")
        } else if isForgotten {
            risk("The relay has lost the vault, or the account was deleted.", Self.forgottenRemedy)
        } else if let fault = status.relayFault, !status.isRevoked {
            let words: String = fault == .relayForked ? "a different history" : "damaged data"
            risk("The last sync stopped, because the relay has \(words).", "notewrap repair")
        }
        if !status.isConnected {
            risk("This vault is only on this device.", "create an account for it, or join one, in the app that made it")
        } else if status.isRevoked {
            if status.pending > 0 { risk(unsent, "first copy them out, or keep them with notewrap backup FILE") }
            risk(VaultError.revoked.message, "notewrap join --replace-state")
        } else if status.pending > 0, status.isReadOnly {
            risk(
                unsent + " It is read-only, and never sends them.",
                "notewrap sync names them. Copy them to another device, or give them up: delete a new note, and for "
                    + "another run notewrap restore PATH --revision \(status.revision)")
        } else if status.pending > 0 {
            risk(unsent, obstacle ?? "notewrap sync")
        } else if age == nil {
            risk("This device has never finished a sync.", "notewrap sync")
        } else if let age, age >= Self.staleDays * 86_400 {
            advise("Your other devices' changes have not been fetched for \(age / 86_400) days.", "notewrap sync")
        }
        judge(folder)
        if let failure = status.lastFailure, !isForgotten || failure.error.code != .relayForgot {
            judge(failure, remedy: obstacle ?? "notewrap sync")
        }
        if status.isConnected { judgeCredentials(count: status.credentials, unshown: unshownCodes) }
        if status.isNearlyFull, let used = status.used, let quota = status.quota {
            advise(
                "The account is nearly full: it uses \(used.asSize) of its quota of \(quota.asSize).",
                "delete old history with notewrap prune --keep 30d, or ask the relay's operator for more")
        }
        if status.conflicts > 0 {
            advise(
                "\(counted(status.conflicts, "edit")) could not be merged. Both versions are kept.",
                "notewrap conflicts")
        }
    }

    var isSafe: Bool { risks.isEmpty }

    var headline: String {
        guard isSafe, let lastSync else { return "Not everything is safe." }
        return "Your notes are safe. The relay had every change made here at the last sync, \(lastSync)."
    }

    mutating func advise(_ problem: String, _ remedy: String) {
        advice.append(Finding(problem: problem, remedy: remedy))
    }

    mutating func rewordRemedies(_ reword: (String) -> String) {
        risks = risks.map { Finding(problem: $0.problem, remedy: reword($0.remedy)) }
        advice = advice.map { Finding(problem: $0.problem, remedy: reword($0.remedy)) }
    }

    static let noCredential: String = "Nobody has a credential, so no device can join or be revoked."
    static let startAgain: String =
        "start a new vault: have your notes in a folder, run notewrap logout and then notewrap init with another account"

    static func problem(with code: UnshownCode) -> String {
        "The \(code.member.title) was never shown, so it does not count as a credential."
    }

    private mutating func judge(_ folder: SyncReport) {
        let remedy = "put that right, then run notewrap sync"
        for warning in folder.typedWarnings {
            let problem = warning.text
            switch warning.concern {
            case .brake: risk(problem, Self.brakeRemedy)
            case .withheld: risk(problem, "notewrap sync --allow-unignored, or ignore them again in .notewrapignore")
            case .inUse: risk(problem, "close it, then run notewrap sync")
            case .done, .news, .keptChanges: break
            case .leftAlone: advise(problem, "nothing, unless you expected it to sync")
            case nil: risk(problem, remedy)
            }
        }
        for problem in folder.failures { risk(problem, remedy) }
        if let leftOut = folder.leftOut { advise(leftOut, "to get them here, take their rules out of .notewrapignore") }
    }

    /// What must come before the next sync, if the last one failed in a way that will not pass.
    private static func remedy(for status: VaultStatus) -> String? {
        guard let code = status.lastFailure?.error.code else { return nil }
        return switch code {
        case .relayUnreachable, .relayBusy, .proxyRefused, .massDeletion: nil
        case .relayDamaged, .relayForked, .relayForgot: "notewrap repair"
        case .relayKeyChanged:
            "ask the relay's operator; only if its key has changed, run notewrap repair --relay-key FINGERPRINT"
        case .revoked: "notewrap join --replace-state"
        case .quotaFull: "remove what does not fit, or make room with notewrap prune --keep 30d; then notewrap sync"
        default: "put right what made the last sync fail, then run notewrap sync"
        }
    }

    private mutating func judge(_ failure: SyncFailure, remedy: String) {
        let since =
            failure.since.localTime == failure.time.localTime ? "" : ", as all have since \(failure.since.localTime)"
        risk(
            "The last sync failed at \(failure.time.localTime)\(since): \(failure.error.message)",
            remedy)
    }

    private mutating func judgeCredentials(count: Int, unshown: [UnshownCode]) {
        let remedy = "notewrap credential add recovery-code"
        let problems = unshown.filter { !$0.isReplaced }.map(Self.problem)
        guard count > unshown.count else {
            return risk((problems + [Self.noCredential]).joined(separator: " "), Self.startAgain)
        }
        guard count - unshown.count > 1 else {
            let shortage = "Only one credential is left. Lose it, and no new device can join."
            return risk((problems + [shortage]).joined(separator: " "), remedy)
        }
        for problem in problems { advise(problem, remedy) }
    }

    private mutating func risk(_ problem: String, _ remedy: String) {
        risks.append(Finding(problem: problem, remedy: remedy))
    }

    private static func ago(_ seconds: Int) -> String {
        let units = [(86_400, "day"), (3600, "hour"), (60, "minute")]
        return units.first { seconds >= $0.0 }.map { counted(seconds / $0, $1) + " ago" } ?? "a moment ago"
    }
}
