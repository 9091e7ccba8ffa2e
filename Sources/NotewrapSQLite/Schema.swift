import NotewrapSupport

/// The named steps that build a database. Released steps never change; new ones are added at the end.
package struct Schema: Sendable {
    private let applicationID: Int
    private let steps: [(name: String, script: String)]

    package init(applicationID: Int, steps: [(name: String, script: String)]) {
        self.applicationID = applicationID
        self.steps = steps
    }

    package func isCurrent(_ database: Database) throws -> Bool { try version(of: database) == steps.count }

    /// Applies the missing steps. A database that does not match is left untouched.
    package func migrate(_ database: Database) throws {
        guard try !isCurrent(database) else { return }
        try database.execute("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
        try database.write {
            // Asked again under the lock, since another process may have got there first.
            for step in try steps.dropFirst(version(of: database)) { try database.execute(step.script) }
            try database.execute("PRAGMA application_id = \(applicationID); PRAGMA user_version = \(steps.count)")
        }
    }

    private func version(of database: Database) throws -> Int {
        func number(_ sql: String) throws -> Int { try database.first(sql) { $0.int(0) } ?? 0 }
        return try database.read {
            guard try number("PRAGMA application_id") == applicationID else {
                guard try number("SELECT count(*) FROM sqlite_schema") == 0 else { throw SchemaMismatch.foreign }
                return 0
            }
            let version = try number("PRAGMA user_version")
            guard (0...steps.count).contains(version) else { throw SchemaMismatch.newer }
            return version
        }
    }
}
