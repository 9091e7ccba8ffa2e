import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What happened to the keyring on one side of a fork. It needs only the clear part of keyring entries.
package struct Branch {
    package struct Enrolment {
        package let member: VerifyingKey
        package let signer: VerifyingKey
        package let entry: Digest
    }

    package private(set) var keyring: Keyring
    package private(set) var enrolments: [Enrolment] = []
    /// Everyone who was a member at the fork or since, and is none now.
    package private(set) var removed: Set<VerifyingKey> = []

    /// Who made the current content key, if that was after the fork.
    package private(set) var keyMaker: VerifyingKey?

    package init(from keyring: Keyring) { self.keyring = keyring }

    package mutating func add(_ header: Header, _ next: Keyring) {
        for member in next.members where keyring[member.key] == nil {
            enrolments.append(Enrolment(member: member.key, signer: header.writer, entry: header.hash))
            removed.remove(member.key)
        }
        removed.formUnion(keyring.members.map(\.key).filter { next[$0] == nil })
        if next.epoch != keyring.epoch { keyMaker = header.writer }
        keyring = next
    }

    /// Counts these as removed too, unless they are members now.
    package mutating func recall(removalOf members: [VerifyingKey]) {
        removed.formUnion(members.filter { keyring[$0] == nil })
    }

    /// Whoever `other` removed, and whoever those enrolled on this branch, directly or not.
    package func distrusted(by other: Branch) -> Set<VerifyingKey> {
        enrolments.reduce(into: other.removed) { distrusted, enrolment in
            // One that the other branch has too does not depend on this signer.
            if distrusted.contains(enrolment.signer), other.keyring[enrolment.member] == nil {
                distrusted.insert(enrolment.member)
            }
        }
    }

    /// The same, counting those whom the marks on `other` name as removed by it.
    package func distrusted(by other: Branch, withMarks marks: Set<Digest>) -> Set<VerifyingKey> {
        var other = other
        other.recall(removalOf: enrolments.map(\.member).filter { marks.contains($0.removalMark) })
        return distrusted(by: other)
    }
}

extension VerifyingKey {
    /// Among a manifest's `abandoned`, it says that this member was removed on a branch that is lost.
    package var removalMark: Digest { Digest(of: labelled("removed-member", [bytes])) }
}
