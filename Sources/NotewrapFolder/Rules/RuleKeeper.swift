import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Which ignore rules are in force.
final class RuleKeeper {
    /// A sieve, and the versions of the ignore file that it was made for.
    private struct CurrentSieve {
        let sieve: Sieve
        let inVault: Content?
        let inBase: Content?
    }

    private static let acceptance: String = "Accept the rules as they are (sync --allow-unignored)"

    /// Someone on this device has said that the ignore rules are meant, however they came to be.
    let allowsUnignored: Bool
    /// The last that `sieve` gave.
    private(set) var latest: Sieve?
    private let root: any FolderDirectory
    private let ledger: FolderLedger
    private let index: NoteIndex
    private let contents: ContentStore
    private let citations: Citations
    private let transaction: Transaction
    private let environment: Environment
    private let pace: Pace?
    private var currentSieve: CurrentSieve?
    /// The rules that a command has just put in the vault.
    private var chosenRules: Bytes?

    init(
        root: any FolderDirectory, ledger: FolderLedger, index: NoteIndex, contents: ContentStore,
        citations: Citations, transaction: Transaction, environment: Environment, pace: Pace?, allowsUnignored: Bool
    ) {
        self.root = root
        self.ledger = ledger
        self.index = index
        self.contents = contents
        self.citations = citations
        self.transaction = transaction
        self.environment = environment
        self.pace = pace
        self.allowsUnignored = allowsUnignored
    }

    /// The ignore file, or what lies in the folder, may have changed.
    func lookAgain() { currentSieve = nil }

    /// When the answer changes, the whole folder and all unsent changes are due to be looked at again.
    func sieve() throws -> Sieve {
        let inBase = try ledger.bases.get(IgnoreFile.path)?.note.version.content
        if let currentSieve, try currentSieve.inVault == rulesInVault(), currentSieve.inBase == inBase {
            return currentSieve.sieve
        }
        let text = try folderRules() ?? (inBase == nil ? nil : [])
        let inVault = try rulesInVault()
        // With no record, the folder was last synced by a release that kept none, and its rules count as accepted.
        var record = ledger.keptBack ?? KeptBack(accepting: text ?? [])
        record.observe(text, next: inVault == inBase ? nil : try self.text(of: inVault), chosen: chosenRules)
        if allowsUnignored { record.acceptAll() }
        let sieve = Sieve(record, foreign: ledger.landmarks.foreign)
        if sieve.digest != ledger.state.rules {
            ledger.state.rules = sieve.digest
            ledger.state.digests = ledger.state.digests.map { _ in 0 }
            index.unmirrored = .all
            record.isVetted = false
        }
        ledger.keptBack = record
        currentSieve = CurrentSieve(sieve: sieve, inVault: inVault, inBase: inBase)
        latest = sieve
        return sieve
    }

    func adoptRules() throws {
        var record = ledger.keptBack ?? KeptBack(accepting: [])
        record.adopt(
            try folderRules() ?? [], isOwn: ledger.marker.revision.sequence == 0 && ledger.marker.upTo == nil,
            hasUnknownFormer: ledger.marker.keepsBack)
        ledger.keptBack = record
    }

    /// Runs a command of the user's. What it does to the ignore rules counts as done here.
    func choosingRules<Value>(_ command: () throws -> Value) throws -> Value {
        let before = try rulesInVault()
        let wasShown = try before == ledger.bases.get(IgnoreFile.path)?.note.version.content
        let value = try command()
        if wasShown, case let after = try rulesInVault(), after != before { chosenRules = try text(of: after) }
        return value
    }

    /// Refuses to put a note where this folder would not show it.
    func requireShown(_ paths: [NotePath]) throws {
        let (sieve, covers) = (try sieve(), ledger.keptBack?.cover())
        for path in paths {
            let why: String
            switch sieve.stop(path, isDirectory: false) {
            case .ignored(let rule):
                why = "is ignored here, by the rule '\(rule.line.printable)'. Change \(IgnoreFile.path)"
            case .barred(let rule): why = "is ignored here, by the rule '\(rule.line.printable)'. " + Self.acceptance
            case .foreign(let folder): why = "is in \(folder), the folder of another vault. Use that vault"
            case nil where try covers?(path, false) == true && ledger.bases.get(path)?.wasIgnored != false:
                why = "is withheld, since a rule that covered it no longer does. " + Self.acceptance
            case nil: continue
            }
            throw VaultError(.invalidInput, "Nothing was changed: \(path) \(why), or choose another path.")
        }
    }

    /// Whether the folder could use the vault's rules. If not, they would stop every later sync, and so keep out their
    /// own correction.
    func canUseVaultRules() throws -> Bool {
        guard let content = try rulesInVault(), try isText(content) else { return false }
        let file = try contents.bytes(of: content)
        return (try? IgnoreFile.text(of: file)) != nil
    }

    private func rulesInVault() throws -> Content? {
        try index.note(at: IgnoreFile.path).map { try citations.lastGood($0) ?? $0 }?.version.content
    }

    private func isText(_ rules: Content) throws -> Bool {
        try rules.size <= IgnoreFile.sizeLimit && contents.pieces(of: rules, as: .text) != nil
    }

    private func text(of content: Content?) throws -> Bytes {
        guard let content, try isText(content) else { return [] }
        let file = try contents.bytes(of: content)
        return (try? file.decodedTextFile()) ?? []
    }

    private func readRules() throws -> Bytes? {
        let name = IgnoreFile.path.bytes
        guard let kind = try unless(ENOENT, do: { try root.status(of: name).kind }), kind != .directory else {
            return nil
        }
        guard kind != .symlink else { throw FormatError("it is a symlink. Put a plain file in its place") }
        return try root.smallFile(name, limit: IgnoreFile.sizeLimit).map(IgnoreFile.text)
    }

    /// Rules that have just lost a line may be in the middle of being saved, and an upload cannot be undone. So they
    /// count only once they have stayed so for a moment, which is longer for a watcher.
    private func folderRules() throws -> Bytes? {
        do {
            var text = try readRules()
            for _ in 0..<5 where ledger.keptBack?.isLoosenedHere(to: text ?? []) == true {
                try transaction.pausing { environment.clock.sleep(milliseconds: pace == nil ? 50 : 2000) }
                guard !OpenFiles(root).isInUse(IgnoreFile.path.bytes, in: root) else {
                    throw FormatError("another program is still writing it")
                }
                if try exchange(&text, with: readRules()) == text { break }
            }
            return text
        } catch let error where error is FormatError || error is SystemError {
            // Going on without the rules could upload what they were meant to keep back.
            throw VaultError(.failed, "Nothing was synced, because \(IgnoreFile.path) cannot be used: \(error).")
        }
    }
}
