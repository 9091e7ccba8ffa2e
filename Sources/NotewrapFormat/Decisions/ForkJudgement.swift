import NotewrapCrypto
import NotewrapProtocol

/// Who may be a member once a device has given up its own side of a fork.
package struct ForkJudgement {
    /// Members of the relay's side whom this side removed, and whoever those enrolled.
    package let suspects: Set<VerifyingKey>
    /// Those whom either side distrusts.
    package let excluded: Set<VerifyingKey>
    private let mine: Branch
    private let theirs: Branch

    package init(mine: Branch, theirs: Branch) {
        self.mine = mine
        self.theirs = theirs
        suspects = theirs.distrusted(by: mine)
        excluded = suspects.union(mine.distrusted(by: theirs))
    }

    /// Sorts the members that only this side enrolled.
    ///
    /// - Parameter broughtOver: The entries that other devices' repairs have dealt with.
    /// - Parameter marks: The removals that those repairs have announced.
    package func newcomers(among seats: [Roster.Seat], broughtOver: Set<Digest>, marks: Set<Digest>)
        -> (welcome: [Roster.Seat], barred: [Roster.Seat])
    {
        let candidates = seats.filter { seat in
            !excluded.contains(seat.key) && theirs.keyring[seat.key] == nil
                && mine.enrolments.contains { $0.member == seat.key && !broughtOver.contains($0.entry) }
        }
        let barred = mine.distrusted(by: theirs, withMarks: marks)
        return (candidates.filter { !barred.contains($0.key) }, candidates.filter { barred.contains($0.key) })
    }

    /// Whether the relay's keyring lists someone who is distrusted, or has a key that such a one knows.
    package var needsNewKey: Bool {
        // Whoever this side removed knows the other side's key if that is the old one, or one of their own making.
        let isKeyExposed = theirs.keyMaker.map(suspects.contains) ?? (mine.keyMaker != nil)
        return isKeyExposed || excluded.contains { theirs.keyring[$0] != nil }
    }

    package func trusts(credential: VerifyingKey) -> Bool {
        theirs.keyring[credential] != nil && !excluded.contains(credential)
    }
}
