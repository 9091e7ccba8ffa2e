import Glibc
import NotewrapCommandLine
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapSystem

extension RelayCommands {
    @Sendable static func invite(_ arguments: Arguments) throws {
        let uses: Int = try arguments.number(.uses) ?? 1
        guard (1...Relay.mostInviteUses).contains(uses) else {
            throw UsageError("--uses takes a number from 1 to \(Relay.mostInviteUses).")
        }
        guard !arguments.has(.link) else { return try printLink(arguments, uses: uses) }
        guard !arguments.has(.linkAddress) else { throw UsageError("--address is for a link. Add --link.") }
        if !arguments.has(.database), let directory = arguments[.data], access(directory + "/relay.db", F_OK) != 0 {
            printError("warning: \(directory.printable) has no relay yet, so this invite is for a new one there.")
        }
        try printLine(Relay(store: arguments.store(creating: true)).invite(uses: uses))
    }

    private static func printLink(_ arguments: Arguments, uses: Int) throws {
        let store: any RelayStore = try arguments.store(creating: false)
        guard let whereabouts = try ServingRecord(store).whereabouts() else {
            throw UsageError("A link says how the relay serves, so start it first: notewrap-relay serve")
        }
        let url: String = try whereabouts.url(given: arguments[.linkAddress])
        try printLine(whereabouts.link(to: url, invite: Relay(store: store).invite(uses: uses)))
        printError("The link leads to \(url), and lasts \(Relay.inviteDays) days. Paste it into 'notewrap init'.")
    }

    /// Prints as it reads, so that a million accounts take no more memory than one.
    @Sendable static func listAccounts(_ arguments: Arguments) throws {
        let relay = try Relay(store: arguments.store(creating: false))
        let isJSON = arguments.has(.json)
        try printLine(isJSON ? "[" : "NAME\tCREATED\tMEMBERS\tENTRIES\tUSED\tQUOTA")
        var separator = ""
        try relay.accounts { account in
            let row: JSON = [
                "name": .string(account.name.text),
                "created": .string(timestamp(milliseconds: Int64(account.created) * 1000)),
                "members": .number(account.chain.keyring.members.count),
                "entries": .number(account.chain.head.sequence + 1), "used": .number(account.used),
                "quota": account.quota.map(JSON.number) ?? .null,
            ]
            let counts: [String] = (row.fields ?? []).compactMap { $0.value.string ?? $0.value.number.map(String.init) }
            let cells: [String] = counts.prefix(4) + [account.used.asSize, account.quota?.asSize ?? "default"]
            try printLine(isJSON ? separator + row.text : cells.joined(separator: "\t"))
            separator = ","
        }
        if isJSON { try printLine("]") }
    }

    @Sendable static func setQuota(_ arguments: Arguments) throws {
        let (name, size) = (try account(arguments), arguments.operands[1].text)
        let bytes = size == "default" ? nil : try parseSize(size)
        guard try Relay(store: arguments.store(creating: false)).setQuota(bytes, of: name) else { throw unknown(name) }
        try printLine("The quota of \(name.text) is \(bytes?.asSize ?? "the default").")
    }

    @Sendable static func deleteAccount(_ arguments: Arguments) throws {
        let name = try account(arguments)
        guard arguments.has(.yes) else {
            throw UsageError("This deletes all that the relay holds of \(name.text), for good. Add --yes to do it.")
        }
        let blobs: BlobKeeper = try arguments.blobs(creating: false)
        let relay = try Relay(store: blobs.store, blobs: blobs)
        guard try relay.deleteAccount(name) else { throw unknown(name) }
        try relay.sweep(findingStrays: false) {
            // A serving relay has to poll for SQLite's lock, and would never find it free.
            SystemClock().sleep(milliseconds: 20)
            return true
        }
        try printLine("Deleted \(name.text).")
    }

    private static func account(_ arguments: Arguments) throws -> AccountName {
        guard let name = AccountName(arguments.operands[0].text) else { throw UsageError(AccountName.rule) }
        return name
    }

    private static func unknown(_ name: AccountName) -> UsageError {
        UsageError("There is no account \(name.text). 'notewrap-relay account list' shows them.")
    }
}
