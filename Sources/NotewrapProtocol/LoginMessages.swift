import NotewrapCrypto
import NotewrapSupport

/// Creates an account. Repeating it for the same vault succeeds, so a lost reply does no harm.
package struct SignUpRequest: Sendable, BinaryCodable {
    package var account: AccountName
    package var invite: String
    package var genesis: Entry
    package var keyring: Entry
    package var slots: [Bytes]
    /// The device that fills the account. In a refill it may be a member only of a later keyring.
    package var uploader: VerifyingKey
    /// The address that logins will name, so that a wrong one is refused before the account exists.
    package var url: String = ""

    package init(
        account: AccountName, invite: String, genesis: Entry, keyring: Entry, slots: [Bytes], uploader: VerifyingKey
    ) {
        self.account = account
        self.invite = invite
        self.genesis = genesis
        self.keyring = keyring
        self.slots = slots
        self.uploader = uploader
    }

    package init(from reader: inout ByteReader) throws {
        account = try reader.value()
        invite = try reader.text(max: 256)
        genesis = try reader.value()
        keyring = try reader.value()
        slots = try reader.list(max: Limits.members)
        uploader = try reader.value()
        url = try reader.text(max: Addressee.textLimit)
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(account)
        writer.text(invite)
        writer.value(genesis)
        writer.value(keyring)
        writer.list(slots)
        writer.value(uploader)
        writer.text(url)
    }
}

/// The answer to an `AccountName`. It looks the same whether or not the account exists.
package struct Challenge: Sendable, BinaryCodable {
    package var nonce: Bytes
    package var passwords: PasswordParameters

    package init(nonce: Bytes, passwords: PasswordParameters) {
        self.nonce = nonce
        self.passwords = passwords
    }

    package init(from reader: inout ByteReader) throws {
        nonce = try reader.bytes(max: 128)
        passwords = try reader.value()
    }

    package func write(to writer: inout ByteWriter) {
        writer.bytes(nonce)
        writer.value(passwords)
    }
}

package struct LoginRequest: Sendable, BinaryCodable {
    package var account: AccountName
    package var member: VerifyingKey
    package var nonce: Bytes
    /// An `Addressee`, so that one relay cannot pass a login on to another.
    package var url: String
    package var signature: Bytes

    package init(account: AccountName, member: VerifyingKey, nonce: Bytes, url: String, signature: Bytes) {
        self.account = account
        self.member = member
        self.nonce = nonce
        self.url = url
        self.signature = signature
    }

    package init(from reader: inout ByteReader) throws {
        account = try reader.value()
        member = try reader.value()
        nonce = try reader.bytes(max: 128)
        url = try reader.text(max: Addressee.textLimit)
        signature = try reader.fixed(SigningKey.signatureSize)
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(account)
        writer.value(member)
        writer.bytes(nonce)
        writer.text(url)
        writer.fixed(signature)
    }

    package var signedMessage: Bytes { labelled("login", [account.bytes, nonce, Bytes(url.utf8)]) }
}

package struct LoginReply: Sendable, BinaryCodable {
    package var token: Bytes
    /// Such a token reads only the headers and keyring entries that prove the removal.
    package var isFormerMember: Bool

    package init(token: Bytes, isFormerMember: Bool) {
        self.token = token
        self.isFormerMember = isFormerMember
    }

    package init(from reader: inout ByteReader) throws {
        token = try reader.bytes(max: 512)
        isFormerMember = try reader.flag()
    }

    package func write(to writer: inout ByteWriter) {
        writer.bytes(token)
        writer.flag(isFormerMember)
    }
}
