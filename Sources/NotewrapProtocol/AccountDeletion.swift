import NotewrapCrypto
import NotewrapSupport

/// A credential's word that a relay is to forget the vault. A token alone would let a stolen device erase history.
package struct AccountDeletion: Sendable, BinaryCodable {
    package let credential: VerifyingKey
    /// From a `Challenge`, so that the signature serves once, and only at the relay that gave it.
    package let nonce: Bytes
    /// An `Addressee`, so that a relay cannot have another's challenge signed.
    package let url: String
    private let signature: Bytes

    package init(of account: AccountName, vault: Digest, nonce: Bytes, url: String, by signer: SigningKey) throws {
        credential = signer.publicKey
        self.nonce = nonce
        self.url = url
        signature = try signer.sign(Self.message(account, vault: vault, nonce: nonce, url: url))
    }

    package init(from reader: inout ByteReader) throws {
        credential = try reader.value()
        nonce = try reader.bytes(max: 128)
        url = try reader.text(max: Addressee.textLimit)
        signature = try reader.fixed(SigningKey.signatureSize)
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(credential)
        writer.bytes(nonce)
        writer.text(url)
        writer.fixed(signature)
    }

    package func isAuthorised(for account: AccountName, in chain: Chain) -> Bool {
        chain.activeMember(credential)?.isCredential == true
            && credential.verifies(signature, of: Self.message(account, vault: chain.vault, nonce: nonce, url: url))
    }

    private static func message(_ account: AccountName, vault: Digest, nonce: Bytes, url: String) -> Bytes {
        labelled("delete-account", [account.bytes, vault.bytes, nonce, Bytes(url.utf8)])
    }
}
