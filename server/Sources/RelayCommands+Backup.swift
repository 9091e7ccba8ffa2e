import Glibc
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapRelay
import NotewrapRelayBackup
import NotewrapSupport
import NotewrapSystem

extension RelayCommands {
    /// The file gets its name only once it is whole and durable.
    @Sendable static func backUp(_ arguments: Arguments) throws {
        let path = arguments.operands[0]
        let name = Bytes(path.reversed().prefix { $0 != UInt8(ascii: "/") }.reversed())
        let directory = try Directory(path: name == path ? "." : Bytes(path.dropLast(name.count)).text)
        guard try unless(ENOENT, do: { try directory.status(of: name) }) == nil else {
            throw UsageError("\(path.printable) exists already. Name a new file.")
        }
        let blobs = try arguments.blobs(creating: false)
        let temporary = Bytes("relay-backup-\(SystemRandom().bytes(6).hex).partial".utf8)
        let file = try directory.open(temporary, flags: O_WRONLY | O_CREAT | O_EXCL)
        defer { try? directory.remove(temporary) }
        let (count, lost) = try blobs.backUp(to: BackupWriter(file))
        try file.flush()
        try directory.rename(temporary, to: name)
        try directory.file.flush()
        if try ServingRecord(blobs.store).ownKey() != nil {
            printError("No backup has the relay's TLS key. Keep a copy apart: notewrap-relay tls backup FILE")
        }
        guard lost == 0 else {
            throw Failure(
                "The blob store has lost \(lost) of its blobs, so \(path.printable) lacks them. It has all the rest. "
                    + "Put them back from a copy, and back up again.")
        }
        try printLine("Backed up \(accounts(count)) to \(path.printable).")
    }

    @Sendable static func restore(_ arguments: Arguments) throws {
        let path = arguments.operands[0]
        do {
            let reader = try BackupReader(File(path))
            let blobs: BlobKeeper = try arguments.blobs(creating: true)
            guard let count = try blobs.restore(from: reader) else {
                throw UsageError("This store has accounts, so nothing was restored. Restore into an empty one.")
            }
            try printLine("Restored \(accounts(count)).")
            if let key = try ServingRecord(blobs.store).ownKey() {
                printError(
                    "No backup has the relay's TLS key, \(key). Before 'serve --tls auto', put your copy of it at "
                        + "tls-key.pem in the data directory, or name it with --tls-key FILE.")
            }
        } catch let error as FormatError {
            let advice = error.isNewer ? "Upgrade the relay." : "Try another backup."
            throw Failure("\(path.printable) cannot be used: \(error). Nothing was restored. \(advice)")
        }
    }

    private static func accounts(_ count: Int) -> String { count == 1 ? "1 account" : "\(count) accounts" }
}
