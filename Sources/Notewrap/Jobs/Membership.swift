import NotewrapProtocol

/// Changes who belongs to the vault.
package struct Membership {
    let pull: Pull
    let log: VerifiedLog
    let editor: KeyringEditor
    let rosters: Rosters
    let environment: Environment

    private var link: RelayLink { pull.link }

    /// The keyring at the relay's head.
    package func current() throws -> Roster {
        try pull.fetchLog()
        try log.learnKeys()
        return try rosters.latest()
    }

    /// Appends a keyring entry. If another device gets in first, `change` is made again on the keyring that won.
    ///
    /// - Parameters:
    ///   - present: Members besides the signer whose secrets are at hand.
    ///   - rotating: Starts a new epoch even if nobody is removed.
    package func change(
        by signer: MemberKeys, present: [MemberKeys] = [], rotating: Bool = false,
        _ change: (inout Roster) throws -> Void
    ) throws {
        var sent: [Header] = []
        var wasUnanswered = false
        try link.racing {
            try pull.fetchLog()
            if try sent.contains(where: { try log.entries.hash(at: $0.sequence) == $0.hash }) { return true }
            let keyring = try editor.sign(
                editor.next(by: signer, rotating: rotating, change), by: signer, present: present)
            sent.append(keyring.entry.header)
            do {
                try link.client().append(AppendRequest(entries: [keyring.entry], slots: keyring.slots, blobs: []))
            } catch let error as VaultError where error.code == .relayUnreachable && !wasUnanswered {
                // The entry may have arrived. The log will tell.
                wasUnanswered = true
                return false
            }
            try editor.accept(keyring)
            return true
        }
    }

    /// Tells the relay that this device has left, which ends its access.
    func leave() throws {
        try link.racing {
            try pull.fetchLog()
            let entry = try Entry(
                .leave, after: log.chain, writeID: environment.random.value(), signer: log.device.signing)
            try link.client().append(AppendRequest(entries: [entry], slots: [], blobs: []))
            return true
        }
    }
}
