import NotewrapCrypto
import NotewrapSupport

/// A credential's word that a relay is to forget the vault. A token alone would let a stolen device erase history.
package struct AccountDeletion: Sendable, BinaryCodable {
    package let credential: VerifyingKey
    private let signature: Bytes

    package init(of vault: Digest, by signer: SigningKey) throws {
        credential = signer.publicKey
        signature = try signer.sign(Self.message(vault))
    }

    package init(from reader: inout ByteReader) throws {
        credential = try reader.value()
        signature = try reader.fixed(SigningKey.signatureSize)
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(credential)
        writer.fixed(signature)
    }

    package func isAuthorised(in chain: Chain) -> Bool {
        chain.activeMember(credential)?.isCredential == true
            && credential.verifies(signature, of: Self.message(chain.vault))
    }

    private static func message(_ vault: Digest) -> Bytes { labelled("delete-account", [vault.bytes]) }
}
