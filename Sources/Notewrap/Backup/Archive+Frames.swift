import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Scanning a device's backup.
extension Archive {
    /// Nil if the file has no intact frame.
    static func scanFrames(_ file: BackupFile, account: AccountName?, cancellation: Cancellation) throws -> Archive? {
        var archive = Archive(file: file, isFromRelay: false)
        var parities: [(members: [Content], place: Range<Int>)] = []
        var seen: Set<Digest> = []
        var (count, hasEnded) = (0, false)
        let soundEnd = try file.walk(from: 0, headSize: Frame.headSize, cancellation: cancellation) { head in
            Frame(head: head).map { Frame.headSize + $0.size }
        } accept: { record, offset in
            guard let frame = Frame(head: record),
                frame.hash == record[Frame.headSize...].withUnsafeBytes(Digest.init(of:))
            else { return false }
            let place = offset + Frame.headSize..<offset + record.count
            let payload = frame.kind == .object ? [] : Bytes(record[Frame.headSize...])
            hasEnded = frame.kind == .end && payload == count.encoded
            do {
                switch frame.kind {
                case .snapshot: if archive.snapshot == nil { archive.snapshot = try Snapshot(decoding: payload) }
                case .header:
                    if seen.insert(frame.hash).inserted { try archive.headers.append(.init(decoding: payload)) }
                case .object: archive.objects[frame.hash] = place
                case .parity: parities.append((try Parity(decoding: payload).members, place))
                case .end: break
                }
            } catch is FormatError {
                archive.isIntact = false
            }
            count += 1
            return true
        }
        guard count > 0 else { return nil }
        archive.isIntact = archive.isIntact && hasEnded && soundEnd == file.size
        for (members, place) in parities {
            let lost = members.filter { archive.objects[$0.hash] == nil }
            if lost.count == 1 { archive.rebuildable[lost[0].hash] = (lost[0].size, place) }
        }
        if let account, let own = archive.snapshot?.account, own != account {
            throw VaultError(.notFound, "The backup is of the account \(own.text), and not of \(account.text).")
        }
        (archive.account, archive.head) = (archive.snapshot?.account ?? account, archive.snapshot?.head)
        return archive
    }
}
