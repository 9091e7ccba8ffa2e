import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Tells the feed who has joined and who has gone, and this device what it is called.
package struct MemberNews {
    struct State {
        /// The last keyring entry whose changes the user has been told of.
        var announced: Int = 0
        /// Members that were removed on branches which repairs have given up, so that no entry shows it any more.
        var banished: [VerifyingKey] = []
    }

    let state: Cell<State>
    let log: VerifiedLog
    let rosters: Rosters
    let feed: Feed
    let renameDevice: (String) -> Void

    var banished: [VerifyingKey] { state.value.banished }

    /// Reports the members that were added or removed since the user was last told. The caller commits.
    package func announce() throws {
        guard state.value.announced < log.chain.keyringEntry.sequence else { return }
        let history = try rosters.all(from: state.value.announced)
        for ((_, before), (header, after)) in zip(history, history.dropFirst()) {
            let signer = before[header.writer].map(MemberInfo.init)
            for seat in after.seats where before[seat.key] == nil {
                feed.add(.member(MemberChange(member: MemberInfo(seat), wasAdded: true, by: signer)))
                guard banished.contains(seat.key), log.chain.keyring[seat.key] != nil else { continue }
                feed.warn(
                    "The \(MemberInfo(seat).title) was removed before the relay lost data, and is a member again. "
                        + "Unless you added it back yourself, remove it.")
            }
            for seat in before.seats where after[seat.key] == nil {
                feed.add(.member(MemberChange(member: MemberInfo(seat), wasAdded: false, by: signer)))
            }
            state.value.announced = header.sequence
            takeName(from: after)
        }
    }

    /// The caller commits.
    func takeName(from roster: Roster) {
        if let name = roster[log.device.key]?.details.label, !name.isEmpty { renameDevice(name) }
    }

    /// For a new device, to which no member is news. The caller commits.
    package func skipAll() { state.value.announced = log.chain.keyringEntry.sequence }

    /// Call before the log takes a keyring entry that this device's user made.
    func skipOwn(_ header: Header) {
        if state.value.announced == log.chain.keyringEntry.sequence { state.value.announced = header.sequence }
    }

    func warnOfLogout(_ member: VerifyingKey) throws {
        let name = try rosters.all().compactMap { $0.roster[member] }.last?.details.label ?? ""
        feed.warn(
            "The device '\(name.printable)' (\(member.memberID)) has logged out. If that was not you, rotate the key.")
    }

    func rewind(to fork: Chain) { state.value.announced = min(state.value.announced, fork.keyringEntry.sequence) }

    func banish(_ members: Set<VerifyingKey>) { state.value.banished = members.sorted() }
}
