import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// Reads a relay's backup, holding one record at a time. Damage may show only at the end, as a `FormatError`.
package final class BackupReader {
    private let file: File
    private let checksum: SHA256 = SHA256()
    private var isFinished: Bool = false

    package init(_ file: File) throws {
        self.file = file
        guard try file.read(upTo: BackupRecord.magic.count) == BackupRecord.magic else {
            throw FormatError("it is not a Notewrap relay's backup")
        }
        checksum.update(BackupRecord.magic[...])
        let version = try read(1)[0]
        guard (1...BackupRecord.version).contains(version) else {
            throw FormatError(version: Int(version), of: "it", known: Int(BackupRecord.version))
        }
    }

    /// Nil once the whole file has been read and found intact.
    package func next() throws -> BackupRecord? {
        guard !isFinished else { return nil }
        let size = try read(4).reduce(0) { $0 << 8 | Int($1) }
        guard size <= BackupRecord.sizeLimit else {
            throw FormatError("a record is over the limit of \(BackupRecord.sizeLimit) bytes")
        }
        guard size == 0 else { return try BackupRecord(decoding: read(size)) }
        isFinished = true
        guard try file.read(upTo: Digest.byteCount + 1) == checksum.finish().bytes else {
            throw FormatError("its checksum does not match, so it is damaged")
        }
        return nil
    }

    private func read(_ count: Int) throws -> Bytes {
        let bytes = try file.read(upTo: count)
        guard bytes.count == count else { throw FormatError("it ends early") }
        checksum.update(bytes[...])
        return bytes
    }
}
