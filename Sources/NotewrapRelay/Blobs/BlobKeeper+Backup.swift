import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelayBackup
import NotewrapSupport

extension BlobKeeper {
    /// Writes one consistent snapshot, while the relay serves on. It leaves out the blobs that the store has lost.
    package func backUp(to writer: BackupWriter) throws -> (accounts: Int, lostBlobs: Int) {
        try store.whileBackingUp { try snapshot(to: writer) }
    }

    /// Stores all of the backup or none of it. Returns the number of accounts, or nil if the store had some already.
    package func restore(from reader: BackupReader) throws -> Int? {
        var stored: [ObjectName] = []
        var isCommitting: Bool = false
        do {
            return try store.write(durable: true) { transaction in
                let count: Int? = try load(reader, stored: &stored, in: transaction)
                isCommitting = true
                return count
            }
        } catch  where !isCommitting {
            // No row has ever named them, so they can go at once. The disk may be too full to doom them.
            try? objects?.remove(stored)
            throw error
        }
    }

    private func snapshot(to writer: BackupWriter) throws -> (accounts: Int, lostBlobs: Int) {
        try store.read { transaction in
            try checkPlacement(in: transaction)
            var count: Int = 0
            var lost: Int = 0
            if let key = try transaction.key(.salts) { try writer.write(.saltKey(key)) }
            if let pin: KeyPin = try transaction.setting(.ownKey) { try writer.write(.ownKey(pin)) }
            try transaction.accounts { account in
                count += 1
                try writer.write(
                    .account(account.name, created: account.created, quota: account.quota, chain: account.chain))
                for (key, membership) in try transaction.memberships(in: account) {
                    try writer.write(.member(key, since: membership.since, until: membership.until))
                }
                try writer.write(.slots(transaction.slots(of: account)))
                try transaction.entries(of: account, from: 0) {
                    try writer.write(.entry($0))
                    return true
                }
                try transaction.blobs(of: account) { hash, uploaded, namedBy in
                    let location: BlobLocation? = try transaction.location(ofBlob: hash, of: account)
                    guard let location, let data = try load(location, hash: hash) else {
                        lost += 1
                        return
                    }
                    try writer.write(.blob(hash, uploaded: uploaded, namedBy: namedBy, data: data))
                }
            }
            try writer.finish()
            return (count, lost)
        }
    }

    private func load(_ reader: BackupReader, stored: inout [ObjectName], in transaction: RelayTransaction) throws
        -> Int?
    {
        guard try !transaction.hasAccounts() else { return nil }
        var (count, current): (Int, Account?) = (0, nil)
        var nextEntry = 0
        while let record = try reader.next() {
            switch record {
            case .saltKey(let key):
                try transaction.removeKey(.salts)
                _ = try transaction.key(.salts, candidate: key)
            case .ownKey(let pin):
                try transaction.set(.ownKey, to: pin)
                // If this store has served before, its links would name the key that it had then.
                try transaction.removeSetting(.whereabouts)
            case .account(let name, let created, let quota, let chain):
                try current.map(transaction.save)
                current = try transaction.addAccount(named: name, chain: chain, now: created)
                guard current != nil else { throw FormatError("it has the account \(name.text) twice") }
                current?.quota = quota
                (count, nextEntry) = (count + 1, 0)
            default:
                // The checksum comes last, and damage must not be taken for a fault of the database before then.
                if case .entry(let entry) = record {
                    guard entry.header.sequence == nextEntry else { throw FormatError("its entries are out of order") }
                    nextEntry += 1
                }
                guard var account = current else { throw FormatError("it has a record of no account") }
                try restore(record, to: &account, stored: &stored, in: transaction)
                current = account
            }
        }
        try current.map(transaction.save)
        return count
    }

    private func restore(
        _ record: BackupRecord, to account: inout Account, stored: inout [ObjectName], in transaction: RelayTransaction
    ) throws {
        switch record {
        case .saltKey, .ownKey, .account: break
        case .member(let key, let since, let until):
            try transaction.setMembership(Membership(since: since, until: until), of: key, in: account)
        case .slots(let slots): try transaction.replaceSlots(of: account, with: slots)
        case .entry(let entry): try transaction.addEntry(entry, to: &account)
        case .blob(let hash, let uploaded, let namedBy, let data):
            guard try !transaction.hasBlob(hash, of: account) else { return }
            var location: BlobLocation = .row(data)
            for name in try put([Blob(data)].filter(belongsOutside)) {
                stored.append(name)
                try admit(name, in: transaction)
                location = .object(name, size: data.count)
            }
            try transaction.addBlob(hash, at: location, to: &account, now: uploaded)
            if let namedBy { try transaction.nameBlob(hash, of: account, by: namedBy) }
        }
    }
}
