import NotewrapCrypto
import NotewrapProtocol

/// Sends the relay those of some blobs that it lacks.
struct Uploader {
    let link: RelayLink
    let entries: LocalLog
    let progress: ProgressMeter

    func upload(_ blobs: [Digest]) throws {
        guard !blobs.isEmpty else { return }
        do {
            try uploadOnce(blobs)
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            // If abandoned uploads were in the way, the relay has now removed them.
            try uploadOnce(blobs)
        }
    }

    private func uploadOnce(_ blobs: [Digest]) throws {
        try progress.measuring(.uploading, total: blobs.reduce(0) { try $0 + (entries.blobSize($1) ?? 0) }) {
            try link.client().upload(blobs) { hash in
                guard let blob = try entries.blob(hash) else {
                    throw VaultError.stateDamaged("a blob is missing from it")
                }
                progress.advance(by: blob.count)
                return blob
            }
        }
    }
}
