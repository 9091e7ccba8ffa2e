import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Extending the verified log. No note changes here.
extension Replica {
    /// Reads and verifies the log up to the relay's head. A relay that is only behind is given what it lacks.
    package func fetchLog(mayRefill: Bool = true) throws {
        guard !state.isRevoked else { throw VaultError.revoked }
        let client = try client()
        var hasRefilled = false
        while true {
            let (chain, isComplete) = (state.chain, state.slots.count == state.chain.keyring.members.count)
            let page = try client.readLog(
                LogRequest(
                    from: chain.head.sequence + 1, bodiesFrom: 0,
                    slotsHeld: isComplete ? chain.keyringEntry.hash : .zero,
                    waitSeconds: 0))
            try requireSameHistory(page)
            if client.isFormerMember { try proveRemoval(startingWith: page) }

            if page.head.sequence < chain.head.sequence {
                guard !hasRefilled else {
                    throw VaultError.relayDamaged("it does not keep the entries that it is sent")
                }
                report.warnings.append(
                    "The relay has lost entries \(page.head.sequence + 1) to \(chain.head.sequence), as after a restore "
                        + "from a backup. This device \(mayRefill ? "has sent" : "would send") them again.")
                guard mayRefill else { return }
                guard try refill(after: page.head.sequence) == chain.head.sequence else {
                    throw VaultError(
                        .relayForked,
                        "The relay has lost entries that this device had not downloaded in full. No note was changed.")
                }
                hasRefilled = true
                continue
            }
            if !page.entries.isEmpty || !page.slots.isEmpty { try accept(page.entries, slots: page.slots) }
            guard !state.isRevoked else { throw VaultError.revoked }
            if state.chain.head == page.head { return warnOfMissingSlots() }
            guard !page.entries.isEmpty, state.chain.head.sequence < page.head.sequence else {
                throw VaultError.relayDamaged("its entries do not lead to the head that it claims")
            }
        }
    }

    /// Verifies the entries, and stores them with those of the slots that the keyring names.
    func accept(_ entries: [Entry], slots: [Bytes], durable: Bool = false) throws {
        var chain = state.chain
        var isRemoved = false
        let items = try entries.map { entry in
            let wasMember = chain.activeMember(device.key) != nil
            try chain.append(entry)
            guard entry.body != nil else { throw VaultError.relayDamaged("entry \(entry.header.sequence) has no body") }
            if wasMember, chain.activeMember(device.key) == nil { isRemoved = true }
            return LocalLog.Item(entry: entry, epoch: chain.keyring.epoch)
        }
        let hasNewKeyring = chain.keyringEntry != state.chain.keyringEntry
        if hasNewKeyring || !slots.isEmpty {
            let offered = Dictionary((state.slots + slots).map { (Digest(of: $0), $0) }) { $1 }
            state.slots = chain.keyring.members.compactMap { offered[$0.slotHash] }
        }
        state.chain = chain
        if isRemoved { state.isRevoked = true }
        // A revocation, once seen, must not be forgotten in a power cut.
        try commit(durable: durable || hasNewKeyring) { try items.forEach(log.add) }
    }

    private func requireSameHistory(_ page: LogPage) throws {
        guard page.vault == state.chain.vault else { throw VaultError.otherVault }
        let head = state.chain.head
        if page.head.sequence <= head.sequence {
            guard try log.hash(at: page.head.sequence) == page.head.hash else { throw VaultError.forked }
        } else if let first = page.entries.first?.header, first.sequence == head.sequence + 1 {
            guard first.previous == head.hash else { throw VaultError.forked }
        }
    }

    /// The relay says that this member was removed. Only the signed entries can make that true.
    private func proveRemoval(startingWith first: LogPage) throws -> Never {
        guard try client().speaks(for: device.key) else {
            throw VaultError(.credentialRefused, "This credential has been removed from the vault. Use another one.")
        }
        var (chain, page) = (state.chain, first)
        while !page.entries.isEmpty {
            for entry in page.entries { try chain.append(entry) }
            if chain.activeMember(device.key) == nil {
                state.isRevoked = true
                try commit()
                throw VaultError.revoked
            }
            page = try client().readLog(
                LogRequest(from: chain.head.sequence + 1, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0))
        }
        try client().logOut(becoming: device.signing)
        throw VaultError.relayDamaged("it says that this device was revoked, but shows no signed revocation")
    }

    private func warnOfMissingSlots() {
        guard state.slots.count < state.chain.keyring.members.count else { return }
        for member in state.chain.keyring.members where slot(of: member) == nil {
            report.warn(
                "The relay's wrapped key for the \(MemberKind(member.kind)) \(member.key.memberID) is missing or altered. "
                    + "Rotating the key replaces it.")
        }
    }

    /// Downloads the blobs that these entries add, unless the device has them.
    func fetchBlobs(after start: Int, through end: Int) throws {
        var wanted: [Digest] = []
        var seen: Set<Digest> = []
        try log.forEach(after: start, through: end) { item in
            wanted += try item.entry.header.blobs.filter { try seen.insert($0).inserted && log.blobSize($0) == nil }
        }
        guard !wanted.isEmpty else { return }
        try client().download(
            wanted, receive: { [log] in try log.addBlob($1, hash: $0, isDraft: false) },
            damaged: { throw VaultError.relayDamaged("blob \($0.description.prefix(12)) is missing or altered") })
    }

    /// Sends the relay the entries after its head, with their blobs and the current slots, and returns the last one sent.
    /// It stops short of an entry whose blobs never reached this device.
    func refill(after relayHead: Int) throws -> Int {
        let client = try client()
        var last = state.chain.head.sequence
        try log.forEach(after: max(relayHead, state.applied), through: last) { item in
            if try item.entry.header.blobs.contains(where: { try log.blobSize($0) == nil }) {
                last = min(last, item.sequence - 1)
            }
        }
        var request = AppendRequest(entries: [], slots: [], blobs: [])
        var room = 0
        func send() throws {
            guard !request.entries.isEmpty else { return }
            try uploadBlobs(request.entries.flatMap(\.header.blobs))
            try client.append(request)
            request = AppendRequest(entries: [], slots: [], blobs: [])
        }
        do {
            try log.forEach(after: relayHead, through: last) { item in
                let slots = item.sequence == state.chain.keyringEntry.sequence ? state.slots : []
                let size = item.entry.size + slots.reduce(0) { $0 + $1.count + 2 }
                if size > room {
                    try send()
                    room = Limits.messagePayload
                }
                room -= size
                request.entries.append(item.entry)
                request.slots += slots
            }
            try send()
        } catch let refusal as Refusal where refusal.code == .headMoved {
            throw VaultError(
                .relayBusy, "Another device wrote to the relay while this one was refilling it. Sync again.")
        }
        return last
    }

    func uploadBlobs(_ blobs: [Digest]) throws {
        try client().upload(blobs) { hash in
            guard let blob = try log.blob(hash) else {
                throw VaultError.stateDamaged("a blob is missing from it")
            }
            return blob
        }
    }
}
