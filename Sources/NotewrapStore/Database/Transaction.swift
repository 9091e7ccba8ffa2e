import NotewrapSQLite

/// Brings what a connection has in memory up to date, and stores or drops what has been changed there.
///
/// Whatever other connections may write is used only inside `read` or `write`. The holder of the sync lock may use the
/// log and the contents at any time, since nobody else changes the one or takes from the other.
package final class Transaction {
    /// Rises whenever what was in memory is dropped, so that whoever keeps a copy of a record can tell.
    package private(set) var reloads: Int = 0
    private let records: LocalStore
    private let state: StateRecord
    private let contents: ContentStore
    private let locks: Locks
    private var depth: Int = 0
    private var isStale: Bool = false
    /// Commits are put off until the end of `atomically`, or for ever in a rehearsal.
    private var isDeferred: Bool = false
    private var hasUnflushedCommit: Bool = false

    init(records: LocalStore, state: StateRecord, contents: ContentStore, locks: Locks) {
        self.records = records
        self.state = state
        self.contents = contents
        self.locks = locks
    }

    package var isOpen: Bool { depth > 0 }

    /// Runs `body` on the last commit. It waits for nobody.
    package func read<Value>(_ body: () throws -> Value) throws -> Value {
        guard !isOpen else { return try body() }
        return try records.database.read {
            try refresh()
            depth += 1
            defer { depth -= 1 }
            return try body()
        }
    }

    /// Runs `body` alone among all writers, and commits. If it throws, what it had not committed itself is dropped.
    ///
    /// - Parameter durable: False if a power cut may undo it, until a later commit is durable.
    package func write<Value>(durable: Bool = true, _ body: () throws -> Value) throws -> Value {
        try open {
            let value = try body()
            try commit(durable: durable)
            return value
        }
    }

    /// Inside `write`, stores every change made so far, in one transaction with whatever `also` writes.
    package func commit(durable: Bool = true, also: (() throws -> Void)? = nil) throws {
        guard !isStale, locks.holds(.write) else {
            throw VaultError(.failed, "This device's database could not be brought up to date. Try again.")
        }
        guard !isDeferred else { return try also?() ?? () }
        // SQLite flushes only a commit that writes something.
        let change = state.change(evenIfNone: durable && hasUnflushedCommit)
        guard change != nil || also != nil || records.hasChanges() else { return }
        try records.database.write(durable: durable) {
            try also?()
            if let change { try state.flush(change) }
            try records.flush()
        }
        contents.noteCommit()
        hasUnflushedCommit = !durable
        announce()
    }

    /// Goes back to the last commit.
    package func discard() throws { try reload(keepingDrafts: false) }

    /// Runs `body` so that either all of its commits happen, or none.
    package func atomically<Value>(_ body: () throws -> Value) throws -> Value {
        defer { announce() }
        return try open {
            try records.database.write {
                let value = try deferringCommits(body)
                try commit()
                return value
            }
        }
    }

    /// Runs `body`, then undoes it, commits and all.
    package func rehearse<Value>(_ body: () throws -> Value) throws -> Value {
        try open {
            defer { try? discard() }
            return try records.database.rehearse { try deferringCommits(body) }
        }
    }

    /// Lets other writers in while a sync does slow work on the folder's disk. `body` may add drafts and change the
    /// folder's records. Afterwards the notes may be other than they were.
    package func pausing<Value>(_ body: () throws -> Value) throws -> Value {
        guard isOpen, locks.holds(.sync), locks.holds(.folder), locks.holds(.write), !records.database.isInTransaction,
            !records.hasChanges(where: { !$0.belongsToFolder && $0 != .contents })
        else { return try body() }
        isStale = true
        let outcome = try locks.releasingWrite { Result(catching: body) }
        if try records.catchUp() {
            let marks = state.totals.value.unmirrored
            try reload(keepingDrafts: true) { !$0.belongsToFolder }
            state.totals.value.unmirrored.formUnion(marks)
        }
        isStale = false
        return try outcome.get()
    }

    /// Does now, in a spare moment between commits, what SQLite would otherwise do after one of the next.
    package func tidyDatabase() {
        if !records.database.isInTransaction { _ = try? records.database.emptyLogUnlessBusy() }
    }

    /// Wakes the feed's followers, once they can see what it has gained.
    private func announce() {
        if !records.database.isInTransaction, (records.cached(.feed) as Feed).takeGrowth() { locks.ring() }
    }

    private func open<Value>(_ body: () throws -> Value) throws -> Value {
        try locks.holding(.write) {
            if !isOpen { try refresh() }
            depth += 1
            defer { depth -= 1 }
            do {
                return try body()
            } catch {
                if depth == 1 { try? discard() }
                throw error
            }
        }
    }

    private func deferringCommits<Value>(_ body: () throws -> Value) throws -> Value {
        let wasDeferred = exchange(&isDeferred, with: true)
        defer { isDeferred = wasDeferred }
        return try body()
    }

    private func refresh() throws {
        let isBehind = try records.catchUp()
        if isBehind || isStale { try reload(keepingDrafts: !isStale) }
    }

    private func reload(keepingDrafts: Bool, where isDropped: (RecordKind) -> Bool = { _ in true }) throws {
        isStale = true
        reloads += 1
        records.discard(where: isDropped)
        try contents.reload(keepingDrafts: keepingDrafts)
        try state.reload()
        isStale = false
    }
}
