import NotewrapCrypto
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// The verified entries and the blobs, exactly as the relay has them; and drafts, the blobs that no entry names yet.
package struct LocalLog {
    let database: Database

    package func item(_ sequence: Int) throws -> LogItem? {
        try database.first("SELECT header, body, epoch FROM entries WHERE sequence = ?", sequence, map: Self.item)
    }

    package func hash(at sequence: Int) throws -> Digest? {
        try database.first("SELECT header FROM entries WHERE sequence = ?", sequence) {
            try ($0.value(0) as Header).hash
        }
    }

    package func contains(_ wanted: Fingerprint) throws -> Bool {
        try hash(at: wanted.sequence).map { Fingerprint(Position(sequence: wanted.sequence, hash: $0)) } == wanted
    }

    /// Visits the entries after `start` up to and including `end`, a batch in memory at a time.
    package func forEach(after start: Int, through end: Int, _ visit: (LogItem) throws -> Void) throws {
        for first in stride(from: start + 1, through: end, by: 256) {
            let last = min(first + 255, end)
            let items = try database.all(
                "SELECT header, body, epoch FROM entries WHERE sequence BETWEEN ? AND ? ORDER BY sequence", first, last,
                map: Self.item)
            guard items.count == last - first + 1 else { throw VaultError.stateDamaged("its log has a gap") }
            try items.forEach(visit)
        }
    }

    /// The entries of a kind other than `change`, from this one on.
    package func items(of kind: Header.Kind, from sequence: Int = 0) throws -> [LogItem] {
        try database.all(
            "SELECT header, body, epoch FROM entries WHERE kind != 2 AND kind = ? AND sequence >= ? ORDER BY sequence",
            Int(kind.rawValue), sequence, map: Self.item)
    }

    package func firstWithoutBody(after start: Int, through end: Int) throws -> Int? {
        try database.first(
            "SELECT sequence FROM entries WHERE sequence > ? AND sequence <= ? AND body IS NULL ORDER BY sequence",
            start, end
        ) { $0.int(0) }
    }

    /// Stores the bodies of entries that are here already, and whose hashes the caller has checked.
    package func fill(_ entries: [Entry]) throws {
        try database.write(durable: false) {
            for entry in entries where entry.body != nil {
                try database.run(
                    "UPDATE entries SET body = ? WHERE sequence = ? AND body IS NULL", entry.body, entry.header.sequence
                )
            }
        }
    }

    func add(_ item: LogItem) throws {
        let header = item.entry.header
        try database.run(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?)", header.sequence, Int(header.kind.rawValue), item.epoch,
            header.encoded, item.entry.body)
        try name(blobsOf: header)
    }

    /// Drops the entries after `sequence`, and the blobs that only they added.
    func truncate(after sequence: Int, keepingBlobs kept: Set<Digest>) throws {
        let added: [Digest] = try database.all(
            "SELECT hash FROM named_blobs GROUP BY hash HAVING min(sequence) > ?", sequence
        ) { try $0.value(0) }
        for hash in added where !kept.contains(hash) {
            try database.run("DELETE FROM blobs WHERE hash = ?", hash.bytes)
        }
        try database.run("DELETE FROM named_blobs WHERE sequence > ?", sequence)
        try database.run("DELETE FROM entries WHERE sequence > ?", sequence)
    }

    func name(blobsOf header: Header) throws {
        for blob in header.blobs {
            try database.run("INSERT OR IGNORE INTO named_blobs VALUES (?, ?)", blob.bytes, header.sequence)
            try database.run("DELETE FROM drafts WHERE hash = ?", blob.bytes)
        }
    }

    /// Takes the blobs that a prune does not keep out of the vault. Their bytes stay until `dropPruned`.
    func unnameBlobs(before sequence: Int, keeping kept: Set<Digest>) throws {
        try database.write(durable: false) {
            let named: [Digest] = try database.all("SELECT hash FROM named_blobs WHERE sequence < ?", sequence) {
                try $0.value(0)
            }
            for hash in named where !kept.contains(hash) {
                try database.run("DELETE FROM named_blobs WHERE hash = ? AND sequence < ?", hash.bytes, sequence)
            }
        }
    }

    /// Deletes the bodies that the prune supersedes, and every blob that is not in the vault. The caller shrinks the
    /// database, which takes their bytes out of the file.
    func dropPruned(by prune: PruneMark) throws {
        try database.withoutZeroing {
            try database.run(
                "UPDATE entries SET body = NULL WHERE body IS NOT NULL AND kind IN (2, 3) AND sequence <= ?", prune.cut)
            try database.execute(
                "DELETE FROM blobs WHERE hash NOT IN (SELECT hash FROM named_blobs); DELETE FROM drafts")
        }
    }

    /// The first entry that added the blob to the vault.
    package func entry(naming blob: Digest) throws -> Int? {
        try database.first("SELECT sequence FROM named_blobs WHERE hash = ? ORDER BY sequence", blob.bytes) {
            $0.int(0)
        }
    }

    /// The vault's blobs that these entries added, each once.
    package func namedBlobs(after start: Int = 0, through end: Int = .max) throws -> [Digest] {
        try database.all(
            "SELECT hash FROM named_blobs WHERE sequence > ? AND sequence <= ? GROUP BY hash ORDER BY min(sequence)",
            start, end
        ) { try $0.value(0) }
    }

    package func blob(_ hash: Digest) throws -> Bytes? {
        try database.first("SELECT data FROM blobs WHERE hash = ?", hash.bytes) { $0.bytes(0) }
    }

    /// Spares the many small questions in `body` a lock each.
    package func inOneRead<Value>(_ body: () throws -> Value) throws -> Value { try database.read(body) }

    package func blobSize(_ hash: Digest) throws -> Int? {
        try database.first("SELECT length(data) FROM blobs WHERE hash = ?", hash.bytes) { $0.int(0) }
    }

    /// Nothing refers to the blob until a later commit, which makes it durable too.
    package func addBlob(_ data: Bytes, hash: Digest, isDraft: Bool) throws {
        try database.write(durable: false) {
            try database.run("INSERT OR REPLACE INTO blobs (hash, data) VALUES (?, ?)", hash.bytes, data)
            if isDraft {
                try database.run("INSERT OR IGNORE INTO drafts (hash, size) VALUES (?, ?)", hash.bytes, data.count)
            }
        }
    }

    /// Makes a blob one that the device may do without, once the relay has it.
    func markAsAttachment(_ hash: Digest) throws {
        try database.run(
            "INSERT OR IGNORE INTO attachment_blobs (hash, size) SELECT hash, length(data) FROM blobs WHERE hash = ?",
            hash.bytes)
    }

    func markAsText(_ hash: Digest) throws {
        try database.run("DELETE FROM attachment_blobs WHERE hash = ?", hash.bytes)
    }

    /// The vault's blobs that are here only for attachments, in the order in which they came.
    package func attachmentBlobs() throws -> [(hash: Digest, size: Int)] {
        try database.all(
            "SELECT hash, size FROM attachment_blobs WHERE hash IN (SELECT hash FROM named_blobs) ORDER BY id"
        ) { (try $0.value(0), $0.int(1)) }
    }

    package func isDraft(_ hash: Digest) throws -> Bool {
        try database.first("SELECT 1 FROM drafts WHERE hash = ?", hash.bytes) { _ in true } ?? false
    }

    func draftsNewestFirst(after row: Int = 0) throws -> [(hash: Digest, size: Int)] {
        try database.all("SELECT hash, size FROM drafts WHERE id > ? ORDER BY id DESC", row) {
            (try $0.value(0), $0.int(1))
        }
    }

    /// The row of the newest draft, or 0. Later drafts get higher ones.
    func newestDraft() throws -> Int { try database.first("SELECT ifnull(max(id), 0) FROM drafts") { $0.int(0) } ?? 0 }

    func drafts(after row: Int) throws -> (count: Int, size: Int) {
        try database.first("SELECT count(*), ifnull(sum(size), 0) FROM drafts WHERE id > ?", row) {
            ($0.int(0), $0.int(1))
        } ?? (0, 0)
    }

    /// Deletes the blobs' bytes. It needs next to no room on the disk, however large they are.
    func removeBlobs(_ hashes: [Digest]) throws {
        guard !hashes.isEmpty else { return }
        func remove() throws {
            try database.write(durable: false) {
                for hash in hashes {
                    try database.run("DELETE FROM blobs WHERE hash = ?", hash.bytes)
                    try database.run("DELETE FROM drafts WHERE hash = ?", hash.bytes)
                }
            }
        }
        let size = try hashes.reduce(0) { try $0 + (blobSize($1) ?? 0) }
        try size > Piece.smallestChunk ? database.withoutZeroing(remove) : remove()
    }

    private static func item(_ row: Row) throws -> LogItem {
        LogItem(entry: Entry(header: try row.value(0), body: row.isNull(1) ? nil : row.bytes(1)), epoch: row.int(2))
    }
}
