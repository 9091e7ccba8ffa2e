import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelayBackup
import NotewrapSupport

/// Scanning a relay's backup. Its records have no marker, but each states its size both outside and inside, which
/// other bytes hardly ever do.
extension Archive {
    private static let lengthSize: Int = 4
    private static let namesShown: Int = 20

    /// Nil if the file has no record of any account, and is not the intact backup of an empty relay.
    static func scanRelayRecords(_ file: BackupFile, account wanted: AccountName?, cancellation: Cancellation) throws
        -> Archive?
    {
        let start = BackupRecord.magic.count + 1
        let checksum = SHA256()
        checksum.update(try file.read(at: 0, count: start)[...])
        var sections = Sections(file: file, wanted: wanted)
        let soundEnd = try file.walk(from: start, headSize: lengthSize + 1, cancellation: cancellation) { head in
            guard head[0] == 0, head[lengthSize] != 0, head[lengthSize] <= 7 else { return nil }
            let size = Int(head[1]) << 16 | Int(head[2]) << 8 | Int(head[3])
            return size > 0 && size <= BackupRecord.sizeLimit ? lengthSize + size : nil
        } accept: { bytes, offset in
            guard let record = try? BackupRecord(decoding: Bytes(bytes[lengthSize...])) else { return false }
            checksum.update(bytes[...])
            sections.add(record, endingAt: offset + bytes.count)
            return true
        }
        let last = Bytes(repeating: 0, count: lengthSize)
        checksum.update(last[...])
        let trailer = last + checksum.finish().bytes
        let isIntact =
            try soundEnd + trailer.count == file.size && file.read(at: soundEnd, count: trailer.count) == trailer
        guard isIntact || !sections.all.isEmpty else { return nil }
        var archive = try choose(wanted, among: sections.all, isIntact: isIntact)
        (archive.account, archive.isIntact) = (wanted ?? archive.account, isIntact)
        return archive
    }

    private static func choose(_ wanted: AccountName?, among sections: [Archive], isIntact: Bool) throws -> Archive {
        guard !sections.isEmpty else { throw VaultError(.notFound, "The relay had no accounts when it was backed up.") }
        let names = sections.compactMap(\.account?.text)
        let list =
            names.prefix(namesShown).joined(separator: ", ")
            + (names.count > namesShown ? " and \(names.count - namesShown) more" : "")
        guard let wanted else {
            guard sections.count > 1 else { return sections[0] }
            throw VaultError(.accountRequired, "The backup has several accounts, so name one: \(list).")
        }
        if let named = sections.first(where: { $0.account == wanted }) { return named }
        // The name itself may be what is damaged. A credential fits only under the right one.
        if !isIntact, let likely = sections.first(where: { $0.account == nil || sections.count == 1 }) { return likely }
        throw VaultError(.notFound, "The backup has no account \(wanted.text). It has: \(list).")
    }

    /// Sorts records by account, and keeps those of the accounts that may turn out to be the wanted one.
    private struct Sections {
        let file: BackupFile
        let wanted: AccountName?
        var all: [Archive] = []
        var isKept: Bool = false
        var hasLog: Bool = false
        var hasNameless: Bool = false

        mutating func add(_ record: BackupRecord, endingAt end: Int) {
            switch record {
            case .saltKey, .ownKey: break
            case .account(let name, _, _, let chain): begin(name, head: chain.head)
            case .member: if all.isEmpty || hasLog { begin(nil, head: nil) }
            case .slots(let slots):
                if all.isEmpty || hasLog { begin(nil, head: nil) }
                _ = slots.reversed().reduce(end) { end, slot in
                    keep(slot, endingAt: end)
                    return end - slot.encoded.count
                }
            case .entry(let entry):
                // Its signature tells a log's start from an entry whose kind is damaged.
                if all.isEmpty || (hasLog && entry.header.kind == .genesis && entry.header.isSigned) {
                    begin(nil, head: nil)
                }
                hasLog = true
                if isKept { all[all.count - 1].headers.append(entry.header) }
                if let body = entry.body { keep(body, endingAt: end) }
            case .blob(_, _, _, let data): keep(data, endingAt: end)
            }
        }

        private mutating func begin(_ name: AccountName?, head: Position?) {
            isKept = all.isEmpty || (name == nil ? !hasNameless : name == wanted)
            (hasLog, hasNameless) = (false, hasNameless || name == nil)
            all.append(Archive(file: file, isFromRelay: true, account: name, head: head))
        }

        private mutating func keep(_ object: Bytes, endingAt end: Int) {
            if isKept { all[all.count - 1].objects[Digest(of: object)] = end - object.count..<end }
        }
    }
}
