import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// A file that ``Vault/backUp(to:)`` or `notewrap-relay backup` wrote. It needs no relay and no state directory.
///
/// ```swift
/// let backup = try await Backup.open(file)
/// let report = try await backup.extract(to: folder, using: .password(password))
/// if !report.isComplete { show(report.lost, report.possiblyOutdated) }
/// ```
public struct Backup: Sendable {
    private let log: ArchivedLog

    /// The account whose notes it holds.
    public var account: String { log.account.text }

    /// Reads the whole file and verifies its log, going on past damage where it can.
    ///
    /// - Parameter account: Needed if a relay's backup has several, or if damage has taken the name.
    /// - Throws: ``VaultError`` with `accountRequired`, `notFound`, `newerFormat`, `invalidInput` for what is no backup,
    ///   or `backupDamaged` if no credential could open what is left.
    public static func open(_ file: URL, account: String? = nil) async throws -> Backup {
        let name = try await explained { try account.map { try AccountName(checking: $0) } }
        return try await Worker().run { try Backup(path: file.path, account: name, cancellation: $0) }
    }

    package init(path: String, account: AccountName?, cancellation: Cancellation) throws {
        let archive = try Archive.scan(BackupFile(path: path), account: account, cancellation: cancellation)
        log = try ArchivedLog(archive, cancellation: cancellation)
    }

    /// Writes every intact note as a plain file. It replaces nothing, and follows no symlink inside the directory.
    ///
    /// Damage that leaves something to give back is not thrown: check ``ExtractionReport/isComplete``.
    ///
    /// - Parameters:
    ///   - directory: Created, for its owner only, if it does not exist.
    ///   - credential: One that the vault had when the backup was made.
    ///   - progress: Hears how the writing is going, from any thread, and must return quickly.
    public func extract(
        to directory: URL, using credential: Credential, progress: (@Sendable (SyncProgress) -> Void)? = nil
    ) async throws -> ExtractionReport {
        let keys = try await identify(credential)
        let meter = ProgressMeter()
        meter.handler = progress
        return try await Worker().run { try extract(to: directory.path, by: keys, progress: meter, cancellation: $0) }
    }

    package func extract(to path: String, by keys: MemberKeys, progress: ProgressMeter, cancellation: Cancellation)
        throws -> ExtractionReport
    {
        do {
            let finder = NoteFinder(try OpenedBackup(log, by: keys), cancellation: cancellation)
            return try Extraction(finder, into: path, progress: progress).run()
        } catch {
            throw VaultError.explaining(error)
        }
    }

    private func identify(_ credential: Credential) async throws -> MemberKeys {
        let keyring = log.chain.keyring
        var candidates: [MemberKeys] = []
        do {
            if keyring.members.contains(where: { $0.kind == credential.kind.inKeyring }) {
                candidates = try await explained {
                    try await credential.candidates(account: log.account, passwords: keyring.passwords, passkeys: []) {
                        keyring[$0.key]?.isCredential == true
                    }
                }
            }
        } catch let error as VaultError where error.code == .relayDamaged {
            throw VaultError.backupDamaged("it asks for password costs that are too low or too high")
        }
        if let keys = candidates.first(where: { keyring[$0.key]?.isCredential == true }) { return keys }
        throw VaultError(
            .credentialRefused,
            "This \(credential.kind) does not open the backup of \(account). Use a credential that the vault had when "
                + "the backup was made."
                + (log.archive.isIntact && log.isWhole ? "" : " The backup is damaged, which may also be the cause."))
    }
}

extension Vault {
    /// Writes the notes as they are now, with unsent changes and this device's history, to one encrypted file.
    ///
    /// It needs no credential; ``Backup`` opens the file with any one. The file appears whole or not at all, and may take
    /// the place only of an empty file or an earlier backup of this vault.
    ///
    /// It needs the network only for attachments that are not on this device. If they cannot be fetched, the report's
    /// `failures` name them, and an earlier backup is never replaced.
    @discardableResult
    public func backUp(to file: URL) async throws -> BackupReport {
        try await backingUp(to: file) { spool in
            try await self.write { try BackupWriter($0).write(to: file.path, spool: spool) }
        }
    }

    /// Runs `write`, and again after fetching what it lacks.
    package func backingUp(to file: URL, _ write: (BackupSpool) async throws -> BackupReport) async throws
        -> BackupReport
    {
        let spool = BackupSpool(beside: file.path)
        do {
            return try await write(spool)
        } catch let lacking as BackupAttachments.Lacking {
            try await online { try $0.supply(spool, with: lacking) }
            return try await write(spool)
        }
    }
}

extension VaultError.Code {
    /// Too little is left of a backup to give any note back.
    public static let backupDamaged: Self = Self(rawValue: "backup_damaged")
    /// Call again with the name of an account in the backup.
    public static let accountRequired: Self = Self(rawValue: "account_required")
}

extension VaultError {
    static func backupDamaged(_ reason: String) -> VaultError {
        VaultError(.backupDamaged, "The backup is damaged: \(reason). No note was written. Try another backup.")
    }
}
