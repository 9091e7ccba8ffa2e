import FoundationEssentials
import Notewrap
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport

/// Wrapped keys, what people type to open them, and the text encodings beneath both.
struct RecordProbes {
    private let vault: SampleVault

    init() throws { vault = try SampleVault() }

    var all: [Probe] {
        let json = #" {"a":[null,true,false,-12,{}],"b\n":"\u00e9\ud83d\ude00\\\/"} "#
        let code = RecoveryCode(random: vault.random).text
        return (0..<4).map(slot) + [
            Probe("passkey record", seeds: [vault.slots[2]]) { input in
                let record = try unlessRefused(with: PasskeyError.self) { try PasskeyRecord(decoding: Data(input)) }
                guard let record else { return false }
                try require(PasskeyRecord(decoding: record.encoded) == record, "a record can be written again")
                return true
            },
            Probe("JSON", seeds: [Bytes(json.utf8), vault.slots[0]]) { input in
                guard let value = try unlessRefused(with: FormatError.self, { try JSON(parsing: input) }) else {
                    return false
                }
                try require(JSON(parsing: Bytes(value.text.utf8)) == value, "JSON can be written again")
                return true
            },
            Probe("recovery code", seeds: [code, code.lowercased()].map { Bytes($0.utf8) }) { input in
                let read = try unlessRefused(with: CredentialError.self) { try RecoveryCode(input.text) }
                try require(read == nil || read?.text == code, "a typo never gives another code")
                return read != nil
            },
            Probe("password", seeds: [Bytes("marble otter qwerty cafe\u{301} 漢字".utf8)]) { input in
                Password.problem(withNew: input.text, account: vault.account.text) == nil
            },
            Probe("text file", seeds: [[0xef, 0xbb, 0xbf, 0x61], [0xff, 0xfe, 0x61, 0], [0xfe, 0xff, 0, 0x61]]) {
                input in
                try unlessRefused(with: FormatError.self) { try input.decodedTextFile() } != nil
            },
            Probe("hex and base64url", seeds: [Bytes("00ff10a9".utf8)]) { input in
                let spellings = [Bytes(hex: input.text)?.hex, Bytes(base64URL: input.text)?.base64URL].compactMap { $0 }
                try require(spellings.allSatisfy { Bytes($0.utf8) == input }, "bytes have one spelling")
                return !spellings.isEmpty
            },
        ]
    }

    private func slot(_ number: Int) -> Probe {
        let member = vault.members[number]
        return Probe("slot of a \(member.kind)", seeds: [vault.slots[number]]) { input in
            let opened = try unlessRefused(with: VaultError.self) {
                try member.open(input, keyring: vault.chain.keyring, vault: vault.chain.vault)
            }
            try require(opened == nil || opened?.key == vault.roster.sealer.key, "a slot gives the vault's key or none")
            return opened != nil
        }
    }
}
