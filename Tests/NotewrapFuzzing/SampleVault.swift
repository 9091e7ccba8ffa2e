import FoundationEssentials
import Notewrap
import NotewrapCrypto
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport
import Synchronization

/// The same bytes in every run, so that a saved input meets the same keys again.
final class RepeatableRandom: RandomSource {
    private let counter: Atomic<Int> = Atomic(0)

    func fill(_ buffer: UnsafeMutableRawBufferPointer) {
        var bytes: Bytes = []
        while bytes.count < buffer.count {
            bytes += Digest(of: counter.add(1, ordering: .relaxed).newValue.encoded).bytes
        }
        buffer.copyBytes(from: bytes.prefix(buffer.count))
    }
}

/// A real vault with a member of each kind. Its keys let a probe sign what the fuzzer made up, and so get past the
/// checks of signatures.
struct SampleVault {
    let random: RepeatableRandom = RepeatableRandom()
    let account: AccountName
    /// A password, a recovery code, a passkey and two devices, of which the second is read-only.
    let members: [MemberKeys]
    let genesis: Entry
    let firstKeyring: Entry
    let slots: [Bytes]
    let roster: Roster
    /// At the first keyring.
    let chain: Chain

    var password: MemberKeys { members[0] }
    var laptop: MemberKeys { members[3] }
    var phone: MemberKeys { members[4] }

    init(account name: String = "sample") throws {
        let (random, account) = (random, try AccountName(decoding: Bytes(name.utf8).encoded))
        let passwords = PasswordParameters(salt: random.value())
        let sources: [MemberKeys.Source] = [
            .password(.argon2id(memoryKiB: 65_536, passes: 3, lanes: 4), salt: passwords.salt.bytes), .recoveryCode,
            .passkey(.notewrapBrowser, credentialID: Data(random.bytes(16))), .device, .device,
        ]
        let members = try sources.map { try MemberKeys($0, secret: SecretBytes(random.bytes(32)), account: account) }
        genesis = try Entry(.genesis, after: nil, writeID: random.value(), signer: members[0].signing)
        var chain = try Chain(genesis: genesis)

        // Only opening a keyring entry gives a roster, so this starts from one with no members.
        let sealer = Sealer(vault: chain.vault, epoch: 1, key: ContentKey(random: random))
        let nobody = Keyring(epoch: 1, commitment: try sealer.commitment(), passwords: passwords, members: [])
        let body = KeyringBody(
            keyring: nobody, sealed: try sealer.seal([0, 0], as: .keyring, id: .zero, random: random))
        var roster = try Roster(
            opening: Entry(.keyring, after: chain, writeID: .zero, body: body.encoded, signer: members[0].signing),
            with: sealer)
        for member in members {
            try roster.add(member, label: "\(member.kind)", time: 0, isReadOnly: member.key == members[4].key)
        }
        (firstKeyring, slots) = try roster.sign(
            after: chain, by: members[0], present: members, held: [], random: random)
        try chain.append(firstKeyring)
        (self.account, self.members, self.roster, self.chain) = (account, members, roster, chain)
    }

    /// Runs of entries that may each follow the first keyring. Between them they have every kind.
    func continuations() throws -> [AppendRequest] {
        func entry(_ kind: Header.Kind, by signer: MemberKeys, _ body: Bytes, naming blobs: [Bytes] = []) throws
            -> Entry
        {
            try Entry(
                kind, after: chain, writeID: random.value(), body: body, blobs: blobs.map { Digest(of: $0) },
                signer: signer.signing)
        }
        let (blob, keepList) = (random.bytes(40), Digest(of: random.bytes(40)).bytes)
        let change = try entry(.change, by: laptop, random.bytes(24), naming: [blob])
        let prune = Prune(cut: 2, keepLists: [Digest(of: keepList)])
        let pruning = try [
            change, entry(.checkpoint, by: laptop, random.bytes(24)),
            entry(.prune, by: password, prune.encoded, naming: [keepList]),
        ]
        let same = try roster.sign(after: chain, by: password, present: [], held: slots, random: random)
        var smaller = roster
        smaller.seats.removeLast()
        smaller.rotate(random: random)
        let rotation = try smaller.sign(after: chain, by: password, present: [], held: slots, random: random)
        return try [
            AppendRequest(entries: [change], slots: [], blobs: [blob]),
            AppendRequest(entries: signed(pruning, after: chain), slots: [], blobs: [blob, keepList]),
            AppendRequest(entries: [same.entry], slots: [], blobs: []),
            AppendRequest(
                entries: signed([entry(.leave, by: phone, []), rotation.entry], after: chain), slots: rotation.slots,
                blobs: []),
        ]
    }

    /// Links the entries up, and signs each as the member that it names, or else as the laptop.
    func signed(_ entries: [Entry], after start: Chain) throws -> [Entry] {
        var chain = start
        // Signing is slow, and a longer run shows nothing more.
        return try entries.prefix(6).map { draft in
            var entry = try Entry(
                draft.header.kind, after: chain, writeID: draft.header.writeID, body: draft.body ?? [],
                blobs: draft.header.blobs, signer: signer(for: draft.header.writer))
            entry.body = draft.body
            try? chain.append(entry)
            return entry
        }
    }

    func signer(for key: VerifyingKey) -> SigningKey { (members.first { $0.key == key } ?? laptop).signing }
}
