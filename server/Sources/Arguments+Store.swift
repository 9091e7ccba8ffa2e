import Glibc
import NotewrapCommandLine
import NotewrapPostgres
import NotewrapRelay
import NotewrapSQLite
import NotewrapSupport

/// A command that was given properly, and could not be done.
struct Failure: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) { self.description = description }
}

extension Arguments {
    /// - Parameter creating: If false, a mistyped directory is an error, and not a new relay with no accounts.
    func store(creating: Bool) throws -> any RelayStore {
        do {
            if let url = self[.database] {
                guard let address = PostgresAddress(url) else {
                    throw UsageError(
                        "--database takes an address like postgres://user@host/name, with any @ or / in a password "
                            + "percent-encoded.")
                }
                return try PostgresRelayStore(address)
            }
            guard let directory = self[.data] else { throw UsageError("--data DIR or --database URL is required.") }
            guard creating || access(directory + "/relay.db", F_OK) == 0 || errno != ENOENT else {
                throw UsageError(
                    "There is no relay.db in \(directory.printable). Give the directory that the relay serves.")
            }
            return try SQLiteRelayStore(directory: directory)
        } catch SchemaMismatch.newer {
            throw UsageError("A newer version of the relay wrote this database. It was left untouched: upgrade.")
        } catch SchemaMismatch.foreign {
            throw UsageError("The relay.db in this directory is not a Notewrap relay's. Choose another directory.")
        } catch let error as PostgresError {
            let isVerified: Bool = self[.database].flatMap(PostgresAddress.init)?.isVerifiedByDefault == true
            let advice: String =
                " A server on another host must show a certificate for its name. Add sslrootcert=FILE to the address "
                + "to name its authority, or sslmode=prefer to do without the check."
            throw Failure(
                "\(error). Check that it runs, and that the database exists and is this relay's alone."
                    + (isVerified ? advice : ""))
        }
    }
}
