import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// Writes a relay's backup as a stream. It is valid only after `finish()`.
package final class BackupWriter {
    private let file: File
    private let checksum: SHA256 = SHA256()
    private var pending: Bytes = BackupRecord.magic + [BackupRecord.version]

    package init(_ file: File) { self.file = file }

    package func write(_ record: BackupRecord) throws {
        let encoded = record.encoded
        guard encoded.count <= BackupRecord.sizeLimit else {
            throw FormatError("a record is over the limit of \(BackupRecord.sizeLimit) bytes")
        }
        pending += withUnsafeBytes(of: UInt32(encoded.count).bigEndian) { Bytes($0) }
        pending += encoded
        if pending.count >= 65_536 { try drain() }
    }

    package func finish() throws {
        pending += [0, 0, 0, 0]
        try drain()
        try file.write(checksum.finish().bytes[...])
    }

    private func drain() throws {
        checksum.update(pending[...])
        try file.write(pending[...])
        pending = []
    }
}
