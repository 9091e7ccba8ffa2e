import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Relay {
    func readLog(_ session: Session, _ request: LogRequest) throws -> Answer {
        try store.read { transaction in
            let account = try account(of: session, in: transaction, allowFormer: true)
            let chain = account.chain
            let removal = session.membership.until
            let isMember = chain.activeMember(session.member) != nil
            var page = LogPage(vault: chain.vault, head: chain.head, entries: [], slots: [])
            if let removal {
                try transaction.entries(of: account, from: removal) {
                    page.head = Position(sequence: removal, hash: $0.header.hash)
                    return false
                }
            } else if isMember, request.slotsHeld != chain.keyringEntry.hash {
                page.slots = try transaction.slots(of: account)
            }

            var room = Limits.messagePayload - page.slots.reduce(0) { $0 + $1.count + 2 }
            let bodiesFrom = isMember ? request.bodiesFrom : .max
            try transaction.entries(of: account, from: request.from, bodiesFrom: bodiesFrom) { entry in
                room -= entry.size
                guard room >= 0, entry.header.sequence <= page.head.sequence else { return false }
                page.entries.append(entry)
                return true
            }
            if request.from + page.entries.count <= page.head.sequence { page.slots = [] }

            let isQuiet = removal == nil && request.from == chain.head.sequence + 1 && request.waitSeconds > 0
            var answer: Answer = Answer(body: page.encoded, wait: isQuiet ? (account.name, request.waitSeconds) : nil)
            if isMember, request.waitSeconds == 0 { answer.usage = try quickUsage(of: account, in: transaction) }
            return answer
        }
    }

    func appendDeletion(_ session: Session, _ entry: Entry) throws -> Answer {
        guard entry.header.kind == .change, entry.header.blobs.isEmpty else {
            throw Refusal(.invalidEntry, "A deletion is a change that adds no blobs.")
        }
        return try append(session, AppendRequest(entries: [entry], slots: [], blobs: []), isDeletion: true)
    }

    /// - Parameter isRefill: Takes entries without their blobs, since no device keeps those of every attachment.
    func append(_ session: Session, _ request: AppendRequest, isDeletion: Bool = false, isRefill: Bool = false) throws
        -> Answer
    {
        let arrivals: Arrivals = try receive(request.blobs.map { $0[...] }, from: session)
        let hasPrune: Bool = request.entries.contains { $0.header.kind == .prune }
        defer { if hasPrune { blobs.isUntidy.store(true, ordering: .relaxed) } }
        // Signatures are most of an append's work, and SQLite runs one write at a time.
        let signed = request.entries.prefix(while: \.header.isSigned).count
        return try arrivals.write(durable: true) { transaction -> Result<Answer, Refusal> in
            var account = try account(of: session, in: transaction)
            if !request.isOnlyOfMembers { try requireWriter(session, in: account) }
            let quota = try quota(of: account, for: session, isDeletion: isDeletion, in: transaction)
            if try mend(request.entries, of: &account, within: quota, in: transaction) {
                return .success(Answer(body: account.chain.head.encoded))
            }
            if let first = request.entries.first?.header,
                let refusal = try contest(first, for: &account, in: transaction)
            {
                return .failure(refusal)
            }
            // A blob that no entry names counts as an upload. The others are counted with their entries.
            let named = Set(request.entries.flatMap(\.header.blobs))
            let hasStrays = try arrivals.add(to: &account, at: now, in: transaction) { !named.contains($0) }
            guard !hasStrays || account.used <= quota.limit else { throw quota.refusal }
            try arrivals.add(to: &account, at: now, in: transaction, where: named.contains)
            try extend(
                &account, with: request.entries, signed: signed, slots: request.slots, isRefill: isRefill,
                within: quota,
                in: transaction)
            if !request.entries.isEmpty { try transaction.session.announce(account.name) }
            return .success(
                Answer(
                    body: account.chain.head.encoded, changed: request.entries.isEmpty ? nil : account.name,
                    usage: try quickUsage(of: account, in: transaction)))
        }.get()
    }

    /// - Parameter signed: How many of the entries, from the first on, have had their signatures checked.
    func extend(
        _ account: inout Account, with entries: [Entry], signed: Int = 0, slots: [Bytes], isRefill: Bool = false,
        within quota: Quota,
        in transaction: RelayTransaction
    ) throws {
        for (index, entry) in entries.enumerated() {
            let (before, sequence) = (account.chain, entry.header.sequence)
            try verifying { try account.chain.append(entry, isVouchedFor: index < signed) }
            // A device that refills the relay may lack old bodies, and their blobs.
            for blob in entry.header.blobs
            where try !transaction.nameBlob(blob, of: account, by: sequence) && entry.body != nil && !isRefill {
                throw Refusal(.missingBlobs, "Entry \(sequence) names a blob that has not been uploaded.")
            }
            try transaction.addEntry(entry, to: &account)
            if entry.header.kind == .prune { try carryOut(entry, since: before.prune, for: &account, in: transaction) }
            try quota.admit(entry, to: &account)
            if entry.header.kind == .keyring || entry.header.kind == .prune, try quota.isExceeded(by: account) {
                try spend(from: bucket(.keyringsOverQuota, account.chain.vault.bytes), transaction)
            }
            if entry.header.kind == .keyring { account.hold.until = 0 }
            if entry.header.kind == .keyring || entry.header.kind == .leave {
                try updateMembers(of: account, from: before, in: transaction)
            }
        }
        try quota.settle(&account, after: entries)
        try transaction.save(account)

        if !slots.isEmpty || entries.contains(where: { $0.header.kind == .keyring }) {
            try updateSlots(of: account, adding: slots, in: transaction)
        }
    }

    func requireWriter(_ session: Session, in account: Account) throws {
        guard account.chain.isReadOnly(session.member) else { return }
        throw Refusal(.readOnly, "A read-only device may send only its leave, and a credential's keyring.")
    }

    func verifying<Value>(_ body: () throws -> Value) throws -> Value {
        do {
            return try body()
        } catch let error as ChainError {
            throw Refusal(.invalidEntry, "The log cannot take this: \(error).")
        }
    }

    private func updateMembers(of account: Account, from before: Chain, in transaction: RelayTransaction) throws {
        let chain = account.chain
        for key in (before.keyring.members + chain.keyring.members).map(\.key) {
            var membership = try transaction.membership(of: key, in: account)
            let isActive = chain.activeMember(key) != nil
            guard isActive != (membership != nil && membership?.until == nil) else { continue }
            if isActive {
                membership = Membership(since: chain.head.sequence)
            } else {
                membership?.until = chain.head.sequence
            }
            if let membership { try transaction.setMembership(membership, of: key, in: account) }
        }
    }

    private func updateSlots(
        of account: Account, adding slots: [Bytes], in transaction: RelayTransaction
    ) throws {
        let wanted = account.chain.keyring.members.map(\.slotHash)
        guard slots.allSatisfy({ $0.count <= Limits.slot && wanted.contains(Digest(of: $0)) }) else {
            throw Refusal(.invalidEntry, "A slot is over \(Limits.slot) bytes, or is not one that the keyring names.")
        }
        let offered = Dictionary(try (transaction.slots(of: account) + slots).map { (Digest(of: $0), $0) }) { $1 }
        // Some may be absent: a device that refills a relay no longer has the slots of superseded keyrings.
        try transaction.replaceSlots(of: account, with: wanted.compactMap { offered[$0] })
    }
}

extension AppendRequest {
    /// Whether it brings no content, of its own or of others.
    fileprivate var isOnlyOfMembers: Bool {
        blobs.isEmpty && entries.allSatisfy { $0.header.kind == .keyring || $0.header.kind == .leave }
    }
}
