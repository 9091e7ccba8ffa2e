import Glibc
import Notewrap
import NotewrapCrypto
import NotewrapFolder
import NotewrapProtocol
import NotewrapRelay
import NotewrapRelayBackup
import NotewrapSimulation
import NotewrapSupport
import NotewrapSystem

/// Backups of both kinds, on through `extract` and into plain files.
struct ExtractProbes {
    private let sample: SampleDevice
    private let path: String
    private let fence: String

    init(directory: String) throws {
        (sample, path, fence) = (try SampleDevice(), directory + "/backup", directory + "/fence")
        _ = try Directory.create(path: fence)
    }

    var all: [Probe] {
        get throws {
            _ = try sample.device.local { try BackupWriter($0).write(to: path, spool: BackupSpool(beside: path)) }
            let backup = try File(Bytes(path.utf8)).readAll(limit: Limits.message)
            let frames = Self.frames(in: backup)
            let index = try sample.device.perform { jobs in
                let snapshot = try Snapshot(decoding: frames[0].payload)
                let sealer = try jobs.store.log.keys.sealer(epoch: 1)
                let part = try snapshot.open(with: sealer).index[0]
                let sealed = frames.first { Digest(of: $0.payload) == part.hash }?.payload ?? []
                return try sealer.open(sealed, as: .blob, id: part.id, limit: part.size)
            }
            return [
                Probe("a device's backup", seeds: [backup]) { try extract($0, isForged: false) },
                Probe("frames, with their hashes", seeds: [frames.flatMap { [$0.kind.rawValue] + $0.payload.encoded }])
                {
                    var (reader, file): (ByteReader, Bytes) = (ByteReader($0), [])
                    while let kind: Frame.Kind = try? reader.tag("kind"), let payload = try? reader.bytes() {
                        file += Self.frame(kind, payload)
                    }
                    return try extract(file, isForged: false)
                },
                Probe("index, sealed and signed", seeds: [index]) {
                    try extract(signed(index: $0) + backup, isForged: true)
                },
                Probe("a relay's backup", seeds: [try relayBackup()]) { try extract($0, isForged: false) },
            ]
        }
    }

    /// Says whether every note came back.
    private func extract(_ input: Bytes, isForged: Bool) throws -> Bool {
        try File(Bytes(path.utf8), flags: O_WRONLY | O_CREAT | O_TRUNC).write(input[...])
        let (folder, name) = (try Directory(path: fence), Bytes("notes".utf8))
        defer { try? folder.removeTree(name) }
        let report = try unlessRefused(with: VaultError.self) {
            try Backup(path: path, account: nil, cancellation: Cancellation())
                .extract(
                    to: fence + "/notes", by: sample.owner, progress: ProgressMeter(), cancellation: Cancellation())
        }
        try require(folder.names().allSatisfy { $0 == name }, "nothing is written outside the directory")
        guard let report else { return false }
        let found = try SampleDevice.notes.count { path, text in
            guard let file = try? File(Bytes((fence + "/notes/" + path).utf8)) else { return false }
            guard !isForged else { return true }
            let read = try file.readAll(limit: Limits.message).text
            let isNamedAsOld = report.possiblyOutdated.contains(NotePath(path)) && read == SampleDevice.earlier
            try require(read == text || isNamedAsOld, "a note is whole or absent")
            return true
        }
        try require(isForged || found == report.notes, "no note is made up")
        return found == SampleDevice.notes.count
    }

    /// Frames that go before a backup's own, and take the place of its list of notes.
    private func signed(index: Bytes) throws -> Bytes {
        try sample.device.perform { jobs in
            let sealer = try jobs.store.log.keys.sealer(epoch: 1)
            let blob = try sealer.seal(index, as: .blob, id: .zero, random: sample.chance)
            let part = BlobReference(hash: Digest(of: blob), id: .zero, epoch: 1, size: index.count)
            let snapshot = try Snapshot(
                Snapshot.Body(time: 0, index: [part]), of: jobs.store.log, account: SimulatedDevice.account,
                sealer: sealer, random: sample.chance)
            return Self.frame(.snapshot, snapshot.encoded) + Self.frame(.object, blob)
        }
    }

    private func relayBackup() throws -> Bytes {
        sample.relay.crash(cuttingPower: false)
        let file = try File(Bytes(path.utf8), flags: O_WRONLY | O_TRUNC)
        _ = try sample.relay.start().blobs.backUp(to: BackupWriter(file))
        return try File(Bytes(path.utf8)).readAll(limit: Limits.message)
    }

    private static func frame(_ kind: Frame.Kind, _ payload: Bytes) -> Bytes {
        Frame(kind, payload: payload).head + payload
    }

    private static func frames(in backup: Bytes) -> [(kind: Frame.Kind, payload: Bytes)] {
        var (rest, frames): (ArraySlice<UInt8>, [(Frame.Kind, Bytes)]) = (backup[...], [])
        while let frame = Frame(head: rest) {
            frames.append((frame.kind, Bytes(rest.dropFirst(Frame.headSize).prefix(frame.size))))
            rest = rest.dropFirst(Frame.headSize + frame.size)
        }
        return frames
    }
}
