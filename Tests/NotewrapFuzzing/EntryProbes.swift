import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What a device gets from a relay: pages of the log, their headers and keyrings, and the verification of the chain.
struct EntryProbes {
    private let vault: SampleVault

    init() throws { vault = try SampleVault() }

    var all: [Probe] {
        get throws {
            let pages = try vault.continuations().map {
                LogPage(vault: vault.chain.vault, head: vault.chain.head, entries: $0.entries, slots: [[1]]).encoded
            }
            let (first, sealer) = (vault.firstKeyring, vault.roster.sealer)
            let body = try KeyringBody(decoding: first.body ?? [])
            let secrets = try sealer.open(body.sealed, as: .keyring, id: first.header.writeID, limit: Limits.body)
            let start = try Chain(genesis: vault.genesis)
            let small = KeyringBody(keyring: body.keyring, sealed: [])
            return [
                Probe("page", seeds: pages) { input in
                    try LogPage.decodedCanonically(input).map { try verify($0.entries, after: vault.chain) } ?? false
                },
                Probe("page, signed", seeds: pages) { input in
                    guard let page = try LogPage.decodedCanonically(input) else { return false }
                    return try verify(vault.signed(page.entries, after: vault.chain), after: vault.chain)
                },
                Probe("genesis", seeds: [vault.genesis.encoded]) { input in
                    guard let entry = try Entry.decodedCanonically(input) else { return false }
                    try require(entry.size >= input.count, "an entry's size covers its encoding")
                    return try unlessRefused(with: ChainError.self) { try Chain(genesis: entry) } != nil
                },
                keyring("first keyring, signed", after: start, seed: small),
                keyring("later keyring, signed", after: vault.chain, seed: small),
                Probe("keyring's sealed part", seeds: [secrets]) { input in
                    var entry = first
                    let sealed = try sealer.seal(input, as: .keyring, id: entry.header.writeID, random: vault.random)
                    entry.body = KeyringBody(keyring: body.keyring, sealed: sealed).encoded
                    return try unlessRefused(with: VaultError.self) { try Roster(opening: entry, with: sealer) } != nil
                },
                Probe("chain", canonical: [vault.chain]),
                Probe("prune", canonical: [Prune(cut: 4, keepLists: [.zero])]),
                Probe("challenge", canonical: [Challenge(nonce: [1, 2, 3], passwords: body.keyring.passwords)]),
                Probe("login reply", canonical: [LoginReply(token: [1, 2, 3], isFormerMember: true)]),
            ]
        }
    }

    private func keyring(_ name: String, after chain: Chain, seed: KeyringBody) -> Probe {
        Probe(name, seeds: [seed.encoded]) { input in
            guard try KeyringBody.decodedCanonically(input) != nil else { return false }
            let entry = try Entry(.keyring, after: chain, writeID: .zero, body: input, signer: vault.password.signing)
            return try verify([entry], after: chain)
        }
    }

    private func verify(_ entries: [Entry], after start: Chain) throws -> Bool {
        var chain = start
        for entry in entries {
            let before = chain
            guard try unlessRefused(with: ChainError.self, { try chain.append(entry) }) != nil else {
                try require(chain == before, "a refused entry changes nothing")
                return false
            }
            let (old, new) = (before.keyring, chain.keyring)
            try require(before.activeMember(entry.header.writer) != nil, "only a member writes")
            try require(new == old || old[entry.header.writer]?.isCredential == true, "only a credential enrols")
            try require(new.members.contains(where: \.isCredential), "the last credential stays")
            try require(
                old.members.allSatisfy { new[$0.key] != nil } || new.commitment != old.commitment,
                "a removal changes the content key")
            try require(Chain.decodedCanonically(chain.encoded) == chain, "a verified chain can be stored")
        }
        return true
    }
}
