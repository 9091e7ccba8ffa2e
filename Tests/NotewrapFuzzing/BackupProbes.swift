import Glibc
import NotewrapCrypto
import NotewrapProtocol
import NotewrapRelay
import NotewrapRelayBackup
import NotewrapSupport
import NotewrapSystem

/// A relay's backup, on through `restore` and into a relay that serves it.
struct BackupProbes {
    private let file: File
    private let empty: SampleRelay

    init(directory: String) throws {
        (file, empty) = (try File(Bytes((directory + "/backup").utf8), flags: O_RDWR | O_CREAT), try SampleRelay())
    }

    var all: [Probe] {
        get throws {
            let vault = try SampleVault()
            let backups = try vault.continuations().map { append in
                let source = try SampleRelay()
                let token = try source.enrol(vault)
                try source.call(.append, append.encoded, token: token)
                try source.call(.uploadBlobs, BlobBatch(blobs: [[1, 2, 3]]).encoded, token: token)
                return try backUp(source)
            }
            let reader = try BackupReader(rewound(with: backups[0]))
            var records: [BackupRecord] = []
            while let record = try reader.next() { records.append(record) }
            return [
                Probe("backup", seeds: [try backUp(empty), backups[0]], run: restore),
                Probe("backup, with its checksum", seeds: backups.map { $0.dropLast(Digest.byteCount) }) {
                    try restore($0 + Digest(of: $0).bytes)
                },
                Probe("record", canonical: records),
            ]
        }
    }

    private func restore(_ input: Bytes) throws -> Bool {
        try empty.rehearse {
            let count = try unlessRefused(with: FormatError.self) {
                try empty.relay.blobs.restore(from: BackupReader(rewound(with: input)))
            }
            var names: [AccountName] = []
            try empty.relay.accounts { names.append($0.name) }
            try require(names.count == (count ?? 0) ?? 0, "a backup is restored whole or not at all")
            guard count != nil else { return false }
            for name in names { try require(empty.call(.challenge, name.encoded) != nil, "a restored relay serves") }
            try empty.relay.sweep()
            let again = try BackupReader(rewound(with: backUp(empty)))
            while try again.next() != nil {}
            return true
        }
    }

    private func backUp(_ source: SampleRelay) throws -> Bytes {
        _ = try source.relay.blobs.backUp(to: BackupWriter(rewound(with: [])))
        lseek(file.descriptor, 0, SEEK_SET)
        return try file.readAll(limit: Limits.message)
    }

    private func rewound(with contents: Bytes) throws -> File {
        lseek(file.descriptor, 0, SEEK_SET)
        try file.write(contents[...])
        try systemCall("truncate the backup") { ftruncate(file.descriptor, contents.count) }
        lseek(file.descriptor, 0, SEEK_SET)
        return file
    }
}
