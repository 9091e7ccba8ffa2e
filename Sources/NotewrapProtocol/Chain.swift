import NotewrapCrypto
import NotewrapSupport

/// An entry that may not follow the log that it was offered to.
package struct ChainError: Error, Equatable, CustomStringConvertible {
    package let sequence: Int
    package let reason: String

    package var description: String { "entry \(sequence) \(reason)" }
}

/// All that is needed of a verified log to verify its next entry. Relay and clients both use it.
package struct Chain: Equatable, Sendable {
    /// The hash of entry 0.
    package let vault: Digest
    package private(set) var head: Position
    /// The latest keyring entry; entry 0 until there is one.
    package private(set) var keyringEntry: Position
    package private(set) var keyring: Keyring
    /// Devices that have left, and that the next keyring entry must remove.
    package private(set) var departed: [VerifyingKey] = []
    package private(set) var prune: PruneMark?
    /// That of the latest entry. It never falls.
    package private(set) var version: UInt8

    package init(genesis: Entry) throws {
        let header = genesis.header
        guard header.kind == .genesis, header.sequence == 0, header.previous == .zero, header.keyring == .zero,
            header.blobs.isEmpty, genesis.body == [], header.bodyHash == Digest(of: []),
            header.isSigned
        else { throw ChainError(sequence: 0, reason: "is not a valid start of a vault") }
        vault = header.hash
        version = header.version
        head = Position(sequence: 0, hash: vault)
        keyringEntry = head
        // Epoch 0 has no content key. It only lets the founder sign the first keyring.
        let founder = Member(
            kind: .password, key: header.writer, slotHash: .zero,
            enrolment: Bytes(repeating: 0, count: SigningKey.signatureSize))
        keyring = Keyring(epoch: 0, commitment: .zero, passwords: PasswordParameters(salt: .zero), members: [founder])
    }

    /// The member with this key, unless it has left.
    package func activeMember(_ key: VerifyingKey) -> Member? { departed.contains(key) ? nil : keyring[key] }

    package func isReadOnly(_ key: VerifyingKey) -> Bool { keyring[key]?.isReadOnly == true }

    package func isSuperseded(_ header: Header) -> Bool { prune?.supersedes(header) ?? false }

    /// Verifies the entry and moves on to it, or throws and stays.
    ///
    /// - Parameter isVouchedFor: Skips a change's signature. The caller must keep the chain only once it has also
    ///   verified a later entry, whose signature covers this one's hash.
    package mutating func append(_ entry: Entry, isVouchedFor: Bool = false) throws {
        let header = entry.header
        try require(header.sequence == head.sequence + 1, "is missing or out of order")
        try require(header.previous == head.hash, "does not follow from the entry before it")
        try require(header.version >= version, "has an older version than the entry before it")
        try require(header.keyring == keyringEntry.hash, "does not name the latest keyring")
        try require(header.kind != .genesis && (header.kind == .keyring || keyring.epoch > 0), "is of the wrong kind")
        let needsCredential = header.kind == .keyring || header.kind == .prune
        try require(
            activeMember(header.writer)?.isCredential == needsCredential,
            "is not written by a \(needsCredential ? "credential" : "device") of this vault")
        try require(header.kind == .leave || !isReadOnly(header.writer), "is written by a read-only device")
        try require((isVouchedFor && header.kind == .change) || header.isSigned, "has a wrong signature")
        if let body = entry.body {
            try require(body.count <= (header.kind == .keyring ? Limits.keyringBody : Limits.body), "is too long")
            try require(Digest(of: body) == header.bodyHash, "has a body that was altered")
        }

        let position = Position(sequence: header.sequence, hash: header.hash)
        switch header.kind {
        case .genesis, .change, .checkpoint: break
        case .keyring:
            let body: KeyringBody = try clearBody(of: entry)
            try require(header.blobs.isEmpty, "is a keyring that names blobs")
            try require(
                header.version > 1 || !body.keyring.members.contains(where: \.isReadOnly),
                "has a read-only device in version 1")
            try check(body.keyring, writer: header.writer)
            (keyring, keyringEntry, departed) = (body.keyring, position, [])
        case .prune:
            let body: Prune = try clearBody(of: entry)
            try require(body.cut < head.sequence, "cuts past its checkpoint")
            try require(body.cut > prune?.cut ?? 0, "cuts no further than the prune before it")
            try require(body.keepLists == header.blobs, "does not add just its own lists of blobs")
            prune = PruneMark(sequence: header.sequence, cut: body.cut)
        case .leave:
            try require(entry.body == [] && header.blobs.isEmpty, "is a farewell with content")
            departed.append(header.writer)
        }
        head = position
        version = header.version
    }

    private func check(_ next: Keyring, writer: VerifyingKey) throws {
        try require(Set(next.members.map(\.key)).count == next.members.count, "lists a member twice")
        try require(next.members.contains(where: \.isCredential), "leaves no credential")
        try require(departed.allSatisfy { next[$0] == nil }, "keeps a device that has left")
        if next.epoch == keyring.epoch, next.epoch > 0 {
            try require(next.commitment == keyring.commitment, "changes the content key within an epoch")
            try require(keyring.members.allSatisfy { next[$0.key] != nil }, "removes a member without a new epoch")
        } else {
            try require(next.epoch == keyring.epoch + 1, "skips or repeats an epoch")
            try require(next.commitment != keyring.commitment, "starts an epoch with the old content key")
        }
        try require(keyring.epoch > 0 || next[writer]?.isCredential == true, "leaves out the first credential")
        for member in next.members {
            if keyring.epoch > 0, let known = keyring[member.key] {
                try require(
                    (known.kind, known.isReadOnly, known.enrolment) == (
                        member.kind, member.isReadOnly, member.enrolment
                    ),
                    "alters a member")
            } else if member.isCredential {
                try require(
                    member.key.verifies(member.enrolment, of: Member.enrolmentMessage(vault: vault)),
                    "adds a credential that did not sign for this vault")
            }
        }
    }

    private func clearBody<Body: BinaryCodable>(of entry: Entry) throws -> Body {
        guard let body = entry.body, let decoded = try? Body(decoding: body) else {
            throw ChainError(sequence: head.sequence + 1, reason: "has a missing or malformed body")
        }
        return decoded
    }

    private func require(_ condition: Bool, _ reason: @autoclosure () -> String) throws {
        guard condition else { throw ChainError(sequence: head.sequence + 1, reason: reason()) }
    }
}

extension Chain: BinaryCodable {
    package init(from reader: inout ByteReader) throws {
        vault = try reader.value()
        head = try reader.value()
        keyringEntry = try reader.value()
        keyring = try reader.value()
        departed = try reader.list(max: Limits.members)
        // The version shares a byte with the flag that a chain of version 1 has here.
        let marks = try reader.byte()
        version = marks / 2 + 1
        guard version <= Header.latestVersion else {
            throw FormatError(version: Int(version), of: "a log", known: Int(Header.latestVersion))
        }
        if marks % 2 == 1 { prune = try PruneMark(from: &reader) }
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(vault)
        writer.value(head)
        writer.value(keyringEntry)
        writer.value(keyring)
        writer.list(departed)
        writer.byte((version - 1) * 2 + (prune == nil ? 0 : 1))
        if let prune { writer.value(prune) }
    }
}
