import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A keyring entry of this device's making, with all that must go with it.
package struct SignedKeyring {
    package let entry: Entry
    package let slots: [Bytes]
    let roster: Roster

    var sealer: Sealer { roster.sealer }
}

/// Makes the keyring entry that follows the verified log. Nothing is sent.
package struct KeyringEditor {
    let log: VerifiedLog
    let rosters: Rosters
    let news: MemberNews
    let errand: Errand
    let random: any RandomSource

    /// The keyring with `change` made, under a new content key if that is called for.
    ///
    /// - Parameter rotating: Starts a new epoch even if nobody is removed.
    package func next(by signer: MemberKeys, rotating: Bool = false, _ change: (inout Roster) throws -> Void) throws
        -> Roster
    {
        guard log.chain.activeMember(signer.key)?.isCredential == true else {
            throw VaultError.credentialRefused(signer)
        }
        try log.learnKeys(through: log.chain.activeMember(log.device.key) == nil ? signer : nil)

        var roster = try rosters.latest()
        let before = roster.seats.map(\.key)
        roster.seats.removeAll { log.chain.departed.contains($0.key) }
        let isTampered = !roster.seats.allSatisfy(roster.isVouchedFor)
        try change(&roster)
        if isTampered { try restoreRecipients(in: &roster) }
        guard roster.seats.contains(where: \.member.isCredential) else {
            throw VaultError(.invalidInput, "The last credential cannot be removed. Add another one first.")
        }
        if rotating || isTampered || before.contains(where: { roster[$0] == nil }) { roster.rotate(random: random) }
        return roster
    }

    /// - Parameter present: Members besides the signer whose secrets are at hand.
    package func sign(_ roster: Roster, by signer: MemberKeys, present: [MemberKeys]) throws -> SignedKeyring {
        let (entry, slots) = try roster.sign(
            after: log.chain, by: signer, present: present, held: log.slots, random: random)
        return SignedKeyring(entry: entry, slots: slots, roster: roster)
    }

    /// Takes the entry into the log. The user made it, and is not told of it.
    package func accept(_ keyring: SignedKeyring) throws {
        try log.accept([keyring.entry], slots: keyring.slots) {
            news.skipOwn(keyring.entry.header)
            news.takeName(from: keyring.roster)
            if keyring.sealer.epoch > log.keys.latestEpoch { log.keys.learn([keyring.sealer.key]) }
        }
    }

    /// Undoes any swap of a member's HPKE key, before a content key is sent to it. A member that has never vouched for
    /// one was not enrolled by Notewrap, and is dropped.
    private func restoreRecipients(in roster: inout Roster) throws {
        for seat in roster.seats where !roster.isVouchedFor(seat) {
            let sound = try rosters.all().compactMap { $0.roster[seat.key] }.last(where: roster.isVouchedFor)
            roster.seats = roster.seats.compactMap { $0.key == seat.key ? sound : $0 }
            errand.report.warn(
                "The keyring had been tampered with for the member \(seat.key.memberID). That is undone.")
        }
    }
}
