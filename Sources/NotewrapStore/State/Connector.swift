import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A device as it is right after a relay has accepted it, with no notes yet.
package struct EnrolledDevice: @unchecked Sendable {
    fileprivate let state: DeviceState
    fileprivate let log: [LogItem]

    package init(_ store: Store) throws {
        var items: [LogItem] = []
        try store.log.entries.forEach(after: -1, through: store.log.chain.head.sequence) { items.append($0) }
        state = store.deviceState
        log = items
    }
}

/// Turns a local vault into a device of a relay's vault, in the same database.
package struct Connector {
    let state: StateRecord
    let entries: LocalLog
    let record: SealedValue<ConnectionAttempts>
    let upkeep: LocalUpkeep
    let transaction: Transaction
    let locks: Locks

    /// The tries that have not connected the vault.
    package func attempts() throws -> ConnectionAttempts {
        guard !state.isConnected else { throw VaultError.alreadyConnected }
        return try record.get() ?? ConnectionAttempts()
    }

    /// Call before the relay hears of them.
    ///
    /// - Parameter founding: The password costs of an account that is about to be asked for.
    package func noteAttempt(enrolling members: [VerifyingKey], founding: PasswordParameters? = nil) throws {
        try transaction.write {
            var attempts = try attempts()
            attempts.add(salt: founding?.salt.bytes, members: members)
            record.set(attempts)
        }
    }

    /// Takes the device's keys, relay and log in one commit, which touches no note: they all stay unsent changes.
    /// Every `Store` on this database is outdated afterwards, this one too.
    package func become(_ device: EnrolledDevice) throws {
        try locks.holding(StoreLock.allCases) {
            try transaction.write {
                guard !state.isConnected else { throw VaultError.alreadyConnected }
                state.takeMembership(of: device.state)
                record.set(nil)
                upkeep.end()
                try transaction.commit { try device.log.forEach(entries.add) }
            }
        }
    }
}
