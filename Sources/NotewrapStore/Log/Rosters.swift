import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Opens the log's keyrings.
package struct Rosters {
    let entries: LocalLog
    let keys: EpochKeys

    /// The latest keyring that this device can open.
    package func latest() throws -> Roster {
        guard let roster = try all(from: .max).last?.roster else { throw VaultError.stateDamaged("it has no keyring") }
        return roster
    }

    /// Each member that there has ever been, once for each keyring that lists it. Any member can read as much.
    package func everyMember() throws -> [Member] {
        try entries.items(of: .keyring).flatMap { try KeyringBody(decoding: $0.entry.body ?? []).keyring.members }
    }

    /// The latest name of each member that there has ever been.
    func names() throws -> [VerifyingKey: String] {
        Dictionary(try all().flatMap(\.roster.seats).map { ($0.key, $0.details.label) }) { $1 }
    }

    /// The keyrings that this device can open, from this entry on, and always the latest of them.
    func all(from sequence: Int = 0) throws -> [(header: Header, roster: Roster)] {
        let items = try entries.items(of: .keyring).filter { $0.epoch <= keys.latestEpoch }
        var addedBy: [VerifyingKey: VerifyingKey] = [:]
        return try items.compactMap { item in
            let header = item.entry.header
            let members = try KeyringBody(decoding: item.entry.body ?? []).keyring.members
            addedBy = Dictionary(members.map { ($0.key, addedBy[$0.key] ?? header.writer) }) { $1 }
            guard item.sequence >= sequence || item.sequence == items.last?.sequence else { return nil }
            var roster = try Roster(opening: item.entry, with: keys.sealer(epoch: item.epoch))
            for place in roster.seats.indices {
                roster.seats[place].addedBy = addedBy[roster.seats[place].key] ?? header.writer
            }
            return (header, roster)
        }
    }
}
