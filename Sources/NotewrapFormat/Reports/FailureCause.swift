/// A reason for an error that has a remedy of its own.
package enum FailureCause: Sendable {
    /// No trusted authority vouches for the relay's certificate.
    case untrustedCertificate
    /// The other side did not complete a TLS handshake, as one that speaks plain HTTP does not.
    case handshakeFailed
    /// The other side hung up without a word, as one that speaks TLS does on plain HTTP.
    case emptyReply
    /// The relay takes logins only at another address.
    case wrongAddress
    /// The relay's log is whole, but it cannot give some attachments. All else has synced.
    case lostAttachments
    /// An invite was given, and it is used up, expired or unknown.
    case spentInvite
}
