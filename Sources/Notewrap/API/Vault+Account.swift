import NotewrapProtocol

extension Vault {
    /// Deletes the account, and all that the relay holds of it, for good.
    ///
    /// Each device keeps what it has, and its syncs throw ``VaultError/Code/relayForgot``. What only the relay had is
    /// lost, such as attachments that were never fetched. `logOut(force: true)` then erases this device's copy, and
    /// `repair` puts it on a relay again.
    public func deleteAccount(using credential: Credential) async throws {
        let signer: MemberKeys = try await members.signer(credential)
        defer { directory.signalChange() }
        try await online { jobs in
            let store: Store = jobs.store
            try jobs.link.client().deleteAccount(of: store.log.chain.vault, by: signer.signing)
            // Otherwise the notes would count as safe until the next sync.
            try store.transaction.write {
                try store.health.note(VaultError(.relayForgot, "The account was deleted from the relay."))
                store.lastUsage.set(nil)
            }
        }
    }
}
