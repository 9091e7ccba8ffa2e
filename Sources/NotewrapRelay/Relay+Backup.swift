import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelayBackup
import NotewrapSupport

extension RelayStore {
    /// Writes one consistent snapshot, while the relay serves on. Returns the number of accounts.
    package func backUp(to writer: BackupWriter) throws -> Int {
        try read { transaction in
            var count = 0
            if let key = try transaction.key(.salts) { try writer.write(.saltKey(key)) }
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
                    guard let data = try transaction.blob(hash, of: account) else { return }
                    try writer.write(.blob(hash, uploaded: uploaded, namedBy: namedBy, data: data))
                }
            }
            try writer.finish()
            return count
        }
    }

    /// Stores all of the backup or none of it. Returns the number of accounts, or nil if the store had some already.
    package func restore(from reader: BackupReader) throws -> Int? {
        try write(durable: true) { transaction in
            guard try !transaction.hasAccounts() else { return nil }
            var (count, current): (Int, Account?) = (0, nil)
            var nextEntry = 0
            while let record = try reader.next() {
                switch record {
                case .saltKey(let key):
                    try transaction.removeKey(.salts)
                    _ = try transaction.key(.salts, candidate: key)
                case .account(let name, let created, let quota, let chain):
                    try current.map(transaction.save)
                    current = try transaction.addAccount(named: name, chain: chain, now: created)
                    guard current != nil else { throw FormatError("it has the account \(name.text) twice") }
                    current?.quota = quota
                    (count, nextEntry) = (count + 1, 0)
                default:
                    // The checksum comes last, and damage must not be taken for a fault of the database before then.
                    if case .entry(let entry) = record {
                        guard entry.header.sequence == nextEntry else {
                            throw FormatError("its entries are out of order")
                        }
                        nextEntry += 1
                    }
                    guard var account = current else { throw FormatError("it has a record of no account") }
                    try transaction.restore(record, to: &account)
                    current = account
                }
            }
            try current.map(transaction.save)
            return count
        }
    }
}

extension RelayTransaction {
    fileprivate func restore(_ record: BackupRecord, to account: inout Account) throws {
        switch record {
        case .saltKey, .account: break
        case .member(let key, let since, let until):
            try setMembership(Membership(since: since, until: until), of: key, in: account)
        case .slots(let slots): try replaceSlots(of: account, with: slots)
        case .entry(let entry): try addEntry(entry, to: &account)
        case .blob(let hash, let uploaded, let namedBy, let data):
            try addBlob(data, hash: hash, to: &account, now: uploaded)
            if let namedBy { try nameBlob(hash, of: account, by: namedBy) }
        }
    }
}
