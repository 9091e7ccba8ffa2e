import Foundation
import Testing

/// A PostgreSQL cluster of the test's own, on a socket in a scratch directory.
package final class Cluster {
    package static let programs: String? =
        (try? FileManager.default.contentsOfDirectory(atPath: "/usr/lib/postgresql"))?
        .sorted().map { "/usr/lib/postgresql/\($0)/bin" }.last { access($0 + "/initdb", X_OK) == 0 }

    /// PostgreSQL refuses to run as root.
    private static let launcher =
        geteuid() == 0 ? ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"] : []

    private let scratch: Scratch
    private var server: Subprocess?

    package init() throws {
        scratch = try Scratch()
        if geteuid() == 0 { try Subprocess.run(["chown", "postgres", scratch.path]).checked() }
        try Subprocess.run(
            command("initdb", "-D", scratch["db"], "-U", "relay", "-A", "trust", "--no-sync", "--no-locale")
        )
        .checked()
        try start()
    }

    deinit { crash() }

    package var url: String { "postgres://relay@/postgres?port=5432&host=\(scratch.path)" }

    package func start() throws { try start(adding: []) }

    /// Starts again on a port of 127.0.0.1 in place of `url`'s socket, with this certificate or without TLS.
    package func listen(on port: Int, identity: (certificate: [UInt8], key: [UInt8])?) throws {
        crash()
        if let identity {
            let files = [
                try scratch.write("db/server.crt", identity.certificate),
                try scratch.write("db/server.key", identity.key),
            ]
            try Subprocess.run(["chmod", "600"] + files).checked()
            try Subprocess.run(["chown", "--reference", scratch.path] + files).checked()
        }
        try start(adding: ["-h", "127.0.0.1", "-p", "\(port)", "-c", identity == nil ? "ssl=off" : "ssl=on"])
    }

    private func start(adding options: [String]) throws {
        let line = try command("postgres", "-D", scratch["db"], "-k", scratch.path, "-p", "5432", "-h", "", "-B", "512")
        let server = try Subprocess(line + options)
        self.server = server
        try eventually("PostgreSQL starts") {
            server.errors.contains("ready to accept connections") || !server.isRunning
        }
        try #require(server.isRunning, "\(server.errors)")
    }

    /// Stops with no checkpoint, so the next start recovers from the write-ahead log.
    package func crash() { server.take()?.stop(SIGQUIT) }

    @discardableResult
    package func sql(_ statement: String) throws -> String {
        try Subprocess.run(command("psql", "-XAtc", statement, url)).checked().text
    }

    /// The tables and their rows, as SQL.
    package func dump() throws -> [UInt8] { try Subprocess.run(command("pg_dump", "--no-owner", url)).checked().output }

    package func load(_ dump: [UInt8]) throws {
        // Some versions of pg_dump write commands that other versions of psql lack.
        let script = dump.split(separator: 0x0a, omittingEmptySubsequences: false)
            .filter { !$0.starts(with: "\\restrict".utf8) && !$0.starts(with: "\\unrestrict".utf8) }
        try Subprocess.run(
            command("psql", "-Xqv", "ON_ERROR_STOP=1", url), input: Array(script.joined(separator: [0x0a]))
        ).checked()
    }

    /// Runs the statement in a transaction that stays open, with its locks, until it is released.
    package func holding(_ statement: String) throws -> (client: Subprocess, release: () throws -> Void) {
        let client = try Subprocess(command("psql", "-Xc", "BEGIN; \(statement); SELECT pg_sleep(600)", url))
        let sleeper = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        try eventually("the locks are held") { try sql("SELECT count(*) " + sleeper) == "1\n" }
        return (client, { try self.sql("SELECT pg_terminate_backend(pid) " + sleeper) })
    }

    private func command(_ program: String, _ arguments: String...) throws -> [String] {
        Self.launcher + [try #require(Self.programs) + "/" + program] + arguments
    }
}

extension Trait where Self == ConditionTrait {
    package static var needsPostgres: Self { needs("PostgreSQL", Cluster.programs != nil) }
}
