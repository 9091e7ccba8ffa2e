import Glibc
import NotewrapCommandLine
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport
import NotewrapSystem

extension RelayCommands {
    private static let noOwnKey: UsageError = UsageError(
        "This relay has no key of its own. It gets one from 'serve --tls auto'.")

    @Sendable static func showFingerprint(_ arguments: Arguments) throws {
        let record: ServingRecord = ServingRecord(try arguments.store(creating: false))
        let served: Whereabouts? = try record.whereabouts()
        // A restored relay knows its key before it has served.
        guard let pin = try served == nil ? record.ownKey() : served?.pin else {
            throw UsageError("As this relay last served, it had no key for devices to pin. 'serve --tls auto' has one.")
        }
        try printLine(pin.description)
    }

    @Sendable static func backUpKey(_ arguments: Arguments) throws {
        let path: Bytes = arguments.operands[0]
        let record: ServingRecord = ServingRecord(try arguments.store(creating: false))
        guard try record.ownKey() != nil else { throw noOwnKey }
        let identity: TLSIdentity = try OwnKeyFile(arguments).load(for: record)
        guard try unless(EEXIST, do: { try OwnKeyFile.create(path, with: identity.key) }) != nil else {
            throw UsageError("\(path.printable) exists already. Name a new file.")
        }
        try printLine("Wrote the key \(identity.pin) to \(path.printable). Whoever has it can pose as this relay.")
    }

    @Sendable static func forgetKey(_ arguments: Arguments) throws {
        let record: ServingRecord = ServingRecord(try arguments.store(creating: false))
        guard let pin = try record.ownKey() else { throw noOwnKey }
        guard arguments.has(.yes) else {
            throw UsageError(
                "This lets the relay start with another key than \(pin). Devices refuse that until they are told to "
                    + "accept it. Add --yes to do it.")
        }
        try record.forgetOwnKey()
        try printLine("At its next start the relay takes the key in its key file, or makes one if there is no file.")
    }
}
