import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelayBackup
import NotewrapSupport

/// What is left of one account in a backup of either kind. Nothing in it is trusted yet.
///
/// Bodies, slots and blobs are all objects: they stay in the file, and are known by the hash of what is there.
package struct Archive: Sendable {
    let file: BackupFile
    let isFromRelay: Bool
    var account: AccountName?
    /// Where the backup says that its log ends.
    var head: Position?
    var headers: [Header] = []
    var snapshot: Snapshot?
    var isIntact: Bool = true
    var objects: [Digest: Range<Int>] = [:]
    /// Lost blobs, and where the parity is that gives each back.
    var rebuildable: [Digest: (size: Int, parity: Range<Int>)] = [:]

    /// Reads the whole file once.
    static func scan(_ file: BackupFile, account: AccountName?, cancellation: Cancellation) throws -> Archive {
        let start = try file.read(at: 0, count: BackupRecord.magic.count + 1)
        let hasRelayMagic = start.starts(with: BackupRecord.magic)
        if !hasRelayMagic, let archive = try scanFrames(file, account: account, cancellation: cancellation) {
            return archive
        }
        let hasMarker = start.starts(with: Frame.marker)
        guard !hasRelayMagic || start[BackupRecord.magic.count] <= BackupRecord.version,
            !hasMarker || start[Frame.marker.count] <= Frame.latestVersion
        else {
            throw VaultError(
                .newerFormat, "A newer version of Notewrap wrote the backup \(file.name). Upgrade to open it.")
        }
        if let archive = try scanRelayRecords(file, account: account, cancellation: cancellation) { return archive }
        guard !hasRelayMagic, !hasMarker else { throw VaultError.backupDamaged("nothing in it can be read") }
        throw VaultError(.invalidInput, "\(file.name) is not a backup of a Notewrap device or relay.")
    }

    func size(of hash: Digest) -> Int? { objects[hash]?.count ?? rebuildable[hash]?.size }

    func object(_ hash: Digest) throws -> Bytes? {
        guard let (size, parity) = rebuildable[hash] else { return try stored(hash) }
        return try Parity(decoding: read(parity)).rebuild(Content(hash: hash, size: size), load: stored)
    }

    private func stored(_ hash: Digest) throws -> Bytes? {
        try objects[hash].map(read) ?? (hash == Content.empty.hash ? [] : nil)
    }

    private func read(_ range: Range<Int>) throws -> Bytes { try file.read(at: range.lowerBound, count: range.count) }
}
